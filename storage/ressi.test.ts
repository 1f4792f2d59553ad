// What a store's work costs, as its counters and its disk show. `model.test.ts` checks its answers.
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { batchFromRows, rowsOf } from "../sql/data/batch.js";
import { ALL_KEYS, prefixRange } from "../sql/data/key.js";
import { runTaskAsync } from "../sql/tasks/scheduler.js";
import { wait } from "../sql/tasks/task.js";
import { int4 } from "../sql/types/integer.js";
import { text } from "../sql/types/text.js";
import { MemoryDisk } from "./disk/memory-disk.js";
import { openStore } from "./open.js";
import { combineSummaries } from "./statistics/summary.js";
import { RangeRemoved } from "./store.js";
import { commitRows, keyOf, layoutOf, scanRows, TEST_MEMORY_BYTES, wholeScan } from "./testing/fixtures.js";

const index = layoutOf(1, [int4, int4, text]);
const LIMITS = { blockRows: 256, foldVersions: 32, appendRows: 16 };
const numbered = (count, make) => Array.from({ length: count }, (_, id) => make(id));
const ROWS = numbered(1024, (id) => [id * 2, id % 10, `colour ${id % 3}`]);
const LATEST = { timestamp: Infinity, writes: undefined, command: 0 };

const open = (disk, limits) =>
  openStore({ disk, memoryBytes: TEST_MEMORY_BYTES, limits: { ...LIMITS, ...limits } });
const pointRead = (id) => ({ ...wholeScan(index), ranges: [prefixRange(keyOf(index, [id]))] });

async function appendRows(store, operation, rows) {
  const writes = store.beginWrites();
  await runTaskAsync(writes.append(index, operation, batchFromRows(rows, 3), 1));
  expect(await runTaskAsync(writes.flush())).toBeUndefined();
  await runTaskAsync(writes.seal());
  store.commit(writes, store.lastTimestamp + 1);
  await store.checkpoint();
}

async function loaded(rows = ROWS, limits = {}) {
  const disk = new MemoryDisk();
  const store = await open(disk, limits);
  await appendRows(store, "insert", rows);
  return { store, disk };
}

test("rows that arrive in order become blocks that are never read back or rewritten", async () => {
  const { store } = await loaded();
  expect(store.counters).toMatchObject({ blocksLoaded: 0, folds: 0 });
  expect(await scanRows(store, wholeScan(index))).toEqual(ROWS);
  expect(store.counters.blocksLoaded).toBe(4);
});

test("a patched block is scanned as its own columns under a mask, and a small batch", async () => {
  const { store } = await loaded();
  const scan = () => [...store.scan({ ...wholeScan(index), order: "any" }, LATEST)];
  const [clean] = scan();
  expect(clean.columns.map(({ kind }) => kind)).toEqual(["numbers", "numbers", "dictionary"]);
  await commitRows(store, index, "update", [[10, 99, "new"]]);
  const [masked, patch] = scan();
  expect(masked.columns[1]).toBe(clean.columns[1]);
  expect([masked.count, patch.count]).toEqual([255, 1]);
  expect(scan()[0].selection).toBe(masked.selection);
});

test("a patch that scans keep paying for is folded", async () => {
  const { store } = await loaded(ROWS, { foldScanCost: 500 });
  await commitRows(store, index, "update", [[10, 99, "new"]]);
  const countBatches = () => [...store.scan({ ...wholeScan(index), order: "any" }, LATEST)].length;
  for (let scan = 0; scan < 20; scan++) expect(countBatches()).toBe(5);
  await store.checkpoint();
  expect(countBatches()).toBe(4);
});

test("deleted rows leave the disk once they have expired, though their patch is small and nothing reads it", async () => {
  const { store, disk } = await loaded(numbered(32, (id) => [id, 0, `${id % 10}`.repeat(25_000)]));
  const bytesOnDisk = () => [...disk.contents.values()].reduce((sum, { length }) => sum + length, 0);
  async function collect(horizon) {
    for (let round = 0; round < 2; round++) {
      store.collectGarbage(horizon);
      await store.checkpoint();
    }
  }
  await commitRows(
    store,
    index,
    "delete",
    numbered(28, (id) => [id, 0, ""]),
  );
  await collect(store.lastTimestamp - 1);
  expect(bytesOnDisk()).toBeGreaterThan(800_000);
  await collect(store.lastTimestamp);
  expect(bytesOnDisk()).toBeLessThan(200_000);
});

