import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { canonicalInteger } from "../core/value.js";
import {
  compareKeys,
  encodeBytesKey,
  encodeIntegerKey,
  integerOrdering,
  intersectRanges,
  unionRanges,
} from "./key.js";

const settings = { seed: 1, numRuns: 500 };
const integers = fc.oneof(
  fc.integer({ min: -300, max: 300 }),
  fc.maxSafeInteger(),
  fc.bigInt({ min: -(2n ** 1100n), max: 2n ** 1100n }).map(canonicalInteger),
  fc.constantFrom(Infinity, -Infinity, 2 ** 32, 2 ** 32 - 1, 2n ** 53n),
);

test("integer keys sort as their values do, whatever follows them", () => {
  const property = fc.property(integers, integers, (left, right) => {
    const order = integerOrdering.compare(left, right);
    expect(compareKeys(encodeIntegerKey(left), encodeIntegerKey(right))).toBe(order);
    if (order < 0) expect(`${encodeIntegerKey(left)}\xff` < encodeIntegerKey(right)).toBe(true);
  });
  fc.assert(property, settings);
});

test("byte keys sort as their bytes do, whatever follows them", () => {
  const bytes = fc.string({ unit: fc.constantFrom("\x00", "\x01", "a", "\xff"), maxLength: 4 });
  const property = fc.property(bytes, bytes, (left, right) => {
    expect(`${encodeBytesKey(left)}\xff` < encodeBytesKey(right)).toBe(left < right);
  });
  fc.assert(property, settings);
});

test("unions and intersections of ranges hold exactly the keys that they should", () => {
  const keys = ["a", "b", "c", "d", "e", "f"];
  const ranges = fc.array(fc.record({ start: fc.constantFrom(...keys), end: fc.constantFrom(...keys) }));
  const holds = (list, key) => list.some(({ start, end }) => start <= key && key < end);
  const property = fc.property(ranges, ranges, (left, right) => {
    const both = intersectRanges(unionRanges(left), unionRanges(right));
    for (const key of keys) expect(holds(both, key)).toBe(holds(left, key) && holds(right, key));
  });
  fc.assert(property, settings);
});
