// Typed expressions. Every implicit cast is explicit here, so nothing later looks up an operator.
import type { ScalarFunction } from "../../sql/core/function.js";
import type { Typed } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Plan } from "./plan.js";

/** Small, and unique within a statement. */
export type ColumnId = number;

export interface Column extends Typed {
  readonly id: ColumnId;
  /** For EXPLAIN only. */
  readonly name: string;
}

type Node<Kind extends string, Fields> = Readonly<{ kind: Kind } & Fields> & Typed;

/** A column that the operator's input does not have is an outer reference, bound by an Apply, Subquery or Let above. */
export type ColumnRef = Node<"Column", { id: ColumnId; name: string }>;
export type Constant = Node<"Constant", { value: Value }>;
/** `index` counts from 0. */
export type Parameter = Node<"Parameter", { index: number }>;
/** Functions, operators, casts, and also ARRAY[…], ROW(…), subscripts and the like, as `internal` functions. */
export type Call = Node<"Call", { fn: ScalarFunction; args: readonly Expr[] }>;

export type Expr =
  | ColumnRef
  | Constant
  | Parameter
  | Call
  /** The same value under another type or typmod. */
  | Node<"Relabel", { arg: Expr }>
  | Node<"And", { args: readonly Expr[] }>
  | Node<"Or", { args: readonly Expr[] }>
  | Node<"Not", { arg: Expr }>
  /** Whether the value itself is NULL; it does not look inside a row. */
  | Node<"IsNull", { arg: Expr }>
  /** IS NOT DISTINCT FROM, under the ordering that both sides share. */
  | Node<"Same", { left: Expr; right: Expr }>
  | Node<"Case", { branches: readonly Readonly<{ when: Expr; result: Expr }>[]; otherwise: Expr }>
  | Node<"Coalesce", { args: readonly Expr[] }>
  /** Evaluates `value` once, for a `body` that uses it as `column` several times: NULLIF, a simple CASE. */
  | Node<"Let", { column: Column; value: Expr; body: Expr }>
  /** An array of the same shape, with `body` for each element, which it sees as `element`. Casts between arrays. */
  | Node<"MapArray", { array: Expr; element: Column; body: Expr }>
  /** `left op ANY (array)` or `ALL`, where `fn` is the operator. IN lists and IN UNNEST become this. */
  | Node<"Quantified", { quantifier: "any" | "all"; fn: ScalarFunction; left: Expr; array: Expr }>
  | Subquery;

/**
 * - `scalar`: `value` for the plan's only row; NULL without one, and an error with two.
 * - `array`: `value` for every row, as an array.
 * - `exists`: whether there is a row; `value` is unused.
 * - `any`: the OR of `value` over all rows. It holds the comparison with the outer side. ALL is NOT ANY NOT.
 */
export type Subquery = Node<
  "Subquery",
  { mode: "scalar" | "array" | "exists" | "any"; plan: Plan; value: Expr }
>;

export function columnRef({ id, name, type, typmod }: Column): ColumnRef {
  return { kind: "Column", id, name, type, typmod };
}
