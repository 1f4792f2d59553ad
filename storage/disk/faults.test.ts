// Damage to real LevelDB folders. Each must give an error that names the store, or else every committed row.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Random, seeds } from "../../conformance/simulation/random.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { openStore } from "../open.js";
import { commitRows, layoutOf, scanRows, TEST_MEMORY_BYTES, wholeScan } from "../testing/fixtures.js";
import { CheckedDisk } from "./checked-disk.js";
import { openLevelDisk } from "./level-disk.js";
import { isLogFile } from "./log-files.js";
import { MemoryDisk } from "./memory-disk.js";

const index = layoutOf(1, [int4, text]);
const random = new Random(1);
const rows = Array.from({ length: 340 }, (_, id) => [id, `${random.fraction()}`]);
const root = mkdtempSync(join(tmpdir(), "spandrel-faults-"));
const original = join(root, "original");
const copy = join(root, "copy");

const open = async (directory) =>
  openStore({
    disk: await openLevelDisk(directory),
    memoryBytes: TEST_MEMORY_BYTES,
    limits: { blockRows: 64, foldVersions: 32 },
  });
const fileEndingIn = (suffix) =>
  join(
    copy,
    readdirSync(copy).find((file) => file.endsWith(suffix)),
  );

function freshCopy() {
  rmSync(copy, { recursive: true, force: true });
  cpSync(original, copy, { recursive: true });
}

const newestLogFile = () => join(copy, readdirSync(copy).filter(isLogFile).sort().at(-1));
const usedLength = (path) => readFileSync(path).findLastIndex((byte) => byte !== 0) + 1;

function flipBit(path, fraction) {
  const bytes = readFileSync(path);
  bytes[Math.floor(usedLength(path) * fraction)] ^= 4;
  writeFileSync(path, bytes);
}

async function readEverything() {
  const store = await open(copy);
  try {
    return await scanRows(store, wholeScan(index));
  } finally {
    await store.close();
  }
}

const refusal = (pattern) => ({
  code: "XX001",
  message: expect.stringMatching(new RegExp(`"${copy}" is damaged: .*${pattern}`)),
});

// It ends with blocks and a checkpoint in a table file, and twenty commits that are only in the log.
beforeAll(async () => {
  const first = await open(original);
  await commitRows(first, index, "insert", rows.slice(0, 320));
  await first.checkpoint();
  await first.close();
  const second = await open(original);
  for (const row of rows.slice(320)) await commitRows(second, index, "insert", [row]);
  await second.close();
});

afterAll(() => rmSync(root, { recursive: true, force: true }));

test("an undamaged copy has every row", async () => {
  freshCopy();
  expect(await readEverything()).toEqual(rows);
});

test("a flipped bit in a block names the block and its table", async () => {
  freshCopy();
  flipBit(fileEndingIn(".ldb"), 0.1);
  await expect(readEverything()).rejects.toMatchObject(refusal('block \\d+ of "table1"'));
});

test.each([0.01, 0.5, 0.999])(
  "a flipped bit %p of the way through the log refuses to open, every time",
  async (fraction) => {
    freshCopy();
    flipBit(newestLogFile(), fraction);
    for (let attempt = 0; attempt < 2; attempt++)
      await expect(open(copy)).rejects.toMatchObject(refusal("log entry \\d+ is missing"));
  },
);

test("a log that has lost its last commit refuses to open", async () => {
  freshCopy();
  truncateSync(newestLogFile(), usedLength(newestLogFile()) - 5);
  await expect(open(copy)).rejects.toMatchObject(refusal("log entry 21 is missing"));
});

test("an entry that a crash tore is dropped, and the log goes on after it", async () => {
  freshCopy();
  const witness = readFileSync(join(copy, "STORE"));
  const before = await open(copy);
  await commitRows(before, index, "insert", [[1000, "torn"]]);
  await before.close();
  flipBit(newestLogFile(), 0.9999);
  writeFileSync(join(copy, "STORE"), witness);
  const after = await open(copy);
  await commitRows(after, index, "insert", [[1001, "whole"]]);
  await after.close();
  expect(await readEverything()).toEqual([...rows, [1001, "whole"]]);
});