test("many point reads come as one selection for each block", async () => {
  const { store } = await loaded();
  const wanted = ROWS.filter((_, position) => position % 4 === 0);
  const ranges = wanted.map((row) => prefixRange(keyOf(index, row)));
  const batches = [...store.scan({ ...wholeScan(index), order: "any", ranges }, LATEST)];
  expect(batches.map(({ selection }) => selection.length)).toEqual([64, 64, 64, 64]);
  expect(batches.flatMap(rowsOf)).toEqual(wanted);
});

test("bounds skip blocks", async () => {
  const { store } = await loaded();
  await scanRows(store, { ...wholeScan(index), bounds: [{ position: 0, min: 600, max: 700 }] });
  expect(store.counters.blocksLoaded).toBe(1);
});

test("an ordered scan that is closed early has read little", async () => {
  const { store } = await loaded();
  const progress = { reached: "" };
  const [first] = store.scan(wholeScan(index), LATEST, progress);
  expect(first.count).toBe(16);
  expect(progress.reached < keyOf(index, ROWS[16])).toBe(true);
});

test("scattered changes rewrite no block, whether they come as rows or as a run", async () => {
  const { store } = await loaded();
  await commitRows(
    store,
    index,
    "update",
    numbered(20, (id) => [id * 100, 1, "row"]),
  );
  await appendRows(
    store,
    "insert",
    numbered(20, (id) => [id * 100 + 1, 1, "run"]),
  );
  expect(store.counters.folds).toBe(0);
  expect(await scanRows(store, wholeScan(index))).toHaveLength(1044);
});

test("a current read loads no old version, and a read in the past does", async () => {
  const { store, disk } = await loaded();
  const before = store.lastTimestamp;
  for (let round = 0; round < 100; round++) await commitRows(store, index, "update", [[4, round, "new"]]);
  await store.checkpoint();
  await store.close();

  const reopened = await open(disk);
  expect(await scanRows(reopened, pointRead(4))).toEqual([[4, 99, "new"]]);
  await scanRows(reopened, wholeScan(index), reopened.lastTimestamp);
  expect(reopened.counters).toMatchObject({ blocksLoaded: 4, inactiveBlocksRead: 0 });
  expect(await scanRows(reopened, pointRead(4), before)).toEqual([ROWS[2]]);
  expect(reopened.counters.inactiveBlocksRead).toBe(1);
});

test("versions below the horizon are deleted, and reading them fails with 72000", async () => {
  const { store, disk } = await loaded();
  const [before, entriesBefore] = [store.lastTimestamp, disk.contents.size];
  await appendRows(store, "update", ROWS);
  expect(disk.contents.size).toBeGreaterThan(entriesBefore);
  store.collectGarbage(store.lastTimestamp);
  await store.checkpoint();
  expect(disk.contents.size).toBe(entriesBefore);
  await expect(scanRows(await open(disk), wholeScan(index), before)).rejects.toMatchObject({ code: "72000" });
});

test("a large value is loaded only by a read of its row and column, and a fold does not copy it", async () => {
  const documents = numbered(40, (id) => [id, id, `${id} `.repeat(3000)]);
  const { store } = await loaded(documents);
  await commitRows(
    store,
    index,
    "insert",
    numbered(32, (id) => [100 + id, 0, "small"]),
  );
  await store.checkpoint();
  await scanRows(store, { ...wholeScan(index), positions: [0, 1] });
  expect(store.counters).toMatchObject({ folds: 1, largeValuesLoaded: 0 });
  expect(await scanRows(store, pointRead(7))).toEqual([documents[7]]);
  expect(await scanRows(store, { ...wholeScan(index), bounds: [{ position: 1, min: 9, max: 9 }] })).toEqual([
    documents[9],
  ]);
  expect(store.counters.largeValuesLoaded).toBe(2);
});

test("a column whose addition was rolled back leaves no trace in a spilled transaction", async () => {
  const store = await open(new MemoryDisk(), { pendingBytes: 2000 });
  const widened = (type, missing) => ({ ...index, columns: [...index.columns, { id: 9, type, missing }] });
  const writes = store.beginWrites();
  const kept = ROWS.slice(0, 20);
  for (const row of kept) writes.write(index, "insert", keyOf(index, row), row, 1);
  for (const row of ROWS.slice(20, 60))
    writes.write(widened(int4, 5), "insert", keyOf(index, row), [...row, 6], 3);
  await runTaskAsync(writes.flush());
  writes.rollbackTo(2);
  await runTaskAsync(writes.seal());
  store.commit(writes, 1);
  expect(await scanRows(store, wholeScan(widened(text, "new")))).toEqual(kept.map((row) => [...row, "new"]));
});

