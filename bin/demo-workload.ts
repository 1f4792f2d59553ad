// Something to watch in the demo's console: reads and writes, a lock wait now and then, and shards that split and move.
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const MAX_SHARDS = 8;

type Step = (client: pg.Client, customer: number) => Promise<unknown>;

const readSales: Step = (client, customer) =>
  client.query("SELECT count(*), sum(amount) FROM Sales WHERE ckey = $1", [customer]);

const changeSale: Step = (client, customer) =>
  client.query("UPDATE Sales SET amount = amount + 1 WHERE ckey = $1 AND skey = 1", [customer]);

const holdRow: Step = async (client) => {
  await client.query("BEGIN");
  await client.query("UPDATE Customer SET city = 'Oslo' WHERE ckey = 7");
  await sleep(4000, undefined, { ref: false });
  await client.query("COMMIT");
};

const wantRow: Step = (client) => client.query("UPDATE Customer SET city = 'Lima' WHERE ckey = 7");

/** Splits and moves by turns, and merges once there are enough shards. */
const reshard: Step = async (client, customer) => {
  const { rows: shards } = await client.query<{ shard_id: number; group_id: number }>(
    "SELECT shard_id, group_id FROM spandrel.shards WHERE table_name = 'customer' AND end_key IS NOT NULL",
  );
  const { shard_id: shard, group_id: group } = shards[randomInt(shards.length)];
  await client.query(
    "SELECT spandrel.move($1, (SELECT group_id FROM spandrel.groups WHERE group_id <> $2 ORDER BY random() LIMIT 1))",
    [shard, group],
  );
  await sleep(3000, undefined, { ref: false });
  if (shards.length + 1 >= MAX_SHARDS) await client.query("SELECT spandrel.merge($1)", [shard]);
  else await client.query("SELECT spandrel.split('customer', $1::int8)", [customer]);
};

const CLIENTS: readonly (readonly [Step, pauseMs: number])[] = [
  [readSales, 4],
  [changeSale, 10],
  [holdRow, 4000],
  [wantRow, 1000],
  [reshard, 3000],
];

/** Goes on until the server stops. A statement that fails shows in the console's plot, as any client's would. */
export async function keepBusy(url: string, customers: number): Promise<void> {
  const clients = CLIENTS.map(async ([step, pauseMs]) => {
    const client = new pg.Client(url);
    const ended = new AbortController();
    client.on("error", () => ended.abort());
    await client.connect();
    while (!ended.signal.aborted) {
      await step(client, randomInt(1, customers + 1)).catch(() => client.query("ROLLBACK"));
      await sleep(pauseMs, undefined, { signal: ended.signal });
    }
  });
  await Promise.allSettled(clients);
}
