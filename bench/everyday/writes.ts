// Operations that change rows or the schema.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { from as copyFrom } from "pg-copy-streams";
import { FEW, MANY, numbers, query, ranged, statements, type Operation } from "./operation.js";

const SERIES = "FROM generate_series($1::int, $2::int) AS n";

export const WRITES: readonly Operation[] = [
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
  statements("Index build", [1000, 100_000], ({ size }) => [
    `CREATE INDEX by_total ON ${size === 1000 ? "refunds" : "orders"} (total)`,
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
  statements("Locking transaction", FEW, ({ key, size }) => {
    const chosen = size === 1 ? `id = ${key}` : `id BETWEEN ${key} AND ${key + size - 1}`;
    return [
      "BEGIN",
      `SELECT total FROM orders WHERE ${chosen} FOR UPDATE`,
      `UPDATE orders SET status = 'paid' WHERE ${chosen}`,
      `INSERT INTO events (kind, amount) VALUES ('payment', ${key})`,
      "COMMIT",
    ];
  }),
  statements("CREATE, ALTER and DROP", [1, 20], ({ size }) => {
    const tables = numbers(1, size).map((number) => `drafts_${number}`);
    return [
      tables.map((table) => `CREATE TABLE ${table} (id serial PRIMARY KEY, title text UNIQUE)`).join("; "),
      tables.map((table) => `ALTER TABLE ${table} ADD COLUMN body text`).join("; "),
      `DROP TABLE ${tables.join(", ")}`,
    ];
  }),
  query("INSERT from arrays, prepared", [1, 1000], ({ key, size }) => ({
    name: "insert_arrays",
    text: "INSERT INTO events (kind, amount) SELECT * FROM unnest($1::text[], $2::int[]) RETURNING kind, amount",
    values: [numbers(key, size).map((number) => `kind ${number % 9}`), numbers(key, size)],
  })),
  ranged(
    "MERGE",
    [1, 1000],
    `MERGE INTO stock USING (SELECT n ${SERIES}) AS arrived ON stock.id = n
       WHEN MATCHED THEN UPDATE SET quantity = quantity + 1 WHEN NOT MATCHED THEN INSERT VALUES (n, 1)`,
  ),
  ranged(
    "UPDATE, audit trigger",
    [1, 1000],
    "UPDATE balances SET amount = amount + 1 WHERE id BETWEEN $1 AND $2",
  ),
  statements("DELETE, cascading", [1, 1000], ({ size }) => [
    `INSERT INTO carts SELECT generate_series(1, ${size});
     INSERT INTO cart_items SELECT cart, line FROM generate_series(1, ${size}) AS cart, generate_series(1, 3) AS line`,
    "DELETE FROM carts",
  ]),
  statements("Temporary table", MANY, ({ key, size }) => [
    `CREATE TEMP TABLE picked AS SELECT id, total FROM orders WHERE id BETWEEN ${key} AND ${key + size - 1}`,
    "SELECT sum(total) FROM picked",
    "DROP TABLE picked",
  ]),
  ranged(
    "Job queue",
    FEW,
    `WITH added AS (INSERT INTO jobs (payload) SELECT 'job ' || n ${SERIES})
     DELETE FROM jobs WHERE id IN (SELECT id FROM jobs ORDER BY id LIMIT $2 - $1 + 1 FOR UPDATE SKIP LOCKED) RETURNING left(payload, 3)`,
  ),
  query("UPDATE from VALUES", [1, 500], ({ key, size }) => ({
    text: `UPDATE customers SET name = given.name FROM (VALUES ${numbers(0, size)
      .map((row) => `($${2 * row + 1}::int, $${2 * row + 2})`)
      .join(", ")}) AS given (id, name) WHERE customers.id = given.id`,
    values: numbers(0, size).flatMap((row) => [((key + row * 37) % 20_000) + 1, `Renamed ${key}`]),
  })),
  statements("Savepoints", [1, 50], ({ key, size }) => [
    "BEGIN",
    ...numbers(key, size).flatMap((id) => [
      "SAVEPOINT step",
      `UPDATE refunds SET total = total + 1 WHERE id = ${(id % 1000) + 1}`,
      id % 4 === 0 ? "ROLLBACK TO step" : "RELEASE step",
    ]),
    "COMMIT",
  ]),
  query("Procedure that writes", [1, 1000], ({ key, size }) => ({
    text: "CALL restock($1, $2)",
    values: [key, key + size - 1],
  })),
  statements("Upsert of literals, by text", [1, 200], ({ key, size }) => [
    `INSERT INTO subscribers (email, source) VALUES ${numbers(key, size)
      .map((id) => `('reader${id}@example.com', 'form ${key}')`)
      .join(", ")} ON CONFLICT (email) DO UPDATE SET source = excluded.source RETURNING id`,
  ]),
  query("Large text, written and read", [2000, 200_000], ({ key, size }) => ({
    text: `WITH saved AS (INSERT INTO pages VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET body = excluded.body RETURNING body)
      SELECT body FROM saved`,
    values: [
      key % 200,
      numbers(key * 1000, size / 10)
        .map((word) =>
          String(word * 7919)
            .slice(-9)
            .padEnd(10),
        )
        .join(""),
    ],
  })),
  statements("TRUNCATE and refill", [10, 10_000], ({ key, size }) => [
    "BEGIN",
    "TRUNCATE spending",
    `INSERT INTO spending SELECT customer_id, sum(total) FROM orders WHERE id BETWEEN ${key} AND ${key + size - 1} GROUP BY 1`,
    "COMMIT",
  ]),
  query("Function that catches errors", FEW, ({ key, size }) => ({
    text: `SELECT count(claim(n % 2000)) ${SERIES}`,
    values: [key, key + size - 1],
  })),
  statements("Row security, SET LOCAL", FEW, ({ key, size }) => [
    `BEGIN; SET LOCAL ROLE shop_tenant; SELECT set_config('shop.tenant', '${key % 100}', true)`,
    `SELECT id, title FROM tickets WHERE NOT is_done ORDER BY id LIMIT ${size}`,
    `UPDATE tickets SET title = 'Seen ${key}' WHERE id <= ${size}`,
    "COMMIT",
  ]),
];
