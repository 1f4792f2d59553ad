// Lists of grants: the defaults, changing one, and printing one.
//
// Invariant: a grantor is the object's owner or holds the grant option, by a chain that starts at the owner.
import type { Catalog } from "../catalog/catalog.js";
import type { CatalogObject } from "../catalog/definitions.js";
import { SqlError, SqlState } from "../core/errors.js";
import {
  PRIVILEGE_LETTERS,
  PRIVILEGES_OF,
  PUBLIC,
  type Acl,
  type AclKind,
  type Grant,
  type Privilege,
} from "./definitions.js";

export type Securable = Extract<CatalogObject, { kind: AclKind | "view" }>;

export const isSecurable = (object: CatalogObject | undefined): object is Securable =>
  object !== undefined && (object.kind === "view" || object.kind in PRIVILEGES_OF);

export const aclKindOf = ({ kind }: Securable): AclKind => (kind === "view" ? "table" : kind);

const EVERYONES_PRIVILEGES: Partial<Record<AclKind, readonly Privilege[]>> = {
  function: ["execute"],
  type: ["usage"],
  database: ["temporary", "connect"],
};

export function grantsOf(privileges: readonly Privilege[], grantee: number, grantor: number): Grant[] {
  return privileges.map((privilege) => ({ grantee, grantor, privilege, grantable: false }));
}

export function defaultAcl(kind: AclKind, owner: number): Acl {
  return [
    ...grantsOf(EVERYONES_PRIVILEGES[kind] ?? [], PUBLIC, owner),
    ...grantsOf(PRIVILEGES_OF[kind], owner, owner),
  ];
}

export const aclOf = (object: Securable): Acl => object.acl ?? defaultAcl(aclKindOf(object), object.owner);

const isSame = (a: Grant, b: Grant): boolean =>
  a.grantee === b.grantee &&
  a.grantor === b.grantor &&
  a.privilege === b.privilege &&
  a.columnId === b.columnId;

export function sameAcl(a: Acl, b: Acl): boolean {
  return (
    a.length === b.length &&
    a.every((grant) => b.some((other) => isSame(grant, other) && grant.grantable === other.grantable))
  );
}

export function withGrants(acl: Acl, grants: Acl): Acl {
  const result = [...acl];
  for (const grant of grants) {
    const index = result.findIndex((other) => isSame(grant, other));
    if (index < 0) result.push(grant);
    else if (grant.grantable) result[index] = grant;
  }
  return result;
}

/** Revoking a privilege on a table revokes it on the columns too. One that is `grantable` revokes just the option. */
export function withoutGrants(acl: Acl, revoked: Acl): Acl {
  return acl.flatMap((grant) => {
    const match = revoked.find((other) =>
      isSame(grant, { ...other, columnId: other.columnId ?? grant.columnId }),
    );
    if (!match) return grant;
    return match.grantable ? { ...grant, grantable: false } : [];
  });
}

/** The items that a chain of `supports` leads to from a root. */
export function supported<Item>(
  items: readonly Item[],
  isRoot: (item: Item) => boolean,
  supports: (basis: Item, item: Item) => boolean,
): Item[] {
  const reached = new Set(items.filter(isRoot));
  for (const basis of reached) for (const item of items) if (supports(basis, item)) reached.add(item);
  return items.filter((item) => reached.has(item));
}

export const dependentPrivileges = (): SqlError =>
  new SqlError(SqlState.dependentObjectsStillExist, "dependent privileges exist", {
    hint: "Use CASCADE to revoke them too.",
  });

/** Drops the grants whose grantors no longer have the option to make them. */
export function withoutOrphans(acl: Acl, owner: number): Acl {
  return supported(
    acl,
    ({ grantor }) => grantor === owner,
    (basis, { grantor, privilege, columnId }) =>
      basis.grantable &&
      basis.grantee === grantor &&
      basis.privilege === privilege &&
      (basis.columnId ?? columnId) === columnId,
  );
}

export function withNewOwner(acl: Acl, from: number, to: number): Acl {
  const replaced = (role: number): number => (role === from ? to : role);
  return withGrants(
    [],
    acl.map((grant) => ({ ...grant, grantee: replaced(grant.grantee), grantor: replaced(grant.grantor) })),
  );
}

function roleText(catalog: Catalog, oid: number): string {
  const name = oid === PUBLIC ? "" : (catalog.get(oid)?.name ?? String(oid));
  return /^\w*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** As values of type aclitem, such as `ann=r*w/postgres`. */
export function formatAcl(catalog: Catalog, acl: Acl): string[] {
  const items = new Map<string, Grant[]>();
  for (const grant of acl) {
    const key = `${grant.grantee}/${grant.grantor}`;
    items.set(key, [...(items.get(key) ?? []), grant]);
  }
  return [...items.values()].map((grants) => {
    const letters = Object.entries(PRIVILEGE_LETTERS).map(([privilege, letter]) => {
      const grant = grants.find((candidate) => candidate.privilege === privilege);
      return grant ? letter + (grant.grantable ? "*" : "") : "";
    });
    return `${roleText(catalog, grants[0].grantee)}=${letters.join("")}/${roleText(catalog, grants[0].grantor)}`;
  });
}

/** For relacl, attacl and their kin, which are NULL where nothing was ever granted or revoked. */
export function aclColumn(
  catalog: Catalog,
  object: CatalogObject | undefined,
  columnId?: number,
): string[] | null {
  const grants = object?.acl?.filter((grant) => grant.columnId === columnId);
  return grants && (columnId === undefined || grants.length > 0) ? formatAcl(catalog, grants) : null;
}
