// AND, OR and NOT. Every rewrite here holds in three-valued logic, so it need not know where the value is used.
import type { Comparison } from "../../../sql/core/function.js";
import { orderingComparisons } from "../../../sql/functions/for-planner.js";
import { and, compare, conjunctsOf, constant, isConstant, not, or } from "../../expressions/build.js";
import { isVolatile } from "../../expressions/facts.js";
import { asComparison, isSame } from "../../expressions/match.js";
import type { Expr } from "../../plan/expr.js";

type Connective = Extract<Expr, { kind: "And" | "Or" }>;

/** Looking for repeats is quadratic. */
const MAX_COMPARED_ARGUMENTS = 64;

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
