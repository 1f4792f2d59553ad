// The normalised form of each kind of expression, apart from operators and calls.
import type { A_Indirection, BoolExpr, CaseExpr, ColumnRef, Node, SubLink, TypeCast } from "@pgsql/types";
import { googleName } from "../../../planner/parser/googlesql/nodes.js";
import { fieldsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import { keywordName } from "../../../planner/resolver/expressions/keywords.js";
import { resolveTypeName } from "../../../planner/resolver/index.js";
import { quoteIdentifier, quoteQualified } from "../../../sql/catalog/identifiers.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { expressionAsWritten } from "./as-written.js";
import { printCall } from "./calls.js";
import { printOperation } from "./operations.js";
import { atom, lineBreak, type Printed } from "./printed.js";
import type { FoundColumn, Printer } from "./printer.js";
import { printSelect } from "./select.js";

export function printNode(printer: Printer, node: Node): Printed {
  return (
    normalForm(printer, node, printer.resolved(node)?.type) ?? {
      text: expressionAsWritten(printer, node),
      binding: "A_Expr" in node || "BoolExpr" in node || "JsonIsPredicate" in node ? "or" : "atom",
    }
  );
}

function normalForm(printer: Printer, node: Node, type: SqlType | undefined): Printed | undefined {
  const resolved = printer.resolved(node);
  if ("A_Const" in node)
    return resolved?.kind === "Constant" ? printer.constant(resolved.value, resolved.type) : undefined;
  if ("ColumnRef" in node) return atom(printColumnRef(printer, node.ColumnRef));
  if ("A_Expr" in node) return printOperation(printer, node.A_Expr, resolved);
  if ("FuncCall" in node)
    return googleName(node.FuncCall) ? undefined : printCall(printer, node.FuncCall, resolved);
  // IS NOT JSON is a NOT around a node that has no text of its own.
  if ("BoolExpr" in node)
    return node.BoolExpr.boolop === "NOT_EXPR" && "JsonIsPredicate" in node.BoolExpr.args![0]
      ? undefined
      : printBoolean(printer, node.BoolExpr);
  if ("TypeCast" in node) return printCast(printer, node.TypeCast);
  if ("CaseExpr" in node) return printCase(printer, node.CaseExpr, type);
  if ("SubLink" in node) return printSubquery(printer, node.SubLink);
  if ("A_Indirection" in node) return printIndirection(printer, node.A_Indirection);
  if ("NullTest" in node)
    return postfix(printer, node.NullTest.arg!, node.NullTest.nulltesttype!.replaceAll("_", " "));
  if ("BooleanTest" in node)
    return postfix(printer, node.BooleanTest.arg!, node.BooleanTest.booltesttype!.replaceAll("_", " "));
  if ("CollateClause" in node)
    return postfix(
      printer,
      node.CollateClause.arg!,
      `COLLATE ${quoteIdentifier(namesOf(node.CollateClause.collname).at(-1)!)}`,
    );
  if ("CoalesceExpr" in node) return atom(`COALESCE(${printer.list(node.CoalesceExpr.args, type)})`);
  if ("MinMaxExpr" in node)
    return atom(`${node.MinMaxExpr.op!.slice("IS_".length)}(${printer.list(node.MinMaxExpr.args, type)})`);
  if ("RowExpr" in node) return atom(`ROW(${printer.list(node.RowExpr.args)})`);
  if ("GroupingFunc" in node) return atom(`GROUPING(${printer.list(node.GroupingFunc.args)})`);
  if ("NamedArgExpr" in node)
    return atom(`${quoteIdentifier(node.NamedArgExpr.name!)} => ${printer.text(node.NamedArgExpr.arg!)}`);
  if ("A_ArrayExpr" in node) return printArray(printer, node.A_ArrayExpr.elements ?? [], type);
  if ("SQLValueFunction" in node) {
    const { op, typmod = 0 } = node.SQLValueFunction;
    return atom(keywordName(op!).toUpperCase() + (op!.endsWith("_N") ? `(${typmod})` : ""));
  }
  return undefined;
}

/** A table's column may have been renamed since the query was defined. */
export function currentName(printer: Printer, { range, column }: FoundColumn): string {
  const relation = range.relation && printer.scope.catalog.get(range.relation.oid);
  if (relation && printer.columnAliases.has(relation.oid)) return column.name;
  const now =
    relation && "columns" in relation
      ? relation.columns.find(({ id }) => id === column.origin?.columnId)
      : undefined;
  return now && !(range.aliased && printer.aliasesWithColumns.has(range.name!)) ? now.name : column.name;
}

export function printColumn(printer: Printer, found: FoundColumn): string {
  const { range } = found;
  const qualifier =
    range.relation && !range.aliased
      ? (printer.scope.catalog.get(range.relation.oid)?.name ?? range.name)
      : range.name;
  const name = currentName(printer, found);
  return printer.qualifies && qualifier !== undefined
    ? quoteQualified(qualifier, name)
    : quoteIdentifier(name);
}

function printColumnRef(printer: Printer, reference: ColumnRef): string {
  if (printer.inDomain) return "VALUE";
  const found = printer.columnsOf(reference);
  if (found.length > 0) return found.map((each) => printColumn(printer, each)).join(", ");
  return reference
    .fields!.map((part) => ("String" in part ? quoteIdentifier(part.String.sval!) : "*"))
    .join(".");
}

function postfix(printer: Printer, operand: Node, suffix: string): Printed {
  return { text: `${printer.operand(printer.print(operand))} ${suffix}`, binding: "test" };
}

export function joined(printer: Printer, binding: "and" | "or", operands: readonly Printed[]): Printed {
  return {
    text: operands.map((operand) => printer.operand(operand, binding)).join(` ${binding.toUpperCase()} `),
    binding,
  };
}

export const negated = (printer: Printer, operand: Printed): Printed => ({
  text: `NOT ${printer.operand(operand, "not")}`,
  binding: "not",
});

function printBoolean(printer: Printer, { boolop, args = [] }: BoolExpr): Printed {
  const operands = args.map((arg) => printer.print(arg, bool));
  return boolop === "NOT_EXPR"
    ? negated(printer, operands[0])
    : joined(printer, boolop === "AND_EXPR" ? "and" : "or", operands);
}

export function printArray(printer: Printer, elements: readonly Node[], type: SqlType | undefined): Printed {
  const arrayType = type && baseType(type);
  const items = elements.map((element) =>
    printer.text(element, printer.resolved(element)?.type.element ? arrayType : arrayType?.element),
  );
  return atom(
    `ARRAY[${items.join(", ")}]${items.length === 0 && type ? `::${formatType(printer.scope, type)}` : ""}`,
  );
}

function printCast(printer: Printer, { arg, typeName }: TypeCast): Printed {
  const { type, typmod } = resolveTypeName(typeName!, printer.scope);
  const literal = printer.literal(arg!, baseType(type), typmod);
  if (literal) return type.base ? printer.cast(literal, type, -1) : literal;
  const from = printer.resolved(arg);
  const changesNothing = from?.type === type && (typmod < 0 || from.typmod === typmod);
  return changesNothing ? printer.print(arg!) : printer.cast(printer.print(arg!), type, typmod);
}

const CASE_INDENT = 4;

function printCase(printer: Printer, { arg, args, defresult }: CaseExpr, type: SqlType | undefined): Printed {
  const outer = printer.indent;
  const line = lineBreak((printer.indent += CASE_INDENT));
  const subjectType = printer.resolved(arg)?.type;
  const branches = listOf(args, "CaseWhen").map(({ expr, result }) => {
    const test = printer.text(
      expr!,
      printer.resolved(expr)?.type === unknown ? (subjectType ?? bool) : undefined,
    );
    return `${line}WHEN ${test} THEN ${printer.text(result!, type)}`;
  });
  const otherwise = defresult ? printer.text(defresult, type) : printer.constant(null, type ?? unknown).text;
  const head = arg ? `CASE ${printer.text(arg)}` : "CASE";
  printer.indent = outer;
  return atom(`${lineBreak(outer)}${head}${branches.join("")}${line}ELSE ${otherwise}${lineBreak(outer)}END`);
}

function printSubquery(printer: Printer, { subLinkType, testexpr, operName, subselect }: SubLink): Printed {
  const query = `(${printSelect(printer, fieldsOf(subselect, "SelectStmt")!)})`;
  if (subLinkType === "EXISTS_SUBLINK") return atom(`(EXISTS ${query})`);
  if (subLinkType === "ARRAY_SUBLINK") return atom(`ARRAY${query}`);
  if (!testexpr) return atom(query);
  const symbol = namesOf(operName).at(-1) ?? "=";
  const test = subLinkType === "ALL_SUBLINK" ? `${symbol} ALL` : symbol === "=" ? "IN" : `${symbol} ANY`;
  const row = fieldsOf(testexpr, "RowExpr");
  return atom(
    `(${row ? `${row.args?.length === 1 ? "ROW" : ""}(${printer.list(row.args)})` : printer.operand(printer.print(testexpr))} ${test} ${query})`,
  );
}

function printIndirection(printer: Printer, { arg, indirection = [] }: A_Indirection): Printed {
  const bound = (node: Node | undefined): string => (node ? printer.text(node) : "");
  const steps = indirection.map((step) => {
    if (!("A_Indices" in step)) return "String" in step ? `.${quoteIdentifier(step.String.sval!)}` : ".*";
    const { is_slice, lidx, uidx } = step.A_Indices;
    return is_slice ? `[${bound(lidx)}:${bound(uidx)}]` : `[${bound(uidx)}]`;
  });
  const isBare = "ColumnRef" in arg! && "A_Indices" in indirection[0];
  return atom((isBare ? printer.text(arg) : `(${printer.text(arg!)})`) + steps.join(""));
}
