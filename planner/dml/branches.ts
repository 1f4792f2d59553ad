// A write in which each row takes the first of several branches: MERGE, and ON CONFLICT DO UPDATE.
import { int4 } from "../../sql/types/integer.js";
import { bool } from "../../sql/types/boolean.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import { Action, type Modify } from "../plan/modify.js";
import type { Assignment, Plan } from "../plan/plan.js";
import { applyOperator, constant, extended, filtered, isNull, not, type Scope } from "../resolver/index.js";
import { nullWith } from "../resolver/build.js";
import type { ColumnValues } from "./assignments.js";
import { computeRow } from "./new-row.js";
import type { Write } from "./returning.js";
import { checkedBranch } from "./row-security.js";
import { witnessOf } from "./stored-row.js";
import type { Target } from "./target.js";

export interface Branch {
  readonly when: Expr;
  /** Absent for DO NOTHING. */
  readonly action?: keyof typeof Action;
  /** A column without one keeps its old value. */
  readonly values?: ColumnValues;
  readonly shared?: readonly Assignment[];
}

export interface BranchingWrite extends Write {
  /** The value, of those given for each branch, for the branch that the row took. */
  readonly byBranch: (valueOf: (branch: Branch) => Expr | undefined, otherwise: Expr) => Expr;
}

function caseOf(options: readonly { when: Expr; result: Expr | undefined }[], otherwise: Expr): Expr {
  const branches = options.flatMap(({ when, result }) => (result ? [{ when, result }] : []));
  return branches.length === 0
    ? otherwise
    : { kind: "Case", branches, otherwise, type: otherwise.type, typmod: otherwise.typmod };
}

/** `oldRow` is all NULL where the input has no row of the table. */
export function writeByBranch(
  input: Plan,
  target: Target,
  oldRow: readonly Column[],
  branches: readonly Branch[],
  onRepeat: Modify["onRepeat"],
  scope: Scope,
): BranchingWrite {
  const { relation } = target;
  const noNumber = constant(int4, null);
  const number = caseOf(
    branches
      .map((branch) => checkedBranch(branch, target, oldRow.map(columnRef)))
      .map(({ when, action }, index) => ({ when, result: action ? constant(int4, index) : noNumber })),
    noNumber,
  );
  const taken = scope.columnFor(number, "branch");
  const isTaken = (index: number): Expr =>
    applyOperator(["pg_catalog", "="], columnRef(taken), constant(int4, index), scope, undefined);
  const byBranch: BranchingWrite["byBranch"] = (valueOf, otherwise) =>
    caseOf(
      branches.map((branch, index) => ({ when: isTaken(index), result: valueOf(branch) })),
      otherwise,
    );

  const action = scope.columnFor(number, "action");
  const prerequisites = branches.flatMap((branch) =>
    (branch.shared ?? []).map(({ column, value }) => ({
      column,
      value: byBranch((other) => (other === branch ? value : undefined), constant(value.type, null)),
    })),
  );
  const chosen = filtered(extended(input, [{ column: taken, value: number }]), not(isNull(columnRef(taken))));
  const actionValue = byBranch((branch) => branch.action && constant(int4, Action[branch.action]), noNumber);
  const prepared = extended(chosen, [{ column: action, value: actionValue }, ...prerequisites]);

  const old = oldRow.map(columnRef);
  const values = relation.columns.map((_, position) =>
    byBranch((branch) => branch.values?.get(position), old[position]),
  );

  const updated = branches.flatMap((branch) =>
    branch.action === "update" ? [...branch.values!.keys()] : [],
  );
  // ON CONFLICT has fired the triggers for its inserts before looking for conflicts.
  const events = onRepeat === "MERGE" ? target.events : (["update"] as const);
  const { plan, row } = computeRow(prepared, target, values, { events, oldRow, action, updated }, scope);
  const survives = byBranch(
    (branch) => (branch.action === "delete" ? constant(bool, null) : undefined),
    constant(bool, true),
  );
  return {
    target,
    modify: {
      operation: "merge",
      input: plan,
      oldRow,
      newRow: row,
      action,
      updated,
      onRepeat,
    },
    old: { values: old, witness: witnessOf(relation, old) },
    new: { values: row.map((column) => nullWith(survives, columnRef(column))), witness: survives },
    row: row.map(columnRef),
    byBranch,
  };
}
