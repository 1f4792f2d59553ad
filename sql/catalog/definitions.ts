// What the catalog holds. Definitions are immutable plain data: DDL replaces an object whole.
// Expressions are kept as SQL text, which the resolver reads when it plans a statement. That text names
// users' types and functions with their schemas, so it means the same under any search path.
import type { Acl, RoleAttributes } from "../access/definitions.js";
import type { RowSecurity } from "../access/policies.js";
import type { CastContext } from "../core/cast.js";
import type { Volatility } from "../core/function.js";
import type { Field, SqlType, Typed } from "../core/type.js";
import type { ChangeOperation, WatchedTable } from "./change-streams.js";
import type { IndexLayout } from "./layout.js";
import type { Partitioning, PartitionPlace } from "./partitions.js";
import type { Deferral, TriggerDefinition } from "./triggers.js";

interface Named {
  readonly oid: number;
  readonly name: string;
  /** The OID of what the name is unique in: a schema, a database, or 0 for the whole server. */
  readonly parent: number;
  readonly comment?: string;
  /** For the kinds that have privileges. Absent until something is granted or revoked. */
  readonly acl?: Acl;
}

export type NamedValues = readonly (readonly [name: string, value: string])[];

export interface Constraint {
  readonly oid: number;
  readonly name: string;
  /** Enforced on new rows, but the rows that were there before it have not been checked. */
  readonly notValid?: boolean;
  readonly comment?: string;
}

export interface DatabaseDefinition extends Named {
  readonly kind: "database";
  readonly owner: number;
  /** From ALTER DATABASE … SET. */
  readonly settings: NamedValues;
  /** Keeps it from being dropped, and lets others than its owner copy it. */
  readonly isTemplate?: boolean;
  readonly refusesConnections?: boolean;
  /** Superusers are not held to it. */
  readonly connectionLimit?: number;
  /** The ACLs of the languages and built-in functions on which something was granted or revoked. */
  readonly builtInAcls?: readonly (readonly [object: string, acl: Acl])[];
}

export interface RoleDefinition extends Named, RoleAttributes {
  readonly kind: "role";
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
  /** A table's column has it exactly when `notNull`. */
  readonly notNullConstraint?: Constraint;
  /** A serial or identity column's calls nextval. */
  readonly defaultSql?: string;
  /** Always computed on write and stored. `virtual` only records how it was declared. */
  readonly generatedSql?: string;
  readonly virtual?: boolean;
  readonly identity?: "always" | "byDefault";
  /** The OIDs of the objects that `defaultSql` or `generatedSql` uses. */
  readonly dependencies?: readonly number[];
  readonly collation?: string;
  /** See `column-options.ts`. */
  readonly options?: NamedValues;
  /** In a foreign table. */
  readonly foreignOptions?: NamedValues;
  /** How GoogleSQL declared `name`, if with capitals. A rename makes it void. */
  readonly spelling?: string;
  readonly comment?: string;
}

/** The `StoredColumn.id` of the int8 key of a table that has no primary key. It is its layout's last column. */
export const HIDDEN_KEY_ID = -1;

export type ReferentialAction = "noAction" | "restrict" | "cascade" | "setNull" | "setDefault";

export interface CheckConstraint extends Constraint {
  /** Keeps it off partitioned tables. */
  readonly noInherit?: boolean;
  readonly sql: string;
  readonly dependencies: readonly number[];
}

export interface ForeignKey extends Constraint {
  readonly columnIds: readonly number[];
  readonly parentTable: number;
  readonly parentColumnIds: readonly number[];
  /** The parent's primary key or unique index on those columns, which it may have in another order. */
  readonly parentIndex: number;
  readonly matchFull: boolean;
  /** In a partition, the OID of the key of its parent that this is a copy of. */
  readonly partitionOf?: number;
  readonly onDelete: ReferentialAction;
  /** From ON DELETE SET NULL (…) or SET DEFAULT (…). Absent for all of `columnIds`. */
  readonly onDeleteColumnIds?: readonly number[];
  readonly onUpdate: ReferentialAction;
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
}

/** A relation that a stored query names, as it was when the query was defined. */
export interface RelationBinding {
  /** As the query spells it. */
  readonly schemaName?: string;
  readonly name: string;
  readonly oid: number;
  /** The query sees these columns only, under these names. One that it does not use may have been dropped since. */
  readonly columns: readonly { readonly id: number; readonly name: string }[];
}

