// What applications do all day. Each operation runs at two sizes, which count the rows that it works on.
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import Cursor from "pg-cursor";
import type { TextRow } from "../systems/system.js";

export interface Attempt {
  readonly client: pg.Client;
  readonly url: string;
  readonly size: number;
  /** Varies from one attempt to the next, from 1 to 10,000. */
  readonly key: number;
}

export interface Operation {
  readonly name: string;
  readonly sizes: readonly number[];
  /** Gives rows, if all systems must give the same. */
  run(attempt: Attempt): Promise<readonly TextRow[] | void>;
}

const ONE = [1];
const FEW = [1, 100];
const MANY = [10, 10_000];

const numbers = (first: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => first + index);
const textRows = async (client: pg.Client, query: pg.QueryConfig): Promise<TextRow[]> =>
  (await client.query({ ...query, rowMode: "array" })).rows as TextRow[];

/** `$1` and `$2` are the first and last of `size` consecutive ids. */
function ranged(name: string, sizes: readonly number[], text: string, statementName?: string): Operation {
  return {
    name,
    sizes,
    run: ({ client, key, size }) =>
      textRows(client, { name: statementName, text, values: [key, key + size - 1] }),
  };
}

const ofOrders = (name: string, select: string, rest = ""): Operation =>
  ranged(name, MANY, `SELECT ${select} FROM orders WHERE id BETWEEN $1 AND $2 ${rest}`);
const ofCustomers = (name: string, select: string, rest = ""): Operation =>
  ranged(name, MANY, `SELECT ${select} FROM customers WHERE id BETWEEN $1 AND $2 ${rest}`);

function query(
  name: string,
  sizes: readonly number[],
  make: (attempt: Attempt) => pg.QueryConfig,
): Operation {
  return { name, sizes, run: (attempt) => textRows(attempt.client, make(attempt)) };
}

/** Each statement is a round trip. */
function statements(
  name: string,
  sizes: readonly number[],
  make: (attempt: Attempt) => readonly string[],
): Operation {
  return {
    name,
    sizes,
    async run(attempt) {
      for (const text of make(attempt)) await attempt.client.query(text);
    },
  };
}

