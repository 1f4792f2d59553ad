// Portals: statements that have been given their parameters, and are run a part at a time.
// Bind messages and DECLARE make them, under the same names. One lasts to the end of its transaction, unless it is held.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Formats } from "../wire/replies.js";
import { Cursor } from "./cursor.js";
import type { Prepared } from "./prepared.js";
import type { Result } from "./result.js";
import type { Session } from "./session.js";

export interface CursorOptions {
  readonly held: boolean;
  readonly binary: boolean;
  readonly scrollable: boolean;
}

export class Portal {
  /** Undefined until it is first run. */
  result: Result | undefined;
  /** True while it is being run, and for good if that failed. */
  isBroken = false;
  isClosed = false;
  /** For each column that follows those that the client sees, the table whose key it is part of. */
  keyTables: readonly number[] | undefined;

  constructor(
    readonly prepared: Prepared,
    readonly parameters: readonly Value[],
    readonly formats: Formats,
    /** For one that DECLARE made. */
    readonly options?: CursorOptions,
  ) {}

  close(): void {
    this.isClosed = true;
    this.result?.rows?.close();
  }
}

export function cannotRun(name: string): SqlError {
  return new SqlError(SqlState.objectNotInPrerequisiteState, `portal "${name}" cannot be run`);
}

export class Portals {
  readonly #session: Session;
  readonly #named = new Map<string, Portal>();
  #unnamed: Portal | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  find(name: string): Portal | undefined {
    return name === "" ? this.#unnamed : this.#named.get(name);
  }

  expect(name: string, what: "portal" | "cursor"): Portal {
    const portal = this.find(name);
    if (portal) return portal;
    this.#session.block.expectUsable();
    throw new SqlError(SqlState.invalidCursorName, `${what} "${name}" does not exist`);
  }

  expectFree(name: string): void {
    if (this.#named.has(name))
      throw new SqlError(SqlState.duplicateCursor, `cursor "${name}" already exists`);
  }

  add(name: string, portal: Portal): void {
    if (name === "") {
      this.close(name);
      this.#unnamed = portal;
      return;
    }
    this.expectFree(name);
    this.#named.set(name, portal);
    this.#session.block.onRollback(() => {
      if (!portal.isClosed) this.close(name);
    });
  }

  close(name: string): void {
    if (name === "") {
      this.#unnamed?.close();
      this.#unnamed = undefined;
    } else {
      this.#named.get(name)?.close();
      this.#named.delete(name);
    }
  }

  named(): Iterable<[string, Portal]> {
    return this.#named;
  }

  get hasNamed(): boolean {
    return this.#named.size > 0;
  }

  closeNamed(): void {
    for (const name of this.#named.keys()) this.close(name);
  }

  /** Before a commit: computes the rest of each held cursor, and closes all other portals. */
  *keepOnlyHeld(): Task {
    for (const [name, { options, result, isBroken }] of this.#named) {
      if (options?.held && !isBroken && result?.rows instanceof Cursor)
        yield* result.rows.outliveTransaction();
      else this.close(name);
    }
  }
}
