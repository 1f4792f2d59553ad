// Making expressions and small plans.
import type { SqlType, Typed } from "../../sql/core/type.js";
import { bool } from "../../sql/types/boolean.js";
import { constant, isNull } from "../expressions/build.js";
import { columnRef, type Column, type ColumnId, type Expr } from "../plan/expr.js";
import type { Assignment, Plan } from "../plan/plan.js";
import { operandsOf, outputColumns } from "../plan/walk.js";
import { extend } from "../properties/columns.js";
import type { Scope } from "./scope.js";

export { and, call, constant, isNull, not, or } from "../expressions/build.js";
export { extend as extended, ONE_ROW, passThrough } from "../properties/columns.js";

export const plain = (type: SqlType): Typed => ({ type, typmod: -1 });
export const BOOLEAN = plain(bool);

/** Has the type of `otherwise`. */
export function choose(when: Expr, result: Expr, otherwise: Expr): Expr {
  return {
    kind: "Case",
    branches: [{ when, result }],
    otherwise,
    type: otherwise.type,
    typmod: otherwise.typmod,
  };
}

/** NULL where `witness` is, and otherwise `value`. */
export function nullWith(witness: Expr, value: Expr): Expr {
  return choose(isNull(witness), constant(value.type, null, value.typmod), value);
}

/** One within another stays, since the inner one may be a grouping key. The rules merge them. */
export function relabel(arg: Expr, { type, typmod }: Typed): Expr {
  if (arg.type === type && arg.typmod === typmod) return arg;
  if (arg.kind === "Constant") return constant(type, arg.value, typmod);
  return { kind: "Relabel", arg, type, typmod };
}

const MAX_COPIED_NODES = 12;

/** Copies leave the optimizer plain predicates to work on, so they are preferred where they are cheap and harmless. */
export function mayCopy(expr: Expr): boolean {
  const nodes = [expr];
  for (const node of nodes) {
    if (node.kind === "Subquery" || node.kind === "Let" || node.kind === "MapArray") return false;
    if (node.kind === "Call" && (node.fn.volatility === "volatile" || node.fn.waits)) return false;
    const operands = operandsOf(node);
    if (nodes.length + operands.length > MAX_COPIED_NODES) return false;
    nodes.push(...operands);
  }
  return true;
}

/** Lets `use` mention a value any number of times. */
export function sharing(value: Expr, scope: Scope, use: (value: Expr) => Expr): Expr {
  if (mayCopy(value)) return use(value);
  const column = scope.columnFor(value);
  const body = use(columnRef(column));
  return { kind: "Let", column, value, body, type: body.type, typmod: body.typmod };
}

export function sharingAll(values: readonly Expr[], scope: Scope, use: (values: Expr[]) => Expr): Expr {
  const shared = values.map((value) => (mayCopy(value) ? undefined : scope.columnFor(value)));
  const inner = use(values.map((value, index) => (shared[index] ? columnRef(shared[index]) : value)));
  const { type, typmod } = inner;
  return shared.reduceRight<Expr>(
    (body, column, index) =>
      column ? { kind: "Let", column, value: values[index], body, type, typmod } : body,
    inner,
  );
}

export function filtered(input: Plan, predicate: Expr | undefined): Plan {
  return predicate ? { kind: "Filter", input, predicate } : input;
}

/** Turns expressions over a plan into columns, for the operators that take only columns. */
export class Projection {
  readonly #input: Plan;
  readonly #scope: Scope;
  readonly #available: ReadonlyMap<ColumnId, Column>;
  readonly #assignments = new Map<ColumnId, Assignment>();

  constructor(input: Plan, scope: Scope) {
    this.#input = input;
    this.#scope = scope;
    this.#available = new Map(outputColumns(input).map((column) => [column.id, column]));
  }

  /** An input column stays itself. */
  column(value: Expr, name?: string): Column {
    const existing = value.kind === "Column" ? this.#available.get(value.id) : undefined;
    const column = existing ?? this.#scope.columnFor(value, name);
    this.#assignments.set(column.id, { column, value });
    return column;
  }

  /** Never one that was given before. */
  distinctColumn(value: Expr, name?: string): Column {
    if (value.kind !== "Column" || !this.#assignments.has(value.id)) return this.column(value, name);
    const column = this.#scope.columnFor(value, name);
    this.#assignments.set(column.id, { column, value });
    return column;
  }

  /** Gives only the columns asked for. */
  plan(): Plan {
    return { kind: "Project", input: this.#input, assignments: [...this.#assignments.values()] };
  }

  /** Gives the input's columns too. */
  extendedPlan(): Plan {
    const added = [...this.#assignments.values()].filter(({ column }) => !this.#available.has(column.id));
    return extend(this.#input, added);
  }
}
