// All that pg_class lists, in one shape: users' relations, composite types and the system tables.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { holderOf } from "../../sql/catalog/cross-references.js";
import {
  BUILT_IN_SCHEMAS,
  isRelation,
  type CatalogObject,
  type ColumnDefinition,
  type IndexDefinition,
  type Relation,
} from "../../sql/catalog/definitions.js";
import { rowTypeOfSystemTable, type SystemTable, systemTables } from "../../sql/catalog/system-table.js";
import { columnWithId } from "../../sql/catalog/tables.js";
import type { Field } from "../../sql/core/type.js";
import { bool } from "../../sql/types/boolean.js";
import { int8 } from "../../sql/types/integer.js";
import { numeric } from "../../sql/types/numeric.js";
import { text } from "../../sql/types/text.js";
import { SUPERUSER_OID } from "../ddl/bootstrap.js";
import { indexColumnNames } from "../ddl/tables/indexes.js";

export interface ListedRelation {
  readonly oid: number;
  readonly name: string;
  readonly parent: number;
  readonly owner: number;
  /** pg_class.relkind. */
  readonly letter: "r" | "p" | "i" | "I" | "S" | "v" | "m" | "c" | "f";
  readonly rowTypeOid: number;
  readonly columns: readonly ColumnDefinition[];
  readonly definition?: Relation;
}

/** PostgreSQL's system views have OIDs from here on, and its system tables lower ones. */
const FIRST_SYSTEM_VIEW_OID = 12000;

function numbered(fields: readonly Field[], notNull = false): ColumnDefinition[] {
  return fields.map(({ name, type, typmod }, position) => ({
    id: position + 1,
    name,
    type,
    typmod,
    notNull,
  }));
}

export const SEQUENCE_COLUMNS = numbered(
  [
    { name: "last_value", type: int8, typmod: -1 },
    { name: "log_cnt", type: int8, typmod: -1 },
    { name: "is_called", type: bool, typmod: -1 },
  ],
  true,
);

function indexColumns(catalog: Catalog, index: IndexDefinition): ColumnDefinition[] {
  const table = catalog.expect("table", index.table);
  const sources = [
    ...index.keys.map(({ source }) => source),
    ...index.includedColumnIds.map((columnId) => ({ columnId })),
  ];
  const fields = indexColumnNames(table, index).map((name, position): Field => {
    const source = sources[position];
    if ("columnId" in source) {
      const { type, typmod } = columnWithId(table, source.columnId);
      return { name, type, typmod };
    }
    const { layout } = index.secondary ?? {};
    const stored = layout?.columns[layout.inverted ? 0 : position].type ?? text;
    return { name, type: stored.scale === undefined ? stored : numeric, typmod: -1 };
  });
  return numbered(fields);
}

export function listedRelation(catalog: Catalog, object: CatalogObject): ListedRelation | undefined {
  const { oid, name, parent } = object;
  if (object.kind === "type" && object.shape.kind === "composite") {
    const { relationOid, fields } = object.shape;
    return {
      oid: relationOid,
      name,
      parent,
      owner: object.owner,
      letter: "c",
      rowTypeOid: oid,
      columns: numbered(fields),
    };
  }
  if (!isRelation(object)) return undefined;
  const listed = (
    letter: ListedRelation["letter"],
    owner: number,
    rowTypeOid: number,
    columns: readonly ColumnDefinition[],
  ): ListedRelation => ({ oid, name, parent, owner, letter, rowTypeOid, columns, definition: object });
  switch (object.kind) {
    case "index": {
      const { owner, partitioning } = catalog.expect("table", object.table);
      return listed(partitioning ? "I" : "i", owner, 0, indexColumns(catalog, object));
    }
    case "sequence":
      return listed("S", object.owner, 0, SEQUENCE_COLUMNS);
    default: {
      if (object.kind === "table" && object.foreign)
        return listed("f", object.owner, object.rowTypeOid, object.columns);
      const letter =
        object.kind === "view" ? "v" : object.materialized ? "m" : object.partitioning ? "p" : "r";
      return listed(letter, object.owner, object.rowTypeOid, object.columns);
    }
  }
}

export function listedSystemTable(table: SystemTable): ListedRelation {
  const { oid, schema, name, rows } = table;
  const letter = oid < FIRST_SYSTEM_VIEW_OID ? "r" : "v";
  return {
    oid,
    name,
    parent: BUILT_IN_SCHEMAS[schema],
    owner: SUPERUSER_OID,
    letter,
    rowTypeOid: rowTypeOfSystemTable(table).oid,
    columns: numbered(rows.columns!),
  };
}

/** Only its name and schema, since this is asked for each row of some catalog queries. */
export function relationWithOid(
  catalog: Catalog,
  oid: number,
): Pick<ListedRelation, "name" | "parent"> | undefined {
  const object = catalog.get(oid);
  if (object) return isRelation(object) ? object : undefined;
  for (const table of systemTables())
    if (table.oid === oid) return { name: table.name, parent: BUILT_IN_SCHEMAS[table.schema] };
  const holder = holderOf(catalog, oid);
  return holder?.kind === "type" && holder.shape.kind === "composite" && holder.shape.relationOid === oid
    ? holder
    : undefined;
}
