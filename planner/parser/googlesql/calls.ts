// Function calls: aggregate modifiers, windows, lambdas, and the arguments that are date parts or intervals.
import type { FuncCall, Node, WindowDef } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { quoteQualified } from "../../../sql/catalog/identifiers.js";
import { nameNode } from "../nodes.js";
import { readHint, readRelationName } from "../spanner-clauses.js";
import { readBinary, readExpression, readExpressions } from "./expressions.js";
import { bareNumber, castNode, googleCall, stringNode, typeNamed } from "./nodes.js";
import { hiding, readPath } from "./primaries.js";
import type { Reader } from "./reader.js";

const RESERVED_FUNCTIONS = new Set(["if", "left", "right", "grouping", "collate"]);
const WITHOUT_PARENTHESES = new Set(["current_date", "current_timestamp"]);
export const AGGREGATES = new Set(
  `any_value array_agg array_concat_agg avg bit_and bit_or bit_xor count countif logical_and logical_or max min stddev
   stddev_pop stddev_samp string_agg sum var_pop var_samp variance`.split(/\s+/),
);
/** The argument that is a keyword, such as DAY or NFKC. */
const KEYWORD_ARGUMENTS = new Map([
  ["date_diff", 2],
  ["timestamp_diff", 2],
  ["date_trunc", 1],
  ["timestamp_trunc", 1],
  ["last_day", 1],
  ["normalize", 1],
  ["normalize_and_casefold", 1],
]);
/** These take `INTERVAL n part` as a count and a part, so that 24 hours and a day stay apart. */
const COUNTING_FUNCTIONS = /^((date|timestamp)_(add|sub)|adddate|subdate|generate_(date|timestamp)_array)$/;

export function atCall(reader: Reader): boolean {
  const word = reader.peek() ?? "";
  if (WITHOUT_PARENTHESES.has(word)) return true;
  if (!reader.atIdentifier() && !RESERVED_FUNCTIONS.has(word)) return false;
  let offset = 1;
  while (reader.peek(offset) === "." && offset < 6) offset += 2;
  return reader.peek(offset) === "(";
}

export function readCall(reader: Reader): Node {
  const { location } = reader;
  const isSafe = reader.accept("safe", ".");
  const written = RESERVED_FUNCTIONS.has(reader.peek()!) ? [reader.anyWord()] : readPath(reader);
  const parts = written.map((part) => part.toLowerCase());
  const name = parts.join(".");
  if (parts[0] === GOOGLESQL_SCHEMA || name.startsWith("$"))
    throw reader.refusal(`${name} is reserved`, location);
  if (!reader.at("(")) return googleCall(name, [], location);
  if (name === "grouping")
    return { GroupingFunc: { args: reader.parenthesized(() => readExpressions(reader)), location } };

  const wasInAggregate = reader.inAggregate;
  if (AGGREGATES.has(name)) [reader.inAggregate, reader.aggregateCount] = [true, reader.aggregateCount + 1];
  const { args, ...modifiers } = reader.parenthesized(() => readArguments(reader, name));
  reader.inAggregate = wasInAggregate;
  readHint(reader);
  const over = reader.accept("over") ? readWindow(reader) : undefined;
  const isOurs = parts.length === 1 || parts[0] === "net";
  const call = isOurs
    ? googleCall(name, args!, location, { ...modifiers, over })
    : googleCall(name, args!.map(bareNumber), location, {
        ...modifiers,
        over,
        funcname: parts.map(nameNode),
      });
  return isSafe ? googleCall("$safe", [call], location) : call;
}

function readArguments(reader: Reader, name: string): FuncCall {
  if (reader.accept("*")) return { args: [], agg_star: true };
  const distinct = reader.accept("distinct") || undefined;
  let index = 0;
  const args = reader.at(")") ? [] : reader.list(() => readArgument(reader, name, index++)).flat();
  const option = (optionName: string, arg: Node): number =>
    args.push({ NamedArgExpr: { name: optionName, arg } });
  const nulls = reader.acceptOneOf("ignore", "respect");
  if (nulls) reader.expect("nulls");
  if (nulls === "ignore") option("$ignore_nulls", stringNode(""));
  if (reader.accept("having")) {
    const extreme = reader.acceptOneOf("max", "min");
    if (!extreme) throw reader.syntaxError();
    option(`$having_${extreme}`, readExpression(reader));
  }
  const order = reader.accept("order", "by") ? readSortKeys(reader) : undefined;
  if (reader.accept("limit")) option("$limit", readExpression(reader));
  return { args, agg_distinct: distinct, agg_order: order };
}

function readArgument(reader: Reader, name: string, index: number): Node[] {
  const { location } = reader;
  if (KEYWORD_ARGUMENTS.get(name) === index) return [stringNode(readDatePart(reader))];
  if (COUNTING_FUNCTIONS.test(name) && reader.accept("interval"))
    return [readExpression(reader), stringNode(readDatePart(reader))];
  if (reader.at("sequence") && reader.atIdentifier(1)) {
    reader.position++;
    const { schemaname, relname } = readRelationName(reader);
    const sequence = quoteQualified(...(schemaname ? [schemaname] : []), relname!);
    return [castNode(stringNode(sequence), typeNamed("regclass"), location)];
  }
  if (reader.atIdentifier() && reader.peek(1) === "=>") {
    const argumentName = reader.name();
    reader.expect("=>");
    return [{ NamedArgExpr: { name: argumentName, arg: readExpression(reader), location } }];
  }
  return [readLambda(reader) ?? readExpression(reader)];
}

