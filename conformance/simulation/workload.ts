// Random transactions on a table of cells, each recorded as an Attempt.
import type { GatewayTransaction } from "../../cluster/transactions/transaction.js";
import { DuplicateKey, type DataAccess, type TransactionOptions } from "../../exec/engine.js";
import type { KeyOrder, RowLockMode } from "../../planner/plan/plan.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { batchFromRows, rowsOf } from "../../sql/data/batch.js";
import { afterPrefix, encodeKeyPrefix } from "../../sql/data/key.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { wait, Wait, type Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import { CELLS, Client, scanCells, type Cell } from "../cluster/cells.js";
import type { Attempt, Step } from "./history.js";
import type { Server } from "./simulated-cluster.js";
import type { World } from "./world.js";

export const LAST_CELL = 29;

/** The errors that contention and faults may give. After these the transaction has not committed. */
const ABORTS: readonly string[] = [
  SqlState.serializationFailure,
  SqlState.deadlockDetected,
  SqlState.snapshotTooOld,
  SqlState.diskFull,
  SqlState.ioError,
  SqlState.systemError,
];

export const isAbort = (error: unknown): boolean =>
  error instanceof DuplicateKey || (error instanceof SqlError && ABORTS.includes(error.code));

export const isUnknownOutcome = (error: unknown): boolean =>
  error instanceof SqlError && error.code === SqlState.transactionResolutionUnknown;

type Kind = "optimistic" | "pessimistic" | "repeatable read" | "stale";
type Statement = (access: DataAccess) => Task<Step[]>;

async function runAndUndo(client: Client, statement: Statement): Promise<void> {
  const savepoint = client.transaction.savepoint();
  await client.statement(statement);
  await runTaskAsync(client.transaction.rollbackTo(savepoint));
}

export class Workload {
  readonly attempts: Attempt[] = [];
  #lastValue = 0;

  constructor(private readonly world: World) {}

  /** Writes most of the cells. */
  fill(server: Server): Promise<void> {
    return this.#attempt(server, "optimistic", [(access) => this.#change(access, 0, LAST_CELL, 0.2)]);
  }

  readEverything(server: Server): Promise<void> {
    return this.#attempt(server, "optimistic", [(access) => this.#read(access, 0, LAST_CELL, "forward")]);
  }

  /** It may abort, or its server may crash, after which it never returns. */
  async transact(server: Server): Promise<void> {
    const { random } = this.world;
    const kind = random.pick<Kind>([
      "optimistic",
      "optimistic",
      "optimistic",
      "pessimistic",
      "repeatable read",
      "stale",
    ]);
    const writes = kind !== "stale" && random.chance(0.75);
    const statements = Array.from({ length: random.int(writes ? 0 : 1, 2) }, () =>
      this.#randomStatement(writes && random.chance(0.5)),
    );
    // The last write leaves a value, by which to tell whether the transaction committed.
    const id = random.int(0, LAST_CELL);
    if (writes) statements.push((access) => this.#change(access, id, id, 0));
    try {
      await this.#attempt(server, kind, statements);
    } catch (error) {
      if (!server.process.isAlive) return;
      if (!isAbort(error) && !isUnknownOutcome(error)) throw error;
      this.world.count(`errors ${error instanceof SqlError ? error.code : SqlState.uniqueViolation}`);
    }
  }

  #randomStatement(writes: boolean): Statement {
    const { random } = this.world;
    const first = random.int(0, LAST_CELL);
    const last = Math.min(LAST_CELL, first + random.pick([0, 0, 0, 3, 12, LAST_CELL]));
    const order = random.pick<KeyOrder>(["any", "forward", "backward"]);
    return (access) =>
      writes ? this.#change(access, first, last, 0.2) : this.#read(access, first, last, order);
  }

