import { expect, test } from "@jest/globals";
import { compareCounts, formatCounts, parseCounts } from "./counts.js";

test("a gain in one file does not hide a fall in another", () => {
  const recorded = parseCounts("a/kept 5\na/worse 7\nb/not-replayed 9\n");
  const replayed = parseCounts("a/kept 5\na/worse 6\na/new 100\n");
  expect(compareCounts(recorded, replayed)).toEqual({
    fell: [{ file: "a/worse", before: 7, after: 6 }],
    rose: [{ file: "a/new", before: 0, after: 100 }],
  });
});

test("counts are written in order, and a damaged line is refused", () => {
  expect(formatCounts(parseCounts("b 2\n\na 1\n"))).toBe("a 1\nb 2\n");
  expect(() => parseCounts("a many\n")).toThrow("a many");
});
