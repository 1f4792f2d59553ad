// pg_type and the catalogs about types.
import { aclColumn } from "../../../sql/access/acl.js";
import {
  BUILT_IN_SCHEMAS,
  FIRST_USER_OID,
  type TableDefinition,
  type TypeDefinition,
  type ViewDefinition,
} from "../../../sql/catalog/definitions.js";
import { collationOid, COLLATIONS } from "../../../sql/catalog/collations.js";
import { rowTypeOfSystemTable, systemTables, type SystemTable } from "../../../sql/catalog/system-table.js";
import { arrayTypeName, isTypeOwner, typeOf, type TypeOwner } from "../../../sql/catalog/user-types.js";
import { schemaOfType } from "../../../sql/catalog/visibility.js";
import { allCasts } from "../../../sql/core/cast.js";
import type { SqlType } from "../../../sql/core/type.js";
import { BUILT_IN_RANGES } from "../../../sql/ranges/types.js";
import { LANGUAGES } from "../../../sql/search/configurations.js";
import { arrayOf } from "../../../sql/types/array.js";
import { builtInTypes } from "../../../sql/types/lookup.js";
import { truncateName } from "../../../sql/types/text.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { builtInFunctionsNamed } from "../built-in-functions.js";
import { printExpression } from "../printing/stored-sql.js";
import { nodeTree } from "../printing/node-tree.js";
import { routineName, type Routine } from "../type-routines.js";
import { catalogTable, objectTable, type Database, type Fields } from "./define.js";
import { CLASS } from "./oids.js";
import { operatorClassOf } from "./operators.js";
import { collationOf } from "./relations.js";

/** How PostgreSQL would lay out the type's values. Tools compare a column's with its type's. */
export function storageOf(type: SqlType): { byValue: boolean; alignment: string; storage: string } {
  if (type.base) return storageOf(type.base.type);
  const { length, name } = type;
  const alignment =
    length === 1 || length === 64 || name === "uuid"
      ? "c"
      : length === 2
        ? "s"
        : length >= 8 || type.fields
          ? "d"
          : "i";
  const storage = length !== -1 ? "p" : name === "numeric" || type.category === "I" ? "m" : "x";
  return { byValue: length > 0 && length <= 8, alignment, storage };
}

function letterOf(type: SqlType): string {
  if (type.base) return "d";
  if (type.category === "P" || type.category === "X" || type.element?.category === "P") return "p";
  if (type.subtype?.subtype && type.oid < FIRST_USER_OID) return "m";
  return type.fields ? "c" : type.subtype ? "r" : type.category === "E" ? "e" : "b";
}

function typeRow(type: SqlType, owner?: TypeOwner): Fields {
  const routine = (kind: Routine): number | undefined =>
    builtInFunctionsNamed(routineName(type, kind)).at(0)?.oid;
  const { byValue, alignment, storage } = storageOf(type);
  return {
    oid: type.oid,
    typname: truncateName(type.name),
    typnamespace: owner?.parent ?? BUILT_IN_SCHEMAS.pg_catalog,
    typowner: owner?.owner ?? SUPERUSER_OID,
    typlen: type.length,
    typbyval: byValue,
    typtype: letterOf(type),
    typcategory: type.category,
    typispreferred: type.preferred,
    typisdefined: true,
    typdelim: ",",
    typelem: type.element?.oid,
    typarray: type.arrayOid,
    typinput: routine("in"),
    typoutput: routine("out"),
    typreceive: routine("recv"),
    typsend: routine("send"),
    typalign: alignment,
    typstorage: storage,
    typbasetype: type.base?.type.oid,
    typtypmod: type.base?.typmod ?? -1,
    typndims: type.base?.type.element ? 1 : 0,
    typcollation: collationOf({ type }),
  };
}

function systemRowTypeRows(table: SystemTable): Fields[] {
  if (table.schema === "spandrel") return [];
  const type = rowTypeOfSystemTable(table);
  const typnamespace = BUILT_IN_SCHEMAS[table.schema];
  return [
    { ...typeRow(type), typnamespace, typrelid: table.oid },
    { ...typeRow(arrayOf(type)), typnamespace },
  ];
}

let rowTypeTraits: readonly [own: Fields, array: Fields] | undefined;

/** All relations' row types are listed alike, so one stands for them, and the others need not be made. */
function rowTypeRows({ catalog }: Database, relation: TableDefinition | ViewDefinition): Fields[] {
  const {
    oid: typrelid,
    name,
    parent: typnamespace,
    owner: typowner,
    rowTypeOid,
    rowArrayTypeOid,
  } = relation;
  const [own, array] = (rowTypeTraits ??= [typeRow(typeOf(relation)), typeRow(arrayOf(typeOf(relation)))]);
  const arrayName = truncateName(arrayTypeName(catalog, relation));
  return [
    { ...own, typnamespace, typowner, oid: rowTypeOid, typname: name, typarray: rowArrayTypeOid, typrelid },
    { ...array, typnamespace, typowner, oid: rowArrayTypeOid, typname: arrayName, typelem: rowTypeOid },
  ];
}

