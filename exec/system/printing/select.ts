// Queries, laid out as PostgreSQL lays out a view's definition.
import type { LockClauseStrength, Node, ResTarget, SelectStmt, WithClause } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import { outputName } from "../../../planner/resolver/index.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { baseType, type Field } from "../../../sql/core/type.js";
import { bool } from "../../../sql/types/boolean.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { printSortKeys, printWindow } from "./calls.js";
import { countRanges, printFrom, printNames } from "./from.js";
import { currentName, printColumn } from "./nodes.js";
import { lineBreak, present, startsWithBreak } from "./printed.js";
import type { Printer } from "./printer.js";

/** Thrown for a clause that has no normalised form here. The whole query is then printed as it was written. */
export class Unprintable extends Error {}

export const QUERY_INDENT = 8;

/** Starts a clause on a new line, `offset` in from the query's own margin. */
export const clauseBreak = (printer: Printer, offset: number): string =>
  lineBreak(printer.indent - QUERY_INDENT + offset);

interface Output {
  readonly text: string;
  readonly name: string | undefined;
  /** The name that `text` would be given without AS, if it is a plain column. */
  readonly ownName?: string;
}

function outputsOf(printer: Printer, { val, name }: ResTarget, column: Field | undefined): Output[] {
  const found = "ColumnRef" in val! ? printer.columnsOf(val.ColumnRef) : [];
  if (found.length > 0)
    return found.map((each) => ({
      text: printColumn(printer, each),
      name: name ?? each.column.name,
      ownName: currentName(printer, each),
    }));
  const { arg, indirection = [] } = fieldsOf(val, "A_Indirection") ?? {};
  const row = indirection.length === 1 && "A_Star" in indirection[0] ? printer.resolved(arg) : undefined;
  if (row && baseType(row.type).fields)
    return printer.fieldsOf(row.type).map((field) => ({
      text: `(${printer.text(arg!)}).${quoteIdentifier(field.name)}`,
      name: field.name,
    }));
  const isStar = [fieldsOf(val, "ColumnRef")?.fields, fieldsOf(val, "A_Indirection")?.indirection].some(
    (parts) => parts && "A_Star" in parts.at(-1)!,
  );
  if (isStar) throw new Unprintable();
  const literalType = column?.type ?? (printer.inSetOperation ? undefined : text);
  return [
    {
      text: printer.text(val!, printer.resolved(val)?.type === unknown ? literalType : undefined),
      name: name ?? outputName(val!),
    },
  ];
}

function printOutputs(printer: Printer, outputs: readonly Output[], columns: readonly Field[]): string {
  const items = outputs.map((output, position) => {
    const name = columns.at(position)?.name ?? output.name;
    const item =
      name === undefined || name === output.ownName
        ? output.text
        : `${output.text} AS ${quoteIdentifier(name)}`;
    return position === 0 || startsWithBreak(item) ? ` ${item}` : clauseBreak(printer, 4) + item;
  });
  return items.join(",");
}

function printGroupingItem(node: Node, printKey: (key: Node) => string): string {
  const row = fieldsOf(node, "RowExpr");
  const set = fieldsOf(node, "GroupingSet");
  if (!row && !set) return printKey(node);
  const members = (row?.args ?? set?.content ?? [])
    .map((member) => printGroupingItem(member, printKey))
    .join(", ");
  const keyword = {
    GROUPING_SET_ROLLUP: "ROLLUP",
    GROUPING_SET_CUBE: "CUBE",
    GROUPING_SET_SETS: "GROUPING SETS ",
  } as Record<string, string>;
  return `${keyword[set?.kind ?? ""] ?? ""}(${members})`;
}

