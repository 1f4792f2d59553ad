// Puts the Modify node on a statement's input, and RETURNING on that.
import type { ReturningClause } from "@pgsql/types";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";
import { listOf } from "../parser/nodes.js";
import type { Expr } from "../plan/expr.js";
import type { Modify } from "../plan/modify.js";
import { expressionsOf, freeColumns, mapInputs, outputColumns } from "../plan/walk.js";
import { syntaxError } from "../resolver/errors.js";
import { constant, resolveReturning, type Range, type ResolvedQuery, type Scope } from "../resolver/index.js";
import { withViewChecks } from "./new-row.js";
import { withPolicyChecks } from "./row-security.js";
import { targetRange, type Target } from "./target.js";

/** A row in stored types. `witness` is NULL where there is no such row. */
export interface RowVersion {
  readonly values: readonly Expr[];
  readonly witness?: Expr;
}

export interface Write {
  readonly target: Target;
  readonly modify: Omit<Modify, "kind" | "table" | "tableName" | "events" | "columns" | "returnsRows">;
  readonly old?: RowVersion;
  readonly new?: RowVersion;
  /** What the table's own name means in RETURNING. */
  readonly row: readonly Expr[];
  /** The other ranges that RETURNING sees, before the table's and after it. */
  readonly rangesBefore?: readonly Range[];
  readonly rangesAfter?: readonly Range[];
}

export function finishWrite(
  write: Write,
  returning: ReturningClause | undefined,
  scope: Scope,
): ResolvedQuery {
  const { target } = write;
  const { input, newRow } = write.modify;
  const modify: Modify = {
    kind: "Modify",
    table: target.relation.oid,
    tableName: target.relation.name,
    events: target.events,
    columns: [],
    returnsRows: false,
    ...write.modify,
    ...(newRow && withViewChecks(withPolicyChecks(input, write, scope), newRow, target, scope)),
  };
  if (!returning) return { plan: modify, outputs: [] };

  const ranges = [
    ...(write.rangesBefore ?? []),
    {
      ...targetRange(
        target,
        modify.operation === "update"
          ? [...write.row, ...write.old!.values.slice(write.row.length)]
          : write.row,
      ),
      conflict: (modify.onRepeat === "ON CONFLICT DO UPDATE" && write.old?.witness) || constant(bool, null),
    },
    ...(write.rangesAfter ?? []),
  ];
  const available = outputColumns(modify.input);
  const inSight = scope.seeing([...ranges, ...versionRanges(write, returning, ranges)]);
  const { plan, outputs } = resolveReturning(returning.exprs, { ...modify, columns: available }, inSight);
  if (outputs.length === 0) throw syntaxError("RETURNING must have at least one column");
  const used = new Set(expressionsOf(plan).flatMap((expr) => [...freeColumns(expr)]));
  return {
    plan: mapInputs(plan, () => ({
      ...modify,
      columns: available.filter(({ id }) => used.has(id)),
      returnsRows: true,
    })),
    outputs,
  };
}

/** `old` and `new`, unless they are renamed or something else has the name. */
function versionRanges(write: Write, { options }: ReturningClause, others: readonly Range[]): Range[] {
  const { target } = write;
  const taken = new Set(others.map(({ name }) => name));
  const names = new Map<"old" | "new", string>();
  for (const { option, value, location } of listOf(options, "ReturningOption")) {
    const version = option === "RETURNING_OPTION_OLD" ? "old" : "new";
    if (names.has(version))
      throw syntaxError(`${version.toUpperCase()} cannot be specified multiple times`, location);
    if (taken.has(value))
      throw new SqlError(SqlState.duplicateAlias, `table name "${value}" specified more than once`, {
        location,
      });
    names.set(version, value!);
    taken.add(value);
  }
  const absent = {
    values: write.row.map(({ type }) => constant(type, null)),
    witness: constant(bool, null),
  };
  return (["old", "new"] as const)
    .filter((version) => names.has(version) || !taken.has(version))
    .map((version) => {
      const { values, witness } = write[version] ?? absent;
      return { ...targetRange(target, values, names.get(version) ?? version), qualifiedOnly: true, witness };
    });
}
