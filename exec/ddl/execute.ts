// Runs a statement that changes the catalog. It may be run again from the start (RerunStatement), so it
// has no effect but through its transaction.
import type { Node } from "@pgsql/types";
import { changeStreamStatementOf } from "../../planner/parser/change-streams.js";
import { kindOf, type NodeFields, type NodeKind } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { authorizeDdl, ownerToActAs } from "../access/ddl/statements.js";
import { alterDefaultPrivileges } from "../access/grants/defaults.js";
import { grant } from "../access/grants/grant.js";
import { alterPolicy, createPolicy } from "../access/policies.js";
import { alterRole, alterRoleSet, createRole } from "../access/roles/define.js";
import { dropOwned, dropRole, reassignOwned } from "../access/roles/drop.js";
import { grantRole } from "../access/roles/memberships.js";
import type { StatementContext } from "../session.js";
import { createAggregate } from "./aggregates.js";
import { runChangeStreamStatement } from "./change-streams.js";
import { comment } from "./comments.js";
import { Ddl, type BoundParameters } from "./context.js";
import { alterDatabase, alterDatabaseSet, createDatabase, dropDatabase } from "./databases.js";
import { drop } from "./drop/statement.js";
import { createExtension, updateExtension } from "./extensions.js";
import { createServer } from "./foreign/servers.js";
import { createForeignTable } from "./foreign/tables.js";
import { alterFunction, createFunction } from "./functions.js";
import { lockTables, reindex, vacuum } from "./maintenance.js";
import { changeOwner, changeSchema, rename } from "./rename.js";
import { createSchema } from "./schemas.js";
import { alterSequence, createSequence } from "./sequences.js";
import { alterTable } from "./tables/alter.js";
import { createTableAs, intoClauseOf, refreshMaterializedView, selectInto } from "./tables/create-as.js";
import { createTable } from "./tables/create.js";
import { createIndex } from "./tables/indexes.js";
import { cluster, createStatistics } from "./tables/marks.js";
import { truncate } from "./tables/truncate.js";
import { createTrigger } from "./triggers.js";
import { createCast } from "./types/casts.js";
import { createComposite } from "./types/composites.js";
import { alterDomain, createDomain } from "./types/domains.js";
import { alterEnum, createEnum } from "./types/enums.js";
import { createRange } from "./types/ranges.js";
import { createView } from "./views.js";

/** Gives the command tag. */
type Handler<Fields> = (ddl: Ddl, statement: Fields) => Task<string>;

const HANDLERS: { readonly [Kind in NodeKind]?: Handler<NodeFields<Kind>> } = {
  AlterDatabaseSetStmt: alterDatabaseSet,
  AlterDatabaseStmt: alterDatabase,
  AlterDefaultPrivilegesStmt: alterDefaultPrivileges,
  AlterDomainStmt: alterDomain,
  AlterEnumStmt: alterEnum,
  AlterExtensionStmt: updateExtension,
  AlterFunctionStmt: alterFunction,
  AlterObjectSchemaStmt: changeSchema,
  AlterOwnerStmt: changeOwner,
  AlterPolicyStmt: alterPolicy,
  AlterRoleSetStmt: alterRoleSet,
  AlterRoleStmt: alterRole,
  AlterSeqStmt: alterSequence,
  AlterTableStmt: alterTable,
  ClusterStmt: cluster,
  CommentStmt: comment,
  CompositeTypeStmt: createComposite,
  CreateCastStmt: createCast,
  CreatedbStmt: createDatabase,
  CreateDomainStmt: createDomain,
  CreateEnumStmt: createEnum,
  CreateExtensionStmt: createExtension,
  CreateForeignServerStmt: createServer,
  CreateForeignTableStmt: createForeignTable,
  CreateFunctionStmt: createFunction,
  CreatePolicyStmt: createPolicy,
  CreateRangeStmt: createRange,
  CreateRoleStmt: createRole,
  CreateSchemaStmt: createSchema,
  CreateSeqStmt: createSequence,
  CreateStatsStmt: createStatistics,
  CreateStmt: createTable,
  CreateTableAsStmt: createTableAs,
  CreateTrigStmt: createTrigger,
  DefineStmt: createAggregate,
  DropdbStmt: dropDatabase,
  DropOwnedStmt: dropOwned,
  DropRoleStmt: dropRole,
  DropStmt: drop,
  GrantRoleStmt: grantRole,
  GrantStmt: grant,
  IndexStmt: createIndex,
  LockStmt: lockTables,
  ReassignOwnedStmt: reassignOwned,
  RefreshMatViewStmt: refreshMaterializedView,
  ReindexStmt: reindex,
  RenameStmt: rename,
  SelectStmt: selectInto,
  TruncateStmt: truncate,
  VacuumStmt: vacuum,
  ViewStmt: createView,
};

export function isDdl(node: Node): boolean {
  if (changeStreamStatementOf(node)) return true;
  return "SelectStmt" in node ? intoClauseOf(node.SelectStmt) !== undefined : kindOf(node) in HANDLERS;
}

export function* runDdl(ddl: Ddl, node: Node): Task<string> {
  const aboutStream = changeStreamStatementOf(node);
  if (aboutStream) return yield* runChangeStreamStatement(ddl, aboutStream);
  authorizeDdl(ddl, node);
  const task = (HANDLERS[kindOf(node)] as Handler<unknown>)(ddl, Object.values(node)[0]);
  const owner = ownerToActAs(ddl, node);
  const tag = owner === undefined ? yield* task : yield* ddl.session.maintainAs(owner, task);
  for (const check of ddl.finalChecks.values()) yield* check();
  ddl.finalChecks.clear();
  return tag;
}

export function* executeDdl(
  statement: ParsedStatement,
  context: StatementContext,
  parameters?: BoundParameters,
): Task<string> {
  const { node, text } = statement;
  if (context.session.readOnly && !("LockStmt" in node || "VacuumStmt" in node)) {
    const command = /\b(create|alter|drop|truncate) \w+|\w+/i.exec(text)![0].toUpperCase();
    throw new SqlError(
      SqlState.readOnlySqlTransaction,
      `cannot execute ${command} in a read-only transaction`,
    );
  }
  const ddl = new Ddl(context, statement, parameters);
  const tag = yield* runDdl(ddl, node);
  yield* ddl.flush();
  return tag;
}
