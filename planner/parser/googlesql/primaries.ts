// The expressions that need no operator: names, CASE, CAST, constructors and subqueries.
import type { Node, SubLinkType } from "@pgsql/types";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { fieldsOf } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import { atCall, readCall, readDatePart, readInterval } from "./calls.js";
import { readExpression, readExpressions } from "./expressions.js";
import { readLiteral } from "./literals.js";
import {
  bareNumber,
  castNode,
  googleCall,
  googleName,
  pathNode,
  pathOf,
  stringNode,
  typeNamed,
} from "./nodes.js";
import { asOneColumn, atQuery, readQuery, type WrittenQuery } from "./query.js";
import type { Reader } from "./reader.js";
import { readType, sampleOf } from "./types.js";

type Read = (reader: Reader, location: number) => Node;

/** Each is called after its first token. */
const BY_FIRST_TOKEN = new Map<string, Read>([
  ["(", readParenthesized],
  ["[", (reader, location) => googleCall("$array", readElements(reader), location)],
  ["array", readArray],
  ["struct", readStruct],
  ["new", readNew],
  ["case", readCase],
  ["cast", readCast],
  ["extract", readExtract],
  ["exists", (reader, location) => subLink("EXISTS_SUBLINK", readSubquery(reader), location)],
  ["interval", readInterval],
  ["with", readWithExpression],
]);

export function readPrimary(reader: Reader): Node {
  const literal = readLiteral(reader);
  if (literal) return literal;
  const { key = "", location } = reader.token();
  if (reader.at("safe_cast", "(")) {
    reader.position++;
    return googleCall("$safe", [readCast(reader, location)], location);
  }
  const read = BY_FIRST_TOKEN.get(key);
  if (!read) return atCall(reader) ? readCall(reader) : readName(reader);
  reader.position++;
  return read(reader, location);
}

export function readPath(reader: Reader): string[] {
  const parts = [reader.identifier()];
  while (reader.at(".") && reader.peek(1) !== "*") {
    reader.position++;
    parts.push(reader.anyWord());
    reader.deepen();
  }
  return parts;
}

/** An alias of the select list comes before a column, except within an aggregate that it would nest. */
function readName(reader: Reader): Node {
  const { location } = reader;
  const parts = reader.nested(() => readPath(reader));
  const [first, ...fields] = parts;
  const alias = reader.aliases?.get(first.toLowerCase());
  if (!alias || (alias.hasAggregate && reader.inAggregate) || (alias.namesRange && fields.length > 0))
    return pathNode(parts, location);
  if (!alias.value)
    throw new SqlError(SqlState.ambiguousColumn, `column reference "${first}" is ambiguous`, { location });
  reader.expand(alias);
  return fields.reduce((row, field) => googleCall("$field", [row, stringNode(field)], location), alias.value);
}

export function subLink(
  subLinkType: SubLinkType,
  query: WrittenQuery,
  location: number,
  testexpr?: Node,
): Node {
  const select = subLinkType === "EXISTS_SUBLINK" ? query.select : asOneColumn(query);
  return { SubLink: { subLinkType, testexpr, subselect: { SelectStmt: select }, location } };
}

function readSubquery(reader: Reader): WrittenQuery {
  readHint(reader);
  return reader.parenthesized(() => readQuery(reader));
}

function readParenthesized(reader: Reader, location: number): Node {
  if (atQuery(reader)) {
    const query = readQuery(reader);
    reader.expect(")");
    return subLink("EXPR_SUBLINK", query, location);
  }
  const items = readExpressions(reader);
  reader.expect(")");
  if (items.length === 1) return items[0];
  return googleCall(
    "$struct",
    items.flatMap((item) => [stringNode(""), item]),
    location,
  );
}

/** After the opening bracket. */
function readElements(reader: Reader): Node[] {
  const elements = reader.at("]") ? [] : readExpressions(reader);
  reader.expect("]");
  return elements;
}

