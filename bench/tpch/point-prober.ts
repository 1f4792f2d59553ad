// A thread that looks up orders until it is told to stop, and then sends their times. On the thread that runs the
// queries, a lookup would also wait while the client parses their rows.
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { connectClient } from "../systems/wire.js";
import { Random } from "./random.js";

const PAUSE_MS = 5;

const parent = parentPort!;
const client = await connectClient(workerData as string);
const random = new Random(0);
const stop = new AbortController();
parent.once("message", () => stop.abort());

async function lookUp(): Promise<number> {
  const start = performance.now();
  await client.query({
    name: "order",
    text: "SELECT * FROM orders WHERE o_orderkey = $1",
    values: [32 * random.int(0, 100) + 1],
  });
  return performance.now() - start;
}

await lookUp();
parent.postMessage("ready");
const times: number[] = [];
while (!stop.signal.aborted) {
  times.push(await lookUp());
  await sleep(PAUSE_MS);
}
await client.end();
parent.postMessage(times);
