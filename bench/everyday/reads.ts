// Operations that change no rows.
import { randomUUID } from "node:crypto";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { to as copyTo } from "pg-copy-streams";
import Cursor from "pg-cursor";
import { FEW, MANY, numbers, query, ranged, type Operation } from "./operation.js";

const TABLES = "orders customers events sessions reviews counters notes refunds stock audit".split(" ");

const ofOrders = (name: string, select: string, rest = ""): Operation =>
  ranged(name, MANY, `SELECT ${select} FROM orders WHERE id BETWEEN $1 AND $2 ${rest}`);
const ofCustomers = (name: string, select: string, rest = ""): Operation =>
  ranged(name, MANY, `SELECT ${select} FROM customers WHERE id BETWEEN $1 AND $2 ${rest}`);

export const READS: readonly Operation[] = [
  ranged("Key range", FEW, "SELECT * FROM customers WHERE id BETWEEN $1 AND $2"),
  ranged("Key range, prepared", FEW, "SELECT * FROM orders WHERE id BETWEEN $1 AND $2", "key_range"),
  query("Key list", [3, 1000], ({ key, size }) => ({
    text: "SELECT id, total FROM orders WHERE id = ANY ($1)",
    values: [numbers(0, size).map((step) => key + step * 89)],
  })),
  query("Key list, as literals", [3, 1000], ({ key, size }) => ({
    text: `SELECT id, total FROM orders WHERE id IN (${numbers(key, size).join(", ")})`,
  })),
  query("Unique index", FEW, ({ key, size }) => {
    const emails = numbers(key, size).map((id) => `user${id}@example.com`);
    return size === 1
      ? { text: "SELECT id, name FROM customers WHERE email = $1", values: emails }
      : { text: "SELECT id, name FROM customers WHERE email = ANY ($1)", values: [emails] };
  }),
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
    sizes: [1, 10],
    async run({ url, size }) {
      async function visit(): Promise<void> {
        const client = new pg.Client(url);
        await client.connect();
        await client.query("SELECT 1");
        await client.end();
      }
      await Promise.all(Array.from({ length: size }, visit));
    },
  },
  ofOrders("Rows as jsonb", "length(jsonb_agg(to_jsonb(orders) - 'note' ORDER BY id)::text)"),
  ofOrders("regexp_replace", "md5(string_agg(regexp_replace(note, '[0-9]+', '#', 'g'), ',' ORDER BY id))"),
  ofOrders("Decimal arithmetic", "sum(round(total * 1.19 / (id % 7 + 1), 2)), round(stddev(total), 6)"),
  query("Statement never seen before", [1, 5], ({ key, size }) => ({
    text: `SELECT o0.id AS "${randomUUID()}", c.name FROM orders o0 JOIN customers c ON c.id = o0.customer_id
      ${numbers(1, size - 1)
        .map((step) => `LEFT JOIN orders o${step} ON o${step}.id = o${step - 1}.customer_id`)
        .join(" ")} WHERE o0.id = $1 AND o0.status <> 'void'`,
    values: [key],
  })),
  query("GIN index", [10, 1000], ({ key, size }) => ({
    text: "SELECT count(*), max(id) FROM articles WHERE words @@ to_tsquery('simple', $1)",
    values: [size === 10 ? `rare${key % 2000}` : `common${key % 20}`],
  })),
  ofOrders(
    "Moving average",
    "id, lag(total) OVER w, avg(total) OVER (w ROWS 6 PRECEDING)",
    "WINDOW w AS (ORDER BY id)",
  ),
  query("Filling gaps in a series", [7, 300], ({ size }) => ({
    text: `SELECT day::date, count(o.id), coalesce(sum(o.total), 0)
      FROM generate_series(timestamptz '2024-01-01 00:00Z', timestamptz '2024-01-01 00:00Z' + ($1 - 1) * interval '1 day', '1 day') AS day
      LEFT JOIN orders o ON o.placed_at >= day AND o.placed_at < day + interval '1 hour' GROUP BY day`,
    values: [size],
  })),
  ranged(
    "EXCEPT",
    MANY,
    `SELECT count(*) FROM (SELECT id FROM customers WHERE id BETWEEN $1 AND $2
       EXCEPT SELECT customer_id FROM orders WHERE id BETWEEN $1 AND $2) AS idle`,
  ),
  query("jsonb parameter as rows", [3, 1000], ({ key, size }) => ({
    text: `SELECT sum(line.quantity * o.total) FROM jsonb_to_recordset($1) AS line (id int, quantity int, remark text)
      JOIN orders o USING (id)`,
    values: [
      JSON.stringify(numbers(key, size).map((id) => ({ id, quantity: id % 5, remark: `Line ${id}` }))),
    ],
  })),
  ofCustomers("Sort by text", "id, name", "ORDER BY lower(name) DESC, id"),
  ofCustomers(
    "jsonpath",
    "count(*)",
    `AND jsonb_path_exists(profile, '$.address ? (@.code > 100 && @.city starts with "City 1")')`,
  ),
  query("Prefix search", [10, 1000], ({ key, size }) => ({
    text: "SELECT id, email FROM customers WHERE email LIKE $1 ORDER BY email LIMIT $2",
    values: [size === 10 ? `user${(key % 900) + 100}%` : `user${(key % 9) + 1}%`, size],
  })),
  ranged(
    "Page of a view, with its total",
    [10, 1000],
    `SELECT id, name, total, count(*) OVER () FROM order_lines WHERE id BETWEEN $1 AND $2 AND status IN ('new', 'paid')
       ORDER BY total DESC, id LIMIT 20`,
  ),
  ranged(
    "OR of two indexes",
    FEW,
    `SELECT count(*) FILTER (WHERE status = 'paid'), max(note) FROM orders
       WHERE id BETWEEN $1 AND $2 OR customer_id BETWEEN $1 AND $2`,
  ),
  query("information_schema", [1, 10], ({ size }) => ({
    text: `SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns
      WHERE table_schema = 'public' AND table_name = ANY ($1) ORDER BY table_name, ordinal_position`,
    values: [TABLES.slice(0, size)],
  })),
  ranged(
    "Top rows of each group",
    [10, 1000],
    `WITH ranked AS (SELECT customer_id, id, row_number() OVER (PARTITION BY customer_id ORDER BY total DESC, id) AS place
       FROM orders WHERE customer_id BETWEEN $1 AND $2)
     SELECT customer_id, array_agg(id ORDER BY place) FROM ranked WHERE place <= 2 GROUP BY customer_id`,
  ),
];
