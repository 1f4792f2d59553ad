// What the catalog holds. Definitions are immutable plain data: DDL replaces an object whole.
// Expressions are kept as SQL text, which the resolver reads when it plans a statement.
import type { Typed } from "../core/type.js";
import type { IndexLayout } from "./layout.js";

interface Named {
  readonly oid: number;
  readonly name: string;
  /** The OID of what the name is unique in: a schema, a database, or 0 for the whole server. */
  readonly parent: number;
}

export interface DatabaseDefinition extends Named {
  readonly kind: "database";
  readonly owner: number;
  /** From ALTER DATABASE … SET. */
  readonly settings: readonly (readonly [name: string, value: string])[];
}

export interface RoleDefinition extends Named {
  readonly kind: "role";
  readonly superuser: boolean;
  /** In PostgreSQL's format: `SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>`. */
  readonly passwordVerifier?: string;
}

export interface SchemaDefinition extends Named {
  readonly kind: "schema";
  readonly owner: number;
}

export interface ColumnDefinition extends Typed {
  /** pg_attribute.attnum, and the id of its `StoredColumn` in the primary index. */
  readonly id: number;
  readonly name: string;
  readonly notNull: boolean;
  readonly defaultSql?: string;
  readonly generatedSql?: string;
  readonly identity?: "always" | "byDefault";
}

/** The `StoredColumn.id` of the int8 key of a table that has no primary key. It is its layout's last column. */
export const HIDDEN_KEY_ID = -1;

export type ReferentialAction = "noAction" | "restrict" | "cascade" | "setNull" | "setDefault";

export interface CheckConstraint {
  readonly oid: number;
  readonly name: string;
  readonly sql: string;
}

export interface ForeignKey {
  readonly oid: number;
  readonly name: string;
  readonly columnIds: readonly number[];
  readonly parentTable: number;
  readonly parentColumnIds: readonly number[];
  readonly matchFull: boolean;
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
}

export interface TableDefinition extends Named {
  readonly kind: "table";
  readonly owner: number;
  /** The OID of its composite type. */
  readonly rowTypeOid: number;
  /** Column n is `layout.columns[n]`. */
  readonly columns: readonly ColumnDefinition[];
  readonly layout: IndexLayout;
  /** The OIDs of its indexes, the primary key's included. */
  readonly indexes: readonly number[];
  readonly checks: readonly CheckConstraint[];
  readonly foreignKeys: readonly ForeignKey[];
  /** Without `onDelete`, rows are only stored with the parent's, and nothing is checked. */
  readonly interleave?: { readonly parentTable: number; readonly onDelete?: "noAction" | "cascade" };
}

/** Where a column of an index comes from: a column of the table (perhaps the hidden key), or an expression. */
export type IndexSource = { readonly columnId: number } | { readonly sql: string };

export interface IndexDefinition extends Named {
  readonly kind: "index";
  readonly table: number;
  readonly constraint?: "primaryKey" | "unique";
  readonly unique: boolean;
  /** How many key columns the user declared. */
  readonly declaredKeyLength: number;
  /** The table columns of INCLUDE or STORING. */
  readonly includedColumnIds: readonly number[];
  readonly predicateSql?: string;
  /** Source n fills `layout.columns[n]`. Absent for a primary key, whose rows are the table's own. */
  readonly secondary?: { readonly layout: IndexLayout; readonly sources: readonly IndexSource[] };
}

export interface SequenceDefinition extends Named, Typed {
  readonly kind: "sequence";
  readonly owner: number;
  /** Names its counter, which is not transactional. RESTART takes a new one. */
  readonly counterId: number;
  /** What a new counter gives first. */
  readonly firstValue: bigint;
  readonly start: bigint;
  readonly increment: bigint;
  readonly min: bigint;
  readonly max: bigint;
  readonly cycle: boolean;
  readonly ownedBy?: { readonly table: number; readonly columnId: number };
}

export interface ViewDefinition extends Named {
  readonly kind: "view";
  readonly owner: number;
  readonly rowTypeOid: number;
  readonly columns: readonly ColumnDefinition[];
  readonly sql: string;
  /** The schemas in which `sql` finds its unqualified names. */
  readonly searchPath: readonly number[];
  /** The OIDs of the objects that it uses. */
  readonly dependencies: readonly number[];
}

export type Relation = TableDefinition | IndexDefinition | SequenceDefinition | ViewDefinition;
export type CatalogObject = DatabaseDefinition | RoleDefinition | SchemaDefinition | Relation;

/** Objects in one namespace and with one parent have different names. */
export interface Namespaces {
  database: DatabaseDefinition;
  role: RoleDefinition;
  schema: SchemaDefinition;
  relation: Relation;
}

export function namespaceOf(object: CatalogObject): keyof Namespaces {
  return object.kind === "database" || object.kind === "role" || object.kind === "schema"
    ? object.kind
    : "relation";
}

/** Schemas that every database has. They hold only built-in objects, and are not in the catalog. */
export const BUILT_IN_SCHEMAS = { pg_catalog: 11, information_schema: 13000, spandrel: 13001 } as const;
export const FIRST_USER_OID = 16384;
