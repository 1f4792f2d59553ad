// The FROM clause. A comma is a cross join like any other, so all joins associate to the left.
import type { JoinType, Node, RangeVar } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { truncateName } from "../../../sql/types/text.js";
import { fieldsOf, nameNode } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import type { SpannerRangeVar } from "../spanner-nodes.js";
import { atCall, readCall } from "./calls.js";
import { readExpression } from "./expressions.js";
import {
  bareNumber,
  booleanNode,
  googleCall,
  googleName,
  listNode,
  pathNode,
  selectOf,
  starNode,
  stringNode,
  subselectNode,
  targetNode,
  type GoogleSqlJoin,
} from "./nodes.js";
import { implicitAlias, readPath, subLink } from "./primaries.js";
import { atQuery, readQuery } from "./query.js";
import type { Reader } from "./reader.js";
import { readAlias } from "./select.js";

const JOIN_TYPES = new Map<string, JoinType>([
  ["left", "JOIN_LEFT"],
  ["right", "JOIN_RIGHT"],
  ["full", "JOIN_FULL"],
]);

/** Adds the names of its items to `names`. */
export function readFrom(reader: Reader, names: Set<string>): Node {
  let left = readItem(reader, names);
  for (;;) {
    const { location } = reader;
    const kind = reader.accept(",") ? "cross" : readJoinKeywords(reader);
    if (!kind) return left;
    const right = readItem(reader, names);
    const jointype = JOIN_TYPES.get(kind) ?? "JOIN_INNER";
    const join: GoogleSqlJoin = { jointype, larg: left, rarg: right, caseless: true };
    if (kind !== "cross" && reader.accept("using"))
      join.usingClause = reader.parenthesized(() => reader.list(() => nameNode(reader.name())));
    else if (kind !== "cross" && reader.accept("on")) join.quals = readExpression(reader);
    else if (kind === "cross" || mayBeArray(right))
      join.quals = kind === "cross" ? undefined : booleanNode(true);
    else throw reader.refusal("syntax error: a join needs ON or USING", location);
    left = { JoinExpr: join };
  }
}

const mayBeArray = (item: Node): boolean =>
  "RangeFunction" in item ||
  fieldsOf(item, "RangeSubselect")?.lateral === true ||
  (fieldsOf(item, "RangeVar") as SpannerRangeVar | undefined)?.asArray !== undefined;

export function readJoinKeywords(reader: Reader): string | undefined {
  // F1 marks a join with a repeated field.
  if (reader.accept("proto", "join")) return "inner";
  const { position } = reader;
  const kind = reader.acceptOneOf("inner", "cross", "left", "right", "full");
  if (kind && JOIN_TYPES.has(kind)) reader.accept("outer");
  reader.acceptOneOf("hash", "lookup");
  if (reader.position === position && !reader.at("join")) return undefined;
  reader.expect("join");
  readHint(reader);
  return kind ?? "inner";
}

function readItem(reader: Reader, names: Set<string>): Node {
  return reader.nested(() => {
    const { location } = reader;
    const alias = (implicit?: string): string | undefined => {
      const name = (readAlias(reader) ?? implicit)?.toLowerCase();
      if (name !== undefined) names.add(name);
      return name;
    };
    if (reader.at("graph_table")) throw unsupported("GRAPH_TABLE", { location });
    let item: Node;
    if (reader.accept("unnest")) {
      const array = reader.parenthesized(() => readExpression(reader));
      readHint(reader);
      item = unnest(array, alias(), readOffset(reader), location);
    } else if (reader.at("(") || reader.at("lateral")) item = readParenthesizedItem(reader, names, alias);
    else item = atCall(reader) ? functionItem(readCall(reader), alias()) : readNamedItem(reader, alias);
    return reader.at("tablesample") ? readSample(reader, item) : item;
  });
}

type ReadAlias = (implicit?: string) => string | undefined;

