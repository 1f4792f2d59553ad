// Sells seats. Every function takes a pg.Pool.
import { readFile } from "node:fs/promises";

const SERIALIZATION_FAILURE = "40001";
const DEADLOCK = "40P01";
const MAX_ATTEMPTS = 10;

export class SoldOut extends Error {}

export async function migrate(pool) {
  await pool.query(await readFile(new URL("schema.sql", import.meta.url), "utf8"));
}

/** A transaction that loses a conflict has changed nothing, so it is simply run again. */
async function inTransaction(pool, work) {
  const client = await pool.connect();
  try {
    for (let attempt = 1; ; attempt++) {
      try {
        await client.query("BEGIN");
        const result = await work(client);
        await client.query("COMMIT");
        return result;
      } catch (error) {
        await client.query("ROLLBACK");
        if (![SERIALIZATION_FAILURE, DEADLOCK].includes(error.code) || attempt === MAX_ATTEMPTS) throw error;
      }
    }
  } finally {
    client.release();
  }
}

/** Gives the show's id. The first ten seats cost half as much again. */
export async function addShow(pool, title, seatCount, price) {
  const { rows } = await pool.query(
    `WITH show AS (INSERT INTO shows (title) VALUES ($1) RETURNING id)
     INSERT INTO seats (show_id, number, price)
     SELECT id, number, $3::numeric * CASE WHEN number <= 10 THEN 1.5 ELSE 1 END
     FROM show, generate_series(1, $2::int) AS number
     RETURNING show_id`,
    [title, seatCount, price],
  );
  return rows[0].show_id;
}

/** Gives the best free seats' numbers, or sells none. Buyers pass over each other's seats, and so do not wait. */
export function buy(pool, showId, buyer, count) {
  return inTransaction(pool, async (client) => {
    const { rows } = await client.query(
      "SELECT number FROM seats WHERE show_id = $1 AND buyer IS NULL ORDER BY number LIMIT $2 FOR UPDATE SKIP LOCKED",
      [showId, count],
    );
    if (rows.length < count) throw new SoldOut(`there are not ${count} seats left`);
    const numbers = rows.map(({ number }) => number);
    await client.query("UPDATE seats SET buyer = $2 WHERE show_id = $1 AND number = ANY ($3)", [
      showId,
      buyer,
      numbers,
    ]);
    return numbers;
  });
}

export async function takings(pool, showId) {
  const { rows } = await pool.query(
    `SELECT count(buyer)::int AS sold, count(DISTINCT buyer)::int AS buyers,
            coalesce(sum(price) FILTER (WHERE buyer IS NOT NULL), 0) AS total
     FROM seats WHERE show_id = $1`,
    [showId],
  );
  return rows[0];
}