  *#read(
    access: DataAccess,
    first: number,
    last: number,
    order: KeyOrder,
    lock?: RowLockMode,
  ): Task<[Step & { kind: "read" }]> {
    const range = {
      start: encodeKeyPrefix(CELLS, [first]),
      end: afterPrefix(encodeKeyPrefix(CELLS, [last])),
    };
    const cells: Cell[] = [];
    const lookup = first === last && this.world.random.chance(0.7) ? { lock } : undefined;
    for (const item of scanCells(access, [range], order, lookup)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      cells.push(...(rowsOf(item) as unknown as Cell[]));
      // A slow reader leaves time for crashes and moves in the middle of its scan.
      if (this.world.random.chance(0.2)) yield* wait(this.world.sleep(this.world.latency(3)));
    }
    if (order === "any") cells.sort(([a], [b]) => a - b);
    return [{ kind: "read", first, last, cells: order === "backward" ? cells.reverse() : cells }];
  }

  /** Reads some cells, and then gives each a new value or, by chance, leaves it empty. */
  *#change(access: DataAccess, first: number, last: number, emptyChance: number): Task<Step[]> {
    const [read] = yield* this.#read(
      access,
      first,
      last,
      "any",
      this.world.random.pick<RowLockMode>(["noKeyUpdate", "update"]),
    );
    const steps: Step[] = [read];
    const present = new Map(read.cells);
    const rows: Record<WriteOperation, Cell[]> = { insert: [], update: [], delete: [] };
    for (let id = first; id <= last; id++) {
      const value = this.world.random.chance(emptyChance) ? undefined : ++this.#lastValue;
      if (value !== undefined) rows[present.has(id) ? "update" : "insert"].push([id, value]);
      else if (present.has(id)) rows.delete.push([id, present.get(id)!]);
      else continue;
      steps.push({ kind: "write", id, value });
    }
    for (const operation of ["delete", "update", "insert"] as const)
      if (rows[operation].length > 0)
        yield* access.write(CELLS, operation, batchFromRows(rows[operation], 2));
    yield* access.flushWrites();
    return steps;
  }

  #optionsFor(kind: Kind): Partial<TransactionOptions> {
    return {
      processId: this.attempts.length + 1,
      isolation: kind === "repeatable read" ? kind : "serializable",
      readLockMode: kind === "pessimistic" ? kind : "optimistic",
      staleness:
        kind === "stale"
          ? { kind: "exactStaleness", micros: this.world.random.int(0, 60_000) }
          : { kind: "strong" },
    };
  }

  async #attempt(server: Server, kind: Kind, statements: readonly Statement[]): Promise<void> {
    const { world } = this;
    const client = new Client(server.gateway, this.#optionsFor(kind));
    const transaction = client.transaction as GatewayTransaction;
    const attempt: Attempt = {
      name: `${kind} transaction ${transaction.id} (attempt ${this.attempts.length + 1})`,
      readsHold: "atSnapshot",
      steps: [],
      outcome: "aborted",
      startedMs: world.nowMs,
      acknowledgedMs: Infinity,
      readTimestamp: 0,
      commitTimestamp: 0,
    };
    this.attempts.push(attempt);
    try {
      for (const [position, statement] of statements.entries()) {
        if (position < statements.length - 1 && world.random.chance(0.1)) await runAndUndo(client, statement);
        else attempt.steps.push(...(await client.statement(statement)));
        await world.sleep(world.latency(0.5));
      }
      const writes = attempt.steps.some((step) => step.kind === "write");
      if (kind === "stale") attempt.readsHold = "stale";
      else if (kind !== "repeatable read" && writes) attempt.readsHold = "atCommit";
      else if (kind === "pessimistic") attempt.readsHold = "anywhere";
      if (server.process.isAlive) await this.#commit(server, transaction, attempt);
    } finally {
      world.log(
        () =>
          `${attempt.name} ${attempt.outcome} at ${attempt.commitTimestamp}: ${JSON.stringify(attempt.steps)}`,
      );
      await client.rollback();
    }
  }

  async #commit(server: Server, transaction: GatewayTransaction, attempt: Attempt): Promise<void> {
    // A client whose server crashes never hears the timestamp, but the check needs it.
    const propose = transaction.validationAt.bind(transaction);
    transaction.validationAt = (timestamp, ...rest) => {
      if (server.process.isAlive) attempt.commitTimestamp = timestamp;
      return propose(timestamp, ...rest);
    };
    attempt.readTimestamp = transaction.readTimestamp!;
    attempt.outcome = "unknown";
    try {
      await runTaskAsync(transaction.commit());
    } catch (error) {
      if (server.process.isAlive && !isUnknownOutcome(error)) attempt.outcome = "aborted";
      throw error;
    }
    if (!server.process.isAlive) return;
    attempt.outcome = "committed";
    attempt.acknowledgedMs = this.world.nowMs;
    this.world.count("commits");
  }
}
