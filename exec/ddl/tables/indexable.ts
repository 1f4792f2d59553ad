// Which types each index method takes. Extensions let it take more, though such an index is only recorded.

import type { IndexDefinition, IndexKey, TableDefinition } from "../../../sql/catalog/definitions.js";
import { INDEX_METHODS } from "../../../sql/catalog/index-methods.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { hasSearchTerms } from "../../../sql/functions/search-terms.js";
import type { Ddl } from "../context.js";
import { storedTypeOfSql } from "../expressions.js";

type Keys = Pick<IndexDefinition, "keys" | "method">;

const typeOfKey = (ddl: Ddl, table: TableDefinition, { source }: IndexKey): SqlType =>
  "sql" in source ? storedTypeOfSql(ddl, table, source.sql) : columnWithId(table, source.columnId).type;

function isBuiltIn(method: string, type: SqlType): boolean {
  if (method === "gin") return hasSearchTerms(type);
  if (method === "gist")
    return (
      type.subtype !== undefined ||
      type.category === "I" ||
      type.category === "G" ||
      type.name === "tsvector" ||
      type.name === "tsquery"
    );
  return !INDEX_METHODS.get(method)!.holdsRows || type.ordering !== undefined;
}

/** The one that would let a GiST or GIN index take the key. */
function extensionFor(method: string, type: SqlType, operatorClass: string | undefined): string | undefined {
  if (operatorClass === `${method}_trgm_ops`) return type.category === "S" ? "pg_trgm" : undefined;
  if (type.extension === "hstore" || (type.extension === "ltree" && method === "gist")) return type.extension;
  return type.ordering && !type.element && !type.fields ? `btree_${method}` : undefined;
}

export function checkIndexable(ddl: Ddl, table: TableDefinition, { keys, method }: Keys): void {
  for (const key of keys) {
    const { operatorClass } = key;
    const type = typeOfKey(ddl, table, key);
    if (isBuiltIn(method, baseType(type))) continue;
    const extension = extensionFor(method, baseType(type), operatorClass);
    if (extension && ddl.catalog.find("extension", ddl.databaseOid, extension)) continue;
    const message = operatorClass
      ? `operator class "${operatorClass}" does not exist for access method "${method}"`
      : `data type ${formatType(ddl.scope, type)} has no default operator class for access method "${method}"`;
    throw new SqlError(SqlState.undefinedObject, message, {
      hint: extension && `It comes with the extension ${extension}.`,
    });
  }
}

export function holdsRows(ddl: Ddl, table: TableDefinition, { keys, method }: Keys): boolean {
  return (
    INDEX_METHODS.get(method)!.holdsRows &&
    keys.every((key) => isBuiltIn(method, baseType(typeOfKey(ddl, table, key))))
  );
}
