// has_table_privilege and its kin. The only role is a superuser, who has every privilege on all that exists.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import { arrayOf, makeArray } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { int2, oid } from "../../../sql/types/integer.js";
import { char, name, text } from "../../../sql/types/text.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import { catalogFunction } from "../scope.js";
import { aclitem } from "../types/catalog-types.js";
import {
  functionOidWithSignature,
  relationOidNamed,
  roleOidNamed,
  schemaOidNamed,
  typeNamed,
} from "../types/object-names.js";

function databaseOidNamed({ catalog }: ResolveContext, databaseName: string): number {
  const database = catalog.find("database", 0, databaseName);
  if (!database) throw new SqlError(SqlState.invalidCatalogName, `database "${databaseName}" does not exist`);
  return database.oid;
}

const roleCalled = (scope: ResolveContext, roleName: string): number =>
  roleOidNamed(scope, quoteIdentifier(roleName));
const COLUMN_PRIVILEGES = "select|insert|update|references";

const INQUIRIES: readonly (readonly [
  string,
  privileges: string,
  find: (scope: ResolveContext, name: string) => unknown,
])[] = [
  ["has_table_privilege", `${COLUMN_PRIVILEGES}|delete|truncate|trigger|maintain`, relationOidNamed],
  ["has_any_column_privilege", COLUMN_PRIVILEGES, relationOidNamed],
  ["has_column_privilege", COLUMN_PRIVILEGES, relationOidNamed],
  ["has_sequence_privilege", "usage|select|update", relationOidNamed],
  ["has_schema_privilege", "create|usage", (scope, schema) => schemaOidNamed(scope, quoteIdentifier(schema))],
  ["has_database_privilege", "create|connect|temp|temporary", databaseOidNamed],
  ["has_function_privilege", "execute", functionOidWithSignature],
  ["has_type_privilege", "usage", typeNamed],
  ["pg_has_role", "member|usage|set", roleCalled],
];

for (const [functionName, privileges, find] of INQUIRIES) {
  const known = new RegExp(`^\\s*(${privileges})( with (grant|admin) option)?\\s*$`, "i");
  const columns = functionName === "has_column_privilege" ? [[text], [int2]] : [[]];
  const objectTypes = [functionName === "pg_has_role" ? name : text, oid];
  for (const role of [[], [name], [oid]]) {
    for (const rest of objectTypes.flatMap((object) =>
      columns.map((column): SqlType[] => [object, ...column, text]),
    )) {
      catalogFunction(functionName, [...role, ...rest], bool, (scope, ...values) => {
        const [roleName, object] = [role.length > 0 ? values[0] : undefined, values[role.length]];
        if (typeof roleName === "string") roleCalled(scope, roleName);
        if (typeof object === "string") find(scope, object);
        const unknown = (values.at(-1) as string).split(",").find((privilege) => !known.test(privilege));
        if (unknown !== undefined) throw invalidParameter(`unrecognized privilege type: "${unknown.trim()}"`);
        return true;
      });
    }
  }
}

/** By kind of object: the owner's privileges, and everyone's. */
const DEFAULT_PRIVILEGES = new Map([
  ["r", ["arwdDxtm"]],
  ["s", ["rwU"]],
  ["n", ["UC"]],
  ["d", ["CTc", "Tc"]],
  ["f", ["X", "X"]],
  ["l", ["U", "U"]],
  ["T", ["U", "U"]],
  ["t", ["C"]],
]);

catalogFunction("acldefault", [char, oid], arrayOf(aclitem), ({ catalog }, kind, ownerOid) => {
  const owner = catalog.get(ownerOid)?.name ?? String(ownerOid);
  const [own, everyones] = DEFAULT_PRIVILEGES.get(kind) ?? [];
  return makeArray([
    ...(everyones ? [`=${everyones}/${owner}`] : []),
    ...(own ? [`${owner}=${own}/${owner}`] : []),
  ]);
});
