// The command itself, as it is built.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { PROJECT_ROOT } from "../harness/server.js";
import { parseLogicTest } from "./logic-test.js";

const folder = mkdtempSync(join(tmpdir(), "spandrel-conformance-"));
afterAll(() => rmSync(folder, { recursive: true }));

function conformance(...args) {
  return new Promise((resolve) => {
    const main = join(PROJECT_ROOT, "dist", "conformance", "runner", "main.js");
    execFile(process.execPath, [main, ...args], (error, stdout, stderr) =>
      resolve({ exitCode: error?.code ?? 0, output: (stdout + stderr).replace(/ +/g, " ") }),
    );
  });
}

const RIGHT = `hash-threshold 8

# A comment
statement ok
CREATE TABLE t (a int, b text)

statement count 3
INSERT INTO t VALUES (10, 'x y'), (2, ''), (3, NULL)

statement error division by zero
SELECT 1 / 0

query ITR rowsort
SELECT a, b, a / 3.0 FROM t
----
10
x y
3.333
2
(empty)
0.667
3
NULL
1.000

query II
SELECT a > 2, a * -1.4 FROM t WHERE a < 10 ORDER BY a
----
0 -2
1 -4

onlyif mysql # DIV
query I nosort
SELECT 7 DIV 2
----
3

skipif mysql
query I valuesort label-1
SELECT a FROM t
----
3 values hashing to ${createHash("md5").update("10\n2\n3\n").digest("hex")}

onlyif sqlite
halt

query I valuesort label-1
SELECT a FROM t ORDER BY a DESC

halt

statement ok
nonsense
`;

const WRONG = `query I nosort same
SELECT 1 WHERE 1 < 2
----
2

query I nosort same
SELECT 2

statement error
SELECT 1
`;

test("scripts and sqllogictest files give a table, JUnit XML and an exit code", async () => {
  mkdirSync(join(folder, "files", "good"), { recursive: true });
  writeFileSync(join(folder, "files", "good", "right.test"), RIGHT.replaceAll("\n", "\r\n"));
  writeFileSync(join(folder, "files", "wrong.slt"), WRONG);
  const junit = join(folder, "junit.xml");
  const { exitCode, output } = await conformance(
    "--scripts",
    "bits/",
    "--sqllogictest",
    join(folder, "files"),
    "--junit",
    junit,
  );
  expect(output).toContain("| scripts: bits | 1 | 0 |");
  expect(output).toContain("| sqllogictest: files/good | 7 | 0 |");
  expect(output).toContain("| sqllogictest: files | 0 | 3 |");
  expect(output).toContain("line 1: expected: 2\nbut got: 1");
  expect(readFileSync(junit, "utf8")).toMatch(/<testsuites tests="3" failures="1"/);
  expect(exitCode).toBe(1);
});

test("random queries agree with the reference engine", async () => {
  const { exitCode, output } = await conformance("--random", "200");
  expect(output).toMatch(/against the reference engine \| 1[789]\d \| 0 \|/);
  expect(exitCode).toBe(0);
});

test("a folder without files is an error, not a pass", async () => {
  mkdirSync(join(folder, "empty"));
  const { exitCode, output } = await conformance("--sqllogictest", join(folder, "empty"));
  expect([exitCode, output]).toEqual([2, expect.stringContaining("has no *.test or *.slt files")]);
});

test("an unknown record is refused with its line", () => {
  expect(() => parseLogicTest("\nloop i 0 9\n")).toThrow('line 2: "loop" is not a sqllogictest record');
});
