// UPDATE and DELETE.
import type { DeleteStmt, Node, RangeVar, UpdateStmt } from "@pgsql/types";
import { columnRef, type Column } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import {
  extended,
  filtered,
  resolveCondition,
  resolveFrom,
  scanTable,
  type Range,
  type ResolvedQuery,
  type Scope,
} from "../resolver/index.js";
import { resolveSetList } from "./assignments.js";
import { finishWrite } from "./returning.js";
import { computeRow, generatedPositions } from "./stored-row.js";
import { resolveTarget, type Target } from "./target.js";

interface ChosenRows {
  readonly target: Target;
  readonly plan: Plan;
  readonly oldRow: readonly Column[];
  readonly others: readonly Range[];
  readonly inSight: Scope;
  readonly onRepeat: "skip" | undefined;
}

function chooseRows(
  name: RangeVar,
  from: readonly Node[] | undefined,
  where: Node | undefined,
  scope: Scope,
): ChosenRows {
  const target = resolveTarget(name, scope);
  const scanned = scanTable(target.table, scope, target.alias);
  scope.level.ranges.push(scanned.range);
  const joined = from && resolveFrom(from, scope, { lateral: [{ ...scanned.range, forbidden: true }] });
  const others = joined?.ranges ?? [];
  const inSight = scope.seeing([scanned.range, ...others]);
  const plan: Plan = joined
    ? { kind: "Join", type: "inner", left: scanned.plan, right: joined.plan, keys: [] }
    : scanned.plan;
  const predicate = where && resolveCondition(where, "WHERE", inSight.in("where"));
  return {
    target,
    plan: filtered(plan, predicate),
    oldRow: scanned.stored,
    others,
    inSight,
    onRepeat: joined && "skip",
  };
}

export function resolveUpdate(statement: UpdateStmt, scope: Scope): ResolvedQuery {
  const { target, plan, oldRow, others, inSight, onRepeat } = chooseRows(
    statement.relation!,
    statement.fromClause,
    statement.whereClause,
    scope,
  );
  const { table } = target;
  const old = oldRow.map(columnRef);
  const { values, shared } = resolveSetList(statement.targetList, table, old, inSight);
  const newValues = table.columns.map((_, position) => values.get(position) ?? old[position]);
  const { plan: input, row: newRow } = computeRow(extended(plan, shared), table, newValues, scope);
  const modify = {
    operation: "update",
    input,
    oldRow,
    newRow,
    assigned: [...values.keys(), ...generatedPositions(table)],
    onRepeat,
  } as const;
  const row = newRow.map(columnRef);
  return finishWrite(
    { target, modify, old: { values: old }, new: { values: row }, row, rangesAfter: others },
    statement.returningClause,
    scope,
  );
}

export function resolveDelete(statement: DeleteStmt, scope: Scope): ResolvedQuery {
  const { target, plan, oldRow, others, onRepeat } = chooseRows(
    statement.relation!,
    statement.usingClause,
    statement.whereClause,
    scope,
  );
  const row = oldRow.map(columnRef);
  const modify = { operation: "delete", input: plan, oldRow, onRepeat } as const;
  return finishWrite(
    { target, modify, old: { values: row }, row, rangesAfter: others },
    statement.returningClause,
    scope,
  );
}
