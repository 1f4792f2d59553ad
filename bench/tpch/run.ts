// Loads each system in turn and times the queries on it, so that no two compete for the machine.
import { join } from "node:path";
import { PROJECT_ROOT } from "../../conformance/harness/server.js";
import { geometricMean, median, messageOf, printComparison, progress } from "../report.js";
import { withSystem } from "../systems/start.js";
import type { System, SystemName, TextRow, SystemOptions } from "../systems/system.js";
import { firstDifference } from "../answers.js";
import { generateTpch, tablePath } from "./generate.js";
import { pointLatencyDuring, SCATTERED_UPDATE } from "./mixed.js";
import { adHocQueries, queryText, readSchema, TABLES } from "./queries.js";

export interface TpchOptions extends SystemOptions {
  readonly systems: readonly SystemName[];
  readonly scale: number;
  readonly queries: readonly number[];
  readonly repeats: number;
  readonly seed?: number;
  readonly mixed: boolean;
}

interface Timing {
  readonly ms: number;
  readonly rows: readonly TextRow[];
}

/** SQL by name. */
type Queries = ReadonlyMap<string, string>;

/** By query. Lacks those that failed. */
type Timings = ReadonlyMap<string, Timing>;

interface Measurements {
  readonly name: SystemName;
  readonly title: string;
  readonly loadSeconds: number;
  readonly loadMemoryBytes?: number;
  readonly memoryBytes?: number;
  readonly diskBytes?: number;
  readonly timings: Timings;
  /** `timings` are those after the update. */
  readonly mixed?: { readonly pointMs?: number; readonly timings: Timings };
}

/** Without these, queries 17 and 20 take PostgreSQL hours. */
const POSTGRES_PREPARATION = [
  "CREATE INDEX ON lineitem (l_partkey, l_suppkey)",
  "CREATE INDEX ON orders (o_custkey)",
  "CREATE INDEX ON partsupp (ps_suppkey)",
  "VACUUM ANALYZE",
  "CHECKPOINT",
];

async function load(system: System, directory: string): Promise<number> {
  const schema = readSchema();
  // DuckDB gains nothing from keys, and would spend most of its loading on their indexes.
  await system.query(system.name === "duckdb" ? schema.replace(/,\s*PRIMARY KEY \(.*\)/g, "") : schema);
  const start = performance.now();
  for (const table of TABLES) {
    progress(`${system.title}: loading ${table}`);
    await system.copy(table, tablePath(directory, table));
  }
  const seconds = (performance.now() - start) / 1000;
  for (const sql of system.name === "postgres" ? POSTGRES_PREPARATION : []) {
    progress(`${system.title}: ${sql}`);
    await system.query(sql);
  }
  return seconds;
}

/** The first run warms caches and compilers, and is not timed. */
async function timeQuery(system: System, sql: string, repeats: number): Promise<Timing> {
  const rows = await system.query(sql);
  const times: number[] = [];
  while (times.length < repeats) {
    const start = performance.now();
    await system.query(sql);
    times.push(performance.now() - start);
  }
  return { ms: median(times), rows };
}

async function timeQueries(system: System, queries: Queries, repeats: number): Promise<Timings> {
  const timings = new Map<string, Timing>();
  for (const [name, sql] of queries) {
    progress(`${system.title}: ${name}`);
    try {
      timings.set(name, await timeQuery(system, sql, repeats));
    } catch (error) {
      progress("");
      console.log(`${system.title} failed ${name}: ${messageOf(error)}`);
    }
  }
  return timings;
}

async function measureMixed(
  system: System,
  queries: Queries,
  repeats: number,
): Promise<Measurements["mixed"]> {
  progress(`${system.title}: point queries under load`);
  const pointMs = system.url ? await pointLatencyDuring(system, [...queries.values()]) : undefined;
  progress(`${system.title}: updating`);
  await system.query(SCATTERED_UPDATE);
  return { pointMs, timings: await timeQueries(system, queries, repeats) };
}

