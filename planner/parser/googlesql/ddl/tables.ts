// CREATE TABLE and CREATE INDEX.
import type { Constraint, IndexElem, Node } from "@pgsql/types";
import { unsupported } from "../../../../sql/core/errors.js";
import { nameNode } from "../../nodes.js";
import {
  readInterleave,
  readOnDelete,
  readPrimaryKey,
  readRelationName,
  readRowDeletionPolicy,
} from "../../spanner-clauses.js";
import type { SpannerCreateStmt, SpannerIndexStmt } from "../../spanner-nodes.js";
import { readExpression } from "../expressions.js";
import { castNode, pathOf } from "../nodes.js";
import type { Reader, SelectAlias } from "../reader.js";
import { readColumn, VALID } from "./columns.js";
import { readOptions } from "./options.js";

export const readExisting = (reader: Reader): ReturnType<typeof readRelationName> =>
  Object.assign(readRelationName(reader), { caseless: true });

const readNames = (reader: Reader): Node[] =>
  reader.parenthesized(() => reader.list(() => nameNode(reader.name())));

/** Undefined if a column is next, which may be called `check` or `constraint`. */
export function readConstraint(reader: Reader): Constraint | undefined {
  const { location } = reader;
  const isNamed =
    reader.at("constraint") && ["check", "foreign"].includes(reader.peek(2)!) && reader.accept("constraint");
  const common = { ...VALID, conname: isNamed ? reader.name() : undefined, location };
  if (reader.at("primary", "key")) return readPrimaryKey(reader);
  if (reader.at("synonym", "(")) throw unsupported("a table's SYNONYM", { location });
  if (reader.at("check", "(")) {
    reader.position++;
    return {
      ...common,
      contype: "CONSTR_CHECK",
      raw_expr: reader.parenthesized(() => readExpression(reader)),
    };
  }
  if (!reader.accept("foreign", "key")) return undefined;
  const fk_attrs = readNames(reader);
  reader.expect("references");
  const parent = { pktable: readExisting(reader), pk_attrs: reader.at("(") ? readNames(reader) : undefined };
  const fk_del_action = readOnDelete(reader) === "cascade" ? "c" : "a";
  const is_enforced = reader.accept("enforced") || !reader.accept("not", "enforced");
  const behaviour = { fk_matchtype: "s", fk_upd_action: "a", fk_del_action, is_enforced };
  return { ...common, contype: "CONSTR_FOREIGN", fk_attrs, ...parent, ...behaviour };
}

/** PostgreSQL's generated columns cannot use each other, so an earlier one's expression stands in for it. */
function readElement(reader: Reader, generated: Map<string, SelectAlias>): Node {
  const constraint = readConstraint(reader);
  if (constraint) return { Constraint: constraint };
  const start = reader.tokenCount;
  const { definition, constraints } = reader.withAliases(generated, () => readColumn(reader));
  const expression = constraints.find(({ contype }) => contype === "CONSTR_GENERATED")?.raw_expr;
  if (expression) {
    const value = castNode(expression, definition.typeName!);
    generated.set(definition.colname!, {
      value,
      tokenCount: reader.tokenCount - start,
      hasAggregate: false,
      namesRange: false,
    });
  }
  return { ColumnDef: definition };
}

/** After CREATE TABLE. */
export function readCreateTable(reader: Reader, isTemporary: boolean): Node {
  const if_not_exists = reader.accept("if", "not", "exists");
  const relation = { ...readRelationName(reader), relpersistence: isTemporary ? "t" : "p" };
  const tableElts: Node[] = [];
  const generated = new Map<string, SelectAlias>();
  reader.parenthesized(() => {
    while (!reader.at(")")) {
      tableElts.push(readElement(reader, generated));
      if (!reader.accept(",")) break;
    }
  });
  if (reader.at("primary", "key")) tableElts.push({ Constraint: readPrimaryKey(reader) });
  const table: SpannerCreateStmt = {
    relation,
    tableElts,
    oncommit: "ONCOMMIT_NOOP",
    if_not_exists,
    interleave: readInterleave(reader, "table"),
    rowDeletionPolicy: readRowDeletionPolicy(reader),
  };
  reader.accept(",");
  readOptions(reader);
  return { CreateStmt: table };
}

/** NULL is the least value, as it is in ORDER BY. */
function readIndexKey(reader: Reader): Node {
  const expr = readExpression(reader);
  const path = pathOf(expr);
  const source: IndexElem = path?.length === 1 ? { name: path[0].toLowerCase() } : { expr };
  return reader.acceptOneOf("asc", "desc") === "desc"
    ? { IndexElem: { ...source, ordering: "SORTBY_DESC", nulls_ordering: "SORTBY_NULLS_LAST" } }
    : { IndexElem: { ...source, ordering: "SORTBY_DEFAULT", nulls_ordering: "SORTBY_NULLS_FIRST" } };
}

/** After CREATE. In a unique index two NULLs collide. */
export function readCreateIndex(reader: Reader): Node {
  const unique = reader.accept("unique");
  const nullFiltered = reader.accept("null_filtered");
  reader.expect("index");
  const concurrent = reader.accept("concurrently");
  const if_not_exists = reader.accept("if", "not", "exists");
  const name = readRelationName(reader);
  reader.expect("on");
  const relation = readExisting(reader);
  if (name.schemaname !== undefined && name.schemaname !== relation.schemaname)
    throw reader.refusal("an index must be in the schema of its table", name.location);
  const readStored = (): Node => ({
    IndexElem: { name: reader.name(), ordering: "SORTBY_DEFAULT", nulls_ordering: "SORTBY_NULLS_DEFAULT" },
  });
  const index: SpannerIndexStmt = {
    idxname: name.relname,
    relation,
    accessMethod: "btree",
    unique,
    nulls_not_distinct: unique && !nullFiltered,
    nullFiltered,
    concurrent,
    if_not_exists,
    indexParams: reader.parenthesized(() => reader.list(() => readIndexKey(reader))),
    indexIncludingParams: reader.accept("storing")
      ? reader.parenthesized(() => reader.list(readStored))
      : undefined,
    whereClause: reader.accept("where") ? readExpression(reader) : undefined,
    interleave: readInterleave(reader, "index"),
  };
  readOptions(reader);
  return { IndexStmt: index };
}