test("the log goes on in new files, and a checkpoint deletes those that it covers", async () => {
  freshCopy();
  const more = Array.from({ length: 6 }, (_, n) => [1000 + n, "x".repeat(n === 2 ? 300_000 : 30_000)]);
  const store = await open(copy);
  for (const row of more) await commitRows(store, index, "insert", [row]);
  await store.close();
  expect(await readEverything()).toEqual([...rows, ...more]);
  const reopened = await open(copy);
  await reopened.checkpoint();
  await reopened.close();
  expect(readdirSync(copy).filter(isLogFile)).toHaveLength(1);
  expect(await readEverything()).toEqual([...rows, ...more]);
});

test.each([
  [".ldb", "\\d+\\.ldb"],
  [".log", "\\.log file is missing"],
  ["wal-000000000001", "log entry 2 is missing"],
  ["CURRENT", "CURRENT is missing"],
  ["STORE", "STORE is missing"],
])("a missing %s file is named", async (suffix, pattern) => {
  freshCopy();
  rmSync(fileEndingIn(suffix));
  await expect(open(copy)).rejects.toMatchObject(refusal(pattern));
});

test("a missing MANIFEST file is named", async () => {
  freshCopy();
  rmSync(join(copy, readFileSync(join(copy, "CURRENT"), "latin1").trim()));
  await expect(open(copy)).rejects.toThrow(/MANIFEST-\d+/);
});

test.each(seeds(20))("no flipped bit gives a wrong row or loses one (SEED=%d)", async (seed) => {
  const chance = new Random(seed);
  freshCopy();
  flipBit(fileEndingIn(chance.pick([".ldb", ".ldb", "wal-000000000001"])), chance.fraction());
  const outcome = await readEverything().catch((error) => error);
  if (Array.isArray(outcome)) expect(outcome).toEqual(rows);
  else expect(outcome.message).toContain(copy);
});

test("an unknown format version is refused", async () => {
  freshCopy();
  writeFileSync(join(copy, "STORE"), "spandrel store format 99\n");
  await expect(open(copy)).rejects.toThrow("has format version 99, but this build reads version 1");
});

test("a store can be opened only once at a time", async () => {
  freshCopy();
  const store = await open(copy);
  await expect(open(copy)).rejects.toMatchObject({ code: "55006" });
  await store.close();
});

test("after a full disk, nothing is written or acknowledged until the store is reopened", async () => {
  const disk = new MemoryDisk();
  const failures = [];
  const store = await openStore({
    disk,
    memoryBytes: TEST_MEMORY_BYTES,
    onFailure: (error) => failures.push(error.code),
  });
  await commitRows(store, index, "insert", [rows[0]]);
  disk.log.append = async () => {
    delete disk.log.append; // Space is freed at once.
    throw new Error("ENOSPC: no space left on device, write");
  };
  const diskFull = { code: "53100", message: expect.stringContaining('store "memory"') };
  await expect(commitRows(store, index, "insert", [rows[1]])).rejects.toMatchObject(diskFull);
  await expect(commitRows(store, index, "insert", [rows[2]])).rejects.toMatchObject(diskFull);
  expect(store.isDurable).toBe(false);
  expect(failures).toEqual(["53100"]);
  await store.close();

  const reopened = await openStore({ disk, memoryBytes: TEST_MEMORY_BYTES });
  await commitRows(reopened, index, "insert", [rows[3]]);
  expect(await scanRows(reopened, wholeScan(index))).toEqual([rows[0], rows[3]]);
});

test("a closed store reads nothing more, since its successor may have replaced it", async () => {
  const disk = new CheckedDisk(new MemoryDisk("reused"), () => {});
  disk.put("key", Buffer.from("value"));
  await disk.close();
  expect(() => disk.get("key")).toThrow('store "reused" is closed');
});
