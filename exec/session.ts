// The session as statements and root-only functions see it. `server/` implements it.
import type { Node } from "@pgsql/types";
import type { FileCatalog, ResolveContext } from "../planner/resolve-context.js";
import type { Environment, Session } from "../sql/core/environment.js";
import type { Integer } from "../sql/core/value.js";
import type { Task } from "../sql/tasks/task.js";
import type { DataAccess, Engine, Transaction } from "./engine.js";
import type { ExternalDirectory } from "./external/directory.js";
import type { RoutineHost } from "./routines/nested.js";
import type { Workspace } from "./spill/workspace.js";

export interface ExecutionSession extends Session {
  readonly engine: Engine;
  readonly workspace: Workspace;
  /** From --external-dir. */
  readonly externalDirectory: ExternalDirectory | undefined;
  readonly files: FileCatalog;
  readonly transaction: Transaction;
  /** The current user, and what it may do. */
  readonly userOid: number;
  readonly sessionUserOid: number;
  readonly acceptsRowSecurity: boolean;
  /** Like `actAs`, for code that must also leave nothing behind in the session: a table owner's, during maintenance. */
  maintainAs<Result>(owner: number, task: Task<Result>): Task<Result>;
  refuseInMaintenance(action: string): void;
  /** Whether more than the running statement shares the transaction, which CREATE DATABASE and VACUUM refuse. */
  readonly inTransactionBlock: boolean;
  readonly readOnly: boolean;

  /** The value in SHOW's spelling, without setting it. Throws if the name or the value is wrong. */
  checkSetting(name: string, value: string): string;
  /** What a list of values in SET's syntax says, as one text. */
  settingText(name: string, values: readonly Node[]): string;
  /** For currval by sequence OID, and for lastval under 0. */
  readonly lastSequenceValues: Map<number, Integer>;
  readonly deferred: DeferredWork;
  readonly nested: RoutineHost;
  /** The sessions that are connected now, this one included. */
  peers(): Iterable<PeerSession>;
  /** Call it on doing what a rollback does not undo and a second attempt would do twice, such as taking a session's lock. */
  preventRetry(): void;
  /** Sends the client the rows so far, for a statement that is about to wait long for more. */
  sendOutput(): void;
}

/** Checks put off until commit. Rolling back to a savepoint drops those added since. */
export interface DeferredWork {
  /** `changedTables` is for a constraint between tables, and says whose changes it is a check of. */
  add(
    constraintOid: number,
    check: (context: StatementContext) => Task,
    changedTables?: ReadonlySet<number>,
  ): void;
  /** What SET CONSTRAINTS has said of it in this transaction, if anything. */
  isDeferred(constraintOid: number): boolean | undefined;
  /** Whether a check of it is still to be run, for changes to that table or to any. */
  isPending(constraintOid: number, tableOid?: number): boolean;
}

export interface PeerSession {
  readonly processId: number;
  readonly databaseOid: number;
  readonly sessionUserOid: number;
  cancel(): void;
  terminate(): void;
}

/** One running statement. */
export interface StatementContext {
  readonly session: ExecutionSession;
  /** Its `session` is the one above. */
  readonly environment: Environment;
  readonly access: DataAccess;
}

/** For functions that declare `needsSession`. */
export function sessionOf(environment: Environment): ExecutionSession {
  return environment.session as ExecutionSession;
}

type StatementEnvironment = Environment & { statement?: StatementContext };

/** Ties an environment to the statement that runs under it. A nested statement needs a copy of its own. */
export function enterStatement(context: StatementContext): void {
  (context.environment as StatementEnvironment).statement = context;
}

/** For functions that run SQL. */
export function statementOf(environment: StatementEnvironment): StatementContext {
  return environment.statement!;
}

export function resolveContextOf({ session, environment }: Omit<StatementContext, "access">): ResolveContext {
  return {
    catalog: session.catalog,
    databaseOid: session.databaseOid,
    searchPath: session.searchPath(),
    viewer: session,
    inlinesQueries: true,
    files: session.files,
    environment,
  };
}
