// Statements: our parsers of Spanner's DDL, PL/pgSQL and GoogleSQL, the scanners of literals, and all that follows them.
//
// It walks through the SQL scripts. Each statement is preceded by mutants of it, which are rolled back, so that they
// meet the tables and functions that it needs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { statementsOf } from "../harness/script.js";
import { PROJECT_ROOT } from "../harness/server.js";
import { transcribe } from "../harness/transcript.js";
import { connect, outcomeOfReplies } from "./client.js";
import type { Context, Fuzzer, Outcome } from "./fuzzer.js";
import { mutateText } from "./mutate.js";

const SCRIPTS = join(PROJECT_ROOT, "conformance", "scripts");
const MUTANTS_PER_STATEMENT = 8;
/** These would outlast the script's database, end the fuzzer's own session, or only pass the time. */
const LEFT_OUT =
  /\b(database|commit|begin;|rollback|pg_terminate_backend|pg_sleep|\w+_timeout|alter (role|user))\b|^(begin|start|end|abort)\b/i;

function readScripts(isGoogleSql: boolean): string[][] {
  return readdirSync(SCRIPTS, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".sql"))
    .sort()
    .map((path) => readFileSync(join(SCRIPTS, path), "utf8"))
    .filter((script) => /dialect\W+googlesql/i.test(script) === isGoogleSql)
    .map((script) => statementsOf(script).filter((statement) => !LEFT_OUT.test(statement)))
    .filter((statements) => statements.length > 0);
}

async function run(client: pg.Client, statement: string): Promise<Outcome> {
  const errors = (await transcribe(client, statement, { quiet: true })).map((line) =>
    line.replace(/^ERROR/, "error"),
  );
  if (errors[0]?.startsWith("error XX000")) throw new Error(errors[0]);
  return outcomeOfReplies(errors);
}

async function runMutant(client: pg.Client, mutant: string): Promise<Outcome> {
  await client.query("BEGIN");
  try {
    return await run(client, mutant);
  } finally {
    await client.query("ROLLBACK");
  }
}

/** Yields each case, and is resumed when that has run. */
async function* cases(
  context: Context,
  scripts: readonly string[][],
): AsyncGenerator<{ run(): Promise<Outcome> }, never> {
  const { random, trying } = context;
  const admin = await connect(context);
  for (;;) {
    await admin.query("CREATE DATABASE fuzzed");
    const client = await connect(context, "fuzzed");
    const script = random.pick(scripts);
    for (const statement of script) {
      for (let count = 0; count < MUTANTS_PER_STATEMENT; count++) {
        const mutant = mutateText(random, random.chance(0.8) ? script : random.pick(scripts), statement);
        trying(JSON.stringify(mutant));
        yield { run: () => runMutant(client, mutant) };
      }
      trying(JSON.stringify(statement));
      yield { run: () => run(client, statement) };
    }
    await client.end();
    await admin.query("DROP DATABASE fuzzed WITH (FORCE)");
  }
}

export function statementFuzzer(dialect: "postgresql" | "googlesql"): Fuzzer {
  return {
    prepare(context) {
      const scripts = readScripts(dialect === "googlesql");
      const upcoming = cases(context, scripts);
      return async () => (await upcoming.next()).value.run();
    },
  };
}
