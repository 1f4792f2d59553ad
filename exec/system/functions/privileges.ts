// has_table_privilege and its kin, and the functions of ACLs.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { aclKindOf, defaultAcl, formatAcl, isSecurable } from "../../../sql/access/acl.js";
import type { Authority } from "../../../sql/access/authority.js";
import { builtInFunction, builtInLanguage, mayUseBuiltIn } from "../../../sql/access/built-ins.js";
import {
  COLUMN_PRIVILEGES,
  PRIVILEGE_LETTERS,
  PRIVILEGES_OF,
  PUBLIC,
  type AclKind,
  type Privilege,
} from "../../../sql/access/definitions.js";
import { FIRST_USER_OID, isRelation } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { isBuiltInSchema } from "../../../sql/catalog/schemas.js";
import { typeOwnerWithOid, typeWithOid } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { scalar, tableFunction } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { arrayOf, makeArray } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { int2, oid } from "../../../sql/types/integer.js";
import { record } from "../../../sql/types/record.js";
import { char, name, text } from "../../../sql/types/text.js";
import { invalidInput, invalidParameter } from "../../../sql/types/value-errors.js";
import { privilegeNamed } from "../../access/grants/privileges.js";
import { mayReadSystemTable } from "../../access/statements.js";
import { requireServer } from "../../ddl/foreign/servers.js";
import { requireColumn, wrongKind } from "../../ddl/lookup.js";
import { sessionOf } from "../../session.js";
import { builtInFunctionWithOid } from "../built-in-functions.js";
import { relationWithOid } from "../relations.js";
import { catalogFunction, IN_SESSION, scopeOf } from "../scope.js";
import { LANGUAGES } from "../tables/oids.js";
import { aclitem } from "../types/catalog-types.js";
import {
  functionOidWithSignature,
  relationOidNamed,
  roleOidNamed,
  schemaOidNamed,
  typeNamed,
} from "../types/object-names.js";

type Finder = (scope: ResolveContext, name: string) => number;

/** Gets the object's OID, any arguments after it, and one item of the list of privileges. Null if there is no such object. */
type Answer = (authority: Authority, objectOid: number, rest: Value[], asked: string) => boolean | null;

const roleCalled: Finder = (scope, roleName) => roleOidNamed(scope, quoteIdentifier(roleName));

/** Declares every form: the role left out, by name or by OID; and the object by name or by OID. */
function defineInquiry(
  functionName: string,
  nameType: SqlType,
  find: Finder,
  answer: Answer,
  more: SqlType[] = [],
): void {
  for (const role of [[], [name], [oid]]) {
    for (const objectType of [nameType, oid]) {
      scalar<SqlType[], SqlType>({
        ...IN_SESSION,
        name: functionName,
        args: [...role, objectType, ...more, text],
        returns: bool,
        run(...values) {
          const scope = scopeOf(this);
          const { authority } = sessionOf(this);
          const [who, object, ...rest] = role.length > 0 ? values : [authority.oid, ...values];
          const asker = authority.as(
            who === "public" ? PUBLIC : typeof who === "string" ? roleCalled(scope, who) : (who as number),
          );
          const objectOid = typeof object === "string" ? find(scope, object) : (object as number);
          const answers = (rest.pop() as string)
            .split(",")
            .map((asked) => answer(asker, objectOid, rest, asked.trim()));
          return answers.includes(null) ? null : answers.includes(true);
        },
      });
    }
  }
}

const unrecognized = (asked: string): Error => invalidParameter(`unrecognized privilege type: "${asked}"`);

function parseAsked(
  asked: string,
  allowed: readonly Privilege[],
): { privilege: Privilege; withOption: boolean } {
  const bare = asked.replace(/ with grant option$/i, "");
  const privilege = privilegeNamed(bare);
  if (!privilege || !allowed.includes(privilege)) throw unrecognized(asked);
  return { privilege, withOption: bare !== asked };
}

function isBuiltIn({ catalog }: Authority, kind: AclKind, objectOid: number): boolean {
  if (kind === "table") return relationWithOid(catalog, objectOid) !== undefined;
  if (kind === "function") return builtInFunctionWithOid(objectOid) !== undefined;
  return kind === "schema"
    ? isBuiltInSchema(objectOid)
    : kind === "type" && typeWithOid(catalog, objectOid) !== undefined;
}

function privilegeOn(kind: AclKind, column?: number | "any"): Answer {
  return (authority, objectOid, _, asked) => {
    const { privilege, withOption } = parseAsked(
      asked,
      column === undefined ? PRIVILEGES_OF[kind] : COLUMN_PRIVILEGES,
    );
    const { catalog } = authority;
    const object = kind === "type" ? typeOwnerWithOid(catalog, objectOid) : catalog.get(objectOid);
    if (kind === "sequence" && object && isRelation(object) && object.kind !== kind)
      throw wrongKind(object.name, kind);
    if (isSecurable(object) && (kind === "table" ? isRelation(object) : aclKindOf(object) === kind))
      return authority.has(object, privilege, column, withOption);
    if (!isBuiltIn(authority, kind, objectOid)) return null;
    const fn = kind === "function" && builtInFunctionWithOid(objectOid)?.fn;
    if (fn) return mayUseBuiltIn(authority, builtInFunction(fn), withOption);
    if (authority.superuser || withOption) return authority.superuser;
    if (kind !== "table") return privilege !== "create";
    return privilege === "select" && objectOid < FIRST_USER_OID && mayReadSystemTable(authority, objectOid);
  };
}

