// What a function may know besides its arguments.
import type { Authority } from "../access/authority.js";
import type { Catalog } from "../catalog/catalog.js";
import type { NamedValues } from "../catalog/definitions.js";
import type { Task } from "../tasks/task.js";
import type { ErrorFields } from "./errors.js";

/** Everything here but `session` is plain data, and travels to the shards with each call. */
export interface Environment {
  readonly settings: ValueSettings;
  /** As timestamptz values: microseconds since 2000-01-01 UTC. */
  readonly transactionStart: number;
  readonly statementStart: number;
  /** Present on the root only. A function or type that uses it declares `needsSession`. */
  readonly session?: Session;
}

/** The settings that change how values are read, written and computed, in SHOW's spelling. Immutable. */
export interface ValueSettings {
  readonly timeZone: string;
  readonly dateStyle: string;
  readonly intervalStyle: string;
  readonly extraFloatDigits: number;
  readonly byteaOutput: string;
}

export interface Notice extends ErrorFields {
  readonly severity: "DEBUG" | "LOG" | "INFO" | "NOTICE" | "WARNING";
  readonly code: string;
  readonly message: string;
}

/** The client's session as the running statement sees it. `exec/session.ts` extends it. */
export interface Session {
  /** Includes the transaction's own uncommitted DDL. */
  readonly catalog: Catalog;
  /** The latest catalog without that DDL, if there is any. */
  readonly committedCatalog?: Catalog;
  readonly databaseOid: number;
  /** The current user, and what it may do. */
  readonly userName: string;
  readonly authority: Authority;
  readonly processId: number;
  /** The schemas that unqualified names are looked up in, in order, the implicit ones included. */
  searchPath(): readonly number[];
  /** As SHOW gives it. Undefined if there is no such setting. */
  getSetting(name: string): string | undefined;
  /** Null resets it. Gives the new value as SHOW would. */
  setSetting(name: string, value: string | null, local: boolean): string;
  notice(notice: Notice): void;
  /** Runs the task with that role as the current user, which the task cannot change. */
  actAs<Result>(role: number, task: Task<Result>): Task<Result>;
  withSettings<Result>(settings: NamedValues, task: Task<Result>): Task<Result>;
}

export const DEFAULT_ENVIRONMENT: Environment = {
  settings: {
    timeZone: "UTC",
    dateStyle: "ISO, MDY",
    intervalStyle: "postgres",
    extraFloatDigits: 1,
    byteaOutput: "hex",
  },
  transactionStart: 0,
  statementStart: 0,
};
