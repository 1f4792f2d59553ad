// Who has been granted what, as far as the current user gave it or has it.
import { aclOf, type Securable } from "../../../sql/access/acl.js";
import { COLUMN_PRIVILEGES, PREDEFINED_ROLES, PUBLIC, type Grant } from "../../../sql/access/definitions.js";
import type { Database, Fields } from "../tables/define.js";
import { named, standardView, yesOrNo } from "./define.js";

const PARTIES = "grantor, grantee";
const PRIVILEGE = "privilege_type varchar, is_grantable varchar";

type Describe = (
  database: Database,
  grantFields: (object: Securable, keep: (grant: Grant) => boolean) => Fields[],
) => Fields[];

/** Each has a twin, `role_…_grants`, that leaves out what the user has only as one of PUBLIC. */
function privilegeViews(kind: string, columns: string, describe: Describe): void {
  for (const [name, withPublic] of [
    [`${kind}_privileges`, true],
    [`role_${kind}_grants`, false],
  ] as const) {
    standardView(name, `${PARTIES}, ${columns}`, (database) => {
      const { authority } = database;
      const concerns = ({ grantor, grantee }: Grant): boolean =>
        authority.hasPrivilegesOf(grantor) ||
        (grantee === PUBLIC ? withPublic : authority.hasPrivilegesOf(grantee));
      return describe(database, (object, keep) =>
        aclOf(object)
          .filter((grant) => grant.privilege !== "maintain" && concerns(grant) && keep(grant))
          .map(({ grantor, grantee, privilege, grantable }) => ({
            grantor: database.nameOf(grantor),
            grantee: grantee === PUBLIC ? "PUBLIC" : database.nameOf(grantee),
            privilege_type: privilege.toUpperCase(),
            is_grantable: yesOrNo(grantable || authority.as(grantee).owns(object)),
            with_hierarchy: yesOrNo(privilege === "select"),
          })),
      );
    });
  }
}

const tablesAndViews = (database: Database) => [
  ...database.all("table").filter((table) => !table.materialized),
  ...database.all("view"),
];
const each = (rows: Fields[], shared: Fields): Fields[] => rows.map((row) => ({ ...row, ...shared }));

privilegeViews("table", `table_*, ${PRIVILEGE}, with_hierarchy varchar`, (database, grants) =>
  tablesAndViews(database).flatMap((table) =>
    each(
      grants(table, ({ columnId }) => columnId === undefined),
      named(database, "table", table),
    ),
  ),
);

privilegeViews("column", `table_*, column_name, ${PRIVILEGE}`, (database, grants) =>
  tablesAndViews(database).flatMap((table) =>
    table.columns.flatMap(({ id, name }) =>
      each(
        grants(
          table,
          ({ privilege, columnId = id }) => columnId === id && COLUMN_PRIVILEGES.includes(privilege),
        ),
        { ...named(database, "table", table), column_name: name },
      ),
    ),
  ),
);

privilegeViews("routine", `specific_*, routine_*, ${PRIVILEGE}`, (database, grants) =>
  database.all("function").flatMap((fn) =>
    each(
      grants(fn, () => true),
      {
        ...named(database, "specific", { ...fn, name: `${fn.name}_${fn.oid}` }),
        ...named(database, "routine", fn),
      },
    ),
  ),
);

privilegeViews("usage", `object_*, object_type varchar, ${PRIVILEGE}`, (database, grants) =>
  [
    ...database.all("sequence"),
    ...database.all("type").filter(({ shape }) => shape.kind === "domain"),
  ].flatMap((object) =>
    each(
      grants(object, ({ privilege }) => privilege === "usage"),
      {
        ...named(database, "object", object),
        object_type: object.kind === "sequence" ? "SEQUENCE" : "DOMAIN",
      },
    ),
  ),
);

standardView("enabled_roles", "role_name", ({ catalog, authority }) =>
  catalog
    .list("role", 0)
    .flatMap(({ oid, name }) => (authority.hasPrivilegesOf(oid) ? { role_name: name } : [])),
);

function applicableRoles(database: Database): Fields[] {
  const { catalog, authority, scope } = database;
  const ownership = {
    member: catalog.expect("database", scope.databaseOid).owner,
    role: PREDEFINED_ROLES.pg_database_owner,
    admin: false,
  };
  return [
    ...catalog
      .list("role", 0)
      .flatMap(({ oid, memberships = [] }) => memberships.map((held) => ({ ...held, member: oid }))),
    ownership,
  ]
    .filter(({ member }) => authority.hasPrivilegesOf(member))
    .map(({ member, role, admin }) => ({
      grantee: database.nameOf(member),
      role_name: database.nameOf(role),
      is_grantable: yesOrNo(admin),
    }));
}

const ROLE_GRANT = "grantee, role_name, is_grantable varchar";
standardView("applicable_roles", ROLE_GRANT, applicableRoles);
standardView("administrable_role_authorizations", ROLE_GRANT, (database) =>
  applicableRoles(database).filter((row) => row.is_grantable === "YES"),
);