const columnPrivilege: Answer = (authority, tableOid, [column], asked) => {
  const table = authority.catalog.get(tableOid);
  if (!table || !("columns" in table)) return privilegeOn("table", "any")(authority, tableOid, [], asked);
  const id = typeof column === "string" ? requireColumn(table, column).id : (column as number);
  const answer = privilegeOn("table", id)(authority, tableOid, [], asked);
  return id < 0 || table.columns.some((candidate) => candidate.id === id) ? answer : null;
};

const roleStanding: Answer = (authority, role, _, asked) => {
  const [, kind, option] =
    /^(member|usage|set)( with (?:admin|grant) option)?$/.exec(asked.toLowerCase()) ?? [];
  if (!kind) throw unrecognized(asked);
  if (option) return authority.administers(role);
  if (kind === "member") return authority.superuser || authority.reachable().has(role);
  return kind === "usage" ? authority.hasPrivilegesOf(role) : authority.mayBecome(role);
};

const languagePrivilege: Answer = (authority, languageOid, _, asked) => {
  const { withOption } = parseAsked(asked, ["usage"]);
  const language = [...LANGUAGES].find(([, candidate]) => candidate === languageOid);
  return language ? mayUseBuiltIn(authority, builtInLanguage(language[0]), withOption) : null;
};

const languageCalled: Finder = (_, language) => {
  if (!LANGUAGES.has(language))
    throw new SqlError(SqlState.undefinedObject, `language "${language}" does not exist`);
  return LANGUAGES.get(language)!;
};

const databaseCalled: Finder = ({ catalog }, databaseName) => {
  const database = catalog.find("database", 0, databaseName);
  if (!database) throw new SqlError(SqlState.invalidCatalogName, `database "${databaseName}" does not exist`);
  return database.oid;
};

defineInquiry("has_table_privilege", text, relationOidNamed, privilegeOn("table"));
defineInquiry("has_any_column_privilege", text, relationOidNamed, privilegeOn("table", "any"));
for (const column of [text, int2])
  defineInquiry("has_column_privilege", text, relationOidNamed, columnPrivilege, [column]);
defineInquiry("has_sequence_privilege", text, relationOidNamed, privilegeOn("sequence"));
defineInquiry(
  "has_schema_privilege",
  text,
  (scope, schema) => schemaOidNamed(scope, quoteIdentifier(schema)),
  privilegeOn("schema"),
);
defineInquiry("has_database_privilege", text, databaseCalled, privilegeOn("database"));
defineInquiry("has_function_privilege", text, functionOidWithSignature, privilegeOn("function"));
defineInquiry(
  "has_type_privilege",
  text,
  (scope, type) => typeNamed(scope, type).type.oid,
  privilegeOn("type"),
);
defineInquiry(
  "has_server_privilege",
  text,
  (scope, server) => requireServer(scope, server).oid,
  privilegeOn("server"),
);
defineInquiry("has_language_privilege", text, languageCalled, languagePrivilege);
defineInquiry("pg_has_role", name, roleCalled, roleStanding);

/** A language has the privileges of a type. */
const KINDS_BY_LETTER = new Map<string, AclKind>([
  ["r", "table"],
  ["s", "sequence"],
  ["n", "schema"],
  ["d", "database"],
  ["f", "function"],
  ["l", "type"],
  ["T", "type"],
  ["S", "server"],
]);

catalogFunction("acldefault", [char, oid], arrayOf(aclitem), ({ catalog }, letter, owner) => {
  const kind = KINDS_BY_LETTER.get(letter);
  return makeArray(kind ? formatAcl(catalog, defaultAcl(kind, owner)) : []);
});

const ROLE_IN_ITEM = String.raw`(\w*|"(?:[^"]|"")*")`;
const ACL_ITEM = new RegExp(`^${ROLE_IN_ITEM}=([a-zA-Z*]*)/${ROLE_IN_ITEM}$`);

tableFunction({
  ...IN_SESSION,
  name: "aclexplode",
  args: [arrayOf(aclitem)],
  returns: record,
  columns: Object.entries({ grantor: oid, grantee: oid, privilege_type: text, is_grantable: bool }).map(
    ([column, type]) => ({ name: column, type, typmod: -1 }),
  ),
  run({ elements }) {
    const roleOf = (written: string): number =>
      written === ""
        ? PUBLIC
        : roleOidNamed(scopeOf(this), written.startsWith('"') ? written : `"${written}"`);
    return (elements as string[]).flatMap((item) => {
      const [, grantee, letters, grantor] = ACL_ITEM.exec(item) ?? [];
      if (letters === undefined) throw invalidInput("aclitem", item);
      return Object.entries(PRIVILEGE_LETTERS)
        .filter(([, letter]) => letters.includes(letter))
        .map(([privilege, letter]) => [
          roleOf(grantor),
          roleOf(grantee),
          privilege.toUpperCase(),
          letters.includes(`${letter}*`),
        ]);
    });
  },
});
