import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { compileLike } from "./like.js";

const strings = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });

test("LIKE agrees with the same pattern as a regular expression", () => {
  fc.assert(
    fc.property(strings("a", "b", "😀"), strings("a", "b", "😀", "%", "%", "_"), (value, pattern) => {
      const regex = new RegExp(`^${pattern.replaceAll("%", ".*").replaceAll("_", ".")}$`, "u");
      expect(compileLike(pattern)(value)).toBe(regex.test(value));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