/** `e -> body` or `(e, i) -> body` */
function readLambda(reader: Reader): Node | undefined {
  const { location } = reader;
  const isListed =
    reader.at("(") && [3, 5].some((end) => reader.peek(end - 1) === ")" && reader.peek(end) === "->");
  if (!isListed && !(reader.atIdentifier() && reader.peek(1) === "->")) return undefined;
  const names = isListed ? reader.parenthesized(() => reader.list(() => reader.name())) : [reader.name()];
  reader.expect("->");
  const body = hiding(reader, names, () => readExpression(reader));
  return googleCall("$lambda", [body, ...names.map((name) => stringNode(name))], location);
}

/** `DAY`, or `WEEK(MONDAY)`, in lower case. */
export function readDatePart(reader: Reader): string {
  const part = reader.take("word").key!;
  return part === "week" && reader.at("(") ? `week(${reader.parenthesized(() => reader.name())})` : part;
}

/** After INTERVAL: `n DAY`, or `'1-2' YEAR TO MONTH`. */
export function readInterval(reader: Reader, location: number): Node {
  const amount = reader.nested(() => readBinary(reader));
  const parts = [readDatePart(reader), ...(reader.accept("to") ? [readDatePart(reader)] : [])];
  return googleCall("interval", [amount, ...parts.map((part) => stringNode(part))], location);
}

/** NULL comes first, and then NaN, which the operator of the reserved schema says. */
export function readSortKeys(reader: Reader): Node[] {
  return reader.list(() => {
    const { location } = reader;
    const written = readExpression(reader);
    if (reader.at("collate")) throw unsupported("COLLATE in GoogleSQL", { location: reader.location });
    const descending = reader.acceptOneOf("asc", "desc") === "desc";
    const nullsFirst = reader.accept("nulls", "first") || (!reader.accept("nulls", "last") && !descending);
    const useOp = [nameNode(GOOGLESQL_SCHEMA), nameNode(descending ? ">" : "<")];
    const nulls = nullsFirst ? "SORTBY_NULLS_FIRST" : "SORTBY_NULLS_LAST";
    return { SortBy: { node: written, sortby_dir: "SORTBY_USING", useOp, sortby_nulls: nulls, location } };
  });
}

/** The bits of PostgreSQL's `frameOptions`. An end's are its start's, shifted left by one. */
const FRAME = {
  default: 0x422,
  written: 0x1,
  range: 0x2,
  rows: 0x4,
  between: 0x10,
  unboundedPreceding: 0x20,
  unboundedFollowing: 0x80,
  currentRow: 0x200,
  preceding: 0x800,
  following: 0x2000,
};

export function readWindow(reader: Reader): WindowDef {
  const { location } = reader;
  if (!reader.at("(")) return { name: reader.name(), frameOptions: FRAME.default, location };
  return reader.parenthesized(() => ({
    location,
    refname: reader.atIdentifier() ? reader.name() : undefined,
    partitionClause: reader.accept("partition", "by") ? readExpressions(reader) : undefined,
    orderClause: reader.accept("order", "by") ? readSortKeys(reader) : undefined,
    ...readFrame(reader),
  }));
}

interface FrameBound {
  readonly bit: number;
  readonly offset?: Node;
}

function readFrame(reader: Reader): WindowDef {
  const { location } = reader;
  const unit = reader.acceptOneOf("rows", "range");
  if (!unit) return { frameOptions: FRAME.default };
  const isBetween = reader.accept("between");
  const start = readFrameBound(reader);
  if (isBetween) reader.expect("and");
  const end = isBetween ? readFrameBound(reader) : { bit: FRAME.currentRow };
  const order = [FRAME.unboundedPreceding, FRAME.preceding, FRAME.currentRow, FRAME.following];
  if (!order.includes(start.bit) || order.slice(0, order.indexOf(start.bit) || 1).includes(end.bit))
    throw reader.refusal("a window frame cannot end before it starts", location);
  const frameOptions =
    FRAME.written | FRAME[unit] | (isBetween ? FRAME.between : 0) | start.bit | (end.bit << 1);
  return { frameOptions, startOffset: start.offset, endOffset: end.offset };
}

function readFrameBound(reader: Reader): FrameBound {
  if (reader.accept("unbounded", "preceding")) return { bit: FRAME.unboundedPreceding };
  if (reader.accept("unbounded", "following")) return { bit: FRAME.unboundedFollowing };
  if (reader.accept("current", "row")) return { bit: FRAME.currentRow };
  const offset = bareNumber(reader.nested(() => readBinary(reader)));
  const side = reader.acceptOneOf("preceding", "following");
  if (!side) throw reader.syntaxError();
  return { bit: FRAME[side], offset };
}
