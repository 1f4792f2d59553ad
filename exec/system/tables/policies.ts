// Row-level security, as the catalogs show it.
import { PUBLIC } from "../../../sql/access/definitions.js";
import { isBoundByPolicies } from "../../../sql/access/policies.js";
import type { StoredQuery } from "../../../sql/catalog/definitions.js";
import { bool } from "../../../sql/types/boolean.js";
import { oid } from "../../../sql/types/integer.js";
import { text } from "../../../sql/types/text.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { policiesOf, type FoundPolicy } from "../../access/policies.js";
import { sessionOf } from "../../session.js";
import { printedNodeTree } from "../printing/node-tree.js";
import { printQuery } from "../printing/stored-sql.js";
import { catalogFunction } from "../scope.js";
import { relationOidNamed } from "../types/object-names.js";
import { catalogTable, type Database } from "./define.js";
import { CLASS } from "./oids.js";

const COMMAND_LETTERS = { all: "*", select: "r", insert: "a", update: "w", delete: "d" };

const allPolicies = (database: Database): FoundPolicy[] =>
  database.all("table").flatMap((table) => policiesOf(table).map((policy) => ({ table, policy })));

function printCondition({ scope }: Database, stored: StoredQuery | undefined): string | undefined {
  return stored && /\sWHERE (.*);$/s.exec(printQuery(scope, stored, [], false))![1];
}

catalogTable(
  CLASS.pg_policy,
  "pg_policy",
  "oid, polname, polrelid oid, polcmd char, polpermissive bool, polroles _oid, polqual pg_node_tree, polwithcheck pg_node_tree",
  (database) =>
    allPolicies(database).map(({ table, policy }) => ({
      oid: policy.oid,
      polname: policy.name,
      polrelid: table.oid,
      polcmd: COMMAND_LETTERS[policy.command],
      polpermissive: policy.permissive,
      polroles: policy.roles,
      polqual: policy.using && printedNodeTree(printCondition(database, policy.using)!),
      polwithcheck: policy.check && printedNodeTree(printCondition(database, policy.check)!),
    })),
);

catalogTable(
  12018,
  "pg_policies",
  "schemaname, tablename, policyname, permissive text, roles _name, cmd text, qual text, with_check text",
  (database) =>
    allPolicies(database).map(({ table, policy }) => ({
      schemaname: database.nameOf(table.parent),
      tablename: table.name,
      policyname: policy.name,
      permissive: policy.permissive ? "PERMISSIVE" : "RESTRICTIVE",
      roles: policy.roles.map((role) => (role === PUBLIC ? "public" : database.nameOf(role))).sort(),
      cmd: policy.command.toUpperCase(),
      qual: printCondition(database, policy.using),
      with_check: printCondition(database, policy.check),
    })),
);

function isActive({ catalog, environment }: ResolveContext, tableOid: number): boolean {
  const table = catalog.get(tableOid);
  return table?.kind === "table" && isBoundByPolicies(sessionOf(environment).authority, table);
}

catalogFunction("row_security_active", [oid], bool, isActive);
catalogFunction("row_security_active", [text], bool, (scope, name) =>
  isActive(scope, relationOidNamed(scope, name)),
);