test("the cache stays within its bytes", async () => {
  const { store } = await loaded(ROWS, { cacheBytes: 8000 });
  for (let round = 0; round < 2; round++) await scanRows(store, wholeScan(index));
  expect(store.blobs.cache.bytes).toBeLessThanOrEqual(8000);
  expect(store.counters.blocksLoaded).toBeGreaterThan(4);
});

test("commits that are made together share a sync", async () => {
  const { store, disk } = await loaded();
  const entriesBefore = disk.witness;
  for (let id = 0; id < 10; id++)
    store.commit(undefined, store.lastTimestamp + 1, { metadata: [[`${id}`, Buffer.of(id)]] });
  expect(store.isDurable).toBe(false);
  await store.durable();
  expect([store.isDurable, disk.witness]).toEqual([true, entriesBefore + 1]);
});

test("a scan fails, and does not miss rows, if its range is removed under it", async () => {
  const { store } = await loaded();
  const scan = store.scan(wholeScan(index), LATEST);
  scan.next();
  store.removeRange(index.id, ALL_KEYS);
  expect(() => [...scan]).toThrow(RangeRemoved);
});

test("statistics come from blocks and patches, and stay put under small changes", async () => {
  const { store } = await loaded();
  const summary = store.summary(index.id);
  const { rows, columns } = combineSummaries([summary]);
  expect(rows).toBe(1024);
  expect(columns.get(-1)).toEqual({ distinct: 1024, nulls: 0, min: 0, max: 2046 });
  expect([columns.get(2).distinct, columns.get(3).distinct]).toEqual([10, 3]);
  await commitRows(store, index, "delete", ROWS.slice(0, 5));
  expect(store.summary(index.id)).toBe(summary);

  const small = layoutOf(2, [int4, int4]);
  await commitRows(store, small, "insert", [
    [1, null],
    [5, 7],
    [9, 7],
  ]);
  expect(combineSummaries([store.summary(small.id)]).columns.get(2)).toEqual({
    distinct: 1,
    nulls: 1,
    min: 7,
    max: 7,
  });
});

test.each([1024, 20_000])("the key sample of %d rows says how many lie below each mark", async (count) => {
  const { store } = await loaded(numbered(count, (id) => [id, 0, null]));
  const { keySample } = combineSummaries([store.summary(index.id)]);
  expect(keySample.length).toBeGreaterThan(50);
  let below = 0;
  for (const { key, rows } of keySample) {
    expect(key).toBe(rows > 0 ? keyOf(index, [below]) : `${keyOf(index, [count - 1])}\x00`);
    below += rows;
  }
  expect(below).toBe(count);
});

test("sizes and boundaries count blocks and patches alike", async () => {
  const { store } = await loaded();
  await commitRows(
    store,
    index,
    "insert",
    numbered(10, (id) => [id * 2 + 1, 0, null]),
  );
  expect(store.sizeOf(index.id, ALL_KEYS).rows).toBe(1034);
  expect(store.sizeOf(index.id, { start: "", end: keyOf(index, [40]) }).rows).toBe(30);
  expect(store.boundary(index, ALL_KEYS, 510)).toBe(keyOf(index, [1000]));
  expect(store.boundary(index, ALL_KEYS, 1034)).toBeUndefined();
});

test("runs that keep landing on the same keys cannot keep them from being folded", async () => {
  const store = await open(new MemoryDisk());
  const rows = ROWS.slice(0, 250);
  const runs = numbered(60, () => store.beginWrites());
  for (const [round, writes] of runs.entries()) {
    await runTaskAsync(writes.append(index, round % 2 ? "delete" : "insert", batchFromRows(rows, 3), 1));
    await runTaskAsync(writes.flush());
  }
  // A run comes at each turn of the event loop, and a fold takes several.
  store.blobs.pace = function* () {
    for (let turn = 0; turn < 4; turn++) yield* wait(nextTurn());
  };
  let mostLayers = 0;
  for (const writes of runs) {
    await runTaskAsync(writes.seal());
    store.commit(writes, store.lastTimestamp + 1);
    mostLayers = Math.max(mostLayers, ...store.index(1).segments.map(({ layers }) => layers.length));
    await nextTurn();
  }
  expect(mostLayers).toBeLessThan(30);
  expect(await scanRows(store, wholeScan(index))).toEqual([]);
});
