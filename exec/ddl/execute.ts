// Runs a statement that changes the catalog. It may be run again from the start (RerunStatement), so it
// has no effect but through its transaction.
import type { Node } from "@pgsql/types";
import { kindOf, type NodeFields, type NodeKind } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { createAggregate } from "./aggregates.js";
import { comment } from "./comments.js";
import { Ddl, type BoundParameters } from "./context.js";
import { alterDatabase, alterDatabaseSet, createDatabase, dropDatabase } from "./databases.js";
import { drop } from "./drop/statement.js";
import { createExtension } from "./extensions.js";
import { alterFunction, createFunction } from "./functions.js";
import { lockTables, reindex, vacuum } from "./maintenance.js";
import { changeOwner, changeSchema, rename } from "./rename.js";
import { createSchema } from "./schemas.js";
import { alterSequence, createSequence } from "./sequences.js";
import { alterTable } from "./tables/alter.js";
import { createTableAs, intoClauseOf, refreshMaterializedView, selectInto } from "./tables/create-as.js";
import { createTable } from "./tables/create.js";
import { createIndex } from "./tables/indexes.js";
import { truncate } from "./tables/truncate.js";
import { createTrigger } from "./triggers.js";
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
  AlterDomainStmt: alterDomain,
  AlterEnumStmt: alterEnum,
  AlterFunctionStmt: alterFunction,
  AlterObjectSchemaStmt: changeSchema,
  AlterOwnerStmt: changeOwner,
  AlterSeqStmt: alterSequence,
  AlterTableStmt: alterTable,
  CommentStmt: comment,
  CompositeTypeStmt: createComposite,
  CreatedbStmt: createDatabase,
  CreateDomainStmt: createDomain,
  CreateEnumStmt: createEnum,
  CreateExtensionStmt: createExtension,
  CreateFunctionStmt: createFunction,
  CreateRangeStmt: createRange,
  CreateSchemaStmt: createSchema,
  CreateSeqStmt: createSequence,
  CreateStmt: createTable,
  CreateTableAsStmt: createTableAs,
  CreateTrigStmt: createTrigger,
  DefineStmt: createAggregate,
  DropdbStmt: dropDatabase,
  DropStmt: drop,
  IndexStmt: createIndex,
  LockStmt: lockTables,
  RefreshMatViewStmt: refreshMaterializedView,
  ReindexStmt: reindex,
  RenameStmt: rename,
  SelectStmt: selectInto,
  TruncateStmt: truncate,
  VacuumStmt: vacuum,
  ViewStmt: createView,
};

export function isDdl(node: Node): boolean {
  return "SelectStmt" in node ? intoClauseOf(node.SelectStmt) !== undefined : kindOf(node) in HANDLERS;
}

export function runDdl(ddl: Ddl, node: Node): Task<string> {
  const handler = HANDLERS[kindOf(node)] as Handler<unknown> | undefined;
  if (!handler) throw unsupported("CREATE SCHEMA with GRANT");
  return handler(ddl, Object.values(node)[0]);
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
