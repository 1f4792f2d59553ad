import { beforeAll, expect, test } from "@jest/globals";
import { Catalog } from "../../sql/catalog/catalog.js";
import { BUILT_IN_SCHEMAS } from "../../sql/catalog/definitions.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { forEachObject } from "../parser/nodes.js";
import { loadParser, parseStatements } from "../parser/parse.js";
import { outerReferences } from "../plan/walk.js";
import { resolveStatement } from "./statement.js";

beforeAll(loadParser);

const context = {
  catalog: Catalog.EMPTY,
  databaseOid: 1,
  searchPath: [BUILT_IN_SCHEMAS.pg_catalog],
  environment: DEFAULT_ENVIRONMENT,
};
const resolve = (sql) => resolveStatement(parseStatements(sql)[0].node, context, []);
const valueOf = (expression) => resolve(`SELECT ${expression}`).plan.assignments[0].value;
const numbers = (count) => Array.from({ length: count }, (_, index) => index);

function nodesOf(plan, kind) {
  const found = [];
  // Types and functions are left out by their JSON forms.
  const plain = JSON.parse(JSON.stringify(plan));
  forEachObject(plain, (object) => object.kind === kind && found.push(object));
  return found;
}

test("an IN list of constants is one array, whatever casts they need", () => {
  const { kind, array } = valueOf(`1.5 IN (${numbers(20000).join()})`);
  expect([kind, array.kind, array.value.elements.length]).toEqual(["Quantified", "Constant", 20000]);
});

test("a long chain of unions is one operator", () => {
  const { plan } = resolve(
    numbers(1000)
      .map((n) => `SELECT ${n}`)
      .join(" UNION ALL "),
  );
  expect(plan.branches).toHaveLength(1000);
});

test.each([
  ["operators", `SELECT ${numbers(2000).join("+")}`],
  ["subqueries", `${"SELECT * FROM (".repeat(300)}SELECT 1${") s".repeat(300)}`],
  [
    "joins",
    `SELECT FROM ${numbers(700)
      .map((n) => `abs(1) t${n}`)
      .join()}`,
  ],
])("too many nested %s are refused", (_, sql) => {
  expect(() => resolve(sql)).toThrow(expect.objectContaining({ code: "54001" }));
});

test.each([
  ["date '2020-01-31'", "Constant"],
  ["timestamptz '2020-01-31 00:00+02'", "Constant"],
  ["date '01/02/2020'", "Call"],
  ["timestamptz '2020-01-31 00:00'", "Call"],
  ["timestamp 'now'", "Call"],
])("%s is a %s, by whether a setting or the time could change it", (literal, kind) => {
  expect(valueOf(literal).kind).toBe(kind);
});

test.each([
  "(SELECT 1) BETWEEN 0 AND 2",
  "nullif((SELECT 1), 2)",
  "CASE (SELECT 1) WHEN 1 THEN 1 WHEN 2 THEN 2 END",
  "((SELECT 1), 2) < (3, 4)",
  "((SELECT 1), 2) IN ((1, 2), (3, 4))",
  "sum((SELECT x)) FROM generate_series(1, 2) x GROUP BY ROLLUP (x)",
])("the subquery in %s is planned once, and nothing is left unbound", (text) => {
  const { plan } = resolve(`SELECT ${text}`);
  expect(nodesOf(plan, "Subquery")).toHaveLength(1);
  expect(outerReferences(plan).size).toBe(0);
});

test.each([
  ["WITH c AS (SELECT 1) TABLE c", 0],
  ["WITH c AS (SELECT 1) SELECT 2", 0],
  ["WITH c AS (SELECT 1) SELECT FROM c, c d", 1],
  ["WITH c AS (SELECT random()) TABLE c", 1],
  ["WITH c AS MATERIALIZED (SELECT 1) TABLE c", 1],
])("%s keeps %i common tables", (sql, count) => {
  expect(nodesOf(resolve(sql).plan, "With")).toHaveLength(count);
});

test("an error is placed at the part of the text that caused it", () => {
  const sql = "SELECT 1 + 2 + 'x'";
  expect(() => resolve(sql)).toThrow(
    expect.objectContaining({
      code: "22P02",
      fields: expect.objectContaining({ location: sql.indexOf("'x'") }),
    }),
  );
});
