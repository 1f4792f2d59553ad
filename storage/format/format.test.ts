// `testdata/version-1` is a store as format version 1 wrote it: a key or a log position, and its value in base 64, on each line.
// It is never regenerated. If this fails, users' data directories can no longer be read.
import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { bool } from "../../sql/types/boolean.js";
import { bytea } from "../../sql/types/bytea.js";
import { float8 } from "../../sql/types/float.js";
import { int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { MemoryDisk } from "../disk/memory-disk.js";
import { openStore } from "../open.js";
import { layoutOf, scanRows, TEST_MEMORY_BYTES, wholeScan } from "../testing/fixtures.js";
import { valueFromCell } from "./cell.js";

const narrow = layoutOf(1, [int8, int8, int8, int8]);
const wide = layoutOf(2, [text, int8, float8, bool, bytea, text]);
const narrowRows = Array.from({ length: 8 }, (_, id) => [id, id * 1000, 0 - id * 1e6, 7]);
const wideRows = Array.from({ length: 8 }, (_, id) => [
  `key ${id}`,
  id === 5 ? 2n ** 60n : id,
  id % 2 ? -0 : null,
  id > 3,
  Buffer.of(200 + id),
  "é".repeat(id * 3),
]);

const packed = layoutOf(3, [int8, int8, int8, float8, bool, int8]);
const packedRows = Array.from({ length: 160 }, (_, id) => [
  id * 1000 + (id % 3),
  id < 100 ? 5 : 5000,
  id % 7 === 0 ? null : id % 16,
  ((id * id) % 11) / 4,
  id % 3 === 0,
  (id * id * id) % 1000,
]);

test("a store of format version 1 can be read", async () => {
  const disk = new MemoryDisk();
  for (const line of readFileSync(new URL("testdata/version-1", import.meta.url), "latin1")
    .trim()
    .split("\n")) {
    const [key, value] = line.split(" ");
    const bytes = Buffer.from(value, "base64");
    if (/^\d+$/.test(key)) await disk.log.append(Number(key), bytes);
    else disk.contents.set(key, bytes);
  }
  const store = await openStore({ disk, memoryBytes: TEST_MEMORY_BYTES });
  expect(await scanRows(store, wholeScan(narrow), 1)).toEqual(narrowRows);
  expect(await scanRows(store, wholeScan(narrow), 3)).toEqual(narrowRows.slice(4));
  expect(await scanRows(store, wholeScan(narrow), 4)).toEqual(narrowRows.slice(5));
  expect(await scanRows(store, wholeScan(wide), 4)).toEqual(wideRows);
  expect(await scanRows(store, wholeScan(wide))).toEqual(wideRows.slice(1));
  expect(await scanRows(store, wholeScan(packed))).toEqual(packedRows);
  expect([...store.metadata]).toEqual([["name", Uint8Array.of(1, 2)]]);
  expect([...store.prepared.keys()]).toEqual(["saved", "logged"]);
});

test.each([true, 7, 2n ** 60n])("an object that is stored as %p is reported as damage", (cell) => {
  expect(() => valueFromCell(cell, bytea)).toThrow(expect.objectContaining({ code: "XX001" }));
});
