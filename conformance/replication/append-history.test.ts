import { checkAppends } from "./append-history.js";

const append = (key, value) => ({ kind: "append", key, value });
const read = (key, ...list) => ({ kind: "read", key, list });
const entry = (start, end, operations, outcome = "committed") => ({ start, end, outcome, operations });
const check =
  (history, ...lists) =>
  () =>
    checkAppends(history, new Map(lists.entries()));

test("accepts a read that overlaps a write, and either fate of an unknown outcome", () => {
  expect(check([entry(1, 4, [append(0, 7)]), entry(2, 3, [read(0)])], [7])).not.toThrow();
  expect(check([entry(1, 2, [append(0, 7)], "unknown"), entry(3, 4, [read(0)])], [7])).not.toThrow();
  expect(check([entry(1, 2, [append(0, 7)], "unknown")], [])).not.toThrow();
});

test.each([
  ["a stale read", [entry(1, 2, [append(0, 7)]), entry(3, 4, [read(0)])], [[7]], "no serial order"],
  [
    "write skew",
    [entry(1, 3, [read(0), append(1, 7)]), entry(2, 4, [read(1), append(0, 8)])],
    [[8], [7]],
    "no serial order",
  ],
  ["a lost commit", [entry(1, 2, [append(0, 7)])], [[]], "lost"],
  ["a torn commit", [entry(1, 2, [append(0, 7), append(1, 8)], "unknown")], [[7], []], "torn"],
  ["an aborted write", [entry(1, 2, [append(0, 7)], "aborted")], [[7]], "not undone"],
  ["a dirty read", [entry(1, 4, [append(0, 7)], "aborted"), entry(2, 3, [read(0, 7)])], [[]], "never was"],
])("finds %s", (_, history, lists, message) => {
  expect(check(history, ...lists)).toThrow(message);
});
