// MERGE: a join of the source with the table, outer on the sides whose unmatched rows some clause wants.
import type { MergeMatchKind, MergeStmt, MergeWhenClause } from "@pgsql/types";

import { bool } from "../../sql/types/boolean.js";
import { text } from "../../sql/types/text.js";
import { listOf } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { JoinType, Plan } from "../plan/plan.js";
import { syntaxError } from "../resolver/errors.js";
import {
  and,
  checkDistinctNames,
  constant,
  extended,
  isNull,
  MERGE_ACTION_COLUMN,
  newRange,
  not,
  resolveCondition,
  resolveFromItem,
  type ResolvedQuery,
  type Scope,
} from "../resolver/index.js";
import {
  insertDestinations,
  insertedValues,
  resolveItems,
  resolveSetList,
  withDefaults,
} from "./assignments.js";
import { writeByBranch, type Branch } from "./branches.js";
import { finishWrite } from "./returning.js";
import { witnessOf } from "./stored-row.js";
import { resolveTarget, scanTarget, type Target } from "./target.js";

export function resolveMerge(statement: MergeStmt, scope: Scope): ResolvedQuery {
  if (statement.withClause?.recursive)
    throw syntaxError("WITH RECURSIVE is not supported for MERGE statement");
  const clauses = listOf(statement.mergeWhenClauses, "MergeWhenClause");
  checkReachable(clauses);
  const has = (kind: MergeMatchKind): boolean =>
    clauses.some(({ matchKind, commandType }) => matchKind === kind && commandType !== "CMD_NOTHING");
  const [keepsSource, keepsTarget] = [
    has("MERGE_WHEN_NOT_MATCHED_BY_TARGET"),
    has("MERGE_WHEN_NOT_MATCHED_BY_SOURCE"),
  ];

  const events = (["insert", "update", "delete"] as const).filter((event) =>
    clauses.some(({ commandType }) => commandType === `CMD_${event.toUpperCase()}`),
  );
  const target = resolveTarget(statement.relation!, events, scope);
  const scanned = scanTarget(target, scope);
  const source = resolveFromItem(statement.sourceRelation!, { lateral: [], nullable: keepsTarget }, scope);
  checkDistinctNames([scanned.range], source.ranges);
  const both = scope.seeing([...source.ranges, scanned.range]);

  const inSource = scope.columnFor(constant(bool, true), "present");
  const joined: Plan = {
    kind: "Join",
    type: joinType(keepsSource, keepsTarget),
    left: extended(source.plan, [{ column: inSource, value: constant(bool, true) }]),
    right: scanned.plan,
    keys: [],
    condition: resolveCondition(statement.joinCondition!, "JOIN/ON", both.in("joinCondition")),
  };
  const old = scanned.stored.map(columnRef);
  const [lacksSource, lacksTarget] = [isNull(columnRef(inSource)), isNull(witnessOf(target.relation, old))];
  const situations: Record<MergeMatchKind, [Expr, Scope]> = {
    MERGE_WHEN_MATCHED: [and([not(lacksSource), not(lacksTarget)]), both],
    MERGE_WHEN_NOT_MATCHED_BY_TARGET: [lacksTarget, scope.seeing(source.ranges)],
    MERGE_WHEN_NOT_MATCHED_BY_SOURCE: [lacksSource, scope.seeing([scanned.range])],
  };
  const branches = clauses.map((clause) =>
    resolveClause(clause, target, old, ...situations[clause.matchKind!]),
  );

  const write = writeByBranch(joined, target, scanned.stored, branches, "MERGE", scope);
  const actionName = write.byBranch(
    ({ action }) => action && constant(text, action.toUpperCase()),
    constant(text, null),
  );
  const actionRange = newRange({
    qualifiedOnly: true,
    columns: [{ name: MERGE_ACTION_COLUMN, value: actionName }],
  });
  return finishWrite(
    { ...write, rangesBefore: source.ranges, rangesAfter: [actionRange] },
    statement.returningClause,
    scope,
  );
}

function joinType(keepsLeft: boolean, keepsRight: boolean): JoinType {
  if (keepsLeft) return keepsRight ? "full" : "left";
  return keepsRight ? "right" : "inner";
}

function checkReachable(clauses: readonly MergeWhenClause[]): void {
  const exhausted = new Set<MergeMatchKind | undefined>();
  for (const { matchKind, condition } of clauses) {
    if (exhausted.has(matchKind))
      throw syntaxError("unreachable WHEN clause specified after unconditional WHEN clause");
    if (!condition) exhausted.add(matchKind);
  }
}

function resolveClause(
  clause: MergeWhenClause,
  target: Target,
  old: readonly Expr[],
  situation: Expr,
  scope: Scope,
): Branch {
  const { condition, commandType, targetList, values, override } = clause;
  const when = condition
    ? and([situation, resolveCondition(condition, "WHEN", scope.in("mergeWhen"))])
    : situation;
  if (commandType === "CMD_NOTHING") return { when };
  if (commandType === "CMD_DELETE") return { when, action: "delete" };
  if (commandType === "CMD_UPDATE")
    return { when, action: "update", ...resolveSetList(targetList, target, old, scope) };
  const items = resolveItems(values ?? [], scope.in("values"));
  const given = insertedValues(
    target.relation,
    insertDestinations(targetList, items.length, target),
    items,
    override,
    scope,
  );
  return { when, action: "insert", values: new Map(withDefaults(target.relation, given, scope).entries()) };
}