/** The fields that a row type had when a query that reads them was resolved. */
export type RowTypeBinding = Pick<RelationBinding, "oid" | "columns">;

/** The columns that a file had when a query was resolved. */
export interface FileBinding {
  readonly path: string;
  readonly fields: readonly Field[];
}

export interface StoredQuery {
  readonly sql: string;
  /** The schemas in which `sql` finds its unqualified names. */
  readonly searchPath: readonly number[];
  /** Looked at before the search path, so that renames and new columns do not change the query's meaning. */
  readonly bindings: readonly RelationBinding[];
  readonly rowTypes?: readonly RowTypeBinding[];
  readonly files?: readonly FileBinding[];
  /** The OIDs of the objects that it uses. */
  readonly dependencies: readonly number[];
}

/** Replaced whenever its indexes or the references to it change, so a plan that writes it need watch nothing else. */
export interface TableDefinition extends Named {
  readonly kind: "table";
  readonly owner: number;
  /** The OIDs of its composite type, and of the array of that. */
  readonly rowTypeOid: number;
  readonly rowArrayTypeOid: number;
  /** The highest column id so far, dropped columns included. */
  readonly lastColumnId: number;
  /** Column n is `layout.columns[n]`. */
  readonly columns: readonly ColumnDefinition[];
  readonly layout: IndexLayout;
  /** The OIDs of its indexes, the primary key's included. */
  readonly indexes: readonly number[];
  readonly triggers?: readonly TriggerDefinition[];
  readonly checks: readonly CheckConstraint[];
  readonly foreignKeys: readonly ForeignKey[];
  /** The name of the constraint that VALIDATE CONSTRAINT is checking, so that a server that crashed goes on with it. */
  readonly validating?: string;
  /** From DISABLE TRIGGER ALL: writes to this table neither check foreign keys nor run their actions. */
  readonly suspendsForeignKeys?: true;
  /** Without `onDelete`, rows are only stored with the parent's, and nothing is checked. */
  readonly interleave?: { readonly parentTable: number; readonly onDelete?: "noAction" | "cascade" };
  /** The OIDs of the tables that have a foreign key to it or are interleaved in it. It may be one of them. */
  readonly referencedBy: readonly number[];
  /** An unlogged table is logged like any other. */
  readonly persistence?: "temporary" | "unlogged";
  readonly onCommit?: "deleteRows" | "drop";
  /** Tuning hints from WITH (…), kept for pg_class. */
  readonly options?: NamedValues;
  readonly rowSecurity?: RowSecurity;
  /** Makes it a materialized view, which only REFRESH may write, and which cannot be read unless `populated`. */
  readonly materialized?: StoredQuery & { readonly populated: boolean };
  /** Makes it a foreign table, whose rows are in the file that its options name. */
  readonly foreign?: { readonly server: number; readonly options: NamedValues };
  /** From OF: the OID of the composite type that decides its columns. */
  readonly ofType?: number;
  /** Only recorded, for the catalogs: pg_class.relreplident with its index, and the index of CLUSTER. */
  readonly replicaIdentity?: { readonly letter: string; readonly index?: number };
  readonly clusteredOn?: number;
  readonly partitioning?: Partitioning;
  readonly partitionOf?: PartitionPlace;
}

/** Where a column of an index comes from: a column of the table (perhaps the hidden key), or an expression. */
export type IndexSource = { readonly columnId: number } | { readonly sql: string };

export interface IndexKey {
  readonly source: IndexSource;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  readonly operatorClass?: string;
}

/** Where an index is on its way in or out, beside writers. `exec/ddl/online/phases.ts` says what each phase means. */
export interface IndexTransition {
  readonly phase: "loading" | "deleteOnly" | "writeOnly" | "dropping";
  /** The timestamp of the rows that it was loaded from. */
  readonly loadedAt?: number;
  /** The OID of the index that REINDEX CONCURRENTLY will give its rows to. */
  readonly replaces?: number;
}

