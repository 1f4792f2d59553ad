import { beforeAll, expect, test } from "@jest/globals";
import { sameSyntax } from "./nodes.js";
import { MAX_TEXT_BYTES } from "./limits.js";
import { loadParser, parseStatements } from "./parse.js";

beforeAll(loadParser);

const treeOf = (sql) => Object.values(parseStatements(sql)[0].node)[0];

function failureOf(sql) {
  try {
    parseStatements(sql);
  } catch (error) {
    return { code: error.code, location: error.fields.location };
  }
  throw new Error("it parsed");
}

test("each statement comes with its own text", () => {
  expect(parseStatements("SELECT 'é';; SELECT 2").map(({ text }) => text.trim())).toEqual([
    "SELECT 'é'",
    "SELECT 2",
  ]);
  expect(parseStatements("")).toEqual([]);
});

test("errors have a SQLSTATE and a location in bytes", () => {
  expect(failureOf("SELECT '😀' FROM FROM")).toEqual({ code: "42601", location: 19 });
  expect(failureOf("oops")).toEqual({ code: "42601", location: 0 });
  expect(failureOf("SELECT sum(1) OVER (ROWS UNBOUNDED FOLLOWING)").code).toBe("42P20");
  expect(failureOf("SELECT '\0'").code).toBe("22021");
});

test("text that is too long or too deep is refused, and parsing goes on working", () => {
  expect(failureOf(" ".repeat(MAX_TEXT_BYTES + 1)).code).toBe("54000");
  expect(failureOf(`SELECT ${"(".repeat(20000)}1${")".repeat(20000)}`).code).toBe("54001");
  expect(parseStatements("SELECT 1")).toHaveLength(1);
});

test.each([
  [
    "SELECT a IN UNNEST($1), b NOT IN unnest (c), 'IN UNNEST(x)'",
    "SELECT a = ANY($1), b <> ALL(c), 'IN UNNEST(x)'",
  ],
  ["CREATE TABLE t (a ARRAY<STRING(MAX)> NOT NULL, )", "CREATE TABLE t (a STRING(MAX)[] NOT NULL)"],
  ["CREATE INDEX i ON t (a) STORING (b)", "CREATE INDEX i ON t (a) INCLUDE (b)"],
  ["SELECT 1 FROM t @{JOIN_METHOD=HASH_JOIN}", "SELECT 1 FROM t"],
])("%s means %s", (spanner, postgres) => {
  expect(sameSyntax(treeOf(spanner), treeOf(postgres))).toBe(true);
});

test.each([
  "CREATE TABLE Sale (shop INT64, n INT64) PRIMARY KEY (Shop, n DESC), INTERLEAVE IN PARENT Store ON DELETE CASCADE",
  "CREATE TABLE sale (shop bigint, n bigint, PRIMARY KEY (shop ASC, n DESC)) INTERLEAVE IN PARENT store ON DELETE CASCADE",
])("%s is an interleaved table", (sql) => {
  const table = treeOf(sql);
  expect(table.interleave).toMatchObject({ parent: { relname: "store" }, onDelete: "cascade" });
  expect(table.tableElts[2].Constraint).toMatchObject({
    keys: [{ String: { sval: "shop" } }, { String: { sval: "n" } }],
    descending: [false, true],
  });
});

test("an index may be null-filtered and interleaved", () => {
  const [, second] = parseStatements(
    "SELECT 1; CREATE UNIQUE NULL_FILTERED INDEX i ON t (a) STORING (b), INTERLEAVE IN p",
  );
  expect(second.node.IndexStmt).toMatchObject({
    unique: true,
    nullFiltered: true,
    interleave: { parent: { relname: "p" } },
  });
});

test("FORCE_INDEX belongs to the table before it, in either spelling", () => {
  const { fromClause } = treeOf('SELECT 1 FROM a@{FORCE_INDEX=ByDay} x, b, c /*@ FORCE_INDEX = "ByDay" */');
  expect(fromClause.map(({ RangeVar }) => RangeVar.forcedIndex)).toEqual(["byday", undefined, "ByDay"]);
});

test("an error after Spanner's syntax points into the user's text", () => {
  const sql = "CREATE TABLE t (a ARRAY<INT64>) PRIMARY KEY (a), INTERLEAVE IN PARENT p ON DELETE NOTHING";
  expect(failureOf(sql)).toEqual({ code: "42601", location: sql.indexOf("NOTHING") });
});
