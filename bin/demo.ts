// `spandrel demo`: the paper's tables on three nodes, its query's plan, and a node killed under an open cursor.
import pg from "pg";
import { start, type Database } from "../server/index.js";
import { keepBusy } from "./demo-workload.js";
import { readableLine } from "./readable-log.js";
import { stopRequested } from "./signals.js";

const CUSTOMERS = 1000;
const SALES_PER_CUSTOMER = 200;
const FETCH_ROWS = 5000;

const SCHEMA = `CREATE TABLE Customer (ckey INT64, name STRING(MAX), city STRING(MAX)) PRIMARY KEY (ckey);
CREATE TABLE Sales (ckey INT64, skey INT64, type STRING(MAX), amount INT64)
  PRIMARY KEY (ckey, skey), INTERLEAVE IN PARENT Customer`;

const DATA = `INSERT INTO Customer SELECT c, 'Customer ' || c, 'City ' || c % 40 FROM generate_series(1, ${CUSTOMERS}) c;
INSERT INTO Sales SELECT c, s, CASE WHEN s % 3 = 0 THEN 'global' ELSE 'local' END, (c * 37 + s * 101) % 1000
  FROM generate_series(1, ${CUSTOMERS}) c, generate_series(1, ${SALES_PER_CUSTOMER}) s`;

const Q1 = `SELECT ANY_VALUE(c.name) AS name, SUM(s.amount) AS total
FROM Customer c JOIN Sales s ON c.ckey = s.ckey
WHERE s.type = 'global' AND c.ckey IN UNNEST(ARRAY[7, 412, 7, 950])
GROUP BY c.ckey ORDER BY total DESC LIMIT 5`;

const SHARDS = `SELECT shard_id, start_key, end_key, node_id, pid
FROM spandrel.shards JOIN spandrel.nodes USING (node_id)
WHERE table_name = 'customer' ORDER BY start_key NULLS FIRST`;

const heading = (text: string): void => console.log(`\n== ${text}\n`);

function printTable({ fields, rows }: pg.QueryResult<Record<string, string | number | null>>): void {
  const lines = [
    fields.map(({ name }) => name),
    ...rows.map((row) => fields.map(({ name }) => String(row[name] ?? ""))),
  ];
  const widths = fields.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  for (const line of lines)
    console.log(
      line
        .map((cell, column) => cell.padEnd(widths[column]))
        .join("  ")
        .trimEnd(),
    );
}

async function load(client: pg.Client): Promise<void> {
  heading("The paper's tables: each customer's sales are stored with the customer");
  console.log(SCHEMA);
  await client.query(SCHEMA);
  for (const key of [250, 500, 750]) await client.query(`SELECT spandrel.split('customer', ${key})`);
  const groups = await client.query<{ group_id: number }>(
    "SELECT group_id FROM spandrel.groups ORDER BY group_id",
  );
  const shards = await client.query<{ shard_id: number }>(SHARDS);
  for (const [index, { shard_id: shard }] of shards.rows.entries()) {
    await client.query("SELECT spandrel.move($1, $2)", [
      shard,
      groups.rows[index % groups.rows.length].group_id,
    ]);
  }
  await client.query(DATA);
  heading(
    `${CUSTOMERS} customers and ${CUSTOMERS * SALES_PER_CUSTOMER} sales, in four shards on three processes`,
  );
  printTable(await client.query(SHARDS));
}

async function showQuery(client: pg.Client): Promise<void> {
  heading("The paper's Q1");
  console.log(`${Q1}\n`);
  printTable(await client.query(Q1));
  heading("Its plan: each shard joins, groups and keeps its own top five");
  printTable(await client.query(`EXPLAIN (COSTS off) ${Q1}`));
}

async function killNodeUnderCursor(client: pg.Client): Promise<void> {
  heading("A node dies under an open cursor");
  const [victim] = (await client.query<{ node_id: number; pid: number }>(SHARDS)).rows;
  await client.query(
    "BEGIN READ ONLY; DECLARE sales NO SCROLL CURSOR FOR SELECT ckey, skey FROM Sales ORDER BY ckey, skey",
  );
  const seen = new Set<string>();
  let received = 0;
  for (;;) {
    const { rows } = await client.query<{ ckey: string; skey: string }>(`FETCH ${FETCH_ROWS} FROM sales`);
    if (rows.length === 0) break;
    for (const { ckey, skey } of rows) seen.add(`${ckey}/${skey}`);
    if (received === 0) {
      console.log(
        `After ${rows.length} rows: kill -9 ${victim.pid}, which is node ${victim.node_id}, the one being read.`,
      );
      process.kill(victim.pid, "SIGKILL");
    }
    received += rows.length;
  }
  await client.query("COMMIT");
  const expected = CUSTOMERS * SALES_PER_CUSTOMER;
  console.log(`Received ${received} rows, ${seen.size} of them distinct. The table has ${expected}.`);
  if (received !== expected || seen.size !== expected) throw new Error("rows were lost or repeated");
  console.log("Every row arrived exactly once, and the client saw no error.\n");
  printTable(await client.query(SHARDS));
}

/** The password is shown only on a terminal. */
async function offerConsole({ url, consoleUrl, dataDirectory }: Database): Promise<void> {
  heading("Watch it in a browser");
  if (!consoleUrl)
    return console.log("To see shards split and move under load, run:  spandrel demo --console 8080");
  const password = process.stdout.isTTY
    ? decodeURIComponent(new URL(url).password)
    : `in ${dataDirectory}/password`;
  console.log(`Open ${consoleUrl} and sign in as postgres. The password is ${password}`);
  console.log(
    "Clients are at work, and shards split and move. Paste Q1 under Explain. Ctrl-C ends the demo.",
  );
  await keepBusy(url, CUSTOMERS);
}

async function tour(database: Database, client: pg.Client): Promise<void> {
  await client.connect();
  await load(client);
  await showQuery(client);
  await killNodeUnderCursor(client);
  await offerConsole(database);
}

export async function demo(consolePort: number | undefined): Promise<void> {
  const stopping = stopRequested();
  console.log("Starting three nodes in a temporary folder, which is removed afterwards.");
  const database = await start({
    nodes: 3,
    console: consolePort,
    log: (line) => console.log(`(server) ${readableLine(line)}`),
  });
  const client = new pg.Client(database.url);
  client.on("error", () => {}); // The query that was running reports it.
  try {
    await Promise.race([tour(database, client), stopping]);
  } finally {
    await database.stop();
  }
}
