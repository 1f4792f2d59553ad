// Constraint checks that wait for the commit, and what SET CONSTRAINTS has said in this transaction.
import type { DeferredWork, ExecutionSession, StatementContext } from "../../exec/session.js";
import type { Task } from "../../sql/tasks/task.js";

interface Check {
  readonly constraintOid: number;
  readonly run: (context: StatementContext) => Task;
  readonly changedTables: ReadonlySet<number> | undefined;
}

export class DeferredChecks implements DeferredWork {
  readonly #onRollback: (undo: () => void) => void;
  readonly #checks: Check[] = [];
  readonly #passed = new Set<Check>();
  #modes: ReadonlyMap<number, boolean> = new Map();
  #modeOfAll: boolean | undefined;

  constructor(
    onRollback: (undo: () => void) => void,
    private readonly session: ExecutionSession,
  ) {
    this.#onRollback = onRollback;
  }

  add(constraintOid: number, check: Check["run"], changedTables?: ReadonlySet<number>): void {
    // It runs as whoever caused it, who may not be the one that commits.
    const { session } = this;
    const { userOid } = session;
    const run: Check["run"] = (context) =>
      session.userOid === userOid ? check(context) : session.maintainAs(userOid, check(context));
    this.#checks.push({ constraintOid, run, changedTables });
    this.#onRollback(() => this.#checks.pop());
  }

  isDeferred(constraintOid: number): boolean | undefined {
    return this.#modes.get(constraintOid) ?? this.#modeOfAll;
  }

  isPending(constraintOid: number, tableOid?: number): boolean {
    const isOfTable = ({ changedTables }: Check): boolean =>
      tableOid === undefined || changedTables === undefined || changedTables.has(tableOid);
    return this.#checks.some(
      (check) => check.constraintOid === constraintOid && isOfTable(check) && !this.#passed.has(check),
    );
  }

  /** Without `constraintOids`, for all constraints. */
  setMode(constraintOids: readonly number[] | undefined, deferred: boolean): void {
    const before = { modes: this.#modes, modeOfAll: this.#modeOfAll };
    this.#onRollback(() => {
      this.#modes = before.modes;
      this.#modeOfAll = before.modeOfAll;
    });
    if (constraintOids) {
      this.#modes = new Map([...this.#modes, ...constraintOids.map((oid) => [oid, deferred] as const)]);
    } else {
      this.#modes = new Map();
      this.#modeOfAll = deferred;
    }
  }

  /** Runs the checks of those constraints, or of all. Checks that are added meanwhile are run too. */
  *run(context: StatementContext, constraintOids?: readonly number[]): Task {
    for (const check of this.#checks) {
      if (this.#passed.has(check) || constraintOids?.includes(check.constraintOid) === false) continue;
      yield* check.run(context);
      this.#passed.add(check);
      this.#onRollback(() => this.#passed.delete(check));
    }
  }
}
