import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { numeric } from "../types/numeric.js";
import { decimal } from "../numeric/decimal.js";
import { compareCuts, containsValue, difference, intersection, union, unionOfAll } from "./cuts.js";
import { BUILT_IN_RANGES, makeRange } from "./types.js";

const ordering = numeric.ordering!;
const { range } = BUILT_IN_RANGES.find((types) => types.range.subtype === numeric)!;
const bound = fc.option(fc.integer({ min: 0, max: 6 }));

const sets = fc
  .array(fc.tuple(bound, bound, fc.constantFrom("[)", "(]", "[]", "()")), { maxLength: 3 })
  .map((ranges) =>
    ranges.map(([start, length, brackets]) =>
      makeRange(
        range,
        start === null ? null : decimal(start),
        length === null ? null : decimal((start ?? 0) + length),
        brackets,
      ),
    ),
  )
  .map((ranges) => unionOfAll(ordering, ranges));

test("set operations hold the values that logic says, and keep their cuts ascending", () => {
  const halves = Array.from({ length: 28 }, (_, index) => decimal(index * 5 - 5, 1));
  const operations = [
    [union, (a, b) => a || b],
    [intersection, (a, b) => a && b],
    [difference, (a, b) => a && !b],
  ];
  const property = fc.property(
    sets,
    sets,
    fc.constantFrom(...operations),
    (left, right, [operation, logic]) => {
      const result = operation(ordering, left, right);
      const expected = halves.map((value) =>
        logic(containsValue(ordering, left, value), containsValue(ordering, right, value)),
      );
      expect(halves.map((value) => containsValue(ordering, result, value))).toEqual(expected);
      expect(result.slice(1).every((cut, index) => compareCuts(ordering, result[index], cut) < 0)).toBe(true);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