const READS: readonly Operation[] = [
  ranged("Key range", FEW, "SELECT * FROM customers WHERE id BETWEEN $1 AND $2"),
  ranged("Key range, prepared", FEW, "SELECT * FROM orders WHERE id BETWEEN $1 AND $2", "key_range"),
  query("Key list", [3, 1000], ({ key, size }) => ({
    text: "SELECT id, total FROM orders WHERE id = ANY ($1)",
    values: [numbers(0, size).map((step) => key + step * 89)],
  })),
  query("Key list, as literals", [3, 1000], ({ key, size }) => ({
    text: `SELECT id, total FROM orders WHERE id IN (${numbers(key, size).join(", ")})`,
  })),
  query("Unique index", ONE, ({ key }) => ({
    text: "SELECT id, name FROM customers WHERE email = $1",
    values: [`user${key}@example.com`],
  })),
  ranged("Secondary index", FEW, "SELECT id, total FROM orders WHERE customer_id BETWEEN $1 AND $2"),
  query("Page by key", [10, 1000], ({ key, size }) => ({
    text: "SELECT id, total FROM orders WHERE placed_at < $1 ORDER BY placed_at DESC LIMIT $2",
    values: [new Date(Date.UTC(2024, 5, 1, 0, key)).toISOString(), size],
  })),
  query("Page by offset", MANY, ({ size }) => ({
    text: "SELECT * FROM orders ORDER BY id LIMIT 20 OFFSET $1",
    values: [size],
  })),
  query("Top rows, unindexed", [10, 1000], ({ size }) => ({
    text: "SELECT id FROM orders ORDER BY total DESC, id LIMIT $1",
    values: [size],
  })),
  ranged(
    "Join to parents",
    [10, 1000],
    "SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id BETWEEN $1 AND $2",
  ),
  ranged(
    "Children as JSON",
    FEW,
    `SELECT c.id, (SELECT json_agg(json_build_object('id', o.id, 'total', o.total) ORDER BY o.id)
       FROM orders o WHERE o.customer_id = c.id) FROM customers c WHERE c.id BETWEEN $1 AND $2`,
  ),
  ranged(
    "Latest child, LATERAL",
    FEW,
    `SELECT c.id, latest.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer_id = c.id
       ORDER BY placed_at DESC LIMIT 1) latest ON true WHERE c.id BETWEEN $1 AND $2`,
  ),
  ofCustomers(
    "EXISTS",
    "count(*)",
    "AND EXISTS (SELECT FROM orders WHERE customer_id = customers.id AND total > 900)",
  ),
  ofOrders("Grouping", "status, count(*), sum(total), avg(total)", "GROUP BY status"),
  ofOrders("Grouping sets", "status, customer_id % 5, sum(total)", "GROUP BY CUBE (1, 2)"),
  ofOrders("Distinct count", "count(DISTINCT customer_id)"),
  ofOrders("DISTINCT ON", "DISTINCT ON (status) id", "ORDER BY status, total DESC, id"),
  ofOrders("Percentile", "percentile_cont(0.9) WITHIN GROUP (ORDER BY total)"),
  ofOrders(
    "Windows",
    "rank() OVER w, sum(total) OVER w",
    "WINDOW w AS (PARTITION BY status ORDER BY placed_at)",
  ),
  query("Recursion", [4, 12], ({ size }) => ({
    text: `WITH RECURSIVE tree AS (SELECT 1 AS id, 1 AS depth UNION ALL SELECT c.id, depth + 1
      FROM tree JOIN customers c ON c.referrer_id = tree.id WHERE depth < $1) SELECT count(*) FROM tree`,
    values: [size],
  })),
  ofOrders(
    "Days in a time zone",
    "date_trunc('day', placed_at AT TIME ZONE 'America/New_York'), count(*)",
    "GROUP BY 1",
  ),
  ofOrders("Date arithmetic", "max(placed_at + interval '1 month 2 days'), sum(extract(dow FROM placed_at))"),
  ofOrders("to_char", "max(to_char(placed_at, 'YYYY-MM-DD HH24:MI') || to_char(total, 'FM999G990D00'))"),
  ofOrders("String functions", "max(upper(split_part(note, ' ', 2)) || lpad(id::text, 8, '0'))"),
  ofOrders("ILIKE", "count(*)", "AND note ILIKE '%PARCEL%a_'"),
  ofOrders("Regular expression", "count(*)", "AND note ~ 'reference [0-9]{3}[a-f]'"),
  ofOrders(
    "Full-text match",
    "count(*)",
    "AND to_tsvector('english', note) @@ to_tsquery('english', 'gift & wrap')",
  ),
  ofCustomers(
    "jsonb fields",
    "profile -> 'address' ->> 'city', sum((profile ->> 'seats')::int)",
    "GROUP BY 1",
  ),
  ofCustomers("jsonb containment", "count(*)", `AND profile @> '{"plan": "team"}'`),
  ofCustomers("Array overlap", "count(*)", "AND tags && ARRAY['tag3', 'tag20']"),
  ofCustomers("unnest", "unnest(tags) AS tag, count(*)", "GROUP BY tag"),
  query("PL/pgSQL loop", MANY, ({ size }) => ({ text: "SELECT sum_of_squares($1)", values: [size] })),
  ranged(
    "PL/pgSQL queries",
    [1, 1000],
    "SELECT sum(spent_by(n)) FROM generate_series($1::int, $2::int) AS n",
  ),
  ranged("Large result", [1000, 50_000], "SELECT * FROM orders WHERE id BETWEEN $1 AND $2"),
  {
    name: "Cursor",
    sizes: MANY,
    async run({ client, size }) {
      const cursor = client.query(new Cursor("SELECT * FROM orders ORDER BY id"));
      for (let read = 0; read < size; read += 500) await cursor.read(Math.min(size, 500));
      await cursor.close();
    },
  },
  {
    name: "COPY TO",
    sizes: [100, 100_000],
    run: ({ client, size }) =>
      pipeline(
        client.query(copyTo(`COPY (SELECT * FROM orders WHERE id <= ${size}) TO STDOUT (FORMAT csv)`)),
        new Writable({ write: (_chunk, _encoding, done) => done() }),
      ),
  },
  {
    name: "Connect",
    sizes: ONE,
    async run({ url }) {
      const client = new pg.Client(url);
      await client.connect();
      await client.query("SELECT 1");
      await client.end();
    },
  },
];

