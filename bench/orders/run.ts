// Runs the order-entry mix through node-postgres, with prepared statements, at SERIALIZABLE on both servers.
import type pg from "pg";
import { printComparison, progress } from "../report.js";
import { onServers } from "../systems/start.js";
import type { System, SystemName, TextRow, SystemOptions } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";
import { Random } from "../tpch/random.js";
import { CONSISTENCY_SQL, schemaSql } from "./schema.js";
import { nextTransaction, type Run, type Transaction } from "./transactions.js";

export interface OrdersOptions extends SystemOptions {
  readonly systems: readonly SystemName[];
  readonly warehouses: number;
  readonly clients: number;
  readonly seconds: number;
}

interface Tally {
  commits: number;
  retries: number;
}

const WARM_UP_SECONDS = 2;
const RETRIED_CODES = new Set<string | undefined>(["40001", "40P01"]);

const statementNames = new Map<string, string>();

function runnerOn(client: pg.Client): Run {
  return async (text, ...values) => {
    if (!statementNames.has(text)) statementNames.set(text, `s${statementNames.size}`);
    return (await client.query({ name: statementNames.get(text), text, values, rowMode: "array" }))
      .rows as TextRow[];
  };
}

async function commit(client: pg.Client, transaction: Transaction, tally: Tally): Promise<void> {
  for (; ; tally.retries++) {
    try {
      await client.query("BEGIN ISOLATION LEVEL SERIALIZABLE");
      await transaction(runnerOn(client));
      await client.query("COMMIT");
      tally.commits++;
      return;
    } catch (error) {
      await client.query("ROLLBACK");
      if (!RETRIED_CODES.has((error as pg.DatabaseError).code)) throw error;
    }
  }
}

async function measure(system: System, options: OrdersOptions) {
  progress(`${system.title}: loading`);
  await system.query(schemaSql(options.warehouses, system.name === "spandrel"));
  if (system.name === "postgres") await system.query("VACUUM ANALYZE");
  const clients = await Promise.all(
    Array.from({ length: options.clients }, () => connectClient(system.url!)),
  );
  const randoms = clients.map((_, index) => new Random(index));
  async function runFor(seconds: number): Promise<Tally & { elapsedSeconds: number }> {
    const [tally, start] = [{ commits: 0, retries: 0 }, performance.now()];
    async function work(client: pg.Client, index: number): Promise<void> {
      const warehouse = (index % options.warehouses) + 1;
      while (performance.now() - start < seconds * 1000)
        await commit(client, nextTransaction(warehouse, randoms[index]), tally);
    }
    await Promise.all(clients.map(work));
    return { ...tally, elapsedSeconds: (performance.now() - start) / 1000 };
  }
  progress(`${system.title}: taking orders`);
  await runFor(WARM_UP_SECONDS);
  const tally = await runFor(options.seconds);
  const [checks] = await system.query(CONSISTENCY_SQL);
  return {
    name: system.name,
    title: system.title,
    ...tally,
    isConsistent: checks.every((check) => check === "t"),
  };
}

/** Gives whether the tables were consistent afterwards. */
export async function runOrders(options: OrdersOptions): Promise<boolean> {
  const { warehouses, clients, seconds } = options;
  console.log(
    `\nOrder entry in the shape of TPC-C, ${warehouses} warehouses, ${clients} clients, ${seconds} s\n`,
  );
  const results = await onServers(options, (system) => measure(system, options));
  if (results.length === 0) return true;
  printComparison("", results, { better: "higher", digits: 0 }, [
    ["Commits per second", ({ commits, elapsedSeconds }) => commits / elapsedSeconds],
  ]);
  for (const { title, commits, retries, isConsistent } of results) {
    console.log(
      `${title}: ${retries} retries for ${commits} commits; the tables are ${isConsistent ? "" : "NOT "}consistent.`,
    );
  }
  return results.every(({ isConsistent }) => isConsistent);
}
