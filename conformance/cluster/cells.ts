// One table of numbered cells, used through the engine's own interface, for tests that need no SQL.
import type { Gateway } from "../../cluster/gateway.js";
import {
  RerunStatement,
  type DataAccess,
  type Fragment,
  type FragmentCall,
  type Transaction,
  type TransactionOptions,
} from "../../exec/engine.js";
import type { KeyOrder, LockWaitPolicy, RowLockMode } from "../../planner/plan/plan.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { batchFromRows, rowsOf, type Stream } from "../../sql/data/batch.js";
import { ALL_KEYS, encodeKeyPrefix, prefixRange, type Key, type KeyRange } from "../../sql/data/key.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { int4 } from "../../sql/types/integer.js";
import type { WriteOperation } from "../../storage/store.js";

export type Cell = readonly [id: number, value: number];

export const CELLS: IndexLayout = {
  id: 1,
  keyspace: 1,
  name: "cells",
  columns: [1, 2].map((id) => ({ id, type: int4, missing: null })),
  key: [{ position: 0, descending: false, nullsFirst: false }],
  shardingKeyLength: 1,
};

/** The cluster looks at nothing else of a table. */
export const CELLS_TABLE = {
  kind: "table",
  oid: 1,
  parent: 0,
  name: "cells",
  layout: CELLS,
  indexes: [],
} as unknown as TableDefinition;

const keyOf = (id: number): Key => encodeKeyPrefix(CELLS, [id]);

function scanIn(order: KeyOrder): Fragment {
  const columns = ["id", "value"].map((name, id) => ({
    column: { id, name, type: int4, typmod: -1 },
    position: id,
  }));
  return {
    index: CELLS,
    blocking: false,
    plan: { kind: "Scan", table: 1, alias: "cells", index: CELLS, columns, order },
  };
}

const SCANS = { any: scanIn("any"), forward: scanIn("forward"), backward: scanIn("backward") };
const ARGUMENTS = { parameters: [], outerValues: [], environment: DEFAULT_ENVIRONMENT, profiled: false };

export const scanCells = (
  access: DataAccess,
  ranges: readonly KeyRange[],
  order: KeyOrder,
  lookup?: FragmentCall["lookup"],
): Stream => access.call({ fragment: SCANS[order], arguments: ARGUMENTS, ranges, order, lookup });

function* read(access: DataAccess, range: KeyRange, order: KeyOrder, limit = Infinity): Task<Cell[]> {
  const cells: Cell[] = [];
  for (const item of scanCells(access, [range], order)) {
    if (item instanceof Wait) yield item;
    else if (cells.push(...(rowsOf(item) as unknown as Cell[])) >= limit) return cells.slice(0, limit);
  }
  return cells;
}

function* write(access: DataAccess, operation: WriteOperation, cells: readonly Cell[]): Task {
  for (let start = 0; start < cells.length; start += 4096)
    yield* access.write(CELLS, operation, batchFromRows(cells.slice(start, start + 4096), 2));
  yield* access.flushWrites();
}

let lastProcessId = 0;

/** A transaction. Each method is one statement, which is run again when the engine asks. */
export class Client {
  readonly transaction: Transaction;
  reruns = 0;

  constructor(gateway: Gateway, options: Partial<TransactionOptions> = {}) {
    this.transaction = gateway.begin({
      processId: ++lastProcessId,
      isolation: "serializable",
      readLockMode: "optimistic",
      staleness: { kind: "strong" },
      lockTimeoutMs: 0,
      ...options,
    });
  }

  statement<T>(body: (access: DataAccess) => Task<T>): Promise<T> {
    return runTaskAsync(this.#run(body));
  }

  async get(id: number): Promise<number | undefined> {
    return (await this.statement((access) => read(access, prefixRange(keyOf(id)), "any")))[0]?.[1];
  }

  all(order: KeyOrder = "forward", limit?: number): Promise<Cell[]> {
    return this.statement((access) => read(access, ALL_KEYS, order, limit));
  }

  insert(cells: readonly Cell[]): Promise<void> {
    return this.statement((access) => write(access, "insert", cells));
  }

  add(id: number, amount: number): Promise<void> {
    return this.#change(prefixRange(keyOf(id)), "update", amount);
  }

  addToAll(amount: number): Promise<void> {
    return this.#change(ALL_KEYS, "update", amount);
  }

  delete(id: number): Promise<void> {
    return this.#change(prefixRange(keyOf(id)), "delete", 0);
  }

  async lock(
    id: number,
    mode: RowLockMode = "update",
    waitPolicy: LockWaitPolicy = "wait",
  ): Promise<boolean> {
    return (await this.statement((access) => access.lockRows(CELLS, [keyOf(id)], mode, waitPolicy)))[0];
  }

  commit(): Promise<void> {
    return runTaskAsync(this.transaction.commit());
  }

  rollback(): Promise<void> {
    return runTaskAsync(this.transaction.rollback());
  }

  #change(range: KeyRange, operation: WriteOperation, amount: number): Promise<void> {
    return this.statement(function* (access) {
      const cells = yield* read(access, range, "any");
      yield* write(
        access,
        operation,
        cells.map(([id, value]) => [id, value + amount]),
      );
    });
  }

  *#run<T>(body: (access: DataAccess) => Task<T>): Task<T> {
    for (; ; this.reruns++) {
      const access = yield* this.transaction.startStatement();
      try {
        return yield* body(access);
      } catch (error) {
        if (!(error instanceof RerunStatement)) throw error;
        yield* this.transaction.undoStatement();
      } finally {
        access.close();
      }
    }
  }
}

export async function committed<T>(
  gateway: Gateway,
  body: (client: Client) => Promise<T>,
  options?: Partial<TransactionOptions>,
): Promise<T> {
  const client = new Client(gateway, options);
  try {
    const result = await body(client);
    await client.commit();
    return result;
  } finally {
    await client.rollback();
  }
}

/** Creates the table. With several groups, ids from `stride` on go to group 2, from twice that to group 3, and so on. */
export async function createCells(gateway: Gateway, cells: readonly Cell[], stride = 100): Promise<void> {
  await committed(gateway, async (client) => {
    await client.statement(() =>
      client.transaction.changeCatalog([{ oid: CELLS_TABLE.oid, object: CELLS_TABLE }]),
    );
    await client.insert(cells);
  });
  for (const { id } of gateway.groups.slice(1)) {
    await runTaskAsync(gateway.resharder.split(CELLS, [[(id - 1) * stride]], "user"));
    await runTaskAsync(
      gateway.resharder.move(gateway.shardMap.shardsOf(CELLS.keyspace).at(-1)!.id, id, "user"),
    );
  }
}

export const numberedCells = (count: number): Cell[] => Array.from({ length: count }, (_, id) => [id, id]);

/** Whether the promise is still pending once everything that is ready to run has run. */
export async function isWaiting(promise: Promise<unknown>): Promise<boolean> {
  let isPending = true;
  const settle = (): void => void (isPending = false);
  promise.then(settle, settle);
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
  return isPending;
}
