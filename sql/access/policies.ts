// Row-level security: what a table's policies are, and whom they bind.
import type { StoredQuery, TableDefinition } from "../catalog/definitions.js";
import { scalar } from "../core/function.js";
import { bool } from "../types/boolean.js";
import { text } from "../types/text.js";
import { denied, type Authority } from "./authority.js";
import { PUBLIC } from "./definitions.js";

export type PolicyCommand = "select" | "insert" | "update" | "delete";

/**
 * Each condition is kept as the query `SELECT FROM table WHERE condition`, so that it follows renames and
 * has dependencies just as a view does.
 */
export interface Policy {
  readonly oid: number;
  readonly name: string;
  readonly command: PolicyCommand | "all";
  /** A row must pass some permissive policy and every other one. */
  readonly permissive: boolean;
  readonly roles: readonly number[];
  readonly using?: StoredQuery;
  readonly check?: StoredQuery;
  readonly comment?: string;
}

export interface RowSecurity {
  readonly enabled?: boolean;
  /** It binds the table's owner too. */
  readonly forced?: boolean;
  /** In order of name. */
  readonly policies: readonly Policy[];
}

/** What decides which rows a statement sees. */
export interface Viewer {
  readonly authority: Authority;
  /** The setting `row_security`. When it is off, a statement that policies would bind fails instead. */
  readonly acceptsRowSecurity: boolean;
}

export const conditionsOf = ({ using, check }: Policy): StoredQuery[] => [using ?? [], check ?? []].flat();

export function isBoundByPolicies(authority: Authority, table: TableDefinition): boolean {
  if (!table.rowSecurity?.enabled || authority.superuser || authority.role?.bypassRowSecurity) return false;
  return table.rowSecurity.forced === true || !authority.owns(table);
}

export function policiesFor(authority: Authority, table: TableDefinition, command: PolicyCommand): Policy[] {
  return table.rowSecurity!.policies.filter(
    (policy) =>
      (policy.command === "all" || policy.command === command) &&
      policy.roles.some((role) => role === PUBLIC || authority.inherited.has(role)),
  );
}

/** Gives true, or fails with the message. It is volatile so that it runs only on the rows that reach it. */
export const requirePolicy = scalar({
  schema: "internal",
  name: "require_policy",
  args: [bool, text],
  returns: bool,
  strict: false,
  volatility: "volatile",
  run(passes, message) {
    if (passes) return true;
    throw denied(message!);
  },
});
