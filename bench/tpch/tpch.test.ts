import { expect, test } from "@jest/globals";
import { firstDifference } from "../answers.js";
import { QUERY_COUNT, queryText } from "./queries.js";

test("answers agree despite order, padding and rounding, and not otherwise", () => {
  const expected = [
    ["a  ", "0.3333333333333333333"],
    ["b  ", null],
  ];
  expect(
    firstDifference(expected, [
      ["b", null],
      ["a", "0.3333333333333333"],
    ]),
  ).toBeUndefined();
  expect(
    firstDifference(expected, [
      ["b", null],
      ["a", "0.33334"],
    ]),
  ).toMatch("0.33334");
  expect(firstDifference(expected, [["b", null]])).toBe("1 rows, not 2");
});

test("every placeholder of every query gets a value", () => {
  for (let number = 1; number <= QUERY_COUNT; number++) {
    for (const seed of [undefined, 1]) expect(queryText(number, 1, seed)).not.toMatch(/undefined|\[/);
  }
});