async function measure(
  system: System,
  directory: string,
  queries: Queries,
  options: TpchOptions,
): Promise<Measurements> {
  const loadSeconds = await load(system, directory);
  const loadMemoryBytes = system.peakMemoryBytes?.();
  const timings = await timeQueries(system, queries, options.repeats);
  const { name, title } = system;
  const [memoryBytes, diskBytes] = [system.peakMemoryBytes?.(), await system.diskBytes?.()];
  const answered = new Map([...queries].filter(([query]) => timings.has(query)));
  const mixed = options.mixed ? await measureMixed(system, answered, options.repeats) : undefined;
  return { name, title, loadSeconds, loadMemoryBytes, memoryBytes, diskBytes, timings, mixed };
}

function printMeasurements(results: readonly Measurements[], queries: readonly string[]): void {
  const megabytes = (bytes: number | undefined): number | undefined => bytes && bytes / 2 ** 20;
  const answered = queries.filter((query) => results.every(({ timings }) => timings.has(query)));
  const mean = (timings: Timings): number | undefined =>
    geometricMean(answered.flatMap((query) => timings.get(query)?.ms ?? []));
  const mixedRows = [
    ["Mean with 1% updated, ms", ({ mixed }: Measurements) => mean(mixed!.timings)],
    ["Point query meanwhile, p99 ms", ({ mixed }: Measurements) => mixed!.pointMs],
  ] as const;
  printComparison("", results, { better: "lower", digits: 1 }, [
    ...queries.map(
      (query) => [`${query}, ms`, ({ timings }: Measurements) => timings.get(query)?.ms] as const,
    ),
    [`Geometric mean of ${answered.length}, ms`, ({ timings }) => mean(timings)],
    [
      `Sum of ${answered.length}, ms`,
      ({ timings }) => answered.reduce((sum, query) => sum + timings.get(query)!.ms, 0),
    ],
    ...(results[0].mixed ? mixedRows : []),
    ["Load, s", ({ loadSeconds }) => loadSeconds],
    ["On disk, MB", ({ diskBytes }) => megabytes(diskBytes)],
    ["Peak memory loading, MB", ({ loadMemoryBytes }) => megabytes(loadMemoryBytes)],
    ["Peak memory, MB", ({ memoryBytes }) => megabytes(memoryBytes)],
  ]);
}

function answersAgree(results: readonly Measurements[]): boolean {
  const reference = results.find(({ name }) => name === "postgres") ?? results.at(-1)!;
  const complaints = results.flatMap(({ title, timings }) =>
    [...timings].flatMap(([query, { rows }]) => {
      const difference = firstDifference(reference.timings.get(query)?.rows ?? rows, rows);
      return difference ? `${query}: ${title} gave ${difference} as ${reference.title} did.` : [];
    }),
  );
  if (results.length === 1) console.log("Answers were not checked: that takes a second system.");
  else console.log(complaints.join("\n") || "The answers agree.");
  return complaints.length === 0;
}

/** Gives whether every system that ran answered every query, and alike. */
async function compare(heading: string, queries: Queries, options: TpchOptions): Promise<boolean> {
  const directory = join(PROJECT_ROOT, ".bench", `tpch-sf${options.scale}`);
  console.log(`\n${heading}, scale factor ${options.scale}; median of ${options.repeats} after a warm-up\n`);
  progress(`Generating ${directory}`);
  generateTpch(directory, options.scale);
  const results: Measurements[] = [];
  for (const name of options.systems) {
    const result = await withSystem(name, options, (system) => measure(system, directory, queries, options));
    if (result) results.push(result);
  }
  if (results.length === 0) return options.systems.length === 0;
  printMeasurements(results, [...queries.keys()]);
  const rounds = options.mixed
    ? [results, results.map((result) => ({ ...result, timings: result.mixed!.timings }))]
    : [results];
  return (
    rounds.map(answersAgree).every(Boolean) &&
    rounds.flat().every(({ timings }) => timings.size === queries.size)
  );
}

export function runTpch(options: TpchOptions): Promise<boolean> {
  const { queries, scale, seed } = options;
  const texts = queries.map((number) => [`Q${number}`, queryText(number, scale, seed)] as const);
  return compare("Derived from TPC-H", new Map(texts), options);
}

/** DuckDB is the peer for these. */
export function runAdHoc(options: TpchOptions): Promise<boolean> {
  const systems = options.systems.filter((name) => name !== "postgres");
  return compare("Ad hoc queries on TPC-H's tables", adHocQueries(), { ...options, systems, mixed: false });
}