function functionItem(call: Node, aliasname?: string): Node {
  const alias = aliasname === undefined ? undefined : { aliasname };
  const fields = fieldsOf(call, "FuncCall")!;
  const name = googleName(fields);
  // GoogleSQL's own library has no table functions.
  const plain =
    name === undefined || name.startsWith("$")
      ? call
      : { FuncCall: { ...fields, funcname: [nameNode(name)], args: fields.args!.map(bareNumber) } };
  return { RangeFunction: { functions: [listNode([plain, {} as Node])], alias } };
}

function unnest(array: Node, alias: string | undefined, offset: string | undefined, location: number): Node {
  return functionItem(
    googleCall("$unnest", [array, stringNode(alias ?? ""), stringNode(offset ?? "")], location),
  );
}

function readOffset(reader: Reader): string | undefined {
  return reader.accept("with", "offset") ? (readAlias(reader)?.toLowerCase() ?? "offset") : undefined;
}

function readParenthesizedItem(reader: Reader, names: Set<string>, alias: ReadAlias): Node {
  const { location } = reader;
  const lateral = reader.accept("lateral") || undefined;
  reader.expect("(");
  const query = lateral || atQuery(reader) ? readQuery(reader) : undefined;
  const joined = query ? undefined : readFrom(reader, names);
  reader.expect(")");
  if (!query) return joined!;
  readHint(reader);
  if (query.rowsAre === "value")
    return unnest(subLink("ARRAY_SUBLINK", query, location), alias(), undefined, location);
  return { RangeSubselect: { ...fieldsOf(subselectNode(query.select, alias()), "RangeSubselect"), lateral } };
}

export function tableNamed(path: readonly string[], location: number): SpannerRangeVar {
  const [relname, schemaname, catalogname] = path.map((part) => truncateName(part.toLowerCase())).reverse();
  return { catalogname, schemaname, relname, inh: true, relpersistence: "p", caseless: true, location };
}

function readNamedItem(reader: Reader, readItsAlias: ReadAlias): Node {
  const { location } = reader;
  const path = readPath(reader);
  const table = tableNamed(path, location);
  table.forcedIndex = readHint(reader);
  const array = pathNode(path, location);
  const { position } = reader;
  const alias = readItsAlias(implicitAlias(array));
  if (reader.position > position) table.alias = { aliasname: alias };
  table.forcedIndex ??= readHint(reader);
  if (reader.at("for", "system_time")) {
    const hint = "Set spandrel.read_staleness to a READ_TIMESTAMP.";
    throw unsupported("FOR SYSTEM_TIME AS OF", { location: reader.location, hint });
  }
  if (path.length === 1) return { RangeVar: table };
  const offset = readOffset(reader);
  const source = unnest(array, alias, offset, location);
  if (offset !== undefined || path.length > 3) return source;
  table.asArray = { first: path[0], source };
  return { RangeVar: table as RangeVar };
}

/** A table is sampled by its shards. Anything else is sampled as a subquery. */
function readSample(reader: Reader, item: Node): Node {
  const { location } = reader.take();
  const method = reader.name();
  reader.expect("(");
  const size = bareNumber(readExpression(reader));
  reader.expect(method === "reservoir" ? "rows" : "percent", ")");
  if (method !== "reservoir" && "RangeVar" in item)
    return { RangeTableSample: { relation: item, method: [nameNode(method)], args: [size], location } };
  const table = fieldsOf(item, "RangeVar");
  const name = (table ?? fieldsOf(item, "RangeSubselect"))?.alias?.aliasname ?? table?.relname;
  if (!table && !("RangeSubselect" in item))
    throw unsupported("TABLESAMPLE of an array or a join", { location });
  const random = googleCall("rand", [], location);
  const all = selectOf({ targetList: [targetNode(starNode())], fromClause: [item] });
  if (method !== "reservoir")
    return subselectNode({ ...all, whereClause: googleCall("$is_in_sample", [size], location) }, name);
  const sortClause: Node[] = [{ SortBy: { node: random, sortby_dir: "SORTBY_ASC" } }];
  return subselectNode({ ...all, sortClause, limitCount: size, limitOption: "LIMIT_OPTION_COUNT" }, name);
}
