// An ORM reads the definitions of many tables: first on a server that has never been asked, and then again.
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import { median, printComparison, progress } from "../report.js";
import { onServers } from "../systems/start.js";
import type { System, SystemName, SystemOptions } from "../systems/system.js";

const TABLES = 1000;
const LATER_CALLS = 5;
const COLUMNS = "id serial PRIMARY KEY, name text NOT NULL, n int, at timestamptz DEFAULT now(), data jsonb";

async function measure(system: System) {
  progress(`${system.title}: ${TABLES} tables`);
  for (let table = 0; table < TABLES; table++) await system.query(`CREATE TABLE t${table} (${COLUMNS})`);
  await system.query("ANALYZE");
  const pool = new pg.Pool({ connectionString: system.url });
  const database = new Kysely({ dialect: new PostgresDialect({ pool }) });
  async function introspect(): Promise<{ ms: number; answer: string }> {
    const start = performance.now();
    const tables = await database.introspection.getTables();
    return { ms: performance.now() - start, answer: JSON.stringify(tables) };
  }
  try {
    await pool.query("SELECT 1");
    const first = await introspect();
    const laterMs: number[] = [];
    for (let call = 0; call < LATER_CALLS; call++) laterMs.push((await introspect()).ms);
    await system.query("ALTER TABLE t0 ADD more int");
    const changed = await introspect();
    return { name: system.name, title: system.title, first, laterMs, changed };
  } finally {
    await database.destroy();
  }
}

/** Gives whether the servers' answers agree. */
export async function runIntrospection(
  options: SystemOptions & { readonly systems: readonly SystemName[] },
): Promise<boolean> {
  console.log(`\nKysely's introspection of ${TABLES} tables\n`);
  const results = await onServers(options, measure);
  if (results.length === 0) return true;
  printComparison("Time, ms", results, { better: "lower", digits: 0 }, [
    ["The first call", ({ first }) => first.ms],
    ["Later calls", ({ laterMs }) => median(laterMs)],
    ["After an ALTER TABLE", ({ changed }) => changed.ms],
  ]);
  const agree = new Set(results.map(({ first, changed }) => first.answer + changed.answer)).size === 1;
  if (!agree) console.log("The answers differ.");
  return agree;
}
