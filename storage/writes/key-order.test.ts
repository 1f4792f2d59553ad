import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { orderOfKeys, orderOfRanks } from "./key-order.js";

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

test("keys are sorted stably, across the steps of a pass", async () => {
  const keys = Array.from({ length: 40_001 }, (_, row) =>
    String(row < 9000 ? 1e4 + row : (row * 7919) % 997),
  );
  expect((await runTaskAsync(orderOfKeys(keys))).join()).toBe(sortedBy(keys, compare).join());
});
