// CREATE, ALTER and DROP POLICY, and the ALTER TABLE commands that switch row security.
import type { AlterPolicyStmt, AlterTableType, CreatePolicyStmt, Node, RangeVar } from "@pgsql/types";
import { PUBLIC } from "../../sql/access/definitions.js";
import { conditionsOf, type Policy, type RowSecurity } from "../../sql/access/policies.js";
import type { StoredQuery, TableDefinition } from "../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../sql/catalog/dependencies.js";
import { quoteQualified } from "../../sql/catalog/identifiers.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { compareText } from "../../sql/types/text.js";
import type { Ddl } from "../ddl/context.js";
import { rangeVarOf, requireTable } from "../ddl/lookup.js";
import { storeQueryText, usesColumn } from "../ddl/stored-queries.js";
import { granteesOf, warn } from "./roles/lookup.js";

export interface FoundPolicy {
  readonly table: TableDefinition;
  readonly policy: Policy;
}

export const policiesOf = (table: TableDefinition): readonly Policy[] => table.rowSecurity?.policies ?? [];

function updateSecurity(ddl: Ddl, tableOid: number, change: Partial<RowSecurity>): void {
  ddl.updateTable(tableOid, ({ rowSecurity }) => ({
    rowSecurity: { policies: [], ...rowSecurity, ...change },
  }));
}

export function claimPolicyName(table: TableDefinition, name: string): void {
  if (policiesOf(table).some((policy) => policy.name === name))
    throw new SqlError(SqlState.duplicateObject, `policy "${name}" for table "${table.name}" already exists`);
}

/** Without a replacement, drops it. */
export function replacePolicy(ddl: Ddl, tableOid: number, policyOid: number, replacement?: Policy): void {
  const others = policiesOf(ddl.table(tableOid)).filter(({ oid }) => oid !== policyOid);
  updateSecurity(ddl, tableOid, {
    policies: others.concat(replacement ?? []).sort((a, b) => compareText(a.name, b.name)),
  });
}

export function requirePolicy(ddl: Ddl, target: RangeVar, name: string): FoundPolicy {
  const table = requireTable(ddl, target);
  const policy = policiesOf(table).find((candidate) => candidate.name === name);
  if (!policy)
    throw new SqlError(SqlState.undefinedObject, `policy "${name}" for table "${table.name}" does not exist`);
  return { table, policy };
}

/** `names` are the table's and then the policy's. */
export const requirePolicyNamed = (ddl: Ddl, names: readonly string[]): FoundPolicy =>
  requirePolicy(ddl, rangeVarOf(names.slice(0, -1)), names.at(-1)!);

export function policiesInDatabase({ catalog, session }: Ddl): FoundPolicy[] {
  return objectsInDatabase(catalog, session.databaseOid).flatMap((table) =>
    table.kind === "table" ? policiesOf(table).map((policy) => ({ table, policy })) : [],
  );
}

/** A policy of any table may read the column. */
export function policiesUsingColumn(ddl: Ddl, tableOid: number, columnId: number): FoundPolicy[] {
  return policiesInDatabase(ddl).filter(({ policy }) =>
    conditionsOf(policy).some((stored) => usesColumn(ddl, stored, tableOid, columnId)),
  );
}

function storeCondition(ddl: Ddl, table: TableDefinition, node: Node | undefined): StoredQuery | undefined {
  const name = quoteQualified(schemaNameOf(ddl.catalog, table.parent)!, table.name);
  return node && storeQueryText(ddl, `SELECT FROM ${name} WHERE ${ddl.source.expression(node)}`);
}

function rolesOf(ddl: Ddl, specs: readonly Node[]): number[] {
  const roles = [...new Set(granteesOf(ddl, specs))];
  if (!roles.includes(PUBLIC)) return roles;
  if (roles.length > 1)
    warn(ddl, SqlState.invalidParameterValue, "ignoring specified roles other than PUBLIC");
  return [PUBLIC];
}

function withClauses(
  ddl: Ddl,
  table: TableDefinition,
  policy: Policy,
  { roles, qual, with_check }: AlterPolicyStmt,
): Policy {
  if (with_check && (policy.command === "select" || policy.command === "delete"))
    throw new SqlError(SqlState.syntaxError, "WITH CHECK cannot be applied to SELECT or DELETE");
  if (qual && policy.command === "insert")
    throw new SqlError(SqlState.syntaxError, "only WITH CHECK expression allowed for INSERT");
  return {
    ...policy,
    roles: roles ? rolesOf(ddl, roles) : policy.roles,
    using: storeCondition(ddl, table, qual) ?? policy.using,
    check: storeCondition(ddl, table, with_check) ?? policy.check,
  };
}

export function* createPolicy(ddl: Ddl, statement: CreatePolicyStmt): Task<string> {
  const table = requireTable(ddl, statement.table!);
  yield* ddl.lock(table.oid);
  claimPolicyName(table, statement.policy_name!);
  const bare: Policy = {
    oid: yield* ddl.newId(),
    name: statement.policy_name!,
    command: statement.cmd_name as Policy["command"],
    permissive: statement.permissive ?? false,
    roles: [PUBLIC],
  };
  replacePolicy(ddl, table.oid, bare.oid, withClauses(ddl, table, bare, statement));
  return "CREATE POLICY";
}

export function* alterPolicy(ddl: Ddl, statement: AlterPolicyStmt): Task<string> {
  const { table, policy } = requirePolicy(ddl, statement.table!, statement.policy_name!);
  yield* ddl.lock(table.oid);
  replacePolicy(ddl, table.oid, policy.oid, withClauses(ddl, table, policy, statement));
  return "ALTER POLICY";
}

export const ROW_SECURITY_SWITCHES: Partial<Record<AlterTableType, Partial<RowSecurity>>> = {
  AT_EnableRowSecurity: { enabled: true },
  AT_DisableRowSecurity: { enabled: false },
  AT_ForceRowSecurity: { forced: true },
  AT_NoForceRowSecurity: { forced: false },
};

export function switchRowSecurity(ddl: Ddl, tableOid: number, command: AlterTableType): void {
  updateSecurity(ddl, tableOid, ROW_SECURITY_SWITCHES[command]!);
}
