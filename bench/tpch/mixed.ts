// Analytics beside transactions: what the queries do to a point query, and what updates do to the queries.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { System } from "../systems/system.js";

const MIN_LOOP_MS = 10_000;

/** The 99th percentile of a lookup by key, in milliseconds, while another connection loops over the queries. */
export async function pointLatencyDuring(system: System, queries: readonly string[]): Promise<number> {
  const prober = new Worker(new URL("./point-prober.js", import.meta.url), { workerData: system.url });
  try {
    await once(prober, "message");
    const end = performance.now() + MIN_LOOP_MS;
    while (performance.now() < end) for (const sql of queries) await system.query(sql);
    prober.postMessage("stop");
    const [times] = (await once(prober, "message")) as [number[]];
    return times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
  } finally {
    await prober.terminate();
  }
}

/** Part keys are random, so this changes a hundredth of the rows, scattered over the whole table. */
export const SCATTERED_UPDATE = "UPDATE lineitem SET l_quantity = l_quantity + 1 WHERE l_partkey % 100 = 7";