export interface IndexDefinition extends Named {
  readonly kind: "index";
  readonly table: number;
  readonly constraint?: "primaryKey" | "unique" | "exclusion";
  /** Set if its constraint is deferrable. Its layout then allows duplicates, and even a primary key is `secondary`. */
  readonly deferral?: Deferral;
  /** An exclusion constraint's, one for each key. */
  readonly exclusionOperators?: readonly string[];
  readonly constraintOid?: number;
  readonly constraintComment?: string;
  readonly unique: boolean;
  readonly nullsNotDistinct?: boolean;
  /** As in pg_am. Only `btree` and `hash` indexes hold rows; the others are recorded and never used. */
  readonly method: string;
  /** The key columns that the user declared, and how many they are. */
  readonly keys: readonly IndexKey[];
  readonly declaredKeyLength: number;
  /** The table columns of INCLUDE or STORING. */
  readonly includedColumnIds: readonly number[];
  /** A null-filtered index has one that says so. */
  readonly predicateSql?: string;
  /** The OIDs of the objects that its expressions use. */
  readonly dependencies: readonly number[];
  /** The ancestor table whose shards it shares. */
  readonly interleavedIn?: number;
  /** On a partition, the index of its parent that this is a part of. */
  readonly partitionOf?: number;
  readonly options?: NamedValues;
  /** Absent once it is public. Until then no query may use it. */
  readonly transition?: IndexTransition;
  /** Source n fills `layout.columns[n]`. Absent for a primary key, whose rows are the table's own, and see `method`. */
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
  /** Only a tuning hint. */
  readonly cache: bigint;
  /** Spanner's kind, which gives its counter with the bits reversed, and never a value within `skipped`. */
  readonly bitReversed?: { readonly skipped?: readonly [min: bigint, max: bigint] };
  readonly persistence?: "temporary" | "unlogged";
  readonly ownedBy?: { readonly table: number; readonly columnId: number };
}

export interface ViewDefinition extends Named, StoredQuery {
  readonly kind: "view";
  readonly owner: number;
  readonly rowTypeOid: number;
  readonly rowArrayTypeOid: number;
  /** The query's results, in order. Ids count from 1. */
  readonly columns: readonly ColumnDefinition[];
  readonly triggers?: readonly TriggerDefinition[];
  readonly checkOption?: "local" | "cascaded";
  readonly persistence?: "temporary";
  readonly options?: NamedValues;
}

/** An enum's value is its label's `rank`, so labels can be added and renamed without touching rows. */
export interface EnumLabel {
  readonly oid: number;
  readonly label: string;
  readonly rank: number;
}

export type TypeShape =
  | Readonly<{ kind: "enum"; labels: readonly EnumLabel[] }>
  /** Checks call the value `value`. A base that is itself a domain keeps its own constraints. */
  | Readonly<{
      kind: "domain";
      base: Typed;
      notNull?: Constraint;
      defaultSql?: string;
      defaultDependencies?: readonly number[];
      checks: readonly CheckConstraint[];
    }>
  | Readonly<{ kind: "range"; subtype: SqlType }>
  /** A protocol buffer message. `schema` is its `Schema`, in JSON. */
  | Readonly<{ kind: "message"; schema: string }>
  | Readonly<{
      kind: "composite";
      relationOid: number;
      fields: readonly Attribute[];
      /** Ids are never used twice. */
      lastFieldId: number;
    }>;

export interface Attribute extends Field {
  /** It stays the same when the attribute is renamed, or those before it are dropped. */
  readonly id: number;
  readonly comment?: string;
}

export interface TypeDefinition extends Named {
  readonly kind: "type";
  readonly owner: number;
  readonly arrayOid: number;
  readonly shape: TypeShape;
  /** The OID of the proto bundle that declares it. */
  readonly bundle?: number;
}

export interface FunctionParameter {
  readonly name?: string;
  /** `table` is a column of RETURNS TABLE. */
  readonly mode: "in" | "out" | "inout" | "variadic" | "table";
  readonly type: SqlType;
  readonly defaultSql?: string;
}

/** A user's function, or a built-in one. */
export type SupportFunction = { readonly oid: number } | { readonly name: readonly string[] };

