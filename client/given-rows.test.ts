import { expect, test } from "@jest/globals";
import { fingerprintOf, GivenRows } from "./given-rows.js";

/** The rows of a second run that are not crossed off, or null if some given row is missing from it. */
function restOf(given, rerun, maxRemembered) {
  const rows = new GivenRows(maxRemembered);
  for (const text of given) rows.add(fingerprintOf([text]));
  const checklist = rows.checklist();
  const rest = rerun.filter((text) => !checklist.crossOff(fingerprintOf([text])));
  return checklist.isComplete() ? rest : null;
}

test("given rows are known in any order, each as often as it was given", () => {
  expect(restOf(["a", "a", null], ["null", "a", "b", null, "a", "a"])).toEqual(["null", "b", "a"]);
  expect(restOf(["a", "a"], ["a", "b"])).toBeNull();
});

test("past the limit they must come first", () => {
  expect(restOf(["a", "b", "c"], ["c", "a", "b", "d"], 2)).toEqual(["d"]);
  expect(restOf(["a", "b", "c"], ["d", "a", "b", "c"], 2)).toBeNull();
});
