import { expect, test } from "@jest/globals";
import { excusingPostgres, judge } from "./compare.js";

const [INT, NUMERIC, FLOAT] = [23, 1700, 701];
const column = (type, ...values) => ({ typeOids: [type], rows: values.map((value) => [value]) });
const error = (code) => ({ code, message: "" });
const EXACT = { isImprecise: false };
const LOOSE = { isImprecise: true };

test.each([
  ["unordered rows in another order", column(INT, "1", null), column(INT, null, "1"), EXACT, "passed"],
  ["another number of copies", column(INT, "1", "1", "2"), column(INT, "1", "2", "2"), EXACT, "failed"],
  [
    "ordered rows in another order",
    column(INT, "1", "2"),
    column(INT, "2", "1"),
    { ranks: [0, 1] },
    "failed",
  ],
  [
    "tied rows in another order",
    column(INT, "1", "2", "3"),
    column(INT, "2", "1", "3"),
    { ranks: [0, 0, 1] },
    "passed",
  ],
  ["another type", column(INT, "1"), column(NUMERIC, "1"), LOOSE, "failed"],
  ["another scale", column(NUMERIC, "1.0"), column(NUMERIC, "1.00"), EXACT, "failed"],
  ["another scale, if imprecise", column(NUMERIC, "10"), column(NUMERIC, "10.00"), LOOSE, "passed"],
  [
    "a numeric that is off by one",
    column(NUMERIC, "90071992547409920"),
    column(NUMERIC, "90071992547409921"),
    LOOSE,
    "failed",
  ],
  ["a float's last digit", column(FLOAT, "0.3"), column(FLOAT, "0.30000000000000004"), EXACT, "failed"],
  [
    "a float's last digit, if imprecise",
    column(FLOAT, "0.3"),
    column(FLOAT, "0.30000000000000004"),
    LOOSE,
    "passed",
  ],
  ["infinity for a number", column(FLOAT, "Infinity"), column(FLOAT, "1"), LOOSE, "failed"],
  ["no unique answer", column(INT, "1"), column(INT, "2"), { ambiguity: "LIMIT" }, "only run"],
  ["an error that the query can raise", error("22012"), column(INT), EXACT, "only run"],
  ["an error that it cannot", error("22003"), column(INT), EXACT, "failed"],
  ["a missing error", column(INT), error("42803"), undefined, "failed"],
  ["the same error", error("22012"), error("22012"), undefined, "both failed"],
  ["PostgreSQL's internal error", column(INT), excusingPostgres(error("XX000")), EXACT, "only run"],
  ["ours beside PostgreSQL's", error("XX000"), excusingPostgres(error("XX000")), EXACT, "failed"],
  ["the same internal error", error("XX000"), error("XX000"), undefined, "failed"],
])("%s", (_, actual, expected, annotation, outcome) => {
  expect(judge(actual, expected, annotation, new Set(["22012"])).outcome).toBe(outcome);
});
