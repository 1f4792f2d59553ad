// Analytics beside transactions: what the queries do to a point query, and what updates do to the queries.
import type { System } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";
import { Random } from "./random.js";

const PAUSE_MS = 5;
const MIN_LOOP_MS = 10_000;

/** The 99th percentile of a lookup by key, in milliseconds, while another connection loops over the queries. */
export async function pointLatencyDuring(system: System, queries: readonly string[]): Promise<number> {
  const client = await connectClient(system.url!);
  const random = new Random(0);
  const lookUp = () =>
    client.query({
      name: "order",
      text: "SELECT * FROM orders WHERE o_orderkey = $1",
      values: [32 * random.int(0, 100) + 1],
    });
  await lookUp();
  const times: number[] = [];
  let isLoaded = true;
  async function probe(): Promise<void> {
    do {
      const start = performance.now();
      await lookUp();
      times.push(performance.now() - start);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    } while (isLoaded);
  }
  async function load(): Promise<void> {
    try {
      const end = performance.now() + MIN_LOOP_MS;
      while (performance.now() < end) for (const sql of queries) await system.query(sql);
    } finally {
      isLoaded = false;
    }
  }
  await Promise.all([probe(), load()]);
  await client.end();
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
}

/** Part keys are random, so this changes a hundredth of the rows, scattered over the whole table. */
export const SCATTERED_UPDATE = "UPDATE lineitem SET l_quantity = l_quantity + 1 WHERE l_partkey % 100 = 7";