function userTypeRows(database: Database, owner: TypeOwner): Fields[] {
  if (owner.kind !== "type") return rowTypeRows(database, owner);
  const { catalog } = database;
  return [
    { ...typeRow(typeOf(owner), owner), ...ownFields(database, owner), typacl: aclColumn(catalog, owner) },
    { ...typeRow(arrayOf(typeOf(owner)), owner), typname: truncateName(arrayTypeName(catalog, owner)) },
  ];
}

function ownFields({ scope }: Database, owner: TypeDefinition): Fields {
  const { shape } = owner;
  if (shape.kind !== "domain") return { typrelid: shape.kind === "composite" ? shape.relationOid : 0 };
  const { defaultSql, base, notNull } = shape;
  return {
    typnotnull: notNull !== undefined,
    typdefaultbin: defaultSql && nodeTree([defaultSql], owner.oid, base),
    typdefault: defaultSql && printExpression(scope, defaultSql, { target: base }),
  };
}

objectTable(
  CLASS.pg_type,
  "pg_type",
  `oid, typname, typnamespace oid, typowner oid, typlen int2, typbyval bool, typtype char, typcategory char,
  typispreferred bool, typisdefined bool, typdelim char, typrelid oid, typsubscript regproc, typelem oid,
  typarray oid, typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc,
  typmodout regproc, typanalyze regproc, typalign char, typstorage char, typnotnull bool, typbasetype oid,
  typtypmod int4, typndims int4, typcollation oid, typdefaultbin pg_node_tree, typdefault text, typacl _aclitem`,
  (database) => [
    ...(database.hasBuiltIns ? builtInTypes() : []).flatMap((type) => {
      const typnamespace = schemaOfType(database.scope, type);
      return typnamespace ? { ...typeRow(type), typnamespace } : [];
    }),
    ...(database.hasBuiltIns ? [...systemTables()] : []).flatMap(systemRowTypeRows),
    ...database.objects.filter(isTypeOwner).flatMap((owner) => userTypeRows(database, owner)),
  ],
);

catalogTable(3501, "pg_enum", "oid, enumtypid oid, enumsortorder float4, enumlabel", (database) =>
  database.all("type").flatMap(({ oid: enumtypid, shape }) =>
    (shape.kind === "enum" ? shape.labels : []).map(({ oid, label }, position) => ({
      oid,
      enumtypid,
      enumsortorder: position + 1,
      enumlabel: label,
    })),
  ),
);

catalogTable(
  3541,
  "pg_range",
  "rngtypid oid, rngsubtype oid, rngmultitypid oid?, rngcollation oid, rngsubopc oid, rngcanonical regproc, rngsubdiff regproc",
  (database) =>
    [
      ...BUILT_IN_RANGES,
      ...database.all("type").map((type) => ({ range: typeOf(type), multirange: undefined })),
    ].flatMap(({ range: { oid, subtype }, multirange }) =>
      subtype
        ? [
            {
              rngtypid: oid,
              rngsubtype: subtype.oid,
              rngmultitypid: multirange?.oid,
              rngsubopc: operatorClassOf("btree", subtype).oid,
            },
          ]
        : [],
    ),
);

const FIRST_CAST_OID = 10000;

catalogTable(
  CLASS.pg_cast,
  "pg_cast",
  "oid, castsource oid, casttarget oid, castfunc oid, castcontext char, castmethod char",
  (database) => [
    ...allCasts().map(({ from, to, context, fn }, position) => ({
      oid: FIRST_CAST_OID + position,
      castsource: from.oid,
      casttarget: to.oid,
      castcontext: context[0],
      castmethod: fn ? "f" : "b",
    })),
    ...database.all("cast").map((cast) => ({
      oid: cast.oid,
      castsource: cast.source,
      casttarget: cast.target,
      castfunc: cast.function,
      castcontext: cast.context[0],
      castmethod: cast.function ? "f" : "i",
    })),
  ],
);

function collationsIn(database: Database): string[] {
  const used = database
    .all("table")
    .flatMap(({ columns }) => columns.flatMap(({ collation }) => collation ?? []));
  return [...new Set([...COLLATIONS.keys(), ...used])];
}

catalogTable(
  3456,
  "pg_collation",
  `oid, collname, collnamespace oid, collowner oid, collprovider char, collisdeterministic bool, collencoding int4,
  collcollate text, collctype text, colllocale text, collicurules text, collversion text, colliculocale text`,
  (database) =>
    collationsIn(database).map((collname) => ({
      oid: collationOid(collname),
      collname,
      collnamespace: BUILT_IN_SCHEMAS.pg_catalog,
      collowner: SUPERUSER_OID,
      collprovider: collname === "default" ? "d" : COLLATIONS.has(collname) ? "b" : "i",
      collisdeterministic: true,
      collencoding: -1,
    })),
);

catalogTable(3602, "pg_ts_config", "oid, cfgname, cfgnamespace oid, cfgowner oid, cfgparser oid", () =>
  LANGUAGES.map(({ configuration: { oid, name } }) => ({
    oid,
    cfgname: name,
    cfgnamespace: BUILT_IN_SCHEMAS.pg_catalog,
    cfgowner: SUPERUSER_OID,
  })),
);
