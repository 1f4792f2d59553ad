// Queries: WITH, set operations, ORDER BY and LIMIT, around SELECT.
import type { Node, SelectStmt, SetOperation, WithClause } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { listOf, nameNode } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import { readSortKeys } from "./calls.js";
import { readExpression } from "./expressions.js";
import { bareNumber, googleCall, selectOf, STAR, starNode, subselectNode, targetNode } from "./nodes.js";
import type { Reader } from "./reader.js";
import { asKey, readSelect } from "./select.js";

export interface WrittenQuery {
  readonly select: SelectStmt;
  /** From SELECT AS STRUCT or AS VALUE: each row is one value. */
  readonly rowsAre?: "struct" | "value";
  /** What its ORDER BY may name. Absent if that must see only the query's results. */
  readonly aliases?: Reader["aliases"];
}

const SET_OPERATIONS = new Map<string, SetOperation>([
  ["union", "SETOP_UNION"],
  ["intersect", "SETOP_INTERSECT"],
  ["except", "SETOP_EXCEPT"],
]);
const AFTER_QUERY = new Set([...SET_OPERATIONS.keys(), "order", "limit", ")"]);
const MAX_OPENING_PARENTHESES = 32;
/** For the rows of a query that is wrapped in another. */
const ROWS = "$rows";

/** Within parentheses. `(SELECT 1) + 2` begins as a query does, so what follows each closing one decides. */
export function atQuery(reader: Reader): boolean {
  let opened = 0;
  while (reader.peek(opened) === "(" && opened < MAX_OPENING_PARENTHESES) opened++;
  const word = reader.peek(opened);
  if (word !== "select" && (word !== "with" || reader.peek(opened + 1) === "(")) return false;
  for (let offset = opened, depth = opened; opened > 0; offset++) {
    const token = reader.peek(offset);
    if (token === undefined) return true;
    if (token === "(") depth++;
    if (token !== ")" || --depth >= opened) continue;
    if (!AFTER_QUERY.has(reader.peek(offset + 1)!)) return false;
    opened--;
  }
  return true;
}

export function readQuery(reader: Reader): WrittenQuery {
  const { aggregateCount } = reader;
  const query = reader.nested(() => reader.withAliases(undefined, () => readWholeQuery(reader)));
  reader.aggregateCount = aggregateCount;
  return query;
}

function readWholeQuery(reader: Reader): WrittenQuery {
  const withClause = readWith(reader);
  const body = readSetOperations(reader);
  const { rowsAre, aliases } = body;
  const sortClause = reader.accept("order") ? readOrderBy(reader, aliases) : undefined;
  const tail = { sortClause, ...readLimit(reader), lockingClause: readLocking(reader), withClause };
  const added = Object.entries(tail).filter(([, value]) => value !== undefined);
  if (added.length === 0) return { select: body.select, rowsAre };
  const isOpen = aliases !== undefined || (!sortClause && added.every(([key]) => !(key in body.select)));
  return {
    select: { ...(isOpen ? body.select : everythingOf(body.select)), ...Object.fromEntries(added) },
    rowsAre,
  };
}

const everythingOf = (select: SelectStmt): SelectStmt =>
  selectOf({ targetList: [targetNode(starNode())], fromClause: [subselectNode(select, ROWS)] });

/** For a subquery in an expression. */
export function asOneColumn({ select, rowsAre }: WrittenQuery): SelectStmt {
  if (rowsAre !== "struct") return select;
  const row = googleCall("$whole_row", [{ ColumnRef: { fields: [nameNode(ROWS), STAR] } }]);
  return { ...everythingOf(select), targetList: [targetNode(row)] };
}

function readOrderBy(reader: Reader, aliases: Reader["aliases"]): Node[] | undefined {
  readHint(reader);
  reader.expect("by");
  const keys = reader.withAliases(aliases, () => readSortKeys(reader));
  const values = new Set([...(aliases?.values() ?? [])].map(({ value }) => value));
  const varying = listOf(keys, "SortBy").filter(({ node }) => !("A_Const" in node! && values.has(node)));
  return varying.length > 0
    ? varying.map((key) => ({ SortBy: { ...key, node: asKey(key.node!, values) } }))
    : undefined;
}

export function readLimit(reader: Reader): SelectStmt {
  if (!reader.accept("limit")) return {};
  const limitCount = bareNumber(readExpression(reader));
  const limitOffset = reader.accept("offset") ? bareNumber(readExpression(reader)) : undefined;
  return { limitCount, limitOffset, limitOption: "LIMIT_OPTION_COUNT" };
}

function readLocking(reader: Reader): Node[] | undefined {
  if (!reader.accept("for", "update")) return undefined;
  return [{ LockingClause: { strength: "LCS_FORUPDATE", waitPolicy: "LockWaitBlock" } }];
}

function readWith(reader: Reader): WithClause | undefined {
  const { location } = reader;
  if (!reader.accept("with")) return undefined;
  const recursive = reader.accept("recursive") || undefined;
  const ctes = reader.list((): Node => {
    const place = reader.location;
    const ctename = reader.name();
    reader.expect("as");
    const { select, rowsAre } = reader.parenthesized(() => readQuery(reader));
    if (rowsAre === "value") throw unsupported("SELECT AS VALUE in WITH", { location: place });
    const ctequery = { SelectStmt: select };
    return {
      CommonTableExpr: { ctename, ctematerialized: "CTEMaterializeDefault", ctequery, location: place },
    };
  });
  return { ctes, recursive, location };
}

function readOperand(reader: Reader): WrittenQuery {
  return reader.at("(") ? reader.parenthesized(() => readQuery(reader)) : readSelect(reader);
}

function readSetOperations(reader: Reader): WrittenQuery {
  const first = readOperand(reader);
  let { select } = first;
  let operation: string | undefined;
  while (SET_OPERATIONS.has(reader.peek()!)) {
    const { key, location } = reader.take();
    readHint(reader);
    const quantifier = reader.acceptOneOf("all", "distinct");
    if (!quantifier)
      throw reader.refusal(`syntax error: ${key!.toUpperCase()} must be followed by ALL or DISTINCT`);
    if ((operation ??= key + quantifier) !== key + quantifier)
      throw reader.refusal("syntax error: different set operations must be parenthesized", location);
    const all = quantifier === "all" || undefined;
    select = selectOf({ op: SET_OPERATIONS.get(key!), all, larg: select, rarg: readOperand(reader).select });
  }
  return operation ? { select, rowsAre: first.rowsAre } : first;
}
