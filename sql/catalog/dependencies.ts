// What each object needs in order to exist. DROP and pg_depend both read it from the definitions.
import { conditionsOf } from "../access/policies.js";
import type { SqlType } from "../core/type.js";
import type { Catalog } from "./catalog.js";
import { holderOf } from "./cross-references.js";
import {
  FIRST_USER_OID,
  type CatalogObject,
  type ColumnDefinition,
  type TableDefinition,
  type TypeDefinition,
} from "./definitions.js";
import type { Triggered } from "./triggers.js";

/** What can be dropped from an object that itself stays. A composite type's columns count from 1. */
export type Part =
  | Readonly<{ kind: "column" | "default"; columnId: number }>
  | Readonly<{ kind: "constraint"; oid: number }>
  | Readonly<{ kind: "trigger"; oid: number }>
  | Readonly<{ kind: "policy"; oid: number }>;

export interface Dependency {
  /** The OID of the object that is needed. */
  readonly on: number;
  /** Absent when the whole object needs it. */
  readonly part?: Part;
  /** Goes with what it needs, without CASCADE: an index, an owned sequence. */
  readonly automatic?: boolean;
}

/** As the definition has them: a table's row type is named by its own OID, not the table's. */
export function declaredDependencies(catalog: Catalog, object: CatalogObject): Dependency[] {
  return object.parent === 0 ? [] : [{ on: object.parent }, ...ownDependencies(catalog, object)];
}

export function dependenciesOf(catalog: Catalog, object: CatalogObject): Dependency[] {
  return declaredDependencies(catalog, object)
    .map((dependency) => ({ ...dependency, on: holderOf(catalog, dependency.on)?.oid ?? dependency.on }))
    .filter(({ on }) => on !== object.oid);
}

const onAll = (oids: readonly number[] = [], part?: Part): Dependency[] => oids.map((on) => ({ on, part }));

const withAny = (...oids: (number | undefined)[]): Dependency[] =>
  oids.flatMap((on) => (on === undefined ? [] : { on, automatic: true }));

function onType(type: SqlType, part?: Part): Dependency[] {
  const { oid } = type.element ?? type;
  return oid >= FIRST_USER_OID ? [{ on: oid, part }] : [];
}

function ownDependencies(catalog: Catalog, object: CatalogObject): Dependency[] {
  switch (object.kind) {
    case "table":
      return tableDependencies(catalog, object);
    case "index":
      return [...withAny(object.table, object.partitionOf), ...onAll(object.dependencies)];
    case "sequence":
      return object.ownedBy ? [{ on: object.ownedBy.table, automatic: true }] : [];
    case "view":
      return [
        ...onAll(object.dependencies),
        ...triggerDependencies(object),
        ...object.columns.flatMap(({ type }) => onType(type)),
        ...object.columns.flatMap((column) => columnExpressionDependencies(column)),
      ];
    case "type":
      return typeDependencies(object);
    case "function": {
      const types = [object.returns, ...object.parameters.map(({ type }) => type)];
      return [...onAll(object.dependencies), ...types.flatMap((type) => onType(type))];
    }
    case "cast":
      return onAll(
        [object.source, object.target, object.function ?? 0].filter((oid) => oid >= FIRST_USER_OID),
      );
    case "server":
      return [{ on: object.wrapper }];
    case "extension":
      return [{ on: object.schema }];
    default:
      return [];
  }
}

function columnExpressionDependencies({ id, generatedSql, dependencies }: ColumnDefinition): Dependency[] {
  return onAll(dependencies, { kind: generatedSql ? "column" : "default", columnId: id });
}

function triggerDependencies({ triggers = [] }: Triggered): Dependency[] {
  return triggers.flatMap(({ oid, functionOid, dependencies }) =>
    onAll(
      [functionOid, ...dependencies].filter((needed) => needed >= FIRST_USER_OID),
      { kind: "trigger", oid },
    ),
  );
}

/** A statement that drops a table removes it before it has seen to all that refers to it. */
function partitionOids(catalog: Catalog, tableOid: number): number[] {
  const table = catalog.get(tableOid);
  const oids = (table?.kind === "table" && table.partitioning?.partitions) || [];
  return oids.flatMap((oid) => [oid, ...partitionOids(catalog, oid)]);
}

function tableDependencies(catalog: Catalog, table: TableDefinition): Dependency[] {
  return [
    ...onAll(table.materialized?.dependencies),
    ...onAll(table.foreign && [table.foreign.server]),
    ...onAll(table.partitioning?.dependencies),
    ...onAll(table.ofType ? [table.ofType] : []),
    ...withAny(table.partitionOf?.parentTable),
    ...triggerDependencies(table),
    ...(table.rowSecurity?.policies ?? []).flatMap((policy) =>
      conditionsOf(policy).flatMap(({ dependencies }) =>
        onAll(dependencies, { kind: "policy", oid: policy.oid }),
      ),
    ),
    ...onAll(table.interleave && [table.interleave.parentTable]),
    ...table.columns.flatMap((column) => [
      ...onType(column.type, table.materialized ? undefined : { kind: "column", columnId: column.id }),
      ...columnExpressionDependencies(column),
    ]),
    ...table.checks.flatMap(({ oid, dependencies }) => onAll(dependencies, { kind: "constraint", oid })),
    ...table.foreignKeys.flatMap(({ oid, parentTable, parentIndex }) =>
      onAll([parentTable, parentIndex, ...partitionOids(catalog, parentTable)], { kind: "constraint", oid }),
    ),
  ];
}

function typeDependencies({ shape, bundle }: TypeDefinition): Dependency[] {
  switch (shape.kind) {
    case "enum":
    case "message":
      return withAny(bundle);
    case "domain":
      return [
        ...onType(shape.base.type),
        ...onAll(shape.defaultDependencies),
        ...shape.checks.flatMap(({ oid, dependencies }) => onAll(dependencies, { kind: "constraint", oid })),
      ];
    case "range":
      return onType(shape.subtype);
    case "composite":
      return shape.fields.flatMap(({ type }, index) => onType(type, { kind: "column", columnId: index + 1 }));
  }
}

/** Each system table that a query reads asks again. */
let lastListed: { catalog: Catalog; databaseOid: number; objects: readonly CatalogObject[] } | undefined;

/** Everything in a database's schemas, and its schemas and extensions themselves, in order of OID. */
export function objectsInDatabase(catalog: Catalog, databaseOid: number): readonly CatalogObject[] {
  if (lastListed?.catalog !== catalog || lastListed.databaseOid !== databaseOid)
    lastListed = { catalog, databaseOid, objects: listObjects(catalog, databaseOid) };
  return lastListed.objects;
}

function listObjects(catalog: Catalog, databaseOid: number): CatalogObject[] {
  const schemas = catalog.list("schema", databaseOid);
  const members = schemas.flatMap(({ oid }): CatalogObject[] => [
    ...catalog.list("relation", oid),
    ...catalog.list("type", oid),
    ...catalog.list("function", oid),
  ]);
  return [
    ...schemas,
    ...catalog.list("extension", databaseOid),
    ...catalog.list("cast", databaseOid),
    ...catalog.list("server", databaseOid),
    ...catalog.list("change stream", databaseOid),
    ...members,
  ].sort((a, b) => a.oid - b.oid);
}
