// ALTER DEFAULT PRIVILEGES, and the ACL that it gives to a new object.
import type { AlterDefaultPrivilegesStmt } from "@pgsql/types";
import { itemsOf, namesOf } from "../../../planner/parser/nodes.js";
import {
  aclKindOf,
  defaultAcl,
  sameAcl,
  withGrants,
  withoutGrants,
  type Securable,
} from "../../../sql/access/acl.js";
import { denied } from "../../../sql/access/authority.js";
import type { Acl, DefaultPrivileges } from "../../../sql/access/definitions.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { RoleDefinition } from "../../../sql/catalog/definitions.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../../ddl/context.js";
import { requireSchema } from "../../ddl/lookup.js";
import { optionsByName } from "../../ddl/options.js";
import { invalidGrant, rolesOf } from "../roles/lookup.js";
import { listedGrantees, listedPrivileges } from "./privileges.js";
import { kindOfTarget } from "./targets.js";

const untouched = ({ schema, kind }: Pick<DefaultPrivileges, "schema" | "kind">, owner: number): Acl =>
  schema === undefined ? defaultAcl(kind, owner) : [];

/** Leaves out the entries that change nothing, or whose schema or database is gone. */
export function liveDefaults(
  catalog: Catalog,
  { oid, defaultPrivileges = [] }: RoleDefinition,
): DefaultPrivileges[] {
  return defaultPrivileges.filter(
    (entry) => catalog.get(entry.schema ?? entry.database) && !sameAcl(entry.acl, untouched(entry, oid)),
  );
}

export function initialAcl({ catalog, session }: Ddl, object: Securable): Acl | undefined {
  const kind = aclKindOf(object);
  const entries = liveDefaults(catalog, catalog.expect("role", object.owner)).filter(
    (entry) => entry.kind === kind && entry.database === session.databaseOid,
  );
  const [general, local] = [undefined, object.parent].map(
    (schema) => entries.find((entry) => entry.schema === schema)?.acl,
  );
  return (general ?? local) && withGrants(general ?? defaultAcl(kind, object.owner), local ?? []);
}

export function* alterDefaultPrivileges(ddl: Ddl, statement: AlterDefaultPrivilegesStmt): Task<string> {
  const action = statement.action!;
  const options = optionsByName(statement.options);
  const kind = kindOfTarget(action);
  const grantees = listedGrantees(ddl, action);
  const privileges = listedPrivileges(action, kind);
  if (privileges.some(({ column }) => column !== undefined))
    throw invalidGrant("default privileges cannot be set for columns");
  if (kind === "schema" && options.has("schemas"))
    throw invalidGrant("cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
  const owners = options.has("roles")
    ? rolesOf(ddl, itemsOf(options.get("roles")!.arg)).map(({ oid }) => oid)
    : [ddl.userOid];
  const schemas = options.has("schemas")
    ? namesOf(itemsOf(options.get("schemas")!.arg)).map((name) => requireSchema(ddl, name))
    : [undefined];
  const database = ddl.session.databaseOid;

  for (const grantor of owners) {
    if (!ddl.authority.hasPrivilegesOf(grantor))
      throw denied("permission denied to change default privileges");
    const grantable = action.grant_option ?? false;
    const grants = grantees.flatMap((grantee) =>
      privileges.map(({ privilege }) => ({ grantee, grantor, privilege, grantable })),
    );
    for (const schema of schemas) {
      const role = ddl.catalog.expect("role", grantor);
      const entries = liveDefaults(ddl.catalog, role);
      const old = entries.find(
        (entry) => entry.database === database && entry.schema === schema && entry.kind === kind,
      );
      const acl = (action.is_grant ? withGrants : withoutGrants)(
        old?.acl ?? untouched({ schema, kind }, grantor),
        grants,
      );
      const entry = { oid: old?.oid ?? (yield* ddl.newId()), database, schema, kind, acl };
      ddl.put({ ...role, defaultPrivileges: [...entries.filter((other) => other !== old), entry] });
    }
  }
  return "ALTER DEFAULT PRIVILEGES";
}
