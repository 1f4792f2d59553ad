import { afterEach, beforeEach, describe, expect, test } from "@jest/globals";
import { DuplicateKey } from "../../exec/engine.js";
import { runTask, runTaskAsync } from "../../sql/tasks/scheduler.js";
import { ALL_KEYS } from "../../sql/data/key.js";
import {
  CELLS_TABLE,
  Client,
  committed,
  createCells,
  isWaiting,
  numberedCells,
  scanCells,
} from "../cluster/cells.js";
import { MemoryCluster } from "../cluster/memory-cluster.js";

const serializationFailure = { code: "40001" };

describe.each([0, 2])("with %i nodes", (nodes) => {
  let cluster;
  const begin = (options?) => new Client(cluster.gateway, options);
  const run = (body, options?) => committed(cluster.gateway, body, options);
  const valueOf = (id) => run((client) => client.get(id));
  const readAt = (timestamp, body) => run(body, { staleness: { kind: "readTimestamp", timestamp } });

  beforeEach(async () => {
    cluster = await new MemoryCluster(nodes).open();
    await createCells(cluster.gateway, [
      [1, 10],
      [2, 20],
      [101, 30],
    ]);
  });

  afterEach(async () => {
    await cluster.close();
    expect(cluster.logged).toEqual([]);
  });

  describe("serializable", () => {
    test("a reader keeps its snapshot, blocks nobody and commits", async () => {
      const reader = begin();
      await reader.all();
      await run((writer) => writer.addToAll(1));
      expect(await reader.get(101)).toBe(30);
      await reader.commit();
    });

    test("a write that meets a newer row runs again on it", async () => {
      const client = begin();
      await client.get(2);
      await run((other) => other.add(1, 5));
      await client.add(1, 1);
      await client.commit();
      expect([client.reruns, await valueOf(1)]).toEqual([1, 16]);
    });

    test("but fails if an earlier statement read what changed", async () => {
      const client = begin();
      await client.get(101);
      await run((other) => other.addToAll(1));
      await expect(client.add(1, 1)).rejects.toMatchObject(serializationFailure);
    });

    test("of two write skews that commit at once, exactly one fails", async () => {
      const [first, second] = [begin(), begin()];
      await Promise.all([first.get(1), second.get(101)]);
      await Promise.all([first.add(101, 1), second.add(1, 1)]);
      const outcomes = await Promise.allSettled([first.commit(), second.commit()]);
      expect(outcomes).toMatchObject([{ status: "fulfilled" }, { reason: serializationFailure }]);
    });

    test("a phantom fails validation", async () => {
      const client = begin();
      expect(await client.get(150)).toBeUndefined();
      await run((other) => other.insert([[150, 0]]));
      await client.add(1, 1);
      await expect(client.commit()).rejects.toMatchObject(serializationFailure);
      expect(await valueOf(1)).toBe(10);
    });

    test("a transaction whose writes were all rolled back is not validated", async () => {
      const client = begin();
      await client.get(2);
      const savepoint = client.transaction.savepoint();
      await client.add(1, 1);
      await runTaskAsync(client.transaction.rollbackTo(savepoint));
      await run((other) => other.addToAll(1));
      await client.commit();
      expect(await valueOf(1)).toBe(11);
    });

    test("after waiting for a lock it sees what the holder wrote elsewhere", async () => {
      const [holder, waiter] = [begin(), begin()];
      await holder.lock(1);
      const locking = waiter.lock(1);
      expect(await isWaiting(locking)).toBe(true);
      await holder.add(101, 1);
      await holder.commit();
      await locking;
      expect(await waiter.get(101)).toBe(31);
    });

    test("inserting a key whose absence it read is a conflict, and otherwise a duplicate", async () => {
      const [checked, blind] = [begin(), begin()];
      await Promise.all([checked.get(3), blind.get(2)]);
      await run((other) => other.insert([[3, 0]]));
      await expect(checked.insert([[3, 1]])).rejects.toMatchObject(serializationFailure);
      await checked.rollback();
      await expect(blind.insert([[3, 1]])).rejects.toBeInstanceOf(DuplicateKey);
    });

    test("reading a table that is dropped before the commit fails it", async () => {
      const client = begin();
      await client.get(1);
      await run((other) =>
        other.statement(() => other.transaction.changeCatalog([{ oid: CELLS_TABLE.oid }])),
      );
      await client.statement(() =>
        client.transaction.changeCatalog([
          { oid: 9, object: { kind: "schema", oid: 9, parent: 0, name: "s", owner: 0 } },
        ]),
      );
      await expect(client.commit()).rejects.toMatchObject(serializationFailure);
    });
  });

  test("repeatable read fails on a newer row, and allows write skew", async () => {
    const [stale, skewed] = [
      begin({ isolation: "repeatable read" }),
      begin({ isolation: "repeatable read" }),
    ];
    await Promise.all([stale.get(2), skewed.get(1)]);
    await run((other) => other.add(1, 1));
    await expect(stale.add(1, 1)).rejects.toMatchObject(serializationFailure);
    await skewed.add(2, 1);
    await skewed.commit();
  });

  test("read committed sees each commit, and waits its turn to write", async () => {
    const [client, other] = [begin({ isolation: "read committed" }), begin()];
    await client.get(1);
    await other.addToAll(1);
    const adding = client.add(1, 1);
    await other.commit();
    await adding;
    expect(await client.all()).toEqual([
      [1, 12],
      [2, 21],
      [101, 31],
    ]);
  });

  describe("pessimistic", () => {
    test("a read keeps rows from changing or appearing in its range, and only there", async () => {
      const reader = begin({ readLockMode: "pessimistic" });
      await reader.get(1);
      await reader.get(3);
      const writes = [run((other) => other.add(1, 1)), run((other) => other.insert([[3, 0]]))];
      await run((other) => other.add(2, 1));
      expect(await Promise.all(writes.map(isWaiting))).toEqual([true, true]);
      await reader.add(101, 1);
      await reader.commit();
      await Promise.all(writes);
    });

    test("a read waits for a writer, and sees its row", async () => {
      const [reader, writer] = [begin({ readLockMode: "pessimistic" }), begin()];
      await writer.add(101, 1);
      const reading = reader.get(101);
      expect(await isWaiting(reading)).toBe(true);
      await writer.commit();
      expect(await reading).toBe(31);
    });
  });

  describe("locks", () => {
    test("are granted in order of arrival", async () => {
      const [holder, exclusive, shared] = [begin(), begin(), begin()];
      await holder.lock(1, "share");
      const [first, second] = [exclusive.lock(1), shared.lock(1, "share")];
      await holder.rollback();
      expect([await isWaiting(first), await isWaiting(second)]).toEqual([false, true]);
      await exclusive.rollback();
      await second;
    });

    test("a key-share lock lets an update through, and not a delete", async () => {
      const child = begin({ isolation: "repeatable read" });
      await child.get(2);
      await run((other) => other.add(1, 1));
      await child.lock(1, "keyShare");
      await run((other) => other.add(1, 1));
      const deleting = run((other) => other.delete(1));
      expect(await isWaiting(deleting)).toBe(true);
      await child.commit();
      await deleting;
    });

    test("can be refused, skipped or timed out", async () => {
      await begin().add(1, 1);
      await expect(begin().lock(1, "share", "noWait")).rejects.toMatchObject({ code: "55P03" });
      expect(await begin().lock(1, "share", "skipLocked")).toBe(false);
      await expect(begin({ lockTimeoutMs: 1 }).add(1, 1)).rejects.toMatchObject({ code: "55P03" });
    });

    test("a deadlock fails the youngest transaction, and a retry keeps its age", async () => {
      const age = begin().transaction.age;
      const young = begin();
      const retry = begin({ age });
      await Promise.all([young.add(1, 1), retry.add(101, 1)]);
      const [losing, winning] = [young.add(101, 1), retry.add(1, 1)];
      await expect(losing).rejects.toMatchObject({ code: "40P01" });
      await young.rollback();
      await winning;
      await retry.commit();
    });

    test("a deadlock may run through a session's advisory lock", async () => {
      const [old, young] = [begin(), begin()];
      const request = { name: "a", shared: false, scope: "session", noWait: false };
      const advise = (client) =>
        client.statement(() => cluster.gateway.advisoryLocks.lock(client.transaction, request));
      await advise(old);
      await young.add(101, 1);
      const [winning, losing] = [old.add(101, 1), advise(young)];
      await expect(losing).rejects.toMatchObject({ code: "40P01" });
      await young.rollback();
      await winning;
    });

    test("a large write set holds ranges, and still waits for a row that another had locked", async () => {
      const many = numberedCells(4000).slice(200);
      const [holder, loader] = [begin(), begin()];
      await holder.insert([[3000, 0]]);
      const loading = loader.insert(many);
      while ((await runTaskAsync(cluster.gateway.groups.at(-1).leader.service.waits())).length === 0)
        await new Promise(setImmediate);
      await holder.add(3000, 1);
      await holder.rollback();
      await loading;
      await expect(begin().lock(3900, "share", "noWait")).rejects.toMatchObject({ code: "55P03" });
      await run((other) => other.insert([[5000, 0]]));
      await loader.commit();
      expect(await valueOf(3000)).toBe(3000);
    });
  });

  describe("the past", () => {
    test("can be read at a commit's timestamp, with the catalog of that time", async () => {
      const writer = begin();
      await writer.addToAll(1);
      await writer.statement(() =>
        writer.transaction.changeCatalog([{ oid: 1, object: { ...CELLS_TABLE, name: "renamed" } }]),
      );
      await writer.commit();
      const look = async (client) => [await client.get(101), client.transaction.catalog.get(1).name];
      const { commitTimestamp } = writer.transaction;
      await cluster.crashAndReopen();
      expect(await readAt(commitTimestamp - 1, look)).toEqual([30, "cells"]);
      expect(await readAt(commitTimestamp, look)).toEqual([31, "renamed"]);
    });

    test("is refused beyond the retention", async () => {
      const then = cluster.gateway.clock.snapshot;
      cluster.clockStepMicros = 2 * cluster.gateway.versionRetentionMicros;
      await expect(readAt(then, (client) => client.get(1))).rejects.toMatchObject({ code: "72000" });
      expect(await valueOf(1)).toBe(10);
    });

    test("stays as it was read, even if the clock steps back over a restart", async () => {
      cluster.clockStepMicros = 60e6;
      const timestamp = cluster.gateway.runtime.nowMicros();
      expect(await readAt(timestamp, (client) => client.get(1))).toBe(10);
      cluster.clockStepMicros = 0;
      await cluster.crashAndReopen();
      await run((client) => client.add(1, 1));
      expect([await readAt(timestamp, (client) => client.get(1)), await valueOf(1)]).toEqual([10, 11]);
    });
  });

  if (nodes === 0) {
    test("an ordered scan that stops early does not conflict with the rest of its range", async () => {
      await run((client) => client.insert(numberedCells(2000).slice(200)));
      const client = begin();
      await client.all("forward", 1);
      await run((other) => other.add(1999, 1));
      await client.add(1, 1);
      await client.commit();
    });

    test("a read runs from begin to commit without waiting", () => {
      const { transaction } = begin();
      function* count() {
        const access = yield* transaction.startStatement();
        const batches = [...scanCells(access, [ALL_KEYS], "any")];
        access.close();
        yield* transaction.commit();
        return batches.reduce((rows, batch) => rows + batch.count, 0);
      }
      expect(runTask(count())).toBe(3);
      expect(cluster.gateway.active.values()).toEqual([]);
    });
  }
});
