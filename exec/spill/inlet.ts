// An operator that spills does its work through small plans of its own, so that it reuses the compiled operators.
// Their leaves are inlets, through which it pours rows. Their ids are negative, so that none is the planner's.
import { columnRef, type Column, type Expr } from "../../planner/plan/expr.js";
import type { Assignment, Plan } from "../../planner/plan/plan.js";
import type { Typed } from "../../sql/core/type.js";
import type { Stream } from "../../sql/data/batch.js";
import type { Run } from "../run.js";

/** What a CteScan finds under its id in `Run.kept`. */
export interface Readable {
  read(): Stream;
}

let lastId = -100;

export const freshColumn = ({ type, typmod }: Typed): Column => ({ id: --lastId, name: "", type, typmod });

export const passed = (column: Column): Assignment => ({ column, value: columnRef(column) });

/** Adds a column for `value` to a projection, and gives it. */
export function assign(assignments: Assignment[], value: Expr): Column {
  const column = freshColumn(value);
  assignments.push({ column, value });
  return column;
}

export class Inlet {
  readonly plan: Extract<Plan, { kind: "CteScan" }>;

  constructor(columns: readonly Column[], isOrdered: boolean) {
    this.plan = { kind: "CteScan", id: --lastId, name: isOrdered ? "ordered" : "unordered", columns };
  }

  /** `read` is called for each pass over the inlet. */
  connect(run: Run, read: () => Stream): void {
    run.kept.set(this.plan.id, { read } satisfies Readable);
  }
}

export const isInlet = (plan: Plan): boolean => plan.kind === "CteScan" && plan.id < 0;

/** False only if nothing can depend on the order of its rows, which spilling then need not restore. */
export function mayBeOrdered(plan: Plan): boolean {
  switch (plan.kind) {
    case "Scan":
      return plan.order !== "any";
    case "CteScan":
      return !isInlet(plan) || plan.name === "ordered";
    case "Aggregate":
      return plan.streams === true;
    case "Join":
      return mayBeOrdered(plan.left);
    case "UnionAll":
      return plan.branches.some((branch) => mayBeOrdered(branch.plan));
    case "SetOperation":
      return false;
    default:
      return !("input" in plan) || ["Sort", "Top", "Window"].includes(plan.kind) || mayBeOrdered(plan.input);
  }
}