const SERIES = "FROM generate_series($1::int, $2::int) AS n";

const WRITES: readonly Operation[] = [
  query("INSERT with parameters", [1, 500], ({ key, size }) => ({
    text: `INSERT INTO events (kind, amount) VALUES ${numbers(1, size)
      .map((index) => `('click', $${index})`)
      .join(", ")}`,
    values: numbers(key, size),
  })),
  ranged("INSERT … SELECT", MANY, `INSERT INTO events (kind, amount) SELECT 'view', n ${SERIES}`),
  ranged("INSERT, random uuid keys", [1, 1000], `INSERT INTO sessions (customer_id) SELECT n ${SERIES}`),
  ranged("INSERT, foreign key", [1, 1000], `INSERT INTO reviews (order_id, stars) SELECT n, 5 ${SERIES}`),
  ranged("INSERT, trigger", [1, 1000], `INSERT INTO notes (id, body) SELECT n, 'Note ' || n ${SERIES}`),
  ranged("INSERT, partitioned", [1, 1000], `INSERT INTO visits SELECT n % 4, n ${SERIES}`),
  ranged(
    "Upsert",
    [1, 1000],
    `INSERT INTO counters SELECT n, 1 ${SERIES} ON CONFLICT (id) DO UPDATE SET hits = counters.hits + 1`,
  ),
  {
    name: "COPY FROM",
    sizes: [100, 50_000],
    run: ({ client, size }) =>
      pipeline(
        Readable.from(["import,1,2024-06-01 12:00:00+02\n".repeat(size)]),
        client.query(copyFrom("COPY events (kind, amount, at) FROM STDIN (FORMAT csv)")),
      ),
  },
  statements("Index build", [100_000], () => [
    "CREATE INDEX by_total ON orders (total)",
    "DROP INDEX by_total",
  ]),
  ranged("UPDATE", [1, 10_000], "UPDATE orders SET total = total + 1 WHERE id BETWEEN $1 AND $2"),
  ranged(
    "UPDATE, indexed column",
    [1, 1000],
    "UPDATE orders SET placed_at = placed_at + interval '1 s' WHERE id BETWEEN $1 AND $2",
  ),
  ranged(
    "UPDATE, jsonb",
    [1, 1000],
    "UPDATE customers SET profile = jsonb_set(profile, '{seats}', '1') WHERE id BETWEEN $1 AND $2",
  ),
  statements("INSERT, then DELETE", MANY, ({ size }) => [
    `INSERT INTO scratch SELECT n, 'row ' || n FROM generate_series(1, ${size}) AS n`,
    "DELETE FROM scratch",
  ]),
  statements("Locking transaction", ONE, ({ key }) => [
    "BEGIN",
    `SELECT total FROM orders WHERE id = ${key} FOR UPDATE`,
    `UPDATE orders SET status = 'paid' WHERE id = ${key}`,
    `INSERT INTO events (kind, amount) VALUES ('payment', ${key})`,
    "COMMIT",
  ]),
  statements("CREATE, ALTER and DROP", ONE, () => [
    "CREATE TABLE drafts (id serial PRIMARY KEY, title text UNIQUE)",
    "ALTER TABLE drafts ADD COLUMN body text",
    "DROP TABLE drafts",
  ]),
];

/** Reads come first: systems make different numbers of attempts, so after a write their data differs. */
export const OPERATIONS = [...READS, ...WRITES];
