// One customer's report over 50 tables on three nodes. It is computed from the live rows each time it is asked for.
import pg from "pg";
import { start } from "spandrel";
import { createSchema, TABLES } from "./schema.js";

const NODES = 3;
const RUNS = Number(process.env.RUNS ?? 19);
const SIZE = { customers: 20, campaigns: 20, days: 14 };

const database = await start({ nodes: NODES });
const client = new pg.Client(database.url);

async function report(columns, parameters) {
  const view = `spandrel.view('campaign_report', ${pg.escapeLiteral(JSON.stringify(parameters))})`;
  const { rows } = await client.query(`SELECT ${columns} FROM ${view} ORDER BY 1, 2`);
  return rows;
}

async function medianMs(run) {
  const times = [];
  for (let count = 0; count < RUNS; count++) {
    const started = performance.now();
    await run(count);
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[RUNS >> 1].toFixed(1);
}

try {
  await client.connect();
  await createSchema(client, SIZE);
  for (const [position, table] of TABLES.entries()) {
    const move = "SELECT spandrel.move(shard_id, $2) FROM spandrel.shards WHERE table_name = $1";
    await client.query(move, [table, 1 + (position % NODES)]);
  }

  // The columns that are asked for decide the grouping, and which of the tables are read at all.
  const parameters = { customer: 7, from_day: "2027-01-08" };
  const byStatus = () => report("status, budget, figure_1, figure_25", parameters);
  console.table(await byStatus());
  await client.query(
    "UPDATE figure_25 SET figure_25 = figure_25 + 1000 WHERE (customer_id, campaign_id, day) = (7, 4, '2027-01-10')",
  );
  console.log("After adding 1000 to one figure of a paused campaign:");
  console.table(await byStatus());

  const bound = `SELECT * FROM spandrel.view('campaign_report', jsonb_build_object('customer', $1, 'from_day', '2027-01-08'))`;
  const nextCustomer = (count) => client.query(bound, [1 + count]);
  const everything = () => report("*", parameters);
  const newParameters = (count) =>
    report("*", { ...parameters, customer: 1 + (count % SIZE.customers), run: count });
  console.log(`All ${TABLES.length} tables, planned anew each time: ${await medianMs(newParameters)} ms`);
  console.log(`With one plan, for another customer each time: ${await medianMs(nextCustomer)} ms`);
  console.log(`The same report again: ${await medianMs(everything)} ms`);

  // A transaction that has written cannot use the table cache.
  await client.query(
    "BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE campaign SET name = 'other' WHERE customer_id = 1",
  );
  console.log(`The same report, with every table read from its node: ${await medianMs(everything)} ms`);
  await client.query("ROLLBACK");
} finally {
  await client.end();
  await database.stop();
}
