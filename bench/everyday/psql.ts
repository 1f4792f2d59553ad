// Operations through psql. Each starts the program and signs in, as a script of a user's would.
import { postgresProgram, runProgram } from "../systems/postgres.js";
import { MANY, numbers, type Attempt, type Operation } from "./operation.js";

const MAX_OUTPUT_BYTES = 2 ** 26;

/** `input` gives the lines to type. */
function psql(
  name: string,
  sizes: readonly number[],
  input: (attempt: Attempt) => readonly string[],
): Operation {
  return {
    name: `psql, ${name}`,
    sizes,
    program: "psql",
    async run(attempt) {
      const flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", attempt.url];
      const running = runProgram(postgresProgram("psql"), flags, { maxBuffer: MAX_OUTPUT_BYTES });
      running.child.stdin!.end(`${input(attempt).join("\n")}\n`);
      return [[(await running).stdout]];
    },
  };
}

export const PSQL_READS: readonly Operation[] = [
  psql("query", MANY, ({ key, size }) => [
    `SELECT id, status, total FROM orders WHERE id >= ${key} ORDER BY id LIMIT ${size};`,
  ]),
  psql("describe", [1, 10], ({ size }) => new Array<string>(size).fill("\\d orders")),
];

export const PSQL_WRITES: readonly Operation[] = [
  psql("script", [10, 1000], ({ key, size }) => [
    "BEGIN;",
    ...numbers(key, size).map((amount) => `INSERT INTO events (kind, amount) VALUES ('script', ${amount});`),
    "COMMIT;",
  ]),
  psql("\\copy", MANY, ({ key, size }) => [
    "\\copy events (kind, amount) FROM stdin",
    ...numbers(key, size).map((amount) => `copied\t${amount}`),
    "\\.",
  ]),
];
