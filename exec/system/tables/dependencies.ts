// pg_depend.
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { dependenciesOf, type Dependency } from "../../../sql/catalog/dependencies.js";
import { primaryKeyOf } from "../../../sql/catalog/tables.js";
import { isTypeOwner } from "../../../sql/catalog/user-types.js";
import { builtInTypes } from "../../../sql/types/lookup.js";
import { isIdentitySequence } from "../../ddl/sequences.js";
import { storedQueryOf } from "../../ddl/stored-queries.js";
import { builtInFunctions } from "../built-in-functions.js";
import { objectTable, type Database, type Fields } from "./define.js";
import { PROTOBUF_EXTENSION, typesFromBundles } from "./extensions.js";
import { wrappersIn } from "./foreign-data.js";
import { CLASS, classOf, defaultOid, ruleOid } from "./oids.js";

type Address = readonly [classOid: number, oid: number, columnId?: number];

/** `n` needs CASCADE, `a` goes automatically, `i` is part of the other, and `e` belongs to an extension. */
function edge(
  [classid, objid, objsubid]: Address,
  [refclassid, refobjid, refobjsubid]: Address,
  deptype: string,
): Fields {
  return { classid, objid, objsubid, refclassid, refobjid, refobjsubid, deptype };
}

function dependentAddress(object: CatalogObject, { part, on }: Dependency): Address {
  if (part?.kind === "constraint") return [CLASS.pg_constraint, part.oid];
  if (part?.kind === "trigger") return [CLASS.pg_trigger, part.oid];
  if (part?.kind === "policy") return [CLASS.pg_policy, part.oid];
  if (part?.kind === "default") return [CLASS.pg_attrdef, defaultOid(object.oid, part.columnId)];
  if (object.kind === "type" && object.shape.kind === "composite" && part)
    return [CLASS.pg_class, object.shape.relationOid, part.columnId];
  const isQuerys = !part && on !== object.parent && storedQueryOf(object);
  return isQuerys ? [CLASS.pg_rewrite, ruleOid(object.oid)] : [classOf(object), object.oid, part?.columnId];
}

function dependencyEdges(database: Database, object: CatalogObject): Fields[] {
  return dependenciesOf(database.catalog, object).flatMap((dependency) => {
    const needed = database.catalog.get(dependency.on)!;
    const isIdentitys =
      needed.kind === "sequence" &&
      needed.ownedBy?.table === object.oid &&
      isIdentitySequence(database, needed);
    if (
      needed.kind === "database" ||
      isIdentitys ||
      (object.kind === "index" && (object.constraint || needed.kind === "schema"))
    )
      return [];
    const ownedBy = object.kind === "sequence" && dependency.automatic ? object : undefined;
    const type = ownedBy && isIdentitySequence(database, ownedBy) ? "i" : dependency.automatic ? "a" : "n";
    return [
      edge(
        dependentAddress(object, dependency),
        [classOf(needed), needed.oid, ownedBy?.ownedBy!.columnId],
        type,
      ),
    ];
  });
}

/** Between an object and the rows that other catalogs have for its parts. */
function partEdges({ catalog }: Database, object: CatalogObject): Fields[] {
  if (!isTypeOwner(object)) return [];
  const own: Address = [classOf(object), object.oid];
  if (object.kind === "type") {
    const parts =
      object.shape.kind === "composite" ? [edge([CLASS.pg_class, object.shape.relationOid], own, "i")] : [];
    return [edge([CLASS.pg_type, object.arrayOid], own, "i"), ...parts];
  }
  const constraints = object.kind === "table" ? constraintsOf(catalog, object) : [];
  return [
    edge([CLASS.pg_type, object.rowTypeOid], own, "i"),
    edge([CLASS.pg_type, object.rowArrayTypeOid], [CLASS.pg_type, object.rowTypeOid], "i"),
    ...(storedQueryOf(object) ? [edge([CLASS.pg_rewrite, ruleOid(object.oid)], own, "i")] : []),
    ...(object.triggers ?? []).map(({ oid }) => edge([CLASS.pg_trigger, oid], own, "a")),
    ...constraints.flatMap((constraint) => {
      const address: Address = [CLASS.pg_constraint, constraint.oid];
      return [
        edge(address, own, "a"),
        ...("index" in constraint ? [edge([CLASS.pg_class, constraint.index.oid], address, "i")] : []),
      ];
    }),
  ];
}

/** A dump adds primary keys last, and with them interleaving, which needs the parent's key. */
function interleavingEdges({ catalog }: Database, object: CatalogObject): Fields[] {
  if (object.kind !== "table" || !object.interleave) return [];
  const [own, parent] = [object, catalog.expect("table", object.interleave.parentTable)].map(
    (table): Address => [CLASS.pg_constraint, primaryKeyOf(catalog, table)!.constraintOid!],
  );
  return [edge(own, parent, "n")];
}

function extensionEdges(database: Database): Fields[] {
  return database.all("extension").flatMap(({ oid, name }) => [
    ...builtInFunctions()
      .filter(({ schema }) => schema === name)
      .map((fn) => edge([CLASS.pg_proc, fn.oid], [CLASS.pg_extension, oid], "e")),
    ...builtInTypes()
      .filter((type) => (type.element ?? type).extension === name)
      .map((type) => edge([CLASS.pg_type, type.oid], [CLASS.pg_extension, oid], "e")),
  ]);
}

objectTable(
  2608,
  "pg_depend",
  "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, deptype char",
  (database) => [
    ...database.objects.flatMap((object) => [
      ...dependencyEdges(database, object),
      ...partEdges(database, object),
      ...interleavingEdges(database, object),
    ]),
    ...extensionEdges(database),
    ...wrappersIn(database).map(({ oid }) =>
      edge([CLASS.pg_foreign_data_wrapper, oid], [CLASS.pg_extension, oid], "e"),
    ),
    ...typesFromBundles(database).map(({ oid }) =>
      edge([CLASS.pg_type, oid], [CLASS.pg_extension, PROTOBUF_EXTENSION.oid], "e"),
    ),
  ],
);
