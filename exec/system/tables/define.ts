// Declares system tables compactly, and gives their row functions one view of the session's database.
import { LRUCache } from "lru-cache";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { Authority } from "../../../sql/access/authority.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { defineSystemTable, systemTables, type SystemTable } from "../../../sql/catalog/system-table.js";
import type { Environment } from "../../../sql/core/environment.js";
import { tableFunction, waitingTableFunction } from "../../../sql/core/function.js";
import type { Field } from "../../../sql/core/type.js";
import { canonicalInteger, type Row, type Value } from "../../../sql/core/value.js";
import "../../../sql/library.js";
import type { Task } from "../../../sql/tasks/task.js";
import { makeArray } from "../../../sql/types/array.js";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import { record } from "../../../sql/types/record.js";
import { sessionOf, type ExecutionSession } from "../../session.js";
import { listedRelation, listedSystemTable, type ListedRelation } from "../relations.js";
import { scopeOf } from "../scope.js";
import "../types/object-identifiers.js";
import { KeptRows } from "./kept-rows.js";

/** By column name. A JavaScript array becomes a SQL array. */
export type Fields = Readonly<Record<string, Value | undefined>>;

/** Tools take every other schema for the user's, to dump or to drop, so the catalogs leave `spandrel` out. */
export const LISTED_BUILT_IN_SCHEMAS = ["pg_catalog", "information_schema"] as const;

/** A database, or the part of it whose rows are wanted. */
export class Database {
  readonly catalog: Catalog;

  constructor(
    readonly scope: ResolveContext,
    readonly objects: readonly CatalogObject[] = objectsInDatabase(scope.catalog, scope.databaseOid),
    readonly hasBuiltIns = true,
  ) {
    this.catalog = scope.catalog;
  }

  get authority(): Authority {
    return sessionOf(this.scope.environment).authority;
  }

  get name(): string {
    return this.nameOf(this.scope.databaseOid);
  }

  all<Kind extends CatalogObject["kind"]>(kind: Kind): Extract<CatalogObject, { kind: Kind }>[] {
    return this.objects.filter(
      (object): object is Extract<CatalogObject, { kind: Kind }> => object.kind === kind,
    );
  }

  relations(): ListedRelation[] {
    const own = this.objects
      .map((object) => listedRelation(this.catalog, object))
      .filter((each) => each !== undefined);
    if (!this.hasBuiltIns) return own;
    return [
      ...[...systemTables()].filter(({ schema }) => schema !== "spandrel").map(listedSystemTable),
      ...own,
    ];
  }

  nameOf(oid: number): string {
    return schemaNameOf(this.catalog, oid) ?? this.catalog.get(oid)?.name ?? "";
  }
}

/** What a column holds when a row leaves it out, unless it is declared with `?`. For other types that is NULL. */
const ZEROS = new Map<string, Value>([
  ...["oid", "regproc", "xid", "int2", "int4", "float4"].map((type) => [type, 0] as const),
  ["bool", false],
  ["char", ""],
]);

interface Column extends Field {
  readonly absent: Value;
}

/** From `relname, relkind char, reloptions _text, attstattarget int2?`. The type is `name` unless it is given. */
function parseColumns(declaration: string): Column[] {
  return declaration.split(",").map((item) => {
    const [name, given] = item.trim().split(/\s+/) as [string, string?];
    const spelling = given ?? (name === "oid" ? "oid" : "name");
    return {
      name,
      type: builtInTypeNamed(spelling.replace("?", ""))!,
      typmod: -1,
      absent: ZEROS.get(spelling) ?? null,
    };
  });
}

function valueOf(field: Value): Value {
  if (typeof field === "bigint") return canonicalInteger(field);
  return Array.isArray(field) ? makeArray(field) : field;
}

/** Goes by the fields that a row has, since looking up those that it lacks is slow. */
function rowMaker(columns: readonly Column[]): (rows: readonly Fields[]) => Row[] {
  const blank = columns.map(({ absent }) => absent);
  const positions = new Map(columns.map(({ name }, position) => [name, position]));
  function toRow(fields: Fields): Row {
    const row = blank.slice();
    for (const name in fields) {
      const field = fields[name];
      const position = field === undefined ? undefined : positions.get(name);
      if (position !== undefined) row[position] = valueOf(field!);
    }
    return row;
  }
  return (rows) => rows.map(toRow);
}

