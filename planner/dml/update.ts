// UPDATE and DELETE.
import type { DeleteStmt, Node, UpdateStmt } from "@pgsql/types";
import { columnRef, type Column } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import {
  extended,
  filtered,
  resolveCondition,
  resolveFrom,
  type Range,
  type ResolvedQuery,
  type Scope,
} from "../resolver/index.js";
import { resolveSetList } from "./assignments.js";
import { computeRow, throughTriggers } from "./new-row.js";
import { finishWrite } from "./returning.js";
import { resolveTarget, scanTarget, type Target } from "./target.js";

interface ChosenRows {
  readonly plan: Plan;
  readonly oldRow: readonly Column[];
  readonly others: readonly Range[];
  readonly inSight: Scope;
  readonly onRepeat: "skip" | undefined;
}

function chooseRows(
  target: Target,
  from: readonly Node[] | undefined,
  where: Node | undefined,
  scope: Scope,
): ChosenRows {
  const scanned = scanTarget(target, scope);
  const joined = from && resolveFrom(from, scope, { lateral: [{ ...scanned.range, forbidden: true }] });
  const others = joined?.ranges ?? [];
  const inSight = scope.seeing([scanned.range, ...others]);
  const plan: Plan = joined
    ? { kind: "Join", type: "inner", left: scanned.plan, right: joined.plan, keys: [] }
    : scanned.plan;
  const predicate = where && resolveCondition(where, "WHERE", inSight.in("where"));
  return {
    plan: filtered(plan, predicate),
    oldRow: scanned.stored,
    others,
    inSight,
    onRepeat: joined && "skip",
  };
}

export function resolveUpdate(statement: UpdateStmt, scope: Scope): ResolvedQuery {
  const target = resolveTarget(statement.relation!, ["update"], scope);
  const { plan, oldRow, others, inSight, onRepeat } = chooseRows(
    target,
    statement.fromClause,
    statement.whereClause,
    scope,
  );
  const old = oldRow.map(columnRef);
  const { values, shared } = resolveSetList(statement.targetList, target, old, inSight);
  const newValues = target.relation.columns.map((_, position) => values.get(position) ?? old[position]);
  const change = { events: target.events, oldRow, updated: [...values.keys()] };
  const { plan: input, row: newRow } = computeRow(extended(plan, shared), target, newValues, change, scope);
  const modify = { operation: "update", input, ...change, newRow, onRepeat } as const;
  const row = newRow.map(columnRef);
  return finishWrite(
    { target, modify, old: { values: old }, new: { values: row }, row, rangesAfter: others },
    statement.returningClause,
    scope,
  );
}

export function resolveDelete(statement: DeleteStmt, scope: Scope): ResolvedQuery {
  const target = resolveTarget(statement.relation!, ["delete"], scope);
  const { plan, oldRow, others, onRepeat } = chooseRows(
    target,
    statement.usingClause,
    statement.whereClause,
    scope,
  );
  const input = throughTriggers({ plan, row: [] }, target, { events: target.events, oldRow }, scope).plan;
  const row = oldRow.map(columnRef);
  const modify = { operation: "delete", input, oldRow, onRepeat } as const;
  return finishWrite(
    { target, modify, old: { values: row }, row, rangesAfter: others },
    statement.returningClause,
    scope,
  );
}
