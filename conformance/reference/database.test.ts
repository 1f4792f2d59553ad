import { beforeAll, expect, test } from "@jest/globals";
import { loadParser } from "../../planner/parser/parse.js";
import { ReferenceDatabase } from "./database.js";
import { TooMuchWork } from "./evaluation.js";

let database;
const textOf = (sql) =>
  database
    .execute(sql)
    .rows.map((row) => row.map(String).join())
    .join(" ");

beforeAll(async () => {
  await loadParser();
  database = new ReferenceDatabase();
  database.execute("CREATE TABLE t (k int, a int, n numeric, f float8, PRIMARY KEY (k))");
  database.execute(
    "INSERT INTO t VALUES (1, 1, 1.0, 0.1), (2, 1, 1.00, 0.2), (3, 2, 5, 1e300), (4, NULL, NULL, NULL)",
  );
});

test.each([
  [
    "SELECT x.k, y.k FROM t x FULL JOIN t y ON x.k = y.a + 2 ORDER BY 1, 2",
    "1,null 2,null 3,1 3,2 4,3 null,4",
  ],
  ["SELECT k, k NOT IN (SELECT a FROM t) FROM t WHERE k > 1 ORDER BY k", "2,f 3,null 4,null"],
  [
    "SELECT a, count(*), grouping(a) FROM t GROUP BY ROLLUP (a) ORDER BY 3, 1",
    "1,2,0 2,1,0 null,1,0 null,4,1",
  ],
  ["SELECT sum(k) OVER (ORDER BY a RANGE 1 PRECEDING EXCLUDE TIES) FROM t ORDER BY k", "1 2 6 4"],
  ["SELECT a FROM t EXCEPT ALL SELECT 1 ORDER BY 1", "1 2 null"],
  ["WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n % 3 + 1 FROM r) SELECT * FROM r ORDER BY n", "1 2 3"],
  ["SELECT a, unnest('{7,7}'::int[]) FROM t ORDER BY a DESC FETCH FIRST ROW WITH TIES", "null,7 null,7"],
  ["SELECT a FROM t ORDER BY a FETCH FIRST ROW WITH TIES", "1 1"],
])("%s", (sql, expected) => expect(textOf(sql)).toBe(expected));

test("an ordered result says which rows may change places", () => {
  expect(database.execute("SELECT k FROM t ORDER BY a").ranks).toEqual([0, 0, 1, 2]);
  expect(database.execute("SELECT k FROM t").ranks).toBeUndefined();
});

test.each([
  ["SELECT sum(f) FROM t WHERE k < 3", true],
  ["SELECT DISTINCT n FROM t", true],
  ["SELECT min(n) FROM t", true],
  ["SELECT max(n), sum(n) FROM t", false],
])("whether %s is imprecise", (sql, isImprecise) => {
  expect(database.execute(sql)).toMatchObject({ isImprecise, ambiguity: undefined });
});

test.each([
  ["SELECT k FROM t ORDER BY a LIMIT 1", true],
  ["SELECT k FROM t ORDER BY a LIMIT 2", false],
  ["SELECT a FROM t ORDER BY a LIMIT 1", false],
  ["SELECT (SELECT k FROM t OFFSET 3)", true],
  ["SELECT DISTINCT ON (a) k FROM t ORDER BY a", true],
  ["SELECT DISTINCT ON (a) k FROM t ORDER BY a, k", false],
  ["SELECT k, row_number() OVER (ORDER BY a) FROM t", true],
  ["SELECT k, rank() OVER (ORDER BY a) FROM t", false],
  ["SELECT array_agg(k) FROM t", true],
  ["SELECT array_agg(k ORDER BY k) FROM t", false],
  ["SELECT any_value(k) FROM t", true],
  ["SELECT min(n)::text FROM t", true],
  ["SELECT sum(f) FROM t", true],
])("whether %s has more than one right answer", (sql, isAmbiguous) => {
  expect(database.execute(sql).ambiguity !== undefined).toBe(isAmbiguous);
});

test("a write reads the table as it was, and can be rolled back", () => {
  const inside = database.rolledBack(() => {
    database.execute("UPDATE t SET a = (SELECT sum(a) FROM t) WHERE k < 3");
    database.execute("DELETE FROM t WHERE a IS NULL");
    return textOf("SELECT a FROM t ORDER BY k");
  });
  expect([inside, textOf("SELECT a FROM t ORDER BY k")]).toEqual(["4 4 2", "1 1 2 null"]);
});

test("a runaway query is given up", () => {
  expect(() => database.execute("SELECT count(*) FROM generate_series(1, 1000000000)")).toThrow(TooMuchWork);
});
