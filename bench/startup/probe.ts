// Run in a new process: embeds a server on a new folder as an application would, and prints what that cost.
import { setTimeout as delay } from "node:timers/promises";
import { connectClient } from "../systems/wire.js";

export interface StartupCost {
  readonly firstAnswerMs: number;
  readonly idleBytes: number;
}

const IDLE_MS = 1500;

const before = performance.now();
const { start } = await import("../../server/index.js");
const database = await start({ port: 0, nodes: Number(process.argv[2]) });
const client = await connectClient(database.url);
await client.query("SELECT 1");
const firstAnswerMs = performance.now() - before;
await delay(IDLE_MS);
const cost: StartupCost = { firstAnswerMs, idleBytes: process.memoryUsage.rss() };
await client.end();
await database.stop();
console.log(JSON.stringify(cost));
