// No rule changes a result. `SEED=17` runs one case alone.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import type pg from "pg";
import { RULE_NAMES } from "../../planner/rules/rule-names.js";
import { rowsOf, startServer, type TestServer } from "../harness/server.js";
import { QueryGenerator, SCHEMA } from "./random-queries.js";

let server: TestServer;
let client: pg.Client;

beforeAll(async () => {
  server = await startServer();
  client = await server.connect();
  for (const statement of [...SCHEMA, ...new QueryGenerator(1).inserts()]) await client.query(statement);
  await client.query("SELECT spandrel.split('parent', 2), spandrel.split('parent', 5)");
});

afterAll(() => server.stop());

const seeds = (count: number) => (process.env.SEED ? [Number(process.env.SEED)] : [...Array(count).keys()]);

/** Equal numerics may show different scales, and which one a DISTINCT keeps is not defined. */
const canonical = (value: unknown) =>
  typeof value === "string" && /^-?\d+\.\d+$/.test(value) ? String(Number(value)) : value;

async function rowsWithout(rules: readonly string[], sql: string, ordered: boolean): Promise<string[]> {
  await client.query(`SET spandrel.disabled_rules = '${rules.join()}'`);
  const rows = (await rowsOf(client, sql)).map((row) => JSON.stringify(row.map(canonical)));
  return ordered ? rows : rows.sort();
}

test("random queries give the same rows with all rules, some rules and none", async () => {
  for (const seed of seeds(80)) {
    const generator = new QueryGenerator(seed);
    const { sql, ordered } = generator.query();
    const some = RULE_NAMES.filter(() => generator.below(5) === 0);
    const rows = await rowsWithout(RULE_NAMES, sql, ordered);
    expect({ seed, sql, rows: await rowsWithout([], sql, ordered) }).toEqual({ seed, sql, rows });
    expect({ seed, sql, some, rows: await rowsWithout(some, sql, ordered) }).toEqual({
      seed,
      sql,
      some,
      rows,
    });
  }
}, 60_000);

test("random predicates give the same rows with range extraction on and off", async () => {
  for (const seed of seeds(200)) {
    const sql = new QueryGenerator(seed).filteredScan();
    const rows = await rowsWithout(["ExtractRanges"], sql.replace(/\/\*@.*?\*\//, ""), false);
    expect({ seed, sql, rows: await rowsWithout([], sql, false) }).toEqual({ seed, sql, rows });
  }
}, 60_000);

test("a join of 64 tables is planned, and finds its row", async () => {
  const aliases = Array.from({ length: 64 }, (_, at) => `p${at}`);
  const links = aliases.slice(1).map((alias, at) => `${alias}.id = ${aliases[at]}.id + 0`);
  const sql = `SELECT p63.id FROM ${aliases.map((alias) => `parent ${alias}`).join()} WHERE p0.id = 3 AND ${links.join(" AND ")}`;
  expect(await rowsWithout([], sql, false)).toEqual(["[3]"]);
});

test("a pattern that is a parameter seeks by its prefix, if it has one", async () => {
  const sql = "SELECT id FROM parent /*@ FORCE_INDEX = parent_t_n */ WHERE t LIKE $1 ORDER BY id";
  for (const pattern of ["ab%", "%b", "a_", "\\a", ""]) {
    const scanned = await rowsOf(client, "SELECT id FROM parent WHERE (t || '') LIKE $1 ORDER BY id", [
      pattern,
    ]);
    expect(await rowsOf(client, sql, [pattern])).toEqual(scanned);
  }
  expect((await rowsOf(client, `EXPLAIN ${sql}`, ["ab%"])).join()).toContain(
    "seek: starts_with(t, like_prefix($1))",
  );
});