export interface AggregateParts {
  readonly stateType: SqlType;
  /** The first state, as text. */
  readonly initial?: string;
  readonly transition: SupportFunction;
  readonly final?: SupportFunction;
  /** FINALFUNC_EXTRA: the final function also takes a NULL for each input. */
  readonly finalTakesInputs: boolean;
  /** MSFUNC and its kin: what a window uses instead if its frame's start moves. */
  readonly moving?: AggregateParts;
  /** In `moving`: takes a row out of the state, or gives NULL if it cannot. */
  readonly inverse?: SupportFunction;
}

export interface FunctionDefinition extends Named {
  readonly kind: "function";
  readonly owner: number;
  readonly parameters: readonly FunctionParameter[];
  /** `record` if it has several output parameters. */
  readonly returns: SqlType;
  readonly returnsSet: boolean;
  /** A procedure returns `record` if it has output parameters, and otherwise `void`. */
  readonly isProcedure?: boolean;
  /** Makes it an aggregate, which has no body. */
  readonly aggregate?: AggregateParts;
  readonly securityDefiner?: boolean;
  /** Only recorded: they guide PostgreSQL's planner. */
  readonly cost?: number;
  readonly rows?: number;
  readonly leakproof?: boolean;
  /** From SET clauses. They hold while it runs. */
  readonly settings?: NamedValues;
  readonly language: string;
  /** Statements. `RETURN x` is kept as `SELECT x`. */
  readonly body: string;
  /** How a body that was not a string was written. Such a body has `dependencies`. */
  readonly bodyForm?: "return" | "atomic";
  readonly dependencies: readonly number[];
  readonly volatility: Volatility;
  readonly strict: boolean;
  readonly parallel: "safe" | "restricted" | "unsafe";
}

/** Makes the library's functions and types of that name visible in `schema`. Its `parent` is the database. */
export interface ExtensionDefinition extends Named {
  readonly kind: "extension";
  readonly owner: number;
  readonly schema: number;
  readonly version: string;
}

/** From CREATE CAST. Its `parent` is the database, and its `name` only has to differ from the others'. */
export interface CastDefinition extends Named {
  readonly kind: "cast";
  /** The OIDs of the types. */
  readonly source: number;
  readonly target: number;
  readonly context: CastContext;
  /** The OID of a user's function. Without one, the value goes through its text. */
  readonly function?: number;
}

/** Its `parent` is the database. */
export interface ChangeStreamDefinition extends Named {
  readonly kind: "change stream";
  readonly owner: number;
  readonly tables: "all" | readonly WatchedTable[];
  readonly retentionMicros: number;
  readonly excluded: readonly ChangeOperation[];
  /** It came from a backup, which holds no history. */
  readonly isRestored?: boolean;
}

/** The one foreign-data wrapper, and the extension that brings it. */
export const FILE_WRAPPER = "file_fdw";

/** A foreign server. Its `parent` is the database. */
export interface ServerDefinition extends Named {
  readonly kind: "server";
  readonly owner: number;
  /** The OID of the wrapper's extension. */
  readonly wrapper: number;
  /** Only recorded. */
  readonly type?: string;
  readonly version?: string;
}

export type Relation = TableDefinition | IndexDefinition | SequenceDefinition | ViewDefinition;

/** Objects in one namespace and with one parent have different names, or if they are functions, different inputs. */
export interface Namespaces {
  database: DatabaseDefinition;
  role: RoleDefinition;
  schema: SchemaDefinition;
  relation: Relation;
  type: TypeDefinition;
  function: FunctionDefinition;
  extension: ExtensionDefinition;
  cast: CastDefinition;
  server: ServerDefinition;
  "change stream": ChangeStreamDefinition;
}

export type CatalogObject = Namespaces[keyof Namespaces];

export function isRelation(object: CatalogObject): object is Relation {
  const { kind } = object;
  return kind === "table" || kind === "index" || kind === "sequence" || kind === "view";
}

export function namespaceOf(object: CatalogObject): keyof Namespaces {
  return isRelation(object) ? "relation" : object.kind;
}

export function inputParameters({ parameters }: Pick<FunctionDefinition, "parameters">): FunctionParameter[] {
  return parameters.filter(({ mode }) => mode !== "out" && mode !== "table");
}

/** Schemas that every database has. They hold only built-in objects, and are not in the catalog. */
export const BUILT_IN_SCHEMAS = { pg_catalog: 11, information_schema: 13000, spandrel: 13001 } as const;
export const FIRST_USER_OID = 16384;
