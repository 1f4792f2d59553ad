// FOR UPDATE and its kin.
import type { LockingClause, SelectStmt } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { listOf } from "../../parser/nodes.js";
import { withLeafKeys } from "../../partitions/scan.js";
import type { Plan, LockRows, LockWaitPolicy, RowLockMode } from "../../plan/plan.js";
import { notAllowed, syntaxError, wrongObjectType } from "../errors.js";
import type { FromPlace } from "../from/from.js";
import type { ScannedTable } from "../from/tables.js";
import type { Scope } from "../scope.js";

export interface Lock {
  readonly mode: RowLockMode;
  readonly waitPolicy: LockWaitPolicy;
}

/** The locking clauses of one query, and what they have been found to apply to. */
export interface Locking {
  /** Without a name, a request is for everything in FROM. */
  readonly requests: readonly (Lock & { readonly name?: string; readonly location?: number })[];
  readonly matched: Set<string | undefined>;
  readonly tables: Omit<LockRows, "kind" | "input">[];
}

/** Weakest first, here and below. Where several clauses name a table, the strongest wins. */
const MODES = [
  { mode: "keyShare", strength: "LCS_FORKEYSHARE", spelling: "FOR KEY SHARE" },
  { mode: "share", strength: "LCS_FORSHARE", spelling: "FOR SHARE" },
  { mode: "noKeyUpdate", strength: "LCS_FORNOKEYUPDATE", spelling: "FOR NO KEY UPDATE" },
  { mode: "update", strength: "LCS_FORUPDATE", spelling: "FOR UPDATE" },
] as const;
const POLICIES = [
  { waitPolicy: "wait", syntax: "LockWaitBlock" },
  { waitPolicy: "skipLocked", syntax: "LockWaitSkip" },
  { waitPolicy: "noWait", syntax: "LockWaitError" },
] as const;

const spellingOf = (lock: Lock): string => MODES.find(({ mode }) => mode === lock.mode)!.spelling;

function requestsOf(clause: LockingClause): Locking["requests"] {
  const { mode, spelling } = MODES.find(({ strength }) => strength === clause.strength)!;
  const { waitPolicy } = POLICIES.find(({ syntax }) => syntax === clause.waitPolicy)!;
  if (!clause.lockedRels) return [{ mode, waitPolicy }];
  return listOf(clause.lockedRels, "RangeVar").map(({ schemaname, relname, location }) => {
    if (schemaname) throw syntaxError(`${spelling} must specify unqualified relation names`, location);
    return { mode, waitPolicy, name: relname, location };
  });
}

export function readLocking({ lockingClause }: SelectStmt, inherited?: Lock): Locking | undefined {
  if (!lockingClause && !inherited) return undefined;
  const requests = [
    ...listOf(lockingClause, "LockingClause").flatMap(requestsOf),
    ...(inherited ? [inherited] : []),
  ];
  return { requests, matched: new Set(), tables: [] };
}

/** The lock for the FROM item of this name, if any. */
export function lockFor(name: string | undefined, { locking, nullable }: FromPlace): Lock | undefined {
  const requests =
    locking?.requests.filter((request) => request.name === undefined || request.name === name) ?? [];
  if (requests.length === 0) return undefined;
  locking!.matched.add(name);
  const { mode } = MODES.findLast((each) => requests.some((request) => request.mode === each.mode))!;
  const { waitPolicy } = POLICIES.findLast((each) =>
    requests.some((request) => request.waitPolicy === each.waitPolicy),
  )!;
  const lock = { mode, waitPolicy };
  if (nullable)
    throw notAllowed(`${spellingOf(lock)} cannot be applied to the nullable side of an outer join`);
  return lock;
}

/** Gives the scan's plan, with whatever more the locking needs. */
export function lockTable(scanned: ScannedTable, name: string, place: FromPlace, scope: Scope): Plan {
  const { table, stored } = scanned;
  const lock = lockFor(name, place);
  if (!lock) return scanned.plan;
  if (table.materialized) throw wrongObjectType(`cannot lock rows in materialized view "${table.name}"`);
  scope.state.writtenTables.add(table.oid);
  const { plan, keys } = table.partitioning
    ? withLeafKeys(scanned, scope)
    : {
        plan: scanned.plan,
        keys: [{ leaf: table, key: table.layout.key.map(({ position }) => stored[position]) }],
      };
  for (const { leaf, key } of keys)
    place.locking!.tables.push({ table: leaf.oid, index: leaf.layout, key, ...lock });
  return plan;
}

export function refuseLocking({ requests }: Locking, construct: string): never {
  throw notAllowed(`${spellingOf(requests[0])} is not allowed with ${construct}`);
}

/** Each result row must come from one row of each locked table. */
export function checkLockable(select: SelectStmt, locking: Locking, { level }: Scope): void {
  if (select.distinctClause) refuseLocking(locking, "DISTINCT clause");
  if (select.groupClause) refuseLocking(locking, "GROUP BY clause");
  if (select.havingClause) refuseLocking(locking, "HAVING clause");
  if (level.aggregates.length > 0) refuseLocking(locking, "aggregate functions");
  if (level.windowCalls.length > 0) refuseLocking(locking, "window functions");
  if (level.setCalls.length > 0) refuseLocking(locking, "set-returning functions in the target list");

  for (const request of locking.requests) {
    const { name, location } = request;
    if (name === undefined || locking.matched.has(name)) continue;
    if (level.ranges.some((range) => range.name === name)) {
      throw notAllowed(
        `${spellingOf(request)} cannot be applied to a join, a function or a WITH query`,
        location,
      );
    }
    throw new SqlError(
      SqlState.undefinedTable,
      `relation "${name}" in ${spellingOf(request)} clause not found in FROM clause`,
      { location },
    );
  }
}
