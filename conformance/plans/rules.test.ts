// The planner's harder cases. That no rule changes a result is checked by the random queries, in ../random.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import type pg from "pg";
import { answerOf } from "../harness/answer.js";
import { rowsOf, startServer, type TestServer } from "../harness/server.js";
import { setupText } from "../random/engines.js";
import { render } from "../random/fragment.js";
import { POSTGRES } from "../random/queries/dialects.js";
import { Draft } from "../random/queries/draft.js";
import { condition } from "../random/queries/expressions.js";
import { tableAs } from "../random/queries/from.js";
import { smallDatabase } from "../random/schema/small.js";
import { Random, seeds } from "../simulation/random.js";

let server: TestServer;
let client: pg.Client;

beforeAll(async () => {
  server = await startServer();
  client = await server.connect();
  await client.query(`
    CREATE TABLE parent (id int PRIMARY KEY, n numeric(6,2), t text);
    CREATE INDEX parent_t_n ON parent (t DESC, n NULLS FIRST);
    INSERT INTO parent SELECT g, g % 3, (ARRAY['', 'a', 'ab', 'abc', 'b', 'é'])[g % 7] FROM generate_series(0, 11) g`);
  await client.query("SELECT spandrel.split('parent', 2), spandrel.split('parent', 5)");
});

afterAll(() => server.stop());

test.each(seeds(4))(
  "random predicates give the same rows with range extraction on and off (SEED=%i)",
  async (seed) => {
    const random = new Random(seed);
    const database = smallDatabase(random);
    const own = await server.connect({ database: await server.createDatabase() });
    for (const statement of setupText(database.setup, false)) await own.query(statement);
    async function rowsWithout(rule, sql) {
      await own.query(`SET spandrel.disabled_rules = '${rule}'`);
      const answer = await answerOf(own, sql);
      return answer.rows?.map((row) => JSON.stringify(row)).sort() ?? answer.code;
    }
    for (let count = 0; count < 50; count++) {
      const table = random.pick(database.tables);
      const draft = new Draft(random, { ...database, hasExtremes: false }, POSTGRES);
      const scope = { columns: tableAs(draft, table).columns, outer: [], repeats: 1, depth: 0 };
      const where = render(condition(draft, scope, 3));
      const index = random.pick(["_base_table", ...table.indexes]);
      const sql = `SELECT * FROM ${table.name} /*@ FORCE_INDEX = ${index} */ r0 WHERE ${where}`;
      // Whether an error is reached depends on which rows are read.
      if (draft.possibleErrors.size > 0) continue;
      const rows = await rowsWithout("ExtractRanges", `SELECT * FROM ${table.name} r0 WHERE ${where}`);
      expect({ sql, rows: await rowsWithout("", sql) }).toEqual({ sql, rows });
      expect(rows).toBeInstanceOf(Array);
    }
  },
);

test.each([
  ["id", (at) => at * 2],
  ["id::int8", (at) => at * 2],
  ["n", (at) => `${at}.00`],
  ["n", (at) => at / 2],
  ["n::float8", (at) => at * 2],
  ["t", (at) => `'${"abé".slice(0, at)}${"x".repeat(at >> 2)}'`],
  ["t::char(3)", (at) => `'a${" ".repeat(at)}'`],
])("a long OR of %s = a constant gives what its comparisons do", async (subject, literalAt) => {
  const test = Array.from({ length: 20 }, (_, at) => `${subject} = ${literalAt(at)}`).join(" OR ");
  const queries = [
    `SELECT id, ${test} FROM parent`,
    `SELECT id FROM parent WHERE ${test}`,
    `SELECT id FROM parent WHERE NOT (${test})`,
  ];
  for (const sql of queries) {
    await client.query("SET spandrel.disabled_rules = 'OrAsList'");
    const compared = await rowsOf(client, `${sql} ORDER BY id`);
    await client.query("RESET spandrel.disabled_rules");
    expect(await rowsOf(client, `${sql} ORDER BY id`)).toEqual(compared);
  }
});

test("a long OR of equalities becomes a list", async () => {
  const test = Array.from({ length: 20 }, (_, at) => `(id > 0 AND t = 't${at}')`).join(" OR ");
  expect((await rowsOf(client, `EXPLAIN SELECT * FROM parent WHERE ${test}`)).join()).toContain("t = ANY (");
});

test("a join of system tables does not pair every column with all of the same name", async () => {
  const own = await server.connect({ database: await server.createDatabase() });
  for (let table = 0; table < 100; table++) await own.query(`CREATE TABLE t${table} (id int, name text)`);
  const plan = await rowsOf(
    own,
    `EXPLAIN ANALYZE SELECT atttypid FROM information_schema.columns JOIN pg_class ON relname = table_name
     JOIN pg_attribute ON attrelid = pg_class.oid AND attname = column_name WHERE table_schema = 'public'`,
  );
  const joined = [...plan.join("\n").matchAll(/Join.* rows=(\d+)/g)].map(([, rows]) => Number(rows));
  expect(joined).toHaveLength(2);
  expect(Math.max(...joined)).toBeLessThan(100 * 100);
});

test("an OR of computed values reads an index for each branch", async () => {
  await client.query(`CREATE TABLE login (id int PRIMARY KEY, email text); CREATE INDEX ON login (lower(email));
    INSERT INTO login SELECT n, 'U' || n FROM generate_series(1, 20000) n; ANALYZE`);
  const sql = "SELECT id FROM login WHERE lower(email) = lower($1) OR id = $2";
  const ids = (await rowsOf(client, sql, ["u7", 9])).flat().map(Number);
  expect(ids.sort((left, right) => left - right)).toEqual([7, 9]);
  expect(await rowsOf(client, sql, ["u7", 7])).toEqual([[7]]);
  expect((await rowsOf(client, `EXPLAIN ${sql}`, ["u7", 9])).join()).toContain("login_lower_idx");
});

test("a join of 64 tables is planned, and finds its row", async () => {
  const aliases = Array.from({ length: 64 }, (_, at) => `p${at}`);
  const links = aliases.slice(1).map((alias, at) => `${alias}.id = ${aliases[at]}.id + 0`);
  const sql = `SELECT p63.id FROM ${aliases.map((alias) => `parent ${alias}`).join()} WHERE p0.id = 3 AND ${links.join(" AND ")}`;
  expect(await rowsOf(client, sql)).toEqual([[3]]);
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
