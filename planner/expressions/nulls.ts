// How expressions treat NULL. Every answer errs on the side of knowing less.
import type { ColumnId, Expr } from "../plan/expr.js";
import { NO_COLUMNS } from "./facts.js";
import { convertedValue } from "./match.js";

type Columns = ReadonlySet<ColumnId>;

const union = (sets: readonly Columns[]): Columns =>
  sets.length === 1 ? sets[0] : new Set(sets.flatMap((set) => [...set]));
const intersection = (sets: readonly Columns[]): Columns =>
  new Set([...sets[0]].filter((id) => sets.every((set) => set.has(id))));

/** The columns of which any one, by being NULL, makes the expression NULL. */
export function strictColumns(expr: Expr): Columns {
  switch (expr.kind) {
    case "Column":
      return new Set([expr.id]);
    case "Call":
      return expr.fn.strict ? union(expr.args.map(strictColumns)) : NO_COLUMNS;
    case "Relabel":
    case "Not":
      return strictColumns(expr.arg);
    default:
      return NO_COLUMNS;
  }
}

/** The columns that are not NULL in any row for which the predicate is true. */
export function nullRejectedColumns(predicate: Expr): Columns {
  switch (predicate.kind) {
    case "And":
      return union(predicate.args.map(nullRejectedColumns));
    case "Or":
      return intersection(predicate.args.map(nullRejectedColumns));
    case "Not":
      return strictColumns(predicate.arg.kind === "IsNull" ? predicate.arg.arg : predicate.arg);
    case "Quantified":
      return predicate.quantifier === "any" && predicate.fn.strict
        ? strictColumns(predicate.left)
        : NO_COLUMNS;
    default:
      return strictColumns(predicate);
  }
}

export function isNeverNull(expr: Expr, notNull: Columns): boolean {
  const holds = (operand: Expr): boolean => isNeverNull(operand, notNull);
  switch (expr.kind) {
    case "Column":
      return notNull.has(expr.id);
    case "Constant":
      return expr.value !== null;
    case "Call":
      return !!(expr.fn.comparison ?? expr.fn.arithmetic ?? convertedValue(expr)) && expr.args.every(holds);
    case "Relabel":
    case "Not":
      return holds(expr.arg);
    case "And":
    case "Or":
      return expr.args.every(holds);
    case "Coalesce":
      return expr.args.some(holds);
    case "IsNull":
    case "Same":
      return true;
    default:
      return false;
  }
}
