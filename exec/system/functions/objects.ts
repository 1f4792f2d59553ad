// Functions that describe an object, given its OID. For an OID that nothing has, they give NULL.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { librarySchema } from "../../../planner/resolver/names/schemas.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { typeOwnerWithOid, typeWithOid } from "../../../sql/catalog/user-types.js";
import {
  describeObject,
  formatType,
  isFunctionVisible,
  isRelationVisible,
  isTypeVisible,
  schemaOfType,
} from "../../../sql/catalog/visibility.js";
import { scalar } from "../../../sql/core/function.js";
import { pure } from "../../../sql/functions/declare.js";
import { bool } from "../../../sql/types/boolean.js";
import { int2, int4, oid } from "../../../sql/types/integer.js";
import { any } from "../../../sql/types/pseudo.js";
import { name, text } from "../../../sql/types/text.js";
import { builtInFunctionWithOid } from "../built-in-functions.js";
import { relationWithOid } from "../relations.js";
import { catalogFunction, IN_SESSION, scopeOf } from "../scope.js";
import { commentOn } from "../tables/comments.js";
import { regclass, regprocedure, regtype } from "../types/object-identifiers.js";
import { typeNamed } from "../types/object-names.js";
import { canWrite, isUpdatable } from "../updatable.js";

scalar({
  name: "pg_typeof",
  args: [any],
  returns: regtype,
  strict: false,
  volatility: "stable",
  bind: ({ argTypes: [type] }) => ({ run: () => type.oid }),
});

scalar({
  ...IN_SESSION,
  name: "format_type",
  args: [oid, int4],
  returns: text,
  strict: false,
  run(typeOid, typmod) {
    if (typeOid === null) return null;
    const scope = scopeOf(this);
    const type = typeWithOid(scope.catalog, typeOid);
    return type ? formatType(scope, type, typmod ?? undefined) : typeOid === 0 ? "-" : "???";
  },
});

catalogFunction("to_regtypemod", [text], int4, (scope, typeName) => typeNamed(scope, typeName).typmod);

catalogFunction("pg_get_userbyid", [oid], name, ({ catalog }, roleOid) => {
  const role = catalog.get(roleOid);
  return role?.kind === "role" ? role.name : `unknown (OID=${roleOid})`;
});

catalogFunction("pg_table_is_visible", [oid], bool, (scope, relationOid) => {
  const relation = relationWithOid(scope.catalog, relationOid);
  return relation && isRelationVisible(scope, relation);
});

catalogFunction("pg_type_is_visible", [oid], bool, (scope, typeOid) => {
  const type = typeWithOid(scope.catalog, typeOid);
  const owner = typeOwnerWithOid(scope.catalog, typeOid);
  return type && isTypeVisible(scope, owner ?? { name: type.name, parent: schemaOfType(scope, type) ?? 0 });
});

catalogFunction("pg_function_is_visible", [oid], bool, (scope, functionOid) => {
  const fn = scope.catalog.get(functionOid);
  if (fn?.kind === "function") return isFunctionVisible(scope, fn);
  const builtIn = builtInFunctionWithOid(functionOid);
  return builtIn && scope.searchPath.includes(librarySchema(builtIn.schema, scope) ?? 0);
});

// These kinds of object are all built in, and so in pg_catalog, which every search path has.
for (const kind of [
  "collation",
  "conversion",
  "operator",
  "opclass",
  "opfamily",
  "statistics_obj",
  "ts_config",
  "ts_dict",
  "ts_parser",
  "ts_template",
])
  catalogFunction(`pg_${kind}_is_visible`, [oid], bool, () => true);

catalogFunction("pg_describe_object", [oid, oid, int4], text, (scope, _classOid, objectOid, columnId) => {
  const object = scope.catalog.get(objectOid);
  if (!object)
    return (
      builtInFunctionWithOid(objectOid) && `function ${regprocedure.format(objectOid, scope.environment)}`
    );
  const column = "columns" in object ? object.columns.find(({ id }) => id === columnId) : undefined;
  return (column ? `column ${column.name} of ` : "") + describeObject(scope, object);
});

/** The object, if it belongs to the server and not to one database. */
function sharedObject({ catalog }: ResolveContext, objectOid: number): CatalogObject | undefined {
  const object = catalog.get(objectOid);
  return object?.kind === "database" || object?.kind === "role" ? object : undefined;
}

const commentOnObject = (scope: ResolveContext, objectOid: number): string | undefined =>
  sharedObject(scope, objectOid) ? undefined : commentOn(scope, objectOid, 0);

catalogFunction("obj_description", [oid], text, commentOnObject);
catalogFunction("obj_description", [oid, name], text, commentOnObject);
catalogFunction(
  "shobj_description",
  [oid, name],
  text,
  (scope, objectOid) => sharedObject(scope, objectOid)?.comment,
);
catalogFunction("col_description", [oid, int4], text, commentOn);

catalogFunction("pg_relation_is_publishable", [regclass], bool, ({ catalog }, relationOid) => {
  if (!relationWithOid(catalog, relationOid)) return undefined;
  const table = catalog.get(relationOid);
  return table?.kind === "table" && !table.persistence && !table.materialized;
});

const EVENT_BITS = [
  ["update", 4],
  ["insert", 8],
  ["delete", 16],
] as const;

catalogFunction("pg_relation_is_updatable", [regclass, bool], int4, (scope, relationOid, countsTriggers) => {
  const possible = EVENT_BITS.filter(([event]) =>
    canWrite(scope, scope.catalog.get(relationOid), { event, countsTriggers }),
  );
  return possible.reduce((bits, [, bit]) => bits | bit, 0);
});

catalogFunction(
  "pg_column_is_updatable",
  [regclass, int2, bool],
  bool,
  (scope, relationOid, columnId, countsTriggers) =>
    columnId > 0 &&
    isUpdatable(scope, scope.catalog.get(relationOid), { countsTriggers, positions: [columnId - 1] }),
);

// The one tablespace is the data directory, which PostgreSQL reports as "".
pure("pg_tablespace_location", [oid], text, () => "");

const ENCODINGS = new Map([
  [0, "SQL_ASCII"],
  [6, "UTF8"],
  [8, "LATIN1"],
]);
pure("pg_encoding_to_char", [int4], name, (encoding) => ENCODINGS.get(encoding) ?? "");
pure(
  "pg_char_to_encoding",
  [name],
  int4,
  (given) => [...ENCODINGS].find(([, known]) => known === given.toUpperCase().replace("-", ""))?.[0] ?? -1,
);
