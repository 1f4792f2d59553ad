// Calls of functions, aggregates and window functions.
import type { FuncCall, Node, WindowDef } from "@pgsql/types";
import { fieldsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import type { Expr } from "../../../planner/plan/expr.js";
import { candidatesFor, matchesFor } from "../../../planner/resolver/names/functions.js";
import { newScope } from "../../../planner/resolver/index.js";
import { quoteIdentifier, quoteQualified } from "../../../sql/catalog/identifiers.js";
import { schemaNamed } from "../../../sql/catalog/schemas.js";
import type { SqlType } from "../../../sql/core/type.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { atom, type Printed } from "./printed.js";
import type { Printer } from "./printer.js";

/** Undefined for an argument whose type the function leaves open. */
function argumentTypes(
  printer: Printer,
  { funcname, args = [], func_variadic }: FuncCall,
  resolved: Expr | undefined,
): (SqlType | undefined)[] {
  const actual = args.map((arg) => printer.resolved(arg));
  if (func_variadic || !actual.every((arg) => arg !== undefined)) return [];
  const name = namesOf(funcname);
  const isTheCall = resolved?.kind === "Call" && resolved.fn.name === name.at(-1) && !resolved.fn.variadic;
  if (isTheCall) return resolved.args.map(({ type }) => type);
  const written = { name, args: actual };
  return [...(matchesFor(written, candidatesFor(written, newScope(printer.scope))).at(0)?.types ?? [])];
}

function printName({ scope }: Printer, names: readonly string[]): string {
  const [name, schema] = names.toReversed();
  const isOnPath =
    schema === undefined ||
    scope.searchPath.includes(schemaNamed(scope.catalog, scope.databaseOid, schema) ?? 0);
  return isOnPath ? quoteIdentifier(name) : quoteQualified(schema, name);
}

const TRIM_SIDES = new Map([
  ["btrim", "BOTH"],
  ["ltrim", "LEADING"],
  ["rtrim", "TRAILING"],
]);

/** Calls that were written with keywords keep them. */
function keywordForm(
  printer: Printer,
  name: string,
  nodes: readonly Node[],
  args: readonly Printed[],
): string | undefined {
  const [first, second, third] = args.map((arg) => printer.whole(arg)) as [string, string?, string?];
  if (TRIM_SIDES.has(name)) return `TRIM(${TRIM_SIDES.get(name)}${second ? ` ${second}` : ""} FROM ${first})`;
  if (name === "extract") return `EXTRACT(${fieldsOf(nodes[0], "A_Const")!.sval!.sval} FROM ${second})`;
  if (name === "position") return `POSITION((${second}) IN (${first}))`;
  if (name === "timezone" && second)
    return `(${printer.operand(args[1])} AT TIME ZONE ${printer.operand(args[0])})`;
  const isCounted = printer.resolved(nodes[1])?.type.category === "N";
  return name === "substring" && isCounted
    ? `SUBSTRING(${first} FROM ${second}${third ? ` FOR ${third}` : ""})`
    : undefined;
}

const sortOperator = (names: readonly string[]): string =>
  names[0] === GOOGLESQL_SCHEMA ? `OPERATOR(${names.join(".")})` : names.at(-1)!;

export function printSortKeys(
  printer: Printer,
  nodes: readonly Node[],
  printKey = (key: Node): string => printer.text(key),
): string {
  const keys = listOf(nodes, "SortBy").map(({ node, sortby_dir: direction, sortby_nulls: nulls, useOp }) => {
    const order =
      direction === "SORTBY_DESC" ? " DESC" : useOp ? ` USING ${sortOperator(namesOf(useOp))}` : "";
    const natural =
      direction === "SORTBY_DESC" ? "SORTBY_NULLS_FIRST" : useOp ? undefined : "SORTBY_NULLS_LAST";
    const isUsual = nulls === "SORTBY_NULLS_DEFAULT" || nulls === natural;
    return (
      printKey(node!) +
      order +
      (isUsual ? "" : nulls === "SORTBY_NULLS_FIRST" ? " NULLS FIRST" : " NULLS LAST")
    );
  });
  return keys.join(", ");
}

/** The parser's bits for a window's frame. Each bound's bit for the end is the next one up. */
const FRAME = { given: 0x1, between: 0x10 };
const FRAME_UNITS = [
  [0x2, "RANGE"],
  [0x4, "ROWS"],
  [0x8, "GROUPS"],
] as const;
const FRAME_BOUNDS = [
  [0x20, "UNBOUNDED PRECEDING"],
  [0x80, "UNBOUNDED FOLLOWING"],
  [0x200, "CURRENT ROW"],
  [0x800, "PRECEDING"],
  [0x2000, "FOLLOWING"],
] as const;
const FRAME_EXCLUSIONS = [
  [0x8000, " EXCLUDE CURRENT ROW"],
  [0x10000, " EXCLUDE GROUP"],
  [0x20000, " EXCLUDE TIES"],
] as const;

function printFrame(
  printer: Printer,
  { frameOptions: bits = 0, startOffset, endOffset }: WindowDef,
): string | undefined {
  if (!(bits & FRAME.given)) return undefined;
  const word = (words: readonly (readonly [number, string])[], shift = 0): string =>
    words.find(([bit]) => bits & (bit << shift))?.[1] ?? "";
  const bound = (offset: Node | undefined, shift: number): string =>
    (offset ? `${printer.text(offset)} ` : "") + word(FRAME_BOUNDS, shift);
  const extent =
    bits & FRAME.between
      ? `BETWEEN ${bound(startOffset, 0)} AND ${bound(endOffset, 1)}`
      : bound(startOffset, 0);
  return `${word(FRAME_UNITS)} ${extent}${word(FRAME_EXCLUSIONS)}`;
}

export function printWindow(printer: Printer, window: WindowDef): string {
  const { refname, partitionClause, orderClause } = window;
  const parts = [
    refname && quoteIdentifier(refname),
    partitionClause && `PARTITION BY ${printer.list(partitionClause)}`,
    orderClause && `ORDER BY ${printSortKeys(printer, orderClause)}`,
    printFrame(printer, window),
  ];
  return `(${parts.filter(Boolean).join(" ")})`;
}

export function printCall(printer: Printer, call: FuncCall, resolved: Expr | undefined): Printed {
  const { args: nodes = [], agg_order, agg_within_group, agg_filter, over } = call;
  const names = namesOf(call.funcname);
  const types = agg_within_group ? [] : argumentTypes(printer, call, resolved);
  const args = nodes.map((node, position) => printer.print(node, types[position]));
  const withKeywords =
    call.funcformat === "COERCE_SQL_SYNTAX" ? keywordForm(printer, names.at(-1)!, nodes, args) : undefined;
  if (withKeywords) return atom(withKeywords);
  const list = args.map(
    (arg, position) =>
      (call.func_variadic && position === args.length - 1 ? "VARIADIC " : "") + printer.whole(arg),
  );
  const order = agg_order ? `ORDER BY ${printSortKeys(printer, agg_order)}` : "";
  const inside = [
    call.agg_distinct && "DISTINCT",
    call.agg_star ? "*" : list.join(", "),
    !agg_within_group && order,
  ];
  const after = [
    agg_within_group && ` WITHIN GROUP (${order})`,
    agg_filter && ` FILTER (WHERE ${printer.text(agg_filter)})`,
    over && ` OVER ${over.name ? quoteIdentifier(over.name) : printWindow(printer, over)}`,
  ];
  return atom(
    `${printName(printer, names)}(${inside.filter(Boolean).join(" ")})${after.filter(Boolean).join("")}`,
  );
}
