// TPC-C's five transactions in its proportions, without its remote warehouses, lookups by name or think times.
import type { TextRow } from "../systems/system.js";
import type { Random } from "../tpch/random.js";
import { CUSTOMERS, DISTRICTS, ITEMS } from "./schema.js";

export type Run = (text: string, ...values: unknown[]) => Promise<TextRow[]>;
/** May be called again, to retry. */
export type Transaction = (run: Run) => Promise<unknown>;

interface Place {
  readonly w: number;
  readonly d: number;
  readonly c: number;
}

const IN_DISTRICT = "w = $1 AND d = $2";

function newOrder({ w, d, c }: Place, random: Random): Transaction {
  // In order of key, so that two orders cannot deadlock.
  const items = Array.from({ length: random.int(5, 15) }, () => random.int(1, ITEMS)).sort((a, b) => a - b);
  return async (run) => {
    await run("SELECT tax FROM warehouse WHERE w = $1", w);
    const [[order]] = await run(
      `UPDATE district SET next_order = next_order + 1 WHERE ${IN_DISTRICT} RETURNING next_order - 1, tax`,
      w,
      d,
    );
    await run(`SELECT name, discount FROM customer WHERE ${IN_DISTRICT} AND c = $3`, w, d, c);
    await run("INSERT INTO orders VALUES ($1, $2, $3, $4, now(), NULL)", w, d, order, c);
    await run("INSERT INTO new_order VALUES ($1, $2, $3)", w, d, order);
    for (const [line, item] of items.entries()) {
      const [[price]] = await run("SELECT price, name FROM item WHERE item = $1", item);
      await run(
        `UPDATE stock SET quantity = quantity - 5 + CASE WHEN quantity < 15 THEN 91 ELSE 0 END, ytd = ytd + 5
          WHERE w = $1 AND item = $2`,
        w,
        item,
      );
      await run(
        "INSERT INTO order_line VALUES ($1, $2, $3, $4, $5, 5, 5 * $6::numeric, NULL)",
        w,
        d,
        order,
        line + 1,
        item,
        price,
      );
    }
  };
}

function payment({ w, d, c }: Place, random: Random): Transaction {
  const amount = random.int(100, 500_000) / 100;
  return async (run) => {
    await run("UPDATE warehouse SET ytd = ytd + $2 WHERE w = $1", w, amount);
    await run(`UPDATE district SET ytd = ytd + $3 WHERE ${IN_DISTRICT}`, w, d, amount);
    await run(`UPDATE customer SET balance = balance - $4 WHERE ${IN_DISTRICT} AND c = $3`, w, d, c, amount);
    await run("INSERT INTO history VALUES ($1, $2, $3, now(), $4)", w, d, c, amount);
  };
}

function orderStatus({ w, d, c }: Place): Transaction {
  return async (run) => {
    await run(`SELECT name, balance FROM customer WHERE ${IN_DISTRICT} AND c = $3`, w, d, c);
    const [[order]] = await run(
      `SELECT o, carrier FROM orders WHERE ${IN_DISTRICT} AND c = $3 ORDER BY o DESC LIMIT 1`,
      w,
      d,
      c,
    );
    await run(`SELECT * FROM order_line WHERE ${IN_DISTRICT} AND o = $3`, w, d, order);
  };
}

function delivery({ w }: Place): Transaction {
  return async (run) => {
    for (let d = 1; d <= DISTRICTS; d++) {
      const [[order]] = await run(`SELECT min(o) FROM new_order WHERE ${IN_DISTRICT}`, w, d);
      if (order === null) continue;
      const isOrder = `${IN_DISTRICT} AND o = $3`;
      await run(`DELETE FROM new_order WHERE ${isOrder}`, w, d, order);
      const [[c]] = await run(`UPDATE orders SET carrier = 1 WHERE ${isOrder} RETURNING c`, w, d, order);
      await run(`UPDATE order_line SET delivered = now() WHERE ${isOrder}`, w, d, order);
      const [[total]] = await run(`SELECT sum(amount) FROM order_line WHERE ${isOrder}`, w, d, order);
      await run(`UPDATE customer SET balance = balance + $4 WHERE ${IN_DISTRICT} AND c = $3`, w, d, c, total);
    }
  };
}

function stockLevel({ w, d }: Place): Transaction {
  return async (run) => {
    const [[next]] = await run(`SELECT next_order FROM district WHERE ${IN_DISTRICT}`, w, d);
    await run(
      `SELECT count(DISTINCT item) FROM order_line JOIN stock USING (w, item)
        WHERE ${IN_DISTRICT} AND o >= $3::int - 20 AND o < $3 AND stock.quantity < 15`,
      w,
      d,
      next,
    );
  };
}

const PERCENTAGES = [
  [newOrder, 45],
  [payment, 43],
  [orderStatus, 4],
  [delivery, 4],
  [stockLevel, 4],
] as const;
const MIX = PERCENTAGES.flatMap(([make, percent]) => new Array<typeof make>(percent).fill(make));

export function nextTransaction(warehouse: number, random: Random): Transaction {
  return random.pick(MIX)({ w: warehouse, d: random.int(1, DISTRICTS), c: random.int(1, CUSTOMERS) }, random);
}