const TRAITS = {
  schema: "internal",
  args: [],
  returns: record,
  volatility: "stable",
  needsSession: true,
} as const;

function identify(qualifiedName: string): Pick<SystemTable, "schema" | "name"> {
  const [name, schema = "pg_catalog"] = qualifiedName.split(".").reverse();
  return { name, schema: schema as SystemTable["schema"] };
}

/** Rows are kept for so many combinations of database, user and search path. */
const KEPT_VIEWPOINTS = 4;

function keeper<Kept extends object>(make: () => Kept): (environment: Environment) => Kept {
  const kept = new LRUCache<string, Kept>({ max: KEPT_VIEWPOINTS, memoMethod: make });
  return (environment) => {
    const session = sessionOf(environment);
    return kept.memo([session.databaseOid, session.userOid, ...session.searchPath()].join());
  };
}

function define(
  oid: number,
  name: string,
  columns: readonly Column[],
  rows: (environment: Environment) => readonly Row[],
): void {
  function run(this: Environment): readonly Row[] {
    return rows(this);
  }
  defineSystemTable({
    oid,
    ...identify(name),
    rows: tableFunction({ ...TRAITS, name, columns, keepsRows: true, run }),
  });
}

export type Listing = (database: Database) => readonly Fields[];

/**
 * The rows must follow from the catalog and the session's user and search path alone. They are kept until
 * the catalog changes, because tools scan these tables once for each row of another.
 */
export function catalogTable(oid: number, name: string, declaration: string, list: Listing = () => []): void {
  const columns = parseColumns(declaration);
  const toRows = rowMaker(columns);
  const keptFor = keeper<{ catalog?: Catalog; rows: readonly Row[] }>(() => ({ rows: [] }));
  define(oid, name, columns, (environment) => {
    const scope = scopeOf(environment);
    const kept = keptFor(environment);
    if (kept.catalog !== scope.catalog)
      Object.assign(kept, {
        rows: toRows(list(new Database(scope))),
        catalog: scope.catalog,
      });
    return kept.rows;
  });
}

/**
 * For a `catalogTable` whose every row comes from one object: `list` is given one at a time, and once none
 * but what is built in. `update` may bring figures in the kept rows up to date, by replacing those rows.
 */
export function objectTable(
  oid: number,
  name: string,
  declaration: string,
  list: Listing,
  update?: (
    rows: readonly Row[],
    session: ExecutionSession,
    positionOf: (column: string) => number,
  ) => readonly Row[],
): void {
  const columns = parseColumns(declaration);
  const toRows = rowMaker(columns);
  const keptFor = keeper(() => new KeptRows());
  const positionOf = (column: string): number => columns.findIndex((candidate) => candidate.name === column);
  define(oid, name, columns, (environment) => {
    const scope = scopeOf(environment);
    const rows = keptFor(environment).rowsAt(scope, (object) =>
      toRows(list(new Database(scope, object ? [object] : [], !object))),
    );
    return update ? update(rows, sessionOf(environment), positionOf) : rows;
  });
}

/** For rows that also show statistics or counters. They are kept for one statement. */
export function liveTable(
  oid: number,
  name: string,
  declaration: string,
  list: (database: Database, session: ExecutionSession) => Task<readonly Fields[]>,
): void {
  const columns = parseColumns(declaration);
  const toRows = rowMaker(columns);
  const kept = new WeakMap<Environment, { catalog: Catalog; rows: Row[] }>();
  function* run(this: Environment): Task<Row[]> {
    const session = sessionOf(this);
    const { catalog } = session;
    let entry = kept.get(this);
    if (entry?.catalog !== catalog) {
      entry = { catalog, rows: toRows(yield* list(new Database(scopeOf(this)), session)) };
      kept.set(this, entry);
    }
    return entry.rows;
  }
  defineSystemTable({
    oid,
    ...identify(name),
    rows: waitingTableFunction({ ...TRAITS, name, columns, run }),
  });
}
