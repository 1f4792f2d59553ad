import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { ceiling, decimal, divide, divideForRounding, floor, multiply, round, truncate } from "./decimal.js";

const scales = fc.integer({ min: 0, max: 6 });
const anyOperands = fc.tuple(fc.oneof(fc.integer(), fc.maxSafeInteger()), fc.oneof(fc.nat(50), fc.integer()));
/** Their quotient is a whole number or a half, or very nearly. */
const closeOperands = fc
  .tuple(
    fc.integer({ min: -1e6, max: 1e6 }),
    fc.integer({ min: 1, max: 1e8 }),
    fc.integer({ min: -1, max: 1 }),
  )
  .map(([halves, halfDivisor, error]) => [halves * halfDivisor + error, 2 * halfDivisor]);

test("the short quotient rounds as the full one does, in every direction", () => {
  fc.assert(
    fc.property(
      fc.oneof(anyOperands, closeOperands).filter(([, divisor]) => divisor !== 0),
      scales,
      scales,
      scales,
      ([dividend, divisor], leftScale, rightScale, places) => {
        const [left, right] = [decimal(dividend, leftScale), decimal(divisor, rightScale)];
        const roundings = (quotient) => {
          const shifted = multiply(quotient, decimal(10 ** places));
          return [round(quotient, places), truncate(quotient, places), floor(shifted), ceiling(shifted)];
        };
        expect(roundings(divideForRounding(left, right, places))).toEqual(roundings(divide(left, right)));
      },
    ),
    { seed: 1, numRuns: 5000 },
  );
});
