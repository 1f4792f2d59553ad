// What one role may do, in one database and one version of the catalog.
import type { Catalog } from "../catalog/catalog.js";
import type { CatalogObject, RoleDefinition } from "../catalog/definitions.js";
import { isTemporarySchemaName } from "../catalog/schemas.js";
import { typeOwnerWithOid } from "../catalog/user-types.js";
import { kindName } from "../catalog/visibility.js";
import { SqlError, SqlState, type ErrorFields } from "../core/errors.js";
import { aclKindOf, aclOf, isSecurable, type Securable } from "./acl.js";
import { PREDEFINED_ROLES, PRIVILEGES_OF, PUBLIC, type Membership, type Privilege } from "./definitions.js";

export const denied = (message: string, fields?: ErrorFields): SqlError =>
  new SqlError(SqlState.insufficientPrivilege, message, fields);

export const deniedOn = (object: CatalogObject): SqlError =>
  denied(
    `permission denied for ${object.kind === "server" ? "foreign server" : kindName(object)} ${object.name}`,
  );

const { pg_database_owner, pg_read_all_data, pg_write_all_data, pg_maintain } = PREDEFINED_ROLES;

/** The predefined roles that have a privilege on every table or sequence. */
const GIVEN_EVERYWHERE: Partial<Record<Privilege, number>> = {
  select: pg_read_all_data,
  insert: pg_write_all_data,
  update: pg_write_all_data,
  delete: pg_write_all_data,
  maintain: pg_maintain,
};

export class Authority {
  /** Undefined for PUBLIC, and for a role that has been dropped. */
  readonly role: RoleDefinition | undefined;
  readonly superuser: boolean;
  /** The roles whose privileges it has, itself first. */
  readonly inherited: ReadonlySet<number>;

  constructor(
    readonly catalog: Catalog,
    readonly databaseOid: number,
    readonly oid: number,
  ) {
    const role = catalog.get(oid);
    this.role = role?.kind === "role" ? role : undefined;
    this.superuser = this.role?.superuser ?? false;
    this.inherited = this.reachable(({ inherit }) => inherit);
  }

  as(role: number): Authority {
    return authorityOf(this.catalog, this.databaseOid, role);
  }

  #membershipsOf(oid: number): readonly Membership[] {
    const role = this.catalog.get(oid);
    return role?.kind === "role" ? (role.memberships ?? []) : [];
  }

  /** Itself, and the roles that a chain of such memberships leads to, nearest first. */
  reachable(follows: (membership: Membership) => boolean = () => true): Set<number> {
    const database = this.catalog.get(this.databaseOid);
    const roles = new Set([this.oid]);
    for (const oid of roles) {
      for (const membership of this.#membershipsOf(oid)) if (follows(membership)) roles.add(membership.role);
      if (database?.kind === "database" && database.owner === oid) roles.add(pg_database_owner);
    }
    return roles;
  }

  hasPrivilegesOf(role: number): boolean {
    return this.superuser || this.inherited.has(role);
  }

  mayBecome(role: number): boolean {
    return this.superuser || this.reachable(({ set }) => set).has(role);
  }

  /** Which of `candidates` has been granted the role WITH ADMIN OPTION. */
  adminAmong(candidates: Iterable<number>, role: number): number | undefined {
    return [...candidates].find((oid) =>
      this.#membershipsOf(oid).some((held) => held.role === role && held.admin),
    );
  }

  administers(role: number): boolean {
    return this.superuser || this.adminAmong(this.reachable(), role) !== undefined;
  }

  owns(object: CatalogObject): boolean {
    if (object.kind === "cast") return this.ownsEitherType(object.source, object.target);
    const owned = object.kind === "index" ? this.catalog.get(object.table) : object;
    return owned && "owner" in owned ? this.hasPrivilegesOf(owned.owner) : this.superuser;
  }

  ownsEitherType(...typeOids: number[]): boolean {
    return (
      this.superuser ||
      typeOids.flatMap((oid) => typeOwnerWithOid(this.catalog, oid) ?? []).some((owner) => this.owns(owner))
    );
  }

  /** On the whole object; or with `column`, on that column or on any, directly or through the whole. */
  has(object: Securable, privilege: Privilege, column?: number | "any", withOption = false): boolean {
    if (this.superuser || (withOption ? this.owns(object) : this.#hasEverywhere(object, privilege)))
      return true;
    return aclOf(object).some(
      (grant) =>
        grant.privilege === privilege &&
        (grant.grantable || !withOption) &&
        (grant.columnId === undefined || grant.columnId === column || column === "any") &&
        (grant.grantee === PUBLIC || this.inherited.has(grant.grantee)),
    );
  }

  #hasEverywhere(object: Securable, privilege: Privilege): boolean {
    if (object.kind !== "schema") return this.inherited.has(GIVEN_EVERYWHERE[privilege] ?? -1);
    if (privilege !== "usage") return false;
    // A temporary schema is its session's, whichever role that acts as. The tables in it have owners of their own.
    return (
      isTemporarySchemaName(object.name) ||
      this.inherited.has(pg_read_all_data) ||
      this.inherited.has(pg_write_all_data)
    );
  }

  /** Whether it owns the object or has any privilege on it. What has no privileges is always in sight. */
  sees(object: CatalogObject): boolean {
    if (this.superuser || !isSecurable(object) || this.owns(object)) return true;
    return PRIVILEGES_OF[aclKindOf(object)].some((privilege) => this.has(object, privilege, "any"));
  }

  /** Any one of the privileges will do. */
  require(object: Securable, ...privileges: Privilege[]): void {
    if (!privileges.some((privilege) => this.has(object, privilege))) throw deniedOn(object);
  }

  requireOwnership(object: CatalogObject): void {
    if (!this.owns(object)) throw denied(`must be owner of ${kindName(object)} ${object.name}`);
  }

  /** Anyone may use the built-in schemas, which are not in the catalog. */
  mayUseSchema(oid: number): boolean {
    const schema = this.superuser ? undefined : this.catalog.get(oid);
    return schema?.kind !== "schema" || this.has(schema, "usage");
  }

  requireSchema(oid: number): void {
    if (!this.mayUseSchema(oid)) throw deniedOn(this.catalog.get(oid)!);
  }
}

const known = new WeakMap<Catalog, Map<number, Authority>>();

export function authorityOf(catalog: Catalog, databaseOid: number, role: number): Authority {
  let byRole = known.get(catalog);
  if (!byRole) known.set(catalog, (byRole = new Map()));
  let authority = byRole.get(role);
  if (authority?.databaseOid !== databaseOid)
    byRole.set(role, (authority = new Authority(catalog, databaseOid, role)));
  return authority;
}
