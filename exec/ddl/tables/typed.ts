// Typed tables: those made OF a composite type. Invariant: such a table's columns are the type's attributes.

import type { TypeName } from "@pgsql/types";
import { objectsNeeding } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject, TableDefinition, TypeDefinition } from "../../../sql/catalog/definitions.js";
import { typeOf } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Ddl } from "../context.js";
import { requireUserType } from "../lookup.js";
import { appendColumns } from "./columns.js";

function requireRowType(ddl: Ddl, { names }: TypeName): TypeDefinition {
  const type = requireUserType(ddl, names, "composite");
  ddl.authority.require(type, "usage");
  return type;
}

/** ALTER TABLE … OF. */
export function bindToType(ddl: Ddl, table: TableDefinition, name: TypeName): void {
  const type = requireRowType(ddl, name);
  if (table.partitionOf) throw new SqlError(SqlState.wrongObjectType, "typed tables cannot inherit");
  const fields = typeOf(type).fields!;
  const differing = [...table.columns, ...fields.slice(table.columns.length)].find((_, position) => {
    const [column, field] = [table.columns.at(position), fields.at(position)];
    return column?.name !== field?.name || column?.type !== field?.type || column?.typmod !== field?.typmod;
  });
  if (differing)
    throw new SqlError(
      SqlState.datatypeMismatch,
      `table "${table.name}" differs from type "${type.name}" in column "${differing.name}"`,
    );
  ddl.put({ ...table, ofType: type.oid });
}

export function unbindFromType(ddl: Ddl, table: TableDefinition): void {
  if (!table.ofType) throw new SqlError(SqlState.wrongObjectType, `"${table.name}" is not a typed table`);
  ddl.put({ ...table, ofType: undefined });
}

/** For a new table. */
export function takeColumnsOfType(ddl: Ddl, tableOid: number, name: TypeName): void {
  appendColumns(ddl, tableOid, typeOf(requireRowType(ddl, name)).fields!);
  bindToType(ddl, ddl.table(tableOid), name);
}

export function refuseIfTyped(object: CatalogObject, action: string): void {
  if (object.kind === "table" && object.ofType)
    throw new SqlError(SqlState.wrongObjectType, `cannot ${action} typed table "${object.name}"`);
}

/** The tables that must be changed as the type is. */
export function tablesToFollow(ddl: Ddl, type: TypeDefinition, cascade: boolean): CatalogObject[] {
  const tables = objectsNeeding(ddl.catalog, type.oid).filter(
    (object) => object.kind === "table" && object.ofType === type.oid,
  );
  if (cascade || tables.length === 0) return tables;
  throw new SqlError(
    SqlState.dependentObjectsStillExist,
    `cannot alter type "${type.name}" because it is the type of a typed table`,
    {
      hint: "Use ALTER ... CASCADE to alter the typed tables too.",
    },
  );
}
