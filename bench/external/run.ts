// Files beside live tables: queries of Parquet and CSV, and COPY in Parquet and Arrow, on a small and a large file.
import { createReadStream, createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import copyStreams from "pg-copy-streams";
import { firstDifference } from "../answers.js";
import { median, printComparison, progress } from "../report.js";
import { withSystem } from "../systems/start.js";
import type { System, SystemName, TextRow, SystemOptions } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";

export interface ExternalOptions extends SystemOptions {
  readonly systems: readonly SystemName[];
  readonly repeats: number;
  readonly "file-rows": number;
}

const SMALL_ROWS = 10_000;
const COLUMNS = {
  id: "bigint",
  shop: "integer",
  sold: "timestamp",
  status: "text",
  quantity: "integer",
  price: "numeric(12, 2)",
  note: "text",
};
const DEFINITIONS = Object.entries(COLUMNS)
  .map(([name, type]) => `${name} ${type}`)
  .join(", ");

/** In DuckDB's dialect, which writes the files. */
const salesQuery = (rows: number): string => `
  SELECT n AS id, (hash(n) % 1000)::integer AS shop, timestamp '2024-01-01' + to_microseconds(n * 1234567) AS sold,
    ['open', 'paid', 'sent', 'returned'][(hash(n, 1) % 4)::integer + 1] AS status, (hash(n, 2) % 50)::integer AS quantity,
    (hash(n, 3) % 1000000 * 0.01)::numeric(12, 2) AS price, 'order ' || left(md5(n::text), 16) AS note
  FROM range(${rows}) AS series (n)`;

const SHOPS = `CREATE TABLE shops (id integer PRIMARY KEY, region integer);
  INSERT INTO shops SELECT n, n % 10 FROM generate_series(0, 999) AS series (n)`;

interface Timing {
  readonly ms: number;
  readonly answer: readonly TextRow[];
}

interface Measurements extends Pick<System, "name" | "title"> {
  readonly timings: ReadonlyMap<string, Timing>;
}

/** The first run is not timed. `settle` follows each run, untimed, and may give the answer in its place. */
async function time(
  repeats: number,
  work: () => Promise<TextRow[]>,
  settle?: () => Promise<TextRow[]>,
): Promise<Timing> {
  const times: number[] = [];
  let answer: TextRow[] = [];
  while (times.length <= repeats) {
    const start = performance.now();
    answer = await work();
    times.push(performance.now() - start);
    answer = (await settle?.()) ?? answer;
  }
  return { ms: median(times.slice(1)), answer };
}

/** Between a table and a file of the client's. */
async function copy(
  system: System,
  table: string,
  way: "FROM" | "TO",
  path: string,
  format: string,
): Promise<TextRow[]> {
  if (!system.url) return system.query(`COPY ${table} ${way} '${path}' (FORMAT ${format})`).then(() => []);
  const client = await connectClient(system.url);
  const statement = `COPY ${table} ${way} ${way === "TO" ? "STDOUT" : "STDIN"} (FORMAT ${format})`;
  if (way === "TO") await pipeline(client.query(copyStreams.to(statement)), createWriteStream(path));
  else await pipeline(createReadStream(path), client.query(copyStreams.from(statement)));
  await client.end();
  return [];
}

async function measure(
  system: System,
  directory: string,
  rows: number,
  repeats: number,
): Promise<Measurements> {
  const [parquetPath, csvPath] = ["sales.parquet", "sales.csv"].map((name) => join(directory, name));
  const types = Object.entries(COLUMNS).map(([name, type]) => `${name}: '${type}'`);
  const lines = system.url
    ? `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
      CREATE FOREIGN TABLE lines (${DEFINITIONS}) SERVER files OPTIONS (filename '${csvPath}', format 'csv')`
    : `CREATE VIEW lines AS FROM read_csv('${csvPath}', auto_detect = false, columns = {${types.join()}})`;
  await system.query(`${SHOPS}; ${lines}; CREATE TABLE sales (${DEFINITIONS})`);
  const file = `read_parquet('${parquetPath}')`;
  const byRegion = (source: string): string =>
    `SELECT region, sum(price) FROM ${source} AS sales JOIN shops ON shops.id = shop GROUP BY region`;
  const queries = {
    "Parquet, one row by id": `SELECT note, price FROM ${file} WHERE id = ${Math.floor(rows / 2)}`,
    "Parquet, totals by status": `SELECT status, count(*), sum(price * quantity) FROM ${file} GROUP BY status`,
    "Parquet, search of text": `SELECT count(*) FROM ${file} WHERE note LIKE '%abc%'`,
    "Parquet, joined with a table": byRegion(file),
    "CSV, joined with a table": byRegion("lines"),
  };
  const timings = new Map<string, Timing>();
  async function record(label: string, work: () => Promise<TextRow[]>, settle?: () => Promise<TextRow[]>) {
    progress(`${system.title}: ${label}`);
    timings.set(label, await time(repeats, work, settle));
  }
  for (const [label, sql] of Object.entries(queries)) await record(label, () => system.query(sql));

  await system.query(`CREATE TABLE source (${DEFINITIONS}); INSERT INTO source SELECT * FROM ${file}`);
  async function totalsOfLoad(): Promise<TextRow[]> {
    const totals = await system.query("SELECT count(*), sum(price), max(note), sum(id) FROM sales");
    await system.query("TRUNCATE sales");
    return totals;
  }
  // DuckDB reads and writes Arrow's files only through an extension.
  for (const format of system.url ? ["Parquet", "Arrow"] : ["Parquet"]) {
    const written = join(directory, `written.${format.toLowerCase()}`);
    const loaded = format === "Parquet" ? parquetPath : written;
    await record(`COPY TO in ${format}`, () => copy(system, "source", "TO", written, format));
    await record(`COPY FROM in ${format}`, () => copy(system, "sales", "FROM", loaded, format), totalsOfLoad);
  }
  return { name: system.name, title: system.title, timings };
}

function report(rows: number, results: readonly Measurements[]): boolean {
  const [first, ...others] = results;
  printComparison(
    `${rows.toLocaleString("en")} rows`,
    results,
    { better: "lower", digits: 1 },
    [...first.timings.keys()].map((label) => [`${label}, ms`, ({ timings }) => timings.get(label)?.ms]),
  );
  const complaints = others.flatMap(({ title, timings }) =>
    [...timings].flatMap(([label, { answer }]) => {
      const difference = firstDifference(first.timings.get(label)?.answer ?? answer, answer);
      return difference ? `${label}: ${title} gave ${difference}` : [];
    }),
  );
  if (others.length > 0) console.log(`${complaints.join("\n") || "The answers agree."}\n`);
  return complaints.length === 0;
}

/** Gives whether the systems' answers agree. */
export async function runExternal(options: ExternalOptions): Promise<boolean> {
  console.log(`\nExternal files; median of ${options.repeats} after a warm-up\n`);
  const directory = mkdtempSync(join(tmpdir(), "spandrel-bench-"));
  try {
    let agree = true;
    for (const rows of [SMALL_ROWS, options["file-rows"]]) {
      const isWritten = await withSystem("duckdb", options, (duckdb) =>
        duckdb.query(`COPY (${salesQuery(rows)}) TO '${join(directory, "sales.parquet")}';
          COPY (${salesQuery(rows)}) TO '${join(directory, "sales.csv")}' (HEADER false)`),
      );
      const results: Measurements[] = [];
      for (const name of isWritten ? options.systems.filter((each) => each !== "postgres") : []) {
        const result = await withSystem(name, { ...options, externalDirectory: directory }, (system) =>
          measure(system, directory, rows, options.repeats),
        );
        if (result) results.push(result);
      }
      if (results.length > 0 && !report(rows, results)) agree = false;
    }
    return agree;
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
