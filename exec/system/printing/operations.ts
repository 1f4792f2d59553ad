// Operators, and the predicates that PostgreSQL turns into operators: IN, BETWEEN, LIKE.
import type { A_Expr, Node } from "@pgsql/types";
import { itemsOf, namesOf } from "../../../planner/parser/nodes.js";
import { type Call, type Expr } from "../../../planner/plan/expr.js";
import { extensionOfOperator } from "../../../planner/resolver/expressions/operators.js";
import { applyOperator, newScope } from "../../../planner/resolver/index.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { SqlError } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text, varchar } from "../../../sql/types/text.js";
import { joined, printArray } from "./nodes.js";
import { atom, bindingOfOperator, type Printed } from "./printed.js";
import type { Printer } from "./printer.js";

/** Undefined where rows are compared field by field. */
function applied(
  printer: Printer,
  symbol: string,
  left: Expr | undefined,
  right: Expr | undefined,
): Call | undefined {
  if (!right || right.type.fields || left?.type.fields) return undefined;
  try {
    return applyOperator([symbol], left, right, newScope(printer.scope));
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

/** The types that the operator takes its operands in. */
function operandTypes(
  printer: Printer,
  symbol: string,
  left: Expr | undefined,
  right: Expr | undefined,
): (SqlType | undefined)[] {
  const types = applied(printer, symbol, left, right)?.args.map(({ type }) => type) ?? [];
  return left ? types : [undefined, types[0]];
}

/** PostgreSQL finds an extension's operator only on the search path, which a dump leaves empty. */
function withSchema(printer: Printer, symbol: string, left: Node | undefined, right: Node): string {
  const { catalog, databaseOid, searchPath } = printer.scope;
  const fn = applied(printer, symbol, printer.resolved(left), printer.resolved(right))?.fn;
  const extension = fn && catalog.find("extension", databaseOid, extensionOfOperator(fn) ?? "");
  if (!extension || searchPath.includes(extension.schema)) return symbol;
  return `OPERATOR(${quoteIdentifier(schemaNameOf(catalog, extension.schema)!)}.${symbol})`;
}

function binary(
  printer: Printer,
  symbol: string,
  left: Node | undefined,
  right: Node,
  spelling = symbol,
): Printed {
  const [leftType, rightType] = operandTypes(
    printer,
    symbol,
    printer.resolved(left),
    printer.resolved(right),
  );
  const binding = left && spelling === symbol ? bindingOfOperator(symbol) : "test";
  const before = left ? `${printer.operand(printer.print(left, leftType), binding, true)} ` : "";
  return {
    text: `${before}${spelling === symbol ? withSchema(printer, symbol, left, right) : spelling} ${printer.operand(printer.print(right, rightType), binding)}`,
    binding,
  };
}

function quantified(
  printer: Printer,
  symbol: string,
  quantifier: string,
  left: Printed,
  array: Printed,
): Printed {
  return {
    text: `${printer.operand(left)} ${symbol} ${quantifier} (${printer.whole(array)})`,
    binding: "test",
  };
}

function findQuantified(expr: Expr | undefined): Extract<Expr, { kind: "Quantified" }> | undefined {
  return expr?.kind === "Not" ? findQuantified(expr.arg) : expr?.kind === "Quantified" ? expr : undefined;
}

/** A list of varchar literals is made as such, and then cast to text[] for the comparison. */
function printIn(
  printer: Printer,
  symbol: string,
  left: Node,
  items: readonly Node[],
  resolved: Expr | undefined,
): Printed {
  const test = items.length > 1 ? findQuantified(resolved) : undefined;
  if (!test) {
    const tests = items.map((item) => binary(printer, symbol, left, item));
    return tests.length === 1 ? tests[0] : joined(printer, symbol === "=" ? "or" : "and", tests);
  }
  const isVarchar = (node: Node): boolean =>
    [varchar, unknown].some((type) => type === printer.resolved(node)?.type);
  const array =
    printer.resolved(left)?.type === varchar && items.every(isVarchar)
      ? printer.cast(printArray(printer, items, arrayOf(varchar)), arrayOf(text), -1)
      : printArray(printer, items, test.array.type);
  return quantified(
    printer,
    symbol,
    symbol === "=" ? "ANY" : "ALL",
    printer.print(left, test.left.type),
    array,
  );
}

export function printOperation(
  printer: Printer,
  { kind, name, lexpr, rexpr }: A_Expr,
  resolved: Expr | undefined,
): Printed | undefined {
  const symbol = namesOf(name).at(-1)!;
  const [low, high] = itemsOf(rexpr);
  switch (kind) {
    case "AEXPR_OP":
    case "AEXPR_LIKE":
    case "AEXPR_ILIKE":
    case "AEXPR_SIMILAR":
      return binary(printer, symbol, lexpr, rexpr!);
    case "AEXPR_DISTINCT":
      return binary(printer, "=", lexpr, rexpr!, "IS DISTINCT FROM");
    case "AEXPR_NOT_DISTINCT":
      return binary(printer, "=", lexpr, rexpr!, "IS NOT DISTINCT FROM");
    case "AEXPR_NULLIF": {
      const [leftType, rightType] = operandTypes(
        printer,
        "=",
        printer.resolved(lexpr),
        printer.resolved(rexpr),
      );
      return atom(`NULLIF(${printer.text(lexpr!, leftType)}, ${printer.text(rexpr!, rightType)})`);
    }
    case "AEXPR_IN":
      return printIn(printer, symbol, lexpr!, itemsOf(rexpr), resolved);
    case "AEXPR_OP_ANY":
    case "AEXPR_OP_ALL": {
      const test = findQuantified(resolved);
      const [left, array] = [printer.print(lexpr!, test?.left.type), printer.print(rexpr!, test?.array.type)];
      return quantified(printer, symbol, kind === "AEXPR_OP_ANY" ? "ANY" : "ALL", left, array);
    }
    case "AEXPR_BETWEEN":
      return joined(printer, "and", [binary(printer, ">=", lexpr, low), binary(printer, "<=", lexpr, high)]);
    case "AEXPR_NOT_BETWEEN":
      return joined(printer, "or", [binary(printer, "<", lexpr, low), binary(printer, ">", lexpr, high)]);
    default:
      return undefined;
  }
}
