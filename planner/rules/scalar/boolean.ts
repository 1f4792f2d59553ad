// AND, OR and NOT. Every rewrite here holds in three-valued logic, so it need not know where the value is used.
import { makeArray } from "../../../sql/arrays/value.js";
import type { Comparison } from "../../../sql/core/function.js";
import type { Value } from "../../../sql/core/value.js";
import { orderingComparisons } from "../../../sql/functions/for-planner.js";
import { arrayOf } from "../../../sql/types/array.js";
import { and, compare, conjunctsOf, constant, isConstant, not, or } from "../../expressions/build.js";
import { isVolatile } from "../../expressions/facts.js";
import { asComparison, isSame } from "../../expressions/match.js";
import type { Expr } from "../../plan/expr.js";

type Connective = Extract<Expr, { kind: "And" | "Or" }>;

/** Looking for repeats is quadratic. */
const MAX_COMPARED_ARGUMENTS = 64;
/** Fewer comparisons are about as quick as a set. */
const MIN_LIST_LENGTH = 16;

const NEGATED: Readonly<Record<Comparison, Comparison>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

const includes = (list: readonly Expr[], expr: Expr): boolean =>
  list.some((other) => isSame(other, expr)) && !isVolatile(expr);

export function withoutRepeats(exprs: readonly Expr[]): readonly Expr[] {
  if (exprs.length > MAX_COMPARED_ARGUMENTS) return exprs;
  return exprs.filter((expr, at) => !includes(exprs.slice(0, at), expr));
}

export function simplifyConnective(expr: Connective): Expr | undefined {
  const decisive = expr.kind === "Or";
  const decided = expr.args.find((arg) => isConstant(arg, decisive));
  if (decided) return decided;
  const isNested = (arg: Expr): arg is Connective => arg.kind === expr.kind;
  const flat = expr.args.flatMap((arg) => (isNested(arg) ? arg.args : [arg]));
  const args = withoutRepeats(flat.filter((arg) => !isConstant(arg, !decisive)));
  if (args.length === expr.args.length && args.length > 1 && !expr.args.some(isNested)) return undefined;
  return decisive ? or(args) : and(args);
}

/** `(a AND b) OR (a AND c)` => `a AND (b OR c)`, which can make `a` a join key. */
export function factorOr({ args }: Connective): Expr | undefined {
  const branches = args.map(conjunctsOf);
  const common = branches[0].filter((conjunct) => branches.every((branch) => includes(branch, conjunct)));
  if (common.length === 0) return undefined;
  const rests = branches.map((branch) => and(branch.filter((conjunct) => !includes(common, conjunct))));
  return and([...common, or(rests)]);
}

/** `a = 1 OR a = 2 OR …` => `a = ANY ('{1,2,…}')`, which is tested with a set. ORMs write lists so. */
export function orAsList({ args, type, typmod }: Connective): Expr | undefined {
  const first = args.length >= MIN_LIST_LENGTH ? asComparison(args[0]) : undefined;
  if (!first || first.right.type.representation === "object" || isVolatile(first.left)) return undefined;
  const values: Value[] = [];
  for (const arg of args) {
    const parts = asComparison(arg);
    if (parts?.comparison !== "=" || parts.right.kind !== "Constant") return undefined;
    if (parts.right.type !== first.right.type || !isSame(parts.left, first.left)) return undefined;
    values.push(parts.right.value);
  }
  const array = constant(arrayOf(first.right.type), makeArray(values));
  const fn = orderingComparisons["="];
  return { kind: "Quantified", quantifier: "any", fn, left: first.left, array, type, typmod };
}

/** Moves a NOT towards the leaves, which range extraction needs: the complement of too many keys is too few. */
export function pushNot(arg: Expr): Expr | undefined {
  switch (arg.kind) {
    case "Constant":
      return constant(arg.type, arg.value === null ? null : !arg.value);
    case "Not":
      return arg.arg;
    case "And":
      return or(arg.args.map(not));
    case "Or":
      return and(arg.args.map(not));
    case "Quantified": {
      if (!arg.fn.comparison) return undefined;
      const quantifier = arg.quantifier === "any" ? "all" : "any";
      return { ...arg, quantifier, fn: orderingComparisons[NEGATED[arg.fn.comparison]] };
    }
    default: {
      const parts = asComparison(arg);
      return parts && compare(parts.left, NEGATED[parts.comparison], parts.right);
    }
  }
}
