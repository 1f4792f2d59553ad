// A search through a GIN index gives the rows that reading the whole table does, through every kind of change.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const SETUP = `
  CREATE TABLE posts (id int PRIMARY KEY, tags int[], labels text[], data jsonb, body text);
  CREATE INDEX by_tags ON posts USING gin (tags, labels);
  INSERT INTO posts SELECT n,
    CASE n % 50 WHEN 0 THEN '{}' WHEN 1 THEN NULL WHEN 2 THEN '{NULL,3}' ELSE ARRAY[n % 7, n % 11, n % 101] END,
    ARRAY['l' || n % 13, 'é' || n % 3],
    CASE n % 20 WHEN 0 THEN '["k1", 5, [6]]' WHEN 1 THEN '"k1"' WHEN 2 THEN '{}' WHEN 3 THEN NULL
      ELSE jsonb_build_object('k' || n % 9, (n % 4)::numeric(4, 2), 'deep', jsonb_build_array(jsonb_build_object('n', n % 31))) END,
    'cats' || n % 17 || ' chase mice' || n % 5
  FROM generate_series(1, 3000) n;
  CREATE INDEX by_data ON posts USING gin (data jsonb_path_ops);
  CREATE INDEX by_words ON posts USING gin (to_tsvector('english', body)) WHERE id > 10`;

const words = (query) => `id > 10 AND to_tsvector('english', body) @@ to_tsquery('english', '${query}')`;
const SEARCHES = [
  ...["@> '{3,4}'", "@> '{3,3}'", "@> '{}'", "&& '{100,99}'", "<@ '{1,2,3,4}'"].map((test) => `tags ${test}`),
  "'{5}' <@ tags AND id % 2 = 0",
  "labels @> '{l3,é1}'",
  ...[`'{"k4": 1}'`, `'{"deep": [{"n": 7}], "k1": 2.0}'`, "'{}'", "'5'", "'[[6]]'"].map(
    (part) => `data @> ${part}`,
  ),
  ...["? 'k1'", "?| '{k2,k3}'", "?& '{k2,deep}'", "?& '{}'"].map((test) => `data ${test}`),
  ...["cats3 & mice2", "cats3 | !mice2", "(cats1 | cats2) & !mice1", "cats1:*", "cats4 <-> chase"].map(words),
];

describe.each([0, 2])("with %i nodes", (nodes) => {
  let server;
  let client;

  beforeAll(async () => {
    server = await startServer({ nodes });
    client = await server.connect();
    await client.query(SETUP);
  });
  afterAll(() => server.stop());

  async function expectSameRows() {
    for (const search of SEARCHES) {
      const sql = `SELECT id FROM posts WHERE ${search}`;
      expect((await rowsOf(client, `EXPLAIN ${sql}`)).join()).toMatch(/by_(tags|data|words)/);
      const all = await rowsOf(client, `SELECT id FROM posts @{FORCE_INDEX=_base_table} WHERE ${search}`);
      expect(all.length).toBeGreaterThan(0);
      expect(await rowsOf(client, `${sql} ORDER BY id + 0`)).toEqual(all.toSorted((a, b) => a[0] - b[0]));
    }
  }

  test("as built", expectSameRows);

  test("with a transaction's own changes, and after they are undone", async () => {
    await client.query(`BEGIN;
      UPDATE posts SET tags = tags || 4, data = '{"k4": 1.0}', body = body || ' cats3' WHERE id % 3 = 0;
      UPDATE posts SET id = id + 10000 WHERE tags @> '{3}';
      DELETE FROM posts WHERE id % 7 = 0`);
    await expectSameRows();
    await client.query("ROLLBACK");
    await expectSameRows();
  });

  test("after a rename, a rewrite and an online rebuild", async () => {
    await client.query("ALTER TABLE posts RENAME tags TO other");
    await client.query("UPDATE posts SET other = '{3,4}' WHERE id = 1");
    await client.query("ALTER TABLE posts RENAME other TO tags; ALTER TABLE posts ALTER tags TYPE int8[]");
    await client.query("REINDEX INDEX CONCURRENTLY by_data");
    await expectSameRows();
  });

  test("a parameter's terms are found when it runs", async () => {
    const count = (tags) => rowsOf(client, "SELECT count(*)::int FROM posts WHERE tags && $1", [tags]);
    expect([await count([100]), await count([]), await count(null)]).toEqual([[[26]], [[0]], [[0]]]);
  });

  test("a serializable search conflicts with a row that would have matched", async () => {
    const other = await server.connect();
    await client.query("BEGIN; SELECT FROM posts WHERE tags @> '{777}'");
    await other.query("INSERT INTO posts (id, tags) VALUES (-1, '{777}')");
    expect(await errorCodeOf(client.query("INSERT INTO posts (id) VALUES (-2); COMMIT"))).toBe("40001");
    await client.query("ROLLBACK");
  });
});
