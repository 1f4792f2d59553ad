// Expressions as EXPLAIN prints them: close to SQL, and for reading only.
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { unreachable } from "../../sql/core/errors.js";
import { messageField } from "../../sql/protobuf/functions.js";
import { fixedToNumeric } from "../../sql/types/fixed.js";
import type { Call, Column, ColumnId, Constant, Expr, Subquery } from "../plan/expr.js";
import type { KeyFilter, KeyFilterNode } from "../plan/plan.js";

/** Gives a subquery the name under which its plan is printed. */
export type SubqueryNamer = (subquery: Subquery) => string;

const MAX_CONSTANT_LENGTH = 80;

function formatConstant({ type, value }: Constant): string {
  if (value === null) return "NULL";
  if (typeof value === "boolean") return String(value);
  const needsSession = type.textIo === "needsSession";
  const whole = needsSession ? JSON.stringify(value) : type.format(value, DEFAULT_ENVIRONMENT);
  const text = whole.length > MAX_CONSTANT_LENGTH ? `${whole.slice(0, MAX_CONSTANT_LENGTH)}...` : whole;
  return type.category === "N" ? text : `'${text.replaceAll("'", "''")}'`;
}

/** The infix or prefix operator that a call prints as. */
const symbolOf = ({ fn }: Call): string | undefined =>
  fn.operator ?? fn.comparison ?? fn.arithmetic?.operator;

/** Whether a call only changes how a number is held. */
const isInvisible = ({ fn }: Call): boolean => fn === fixedToNumeric;

function needsParentheses(expr: Expr): boolean {
  if (expr.kind === "Relabel") return needsParentheses(expr.arg);
  if (expr.kind === "Call") return isInvisible(expr) ? needsParentheses(expr.args[0]) : !!symbolOf(expr);
  return ["And", "Or", "Not", "IsNull", "Same", "Quantified", "Let"].includes(expr.kind);
}

export class ExpressionFormatter {
  constructor(
    readonly nameSubquery: SubqueryNamer,
    readonly qualifiedNames: ReadonlyMap<ColumnId, string>,
  ) {}

  column({ id, name }: Column): string {
    return this.qualifiedNames.get(id) ?? name;
  }

  columns(columns: readonly Column[]): string {
    return columns.map((column) => this.column(column)).join(", ");
  }

  list(exprs: readonly Expr[]): string {
    return exprs.map((expr) => this.format(expr)).join(", ");
  }

  format(expr: Expr): string {
    switch (expr.kind) {
      case "Column":
        return this.column(expr);
      case "Constant":
        return formatConstant(expr);
      case "Parameter":
        return `$${expr.index + 1}`;
      case "Call":
        return this.#call(expr);
      case "Relabel":
        return this.format(expr.arg);
      case "And":
      case "Or":
        return expr.args.map((arg) => this.#clause(arg)).join(` ${expr.kind.toUpperCase()} `);
      case "Not":
        if (expr.arg.kind === "IsNull") return `${this.#operand(expr.arg.arg)} IS NOT NULL`;
        return `NOT ${this.#operand(expr.arg)}`;
      case "IsNull":
        return `${this.#operand(expr.arg)} IS NULL`;
      case "Same":
        return `${this.#operand(expr.left)} IS NOT DISTINCT FROM ${this.#operand(expr.right)}`;
      case "Case": {
        const branches = expr.branches.map(
          ({ when, result }) => `WHEN ${this.format(when)} THEN ${this.format(result)}`,
        );
        return `CASE ${branches.join(" ")} ELSE ${this.format(expr.otherwise)} END`;
      }
      case "Coalesce":
        return `COALESCE(${this.list(expr.args)})`;
      case "Let":
        return `LET ${expr.column.name} := ${this.format(expr.value)} IN ${this.format(expr.body)}`;
      case "MapArray":
        return `ARRAY(${this.format(expr.body)} FOR ${expr.element.name} IN ${this.format(expr.array)})`;
      case "Quantified": {
        const operator = `${expr.fn.operator ?? expr.fn.comparison ?? expr.fn.name} ${expr.quantifier.toUpperCase()}`;
        return `${this.#operand(expr.left)} ${operator} (${this.format(expr.array)})`;
      }
      case "Subquery": {
        const name = this.nameSubquery(expr);
        if (expr.mode === "exists") return `EXISTS(${name})`;
        return `${expr.mode === "scalar" ? "" : expr.mode.toUpperCase()}(${this.format(expr.value)} FROM ${name})`;
      }
      default:
        return unreachable(expr);
    }
  }

  keyFilter({ tree, operands, names }: KeyFilter): string {
    const format = (node: KeyFilterNode, nested: boolean): string => {
      if ("children" in node) {
        const text = node.children.map((child) => format(child, true)).join(` ${node.kind.toUpperCase()} `);
        return nested ? `(${text})` : text;
      }
      const name = names[node.part];
      if (!("operand" in node)) return `${name} ${node.kind === "isNull" ? "IS NULL" : "IS NOT NULL"}`;
      const operand = this.#operand(operands[node.operand]);
      if (node.kind === "compare") return `${name} ${node.comparison} ${operand}`;
      return node.kind === "inArray" ? `${name} = ANY (${operand})` : `starts_with(${name}, ${operand})`;
    };
    return format(tree, false);
  }

  #call(call: Call): string {
    const { fn, args } = call;
    if (isInvisible(call)) return this.format(args[0]);
    if (fn === messageField) return `${this.#operand(args[0])}.${(args[1] as Constant).value as string}`;
    const symbol = symbolOf(call);
    if (symbol && args.length === 1) return symbol + this.#operand(args[0]);
    if (symbol) return `${this.#operand(args[0])} ${symbol} ${this.#operand(args[1])}`;
    const isCast = fn.schema === "internal" && fn.name.startsWith("to_");
    return isCast ? `${this.#operand(args[0])}::${call.type.displayName}` : `${fn.name}(${this.list(args)})`;
  }

  #operand(expr: Expr): string {
    return needsParentheses(expr) ? `(${this.format(expr)})` : this.format(expr);
  }

  #clause(expr: Expr): string {
    return expr.kind === "And" || expr.kind === "Or" ? `(${this.format(expr)})` : this.format(expr);
  }
}
