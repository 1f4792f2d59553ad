// CREATE SCHEMA.
import type { CreateSchemaStmt, Node, RangeVar } from "@pgsql/types";
import { kindOf } from "../../planner/parser/nodes.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Ddl } from "./context.js";
import { runDdl } from "./execute.js";
import { requireRole } from "./lookup.js";

/** False if it is taken and `ifNotExists` excuses that. */
export function claimSchemaName(ddl: Ddl, name: string, ifNotExists?: boolean): boolean {
  if (name.startsWith("pg_")) {
    throw new SqlError(SqlState.reservedName, `unacceptable schema name "${name}"`, {
      detail: 'The prefix "pg_" is reserved for system schemas.',
    });
  }
  if (schemaNamed(ddl.catalog, ddl.session.databaseOid, name) === undefined) return true;
  ddl.skipOrThrow(new SqlError(SqlState.duplicateSchema, `schema "${name}" already exists`), ifNotExists);
  return false;
}

/** Whatever their order in the text, so that each finds what it uses. */
const ELEMENT_ORDER = ["CreateSeqStmt", "CreateStmt", "ViewStmt", "IndexStmt", "CreateTrigStmt", "GrantStmt"];

function checkElementSchema(element: Node, schemaName: string): void {
  const [{ relation, sequence, view }] = Object.values(element) as Partial<Record<string, RangeVar>>[];
  const given = (relation ?? sequence ?? view)?.schemaname;
  if (given === undefined || given === schemaName) return;
  const message = `CREATE specifies a schema (${given}) different from the one being created (${schemaName})`;
  throw new SqlError(SqlState.invalidSchemaDefinition, message);
}

export function* createSchema(
  ddl: Ddl,
  { schemaname, authrole, schemaElts = [], if_not_exists }: CreateSchemaStmt,
): Task<string> {
  const owner = authrole ? requireRole(ddl, authrole) : ddl.userOid;
  const name = schemaname ?? ddl.catalog.expect("role", owner).name;
  if (!claimSchemaName(ddl, name, if_not_exists)) return "CREATE SCHEMA";
  ddl.enclosingSchema = ddl.put({
    kind: "schema",
    oid: yield* ddl.newId(),
    name,
    parent: ddl.session.databaseOid,
    owner,
  }).oid;
  const rank = (element: Node): number => ELEMENT_ORDER.indexOf(kindOf(element));
  for (const element of schemaElts.toSorted((a, b) => rank(a) - rank(b))) {
    checkElementSchema(element, name);
    yield* runDdl(ddl, element);
  }
  return "CREATE SCHEMA";
}
