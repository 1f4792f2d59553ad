// Which lock modes exclude which. The tables are PostgreSQL's.
import type { TableLockMode } from "../../exec/engine.js";
import type { RowLockMode } from "../../planner/plan/plan.js";

export interface LockMode {
  readonly bit: number;
  /** The bits of the modes that it excludes. */
  readonly conflicts: number;
}

function defineModes<Name extends string>(table: Record<Name, NoInfer<Name>[]>): Record<Name, LockMode> {
  const names = Object.keys(table) as Name[];
  const bitOf = (name: Name): number => 1 << names.indexOf(name);
  const modeOf = (name: Name): LockMode => ({
    bit: bitOf(name),
    conflicts: table[name].reduce((bits, other) => bits | bitOf(other), 0),
  });
  return Object.fromEntries(names.map((name) => [name, modeOf(name)])) as Record<Name, LockMode>;
}

/** Whether holding `held` already excludes all that `wanted` would. */
export const covers = (held: LockMode, wanted: LockMode): boolean =>
  (held.conflicts & wanted.conflicts) === wanted.conflicts;

export const ROW_MODES = defineModes<RowLockMode>({
  keyShare: ["update"],
  share: ["noKeyUpdate", "update"],
  noKeyUpdate: ["share", "noKeyUpdate", "update"],
  update: ["keyShare", "share", "noKeyUpdate", "update"],
});

const STRONG: TableLockMode[] = ["shareRowExclusive", "exclusive", "accessExclusive"];

export const TABLE_MODES = defineModes<TableLockMode>({
  accessShare: ["accessExclusive"],
  rowShare: ["exclusive", "accessExclusive"],
  rowExclusive: ["share", ...STRONG],
  shareUpdateExclusive: ["shareUpdateExclusive", "share", ...STRONG],
  share: ["rowExclusive", "shareUpdateExclusive", ...STRONG],
  shareRowExclusive: ["rowExclusive", "shareUpdateExclusive", "share", ...STRONG],
  exclusive: ["rowShare", "rowExclusive", "shareUpdateExclusive", "share", ...STRONG],
  accessExclusive: ["accessShare", "rowShare", "rowExclusive", "shareUpdateExclusive", "share", ...STRONG],
});
