// INSERT, UPDATE and DELETE.
import type { Node, OnConflictClause, RangeVar, ReturningClause } from "@pgsql/types";
import { listOf, nameNode } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import { readExpression } from "./expressions.js";
import { tableNamed } from "./from.js";
import {
  castNode,
  listNode,
  NULL,
  pathNode,
  selectOf,
  STAR,
  stringNode,
  targetNode,
  typeNamed,
  type GoogleSqlInferClause,
  type GoogleSqlTarget,
} from "./nodes.js";
import { readPath } from "./primaries.js";
import { readQuery } from "./query.js";
import type { Reader } from "./reader.js";
import { asTarget, readAlias, readSelectList } from "./select.js";

function readTable(reader: Reader): RangeVar {
  const { location } = reader;
  const path = readPath(reader);
  if (path.length > 3) throw reader.refusal("improper qualified name (too many dotted names)", location);
  const table = tableNamed(path, location);
  table.forcedIndex = readHint(reader);
  const isValues = reader.at("values") || reader.at("value");
  const aliasname = isValues ? undefined : readAlias(reader)?.toLowerCase();
  return aliasname === undefined ? table : { ...table, alias: { aliasname } };
}

function columnTarget(name: string, location?: number, val?: Node, indirection?: Node[]): Node {
  const target: GoogleSqlTarget = { name, indirection, val, location, isGoogleSql: true };
  return { ResTarget: target };
}

function readValue(reader: Reader): Node {
  const { location } = reader;
  return reader.accept("default") ? { SetToDefault: { location } } : readExpression(reader);
}

function readAssignments(reader: Reader, table: RangeVar): Node[] {
  reader.expect("set");
  return reader.list(() => {
    const { location } = reader;
    const first = reader.name();
    const isQualified = first === (table.alias?.aliasname ?? table.relname) && reader.accept(".");
    const name = isQualified ? reader.name() : first;
    const fields = reader.accept(".") ? reader.nested(() => readPath(reader)).map(nameNode) : undefined;
    reader.expect("=");
    return columnTarget(name, location, readValue(reader), fields);
  });
}

function readWhere(reader: Reader, command: string): Node {
  if (reader.accept("where")) return readExpression(reader);
  if (!reader.atStatementEnd && !reader.at("then")) throw reader.syntaxError();
  const error = reader.refusal(`${command} must have a WHERE clause`);
  error.fields.hint = "To mean every row, write WHERE TRUE.";
  throw error;
}

/** `action` gives what was done to each row. */
function readReturning(reader: Reader, action: Node): ReturningClause | undefined {
  if (!reader.accept("then", "return")) return undefined;
  const hasAction = reader.accept("with", "action");
  const actionName = hasAction && reader.accept("as") ? reader.identifier() : "ACTION";
  const exprs = readSelectList(reader).map((item) => asTarget(item));
  return {
    exprs: hasAction ? [...exprs, targetNode(castNode(action, typeNamed("text")), actionName)] : exprs,
  };
}

function insertedOrUpdated(): Node {
  const old = { ColumnRef: { fields: [nameNode("old"), STAR] } };
  const isNew: Node = {
    A_Expr: { kind: "AEXPR_NOT_DISTINCT", name: [nameNode("=")], lexpr: old, rexpr: NULL },
  };
  const args = [{ CaseWhen: { expr: isNew, result: stringNode("INSERT") } }];
  return { CaseExpr: { args, defresult: stringNode("UPDATE") } };
}

export function readInsert(reader: Reader): Node {
  reader.expect("insert");
  const hasOr = reader.accept("or");
  const mode = reader.acceptOneOf("ignore", "update");
  if (hasOr && !mode) throw reader.syntaxError();
  reader.accept("into");
  const relation = readTable(reader);
  const readColumn = (): Node => {
    const { location } = reader;
    return columnTarget(reader.name(), location);
  };
  const cols = reader.parenthesized(() => reader.list(readColumn));
  const readRow = (): Node => listNode(reader.parenthesized(() => reader.list(() => readValue(reader))));
  const source = reader.acceptOneOf("values", "value")
    ? selectOf({ valuesLists: reader.list(readRow) })
    : readQuery(reader).select;
  const onConflictClause = mode ? onKeyConflict(mode, cols) : readOnConflict(reader, relation);
  return {
    InsertStmt: {
      relation,
      cols,
      selectStmt: { SelectStmt: source },
      onConflictClause,
      returningClause: readReturning(reader, onConflictClause ? insertedOrUpdated() : stringNode("INSERT")),
      override: "OVERRIDING_NOT_SET",
    },
  };
}

function onKeyConflict(mode: "ignore" | "update", columns: readonly Node[]): OnConflictClause {
  const infer: GoogleSqlInferClause = { isPrimaryKey: true };
  if (mode === "ignore") return { action: "ONCONFLICT_NOTHING", infer };
  const targetList = listOf(columns, "ResTarget").map(({ name, location }) =>
    columnTarget(name!, location, pathNode(["excluded", name!], location)),
  );
  return { action: "ONCONFLICT_UPDATE", infer, targetList };
}

function readOnConflict(reader: Reader, table: RangeVar): OnConflictClause | undefined {
  const { location } = reader;
  if (!reader.accept("on", "conflict")) return undefined;
  const readKey = (): Node => ({
    IndexElem: {
      expr: pathNode([reader.name()], location),
      ordering: "SORTBY_DEFAULT",
      nulls_ordering: "SORTBY_NULLS_DEFAULT",
    },
  });
  let infer: GoogleSqlInferClause | undefined;
  if (reader.accept("on", "unique", "constraint"))
    infer = { conname: reader.name(), isAnyIndex: true, location };
  else if (reader.at("(")) infer = { indexElems: reader.parenthesized(() => reader.list(readKey)), location };
  if (reader.accept("do", "nothing")) return { action: "ONCONFLICT_NOTHING", infer, location };
  reader.expect("do", "update");
  const targetList = readAssignments(reader, table);
  const whereClause = reader.accept("where") ? readExpression(reader) : undefined;
  return { action: "ONCONFLICT_UPDATE", infer, targetList, whereClause, location };
}

export function readUpdate(reader: Reader): Node {
  reader.expect("update");
  const relation = readTable(reader);
  const targetList = readAssignments(reader, relation);
  const whereClause = readWhere(reader, "UPDATE");
  const returningClause = readReturning(reader, stringNode("UPDATE"));
  return { UpdateStmt: { relation, targetList, whereClause, returningClause } };
}

export function readDelete(reader: Reader): Node {
  reader.expect("delete");
  reader.accept("from");
  const relation = readTable(reader);
  const whereClause = readWhere(reader, "DELETE");
  return {
    DeleteStmt: { relation, whereClause, returningClause: readReturning(reader, stringNode("DELETE")) },
  };
}
