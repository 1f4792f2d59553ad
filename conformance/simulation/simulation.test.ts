// The simulation takes over its process's timers, so it runs in children.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import { checkHistory } from "./history.js";

const MAIN = fileURLToPath(new URL("../../dist/conformance/simulation/main.js", import.meta.url));

function simulate(...options) {
  return new Promise((resolve) =>
    execFile(process.execPath, [MAIN, ...options], (_error, stdout, stderr) => resolve(stdout + stderr)),
  );
}

test("300 seeds of crashes, power losses, lost messages and moves pass, and a seed replays by itself", async () => {
  const output = await simulate("--seeds", "300", "--digests");
  expect(output.split("\n").filter((line) => line.includes("failed:"))).toEqual([]);
  expect(output).toContain("300 of 300 seeds passed");
  for (const reached of [
    "crashes before a checkpoint is synced",
    "crashes while recovering",
    "writes lost with the power",
    "lost messages",
    "failed writes",
    "moves",
  ])
    expect(output).toMatch(new RegExp(`[1-9]\\d* ${reached}\n`));

  const [digest] = /seed 123 digest .*\n/.exec(output);
  expect(await simulate("--replay", "123", "--digests")).toContain(digest);
});

const read = (id, value) => ({ kind: "read", first: id, last: id, cells: value ? [[id, value]] : [] });
const write = (id, value) => ({ kind: "write", id, value });

/** It runs from `time` to `time + 1`, and reads and commits at `time`. */
function attempt(time, steps, fields = {}) {
  const readsHold = steps.some(({ kind }) => kind === "write") ? "atCommit" : "atSnapshot";
  const times = { startedMs: time, acknowledgedMs: time + 1, readTimestamp: time, commitTimestamp: time };
  return { name: `T${time}`, readsHold, steps, outcome: "committed", ...times, ...fields };
}

test.each([
  [
    "a lost commit",
    [attempt(2, [write(1, 1)]), attempt(4, [read(1)])],
    "T4 read cells 1 to 1 as [], not [1,1]",
  ],
  [
    "write skew",
    [attempt(2, [read(1), write(2, 1)]), attempt(3, [read(2), write(1, 2)])],
    "T3 read cells 2 to 2",
  ],
  [
    "a dirty read",
    [attempt(2, [write(1, 1)], { outcome: "aborted" }), attempt(4, [read(1, 1)])],
    "never committed",
  ],
  [
    "a stale snapshot",
    [attempt(2, [write(1, 1)]), attempt(4, [read(1)], { readTimestamp: 1 })],
    "T4 came before T2",
  ],
  [
    "half a commit",
    [attempt(2, [write(1, 1), write(2, 2)], { outcome: "unknown" }), attempt(4, [read(1, 1), read(2)])],
    "T4 read cells 2 to 2",
  ],
  [
    "a lost update",
    [
      attempt(2, [write(1, 1)]),
      attempt(3, [read(1), write(1, 2)], { readsHold: "atSnapshot", readTimestamp: 1 }),
    ],
    "T3 overwrote",
  ],
])("the check refuses %s", (_name, history, message) => {
  expect(() => checkHistory(history)).toThrow(message);
});