/** An output's name or number stands for its expression. */
function keyPrinter(printer: Printer, outputs: readonly Output[]): (key: Node) => string {
  return (key) => {
    const position = fieldsOf(key, "A_Const")?.ival?.ival;
    const fields = fieldsOf(key, "ColumnRef")?.fields;
    const named =
      fields?.length === 1 && !printer.resolved(key)
        ? outputs.findIndex(({ name }) => name === namesOf(fields)[0])
        : -1;
    const index = position === undefined ? named : position - 1;
    const output = outputs[index] as Output | undefined;
    if (!output) return position === undefined ? printer.text(key) : String(position);
    const isShadowed =
      !printer.qualifies &&
      outputs.some((other) => other.name === output.ownName && other.text !== output.text);
    if (isShadowed || /^['\d]|^(NULL|true|false)/.test(output.text)) return String(index + 1);
    return output.ownName === undefined ? `(${output.text})` : output.text;
  };
}

function printPlainSelect(
  printer: Printer,
  select: SelectStmt,
  columns: readonly Field[],
): [string, Output[]] {
  const { distinctClause, fromClause, whereClause, groupClause, havingClause, windowClause } = select;
  const from = fromClause ? printFrom(printer, fromClause) : "";
  const outputs: Output[] = [];
  for (const target of listOf(select.targetList, "ResTarget"))
    outputs.push(...outputsOf(printer, target, columns.at(outputs.length)));
  const printKey = keyPrinter(printer, outputs);
  const distinctOn = distinctClause?.filter((node) => Object.keys(node).length > 0) ?? [];
  const groups = groupClause?.map((item) => printGroupingItem(item, printKey));
  const windows = listOf(windowClause, "WindowDef").map(
    (window) => `${quoteIdentifier(window.name!)} AS ${printWindow(printer, window)}`,
  );
  const parts = [
    " SELECT",
    distinctClause &&
      (distinctOn.length > 0 ? ` DISTINCT ON (${distinctOn.map(printKey).join(", ")})` : " DISTINCT"),
    printOutputs(printer, outputs, columns),
    from,
    whereClause && `${clauseBreak(printer, 1)} WHERE ${printer.text(whereClause, bool)}`,
    groups &&
      `${clauseBreak(printer, 1)} GROUP BY ${select.groupDistinct ? "DISTINCT " : ""}${groups.join(", ")}`,
    havingClause && `${clauseBreak(printer, 0)} HAVING ${printer.text(havingClause, bool)}`,
    windowClause && `${clauseBreak(printer, 1)} WINDOW ${windows.join(", ")}`,
  ];
  return [parts.filter(Boolean).join(""), outputs];
}

function printSetOperation(printer: Printer, select: SelectStmt, columns: readonly Field[]): string {
  function side(branch: SelectStmt, isLeft: boolean): string {
    const continues = isLeft && branch.op === select.op && branch.all === select.all;
    const needsParentheses =
      Boolean(branch.withClause ?? branch.sortClause ?? branch.limitCount ?? branch.limitOffset) ||
      (branch.larg && !continues);
    const printed = printSelect(printer, branch, columns, true);
    return needsParentheses ? `(${printed})` : printed;
  }
  const keyword = select.op!.slice("SETOP_".length) + (select.all ? " ALL" : "");
  return (
    side(select.larg!, true) +
    lineBreak(printer.indent) +
    keyword +
    lineBreak(printer.indent) +
    side(select.rarg!, false)
  );
}

function printWith(printer: Printer, { ctes, recursive }: WithClause): string {
  const margin = printer.indent;
  printer.indent += QUERY_INDENT;
  const definitions = listOf(ctes, "CommonTableExpr").map((cte) => {
    if (cte.search_clause ?? cte.cycle_clause) throw new Unprintable();
    const materialized = {
      CTEMaterializeAlways: "MATERIALIZED ",
      CTEMaterializeNever: "NOT MATERIALIZED ",
      CTEMaterializeDefault: "",
    }[cte.ctematerialized!];
    const query = printSelect(printer, fieldsOf(cte.ctequery, "SelectStmt")!);
    const line = lineBreak(printer.indent);
    return `${quoteIdentifier(cte.ctename!)}${printNames(cte.aliascolnames)} AS ${materialized}(${line}${query}${line})`;
  });
  printer.indent = margin;
  return ` WITH ${recursive ? "RECURSIVE " : ""}${definitions.join(", ")}${lineBreak(margin)}`;
}

function printTail(
  printer: Printer,
  { sortClause, limitOffset, limitCount, limitOption }: SelectStmt,
  outputs: readonly Output[],
): string {
  const count = limitCount && (fieldsOf(limitCount, "A_Const")?.isnull ? "ALL" : printer.text(limitCount));
  const parts = [
    sortClause &&
      `${clauseBreak(printer, 1)} ORDER BY ${printSortKeys(printer, sortClause, keyPrinter(printer, outputs))}`,
    limitOffset && `${clauseBreak(printer, 0)} OFFSET ${printer.text(limitOffset)}`,
    count &&
      clauseBreak(printer, 0) +
        (limitOption === "LIMIT_OPTION_WITH_TIES"
          ? ` FETCH FIRST (${count}) ROWS WITH TIES`
          : ` LIMIT ${count}`),
  ];
  return parts.filter(Boolean).join("");
}

const LOCK_STRENGTHS: Partial<Record<LockClauseStrength, string>> = {
  LCS_FORKEYSHARE: "KEY SHARE",
  LCS_FORSHARE: "SHARE",
  LCS_FORNOKEYUPDATE: "NO KEY UPDATE",
  LCS_FORUPDATE: "UPDATE",
};

function printLocking(printer: Printer, { lockingClause }: SelectStmt): string {
  const clauses = listOf(lockingClause, "LockingClause").map(({ strength, lockedRels, waitPolicy }) => {
    const names = listOf(lockedRels, "RangeVar").map((target) => quoteIdentifier(target.relname!));
    const policy = waitPolicy === "LockWaitError" ? "NOWAIT" : waitPolicy === "LockWaitSkip" && "SKIP LOCKED";
    return (
      clauseBreak(printer, 0) +
      present(` FOR ${LOCK_STRENGTHS[strength!]}`, lockedRels && `OF ${names.join(", ")}`, policy)
    );
  });
  return clauses.join("");
}

/** `columns` are a view's, if these outputs are. Without them, a literal in a set operation's branch has no known type. */
export function printSelect(
  printer: Printer,
  select: SelectStmt,
  columns: readonly Field[] = [],
  isBranch = false,
): string {
  const { indent, qualifies, inSetOperation } = printer;
  printer.qualifies = printer.queryDepth++ > 0 || countRanges(select.fromClause) !== 1;
  printer.inSetOperation = isBranch;
  const head = select.withClause ? printWith(printer, select.withClause) : "";
  let [body, outputs]: [string, Output[]] = [
    select.larg ? printSetOperation(printer, select, columns) : "",
    [],
  ];
  printer.indent += QUERY_INDENT;
  if (select.valuesLists)
    body = ` VALUES ${select.valuesLists.map((row) => `(${printer.list(itemsOf(row))})`).join(", ")}`;
  else if (!select.larg) [body, outputs] = printPlainSelect(printer, select, columns);
  const tail = printTail(printer, select, outputs) + printLocking(printer, select);
  Object.assign(printer, { indent, qualifies, inSetOperation, queryDepth: printer.queryDepth - 1 });
  return head + body + tail;
}
