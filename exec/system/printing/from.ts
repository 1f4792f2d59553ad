// The FROM clause of a printed query.
import type { Alias, JoinExpr, Node, RangeFunction, RangeVar } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import { resolveTypeName } from "../../../planner/resolver/index.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteQualified } from "../../../sql/catalog/identifiers.js";
import { formatType, relationName } from "../../../sql/catalog/visibility.js";
import { bool } from "../../../sql/types/boolean.js";
import type { Printer } from "./printer.js";
import { clauseBreak, printSelect, Unprintable } from "./select.js";

export const printNames = (names: Node[] | undefined): string =>
  names ? `(${namesOf(names).map(quoteIdentifier).join(", ")})` : "";

const printAlias = (alias: Alias | undefined): string =>
  alias ? ` ${quoteIdentifier(alias.aliasname!)}${printNames(alias.colnames)}` : "";

export function countRanges(items: readonly Node[] = []): number {
  return items.reduce((count, item) => count + ("JoinExpr" in item ? 2 : 1), 0);
}

export function boundRelation(
  { bindings, scope }: Printer,
  { schemaname, relname }: RangeVar,
): CatalogObject | undefined {
  const binding = bindings.find((each) => each.name === relname && each.schemaName === schemaname);
  return binding && scope.catalog.get(binding.oid);
}

/** The alias as it was written, and with the names for the columns that it leaves out, if they need any. */
function aliasOf(printer: Printer, target: RangeVar): Alias | undefined {
  const { alias } = target;
  const relation = boundRelation(printer, target);
  const names = relation && printer.columnAliases.get(relation.oid);
  if (!names) return alias;
  const written = alias?.colnames ?? [];
  const colnames = [...written, ...names.slice(written.length).map((sval) => ({ String: { sval } }))];
  return { aliasname: alias?.aliasname ?? relation.name, colnames };
}

function printRelation(printer: Printer, target: RangeVar): string {
  const { schemaname, relname, alias } = target;
  const relation = boundRelation(printer, target);
  if (alias?.colnames) printer.aliasesWithColumns.add(alias.aliasname!);
  const written = schemaname ? quoteQualified(schemaname, relname!) : quoteIdentifier(relname!);
  return (relation ? relationName(printer.scope, relation) : written) + printAlias(aliasOf(printer, target));
}

function printColumnDefinitions(printer: Printer, nodes: readonly Node[]): string {
  const columns = listOf(nodes, "ColumnDef").map(({ colname, typeName }) => {
    const { type, typmod } = resolveTypeName(typeName!, printer.scope);
    return `${quoteIdentifier(colname!)} ${formatType(printer.scope, type, typmod)}`;
  });
  return `(${columns.join(", ")})`;
}

function printFunction(
  printer: Printer,
  { functions = [], lateral, ordinality, alias, is_rowsfrom, coldeflist }: RangeFunction,
): string {
  const calls = functions.map(itemsOf).map(([call, definitions]) => {
    const columns = itemsOf(definitions);
    return printer.text(call) + (columns.length > 0 ? ` AS ${printColumnDefinitions(printer, columns)}` : "");
  });
  const source = is_rowsfrom ? `ROWS FROM(${calls.join(", ")})` : calls[0];
  const names = coldeflist
    ? (alias ? printAlias(alias) : " AS ") + printColumnDefinitions(printer, coldeflist)
    : printAlias(alias);
  return `${lateral ? "LATERAL " : ""}${source}${ordinality ? " WITH ORDINALITY" : ""}${names}`;
}

function printJoin(printer: Printer, join: JoinExpr, isRightSide: boolean): string {
  const { jointype, larg, rarg, quals, usingClause, isNatural, alias, join_using_alias: usingAlias } = join;
  const isCross = !quals && !usingClause && !isNatural;
  const kind = isCross ? "CROSS " : jointype === "JOIN_INNER" ? "" : `${jointype!.slice("JOIN_".length)} `;
  const sides = `${printItem(printer, larg!)}${clauseBreak(printer, 4)} ${isNatural ? "NATURAL " : ""}${kind}JOIN ${printItem(printer, rarg!, true)}`;
  const test = quals && printer.text(quals, bool);
  const on = test ? ` ON ${printer.pretty ? test : `(${test})`}` : "";
  const using = usingClause
    ? ` USING ${printNames(usingClause)}${usingAlias ? ` AS${printAlias(usingAlias)}` : ""}`
    : "";
  const text = sides + on + using;
  return (!printer.pretty || alias || isRightSide ? `(${text})` : text) + printAlias(alias);
}

function printItem(printer: Printer, item: Node, isRightSide = false): string {
  if ("RangeVar" in item) return printRelation(printer, item.RangeVar);
  if ("JoinExpr" in item) return printJoin(printer, item.JoinExpr, isRightSide);
  if ("RangeFunction" in item) return printFunction(printer, item.RangeFunction);
  if (!("RangeSubselect" in item)) throw new Unprintable();
  const { lateral, subquery, alias } = item.RangeSubselect;
  return `${lateral ? "LATERAL " : ""}(${printSelect(printer, fieldsOf(subquery, "SelectStmt")!)})${printAlias(alias)}`;
}

export function printFrom(printer: Printer, items: readonly Node[]): string {
  return `${clauseBreak(printer, 2)} FROM ${items.map((item) => printItem(printer, item)).join(`,${clauseBreak(printer, 4)}`)}`;
}
