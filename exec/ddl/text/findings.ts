// What resolving a piece of SQL found that its text leaves to the moment and the session: which schema a
// function is in, and what a literal such as 'now' or '1/2/2020 10:00' means. Stored text must pin these down.
import type { Node } from "@pgsql/types";
import { fieldsOf, namesOf } from "../../../planner/parser/nodes.js";
import type { Expr } from "../../../planner/plan/expr.js";
import type { Plan } from "../../../planner/plan/plan.js";
import { expressionsOf, inputsOf, operandsOf } from "../../../planner/plan/walk.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { userFunctionOf } from "../../../planner/resolver/routines/user-functions.js";
import { DEFAULT_ENVIRONMENT } from "../../../sql/core/environment.js";
import { castThroughText } from "../../../sql/types/through-text.js";

export class Findings {
  /** The names of which at least one call is to a function of the library. */
  readonly libraryCalls = new Set<string>();
  /** By the spelling that depends on the session, one that does not. */
  readonly spellings = new Map<string, string>();
  /** Spellings that the user cast to text first, which is how to ask that they be read at each use. */
  readonly #readLate = new Set<string>();
  /** The text must be resolved in this context. */
  readonly context: ResolveContext;

  constructor(context: ResolveContext) {
    this.context = { ...context, observe: (node, expr) => this.#observe(node, expr) };
  }

  #observe(node: Node, expr: Expr): void {
    const name = namesOf(fieldsOf(node, "FuncCall")?.funcname).at(-1);
    if (name !== undefined && !(expr.kind === "Call" && userFunctionOf(expr.fn))) this.libraryCalls.add(name);
    const literal = fieldsOf(fieldsOf(node, "TypeCast")?.arg, "A_Const")?.sval?.sval;
    if (literal !== undefined && expr.type.category === "S") this.#readLate.add(literal);
  }

  /** The resolver leaves such a literal as a cast from constant text. */
  readLiterals(expr: Expr): void {
    const [input] = expr.kind === "Call" ? expr.args : [];
    const isLiteral =
      expr.kind === "Call" &&
      input?.kind === "Constant" &&
      expr.type.textIo === "stable" &&
      expr.fn === castThroughText(input.type, expr.type);
    if (isLiteral && typeof input.value === "string" && !this.#readLate.has(input.value)) {
      const value = expr.type.parse(input.value, this.context.environment);
      this.spellings.set(input.value, expr.type.format(value, DEFAULT_ENVIRONMENT));
    }
    if (expr.kind === "Subquery") this.readLiteralsIn(expr.plan);
    for (const operand of operandsOf(expr)) this.readLiterals(operand);
  }

  readLiteralsIn(plan: Plan): void {
    for (const expr of expressionsOf(plan)) this.readLiterals(expr);
    for (const input of inputsOf(plan)) this.readLiteralsIn(input);
  }
}
