// Privileges on languages and on the library's functions. They are not in the catalog, so each database keeps the
// ACLs of those on which something was granted or revoked. Everyone may use the others.

import type { Catalog } from "../catalog/catalog.js";
import type { DatabaseDefinition } from "../catalog/definitions.js";
import { defaultAcl } from "./acl.js";
import { denied, type Authority } from "./authority.js";
import { FIRST_SUPERUSER, PUBLIC, type Acl } from "./definitions.js";

export interface BuiltIn {
  readonly kind: "language" | "function";
  readonly name: string;
  /** A function's signature, or a language's name. */
  readonly key: string;
}

export const builtInLanguage = (name: string): BuiltIn => ({ kind: "language", name, key: name });

export function builtInFunction({ name, signature }: { name: string; signature: string }): BuiltIn {
  return { kind: "function", name, key: signature };
}

/** A cast needs the privilege on the function that PostgreSQL names after its target. */
export function builtInCast(source: string, target: string): BuiltIn {
  return { kind: "function", name: target, key: `pg_catalog.${target}(${source})` };
}

export function builtInAclsOf(catalog: Catalog, databaseOid: number): DatabaseDefinition["builtInAcls"] {
  const database = catalog.get(databaseOid);
  return database?.kind === "database" ? database.builtInAcls : undefined;
}

/** Undefined if nothing was granted or revoked. */
export function changedAclOf(
  { catalog, databaseOid }: Pick<Authority, "catalog" | "databaseOid">,
  { key }: BuiltIn,
): Acl | undefined {
  return builtInAclsOf(catalog, databaseOid)?.find(([other]) => other === key)?.[1];
}

/** A language has the privileges of a type. */
export const initialAclOf = ({ kind }: BuiltIn): Acl =>
  defaultAcl(kind === "language" ? "type" : kind, FIRST_SUPERUSER);

export function mayUseBuiltIn(authority: Authority, object: BuiltIn, withOption = false): boolean {
  const acl = changedAclOf(authority, object) ?? initialAclOf(object);
  return (
    authority.superuser ||
    acl.some(
      ({ grantee, grantable }) =>
        (grantable || !withOption) && (grantee === PUBLIC || authority.inherited.has(grantee)),
    )
  );
}

export function requireBuiltIn(authority: Authority, object: BuiltIn): void {
  if (!mayUseBuiltIn(authority, object)) throw denied(`permission denied for ${object.kind} ${object.name}`);
}
