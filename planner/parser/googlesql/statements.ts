// A whole query or DML statement.
import type { Node } from "@pgsql/types";
import { readHint } from "../spanner-clauses.js";
import { readDelete, readInsert, readUpdate } from "./dml.js";
import { castNode, googleName, arrayType, typeNamed, type GoogleSqlStatement } from "./nodes.js";
import { fieldsOf, listOf } from "../nodes.js";
import { readQuery, type WrittenQuery } from "./query.js";
import type { Reader } from "./reader.js";

const QUERY_STARTS = new Set(["select", "with", "(", "@", "insert", "update", "delete"]);

export const atQueryOrDml = (reader: Reader): boolean => QUERY_STARTS.has(reader.peek()!);

/** A result that is only NULL or `[]` has nothing else to give it a type. */
export function withTypedResults({ select }: WrittenQuery): Node {
  for (const target of listOf(select.targetList, "ResTarget")) {
    const call = fieldsOf(target.val, "FuncCall");
    if (fieldsOf(target.val, "A_Const")?.isnull) target.val = castNode(target.val!, typeNamed("int8"));
    if (googleName(call) === "$array" && call!.args!.length === 0)
      target.val = castNode(target.val!, arrayType(typeNamed("int8")));
  }
  return { SelectStmt: select };
}

export function readQueryOrDml(reader: Reader): Node {
  readHint(reader);
  const read = reader.at("insert")
    ? readInsert
    : reader.at("update")
      ? readUpdate
      : reader.at("delete")
        ? readDelete
        : undefined;
  const node = read ? read(reader) : withTypedResults(readQuery(reader));
  (Object.values(node)[0] as GoogleSqlStatement).isGoogleSql = !reader.foldsAliases;
  return node;
}
