// What the resolver must find in the catalog for a table of the reference engine: columns, and no key or index.
import type { ColumnDef } from "@pgsql/types";
import { namesOf } from "../../planner/parser/nodes.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { resolveTypeName } from "../../planner/resolver/index.js";
import {
  HIDDEN_KEY_ID,
  type ColumnDefinition,
  type SchemaDefinition,
  type TableDefinition,
} from "../../sql/catalog/definitions.js";
import { storedType } from "../../sql/types/fixed.js";
import { int8 } from "../../sql/types/integer.js";

export const DATABASE_OID = 1;
/** Its own, its row type's, and that of the array of its rows. */
export const OIDS_PER_TABLE = 3;
const OWNER_OID = 10;
export const SCHEMA: SchemaDefinition = {
  kind: "schema",
  oid: 2200,
  name: "public",
  parent: DATABASE_OID,
  owner: OWNER_OID,
};

export function columnFrom(
  { colname, typeName, collClause }: ColumnDef,
  position: number,
  context: ResolveContext,
): ColumnDefinition {
  const collation = collClause && namesOf(collClause.collname).at(-1);
  return {
    id: position + 1,
    name: colname!,
    notNull: false,
    collation,
    ...resolveTypeName(typeName!, context),
  };
}

export function tableDefinition(
  oid: number,
  name: string,
  columns: readonly ColumnDefinition[],
): TableDefinition {
  const stored = columns.map((column) => ({ id: column.id, type: storedType(column), missing: null }));
  return {
    kind: "table",
    oid,
    name,
    parent: SCHEMA.oid,
    owner: OWNER_OID,
    rowTypeOid: oid + 1,
    rowArrayTypeOid: oid + 2,
    lastColumnId: columns.length,
    columns,
    layout: {
      id: oid,
      keyspace: oid,
      name,
      columns: [...stored, { id: HIDDEN_KEY_ID, type: int8, missing: null }],
      key: [{ position: columns.length, descending: false, nullsFirst: false }],
      shardingKeyLength: 1,
    },
    indexes: [],
    checks: [],
    foreignKeys: [],
    referencedBy: [],
  };
}
