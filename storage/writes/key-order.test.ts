import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { orderOfKeys, orderOfRanks } from "./key-order.js";
import { PackedKeys } from "./packed-keys.js";

const sortedBy = (rows, compare) => [...rows.keys()].sort((a, b) => compare(rows[a], rows[b]));
const compare = (a, b) => (a < b ? -1 : Number(a > b));

test("ranks of any size and sign are sorted stably", async () => {
  const rank = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.integer(), fc.maxSafeInteger());
  const rowsOf = fc.array(fc.tuple(rank, fc.nat(5000)), { maxLength: 60, size: "max" });
  const property = fc.asyncProperty(rowsOf, async (rows) => {
    const order = await runTaskAsync(
      orderOfRanks([0, 1].map((part) => Float64Array.from(rows, (row) => row[part]))),
    );
    expect([...order]).toEqual(sortedBy(rows, (a, b) => compare(a[0], b[0]) || compare(a[1], b[1])));
  });
  await fc.assert(property, { seed: 1 });
});

async function expectSorted(keys) {
  const order = await runTaskAsync(orderOfKeys(PackedKeys.of(keys.length, (row) => keys[row])));
  expect(order.join()).toBe(sortedBy(keys, compare).join());
}

test("keys are sorted stably, across the steps of a pass", async () => {
  await expectSorted(
    Array.from({ length: 40_001 }, (_, row) => String(row < 9000 ? 1e4 + row : (row * 7919) % 997)),
  );
});

test("keys that share long beginnings, or end in zeros, are sorted stably", async () => {
  const piece = fc.constantFrom("\0", "\0".repeat(7), "\xff", "a", "a long shared piece");
  const key = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  const keys = fc.array(key, { maxLength: 3000, size: "max" });
  await fc.assert(fc.asyncProperty(keys, expectSorted), { seed: 1, numRuns: 40 });
});