function readArray(reader: Reader, location: number): Node {
  if (reader.at("(") || reader.at("@"))
    return googleCall(
      "$array_subquery",
      [subLink("ARRAY_SUBLINK", readSubquery(reader), location)],
      location,
    );
  if (reader.accept("[")) return googleCall("$array", readElements(reader), location);
  reader.position--;
  const sample = sampleOf(readType(reader));
  reader.expect("[");
  return googleCall("$typed_array", [sample, ...readElements(reader)], location);
}

/** The name that an expression gives to a field or a column when it has no alias. */
export const implicitAlias = (value: Node): string | undefined =>
  pathOf(value)?.at(-1) ?? accessedField(value);

function accessedField(value: Node): string | undefined {
  if (!("FuncCall" in value) || googleName(value.FuncCall) !== "$field") return undefined;
  return fieldsOf(value.FuncCall.args![1], "A_Const")!.sval!.sval;
}

const readItems = (reader: Reader, read: () => Node[]): Node[] =>
  reader.parenthesized(() => (reader.at(")") ? [] : reader.list(read).flat()));

/** Each one's name, and then its value. */
function readNamedValues(reader: Reader): Node[] {
  return readItems(reader, () => {
    const value = readExpression(reader);
    return [stringNode(reader.accept("as") ? reader.identifier() : (implicitAlias(value) ?? "")), value];
  });
}

function readNew(reader: Reader, location: number): Node {
  const sample = sampleOf(readType(reader));
  if (reader.at("{"))
    throw unsupported("a braced constructor", { location, hint: "Write NEW type(value AS field, …)." });
  return googleCall("$new", [sample, ...readNamedValues(reader)], location);
}

function readStruct(reader: Reader, location: number): Node {
  if (reader.at("(")) return googleCall("$struct", readNamedValues(reader), location);
  reader.position--;
  const sample = sampleOf(readType(reader));
  const values = readItems(reader, () => [stringNode(""), readExpression(reader)]);
  return googleCall("$coerce", [googleCall("$struct", values, location), sample], location);
}

function readCase(reader: Reader, location: number): Node {
  const arg = reader.at("when") ? undefined : readExpression(reader);
  const args: Node[] = [];
  do {
    const place = reader.location;
    reader.expect("when");
    const expr = bareNumber(readExpression(reader));
    reader.expect("then");
    args.push({ CaseWhen: { expr, result: readExpression(reader), location: place } });
  } while (reader.at("when"));
  const defresult = reader.accept("else") ? readExpression(reader) : undefined;
  reader.expect("end");
  const node = { CaseExpr: { arg, args, defresult, location } };
  return arg ? googleCall("$compare", [node], location) : node;
}

function readCast(reader: Reader, location: number): Node {
  return reader.parenthesized(() => {
    const value = readExpression(reader);
    reader.expect("as");
    // As text, a literal is not read until the cast runs, and so by GoogleSQL's rules.
    const operand = fieldsOf(value, "A_Const")?.sval ? castNode(value, typeNamed("text")) : value;
    return googleCall("$cast", [operand, sampleOf(readType(reader))], location);
  });
}

function readExtract(reader: Reader, location: number): Node {
  return reader.parenthesized(() => {
    const part = readDatePart(reader);
    reader.expect("from");
    const args = [readExpression(reader)];
    if (reader.accept("at", "time", "zone")) args.push(readExpression(reader));
    return part === "date"
      ? googleCall("date", args, location)
      : googleCall("extract", [stringNode(part), ...args], location);
  });
}

/** `WITH(a AS x, b AS y, result)` */
function readWithExpression(reader: Reader, location: number): Node {
  function readRest(): Node {
    if (reader.peek(1) !== "as") return readExpression(reader);
    const name = reader.name();
    reader.expect("as");
    const value = readExpression(reader);
    reader.expect(",");
    const body = hiding(reader, [name], () => reader.nested(readRest));
    return googleCall("$with", [value, stringNode(name), body], location);
  }
  return reader.parenthesized(readRest);
}

/** Reads where the names are variables, and so no aliases. */
export function hiding(reader: Reader, names: readonly string[], read: () => Node): Node {
  const aliases = [...(reader.aliases ?? [])].filter(([name]) => !names.includes(name));
  return reader.withAliases(new Map(aliases), read);
}
