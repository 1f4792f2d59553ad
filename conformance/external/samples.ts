// One table of awkward values, made from the same literals here and in DuckDB.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type pg from "pg";
import copyStreams from "pg-copy-streams";

/** A literal that DuckDB spells otherwise is a pair. */
type Literal = string | readonly [ours: string, duckdb: string];

interface Sample {
  readonly type: string;
  /** As DuckDB's DESCRIBE names it. */
  readonly duckdb: string;
  readonly values: readonly Literal[];
}

const sample = (type: string, duckdb: string, ...values: Literal[]): Sample => ({ type, duckdb, values });

export const SAMPLES: Readonly<Record<string, Sample>> = {
  flag: sample("boolean", "BOOLEAN", "true", "false"),
  small: sample("smallint", "SMALLINT", "-32768", "32767", "0"),
  whole: sample("integer", "INTEGER", "-2147483648", "2147483647", "7"),
  big: sample("bigint", "BIGINT", "-9223372036854775808", "9223372036854775807", "9007199254740993", "-1"),
  single: sample("real", "FLOAT", "1.1", "NaN", "-Infinity", "3.4e38"),
  wide: sample("double precision", "DOUBLE", "0", "-0", "NaN", "5e-324", "0.1"),
  tiny: sample("numeric(4,2)", "DECIMAL(4,2)", "-99.99", "0.07"),
  price: sample("numeric(18,2)", "DECIMAL(18,2)", "9999999999999999.99", "-90071992547409.93", "0.10"),
  huge: sample(
    "numeric(38,10)",
    "DECIMAL(38,10)",
    `-${"9".repeat(28)}.${"9".repeat(10)}`,
    "0.0000000001",
    "-1",
  ),
  note: sample("text", "VARCHAR", "", "plain", "\ufeffé😀\n", "x".repeat(200)),
  bytes: sample("bytea", "BLOB", ["\\x00ff80", "\\x00\\xFF\\x80"], ["\\x", ""]),
  id: sample("uuid", "UUID", "ffffffff-0000-4000-8000-000000000001", "00000000-0000-0000-0000-000000000000"),
  day: sample("date", "DATE", "1969-12-31", "0001-01-01", "9999-12-31", "infinity", "-infinity"),
  clock: sample("time", "TIME", "00:00:00", "23:59:59.999999"),
  moment: sample(
    "timestamp",
    "TIMESTAMP",
    "1969-12-31 23:59:59.999999",
    "0001-01-01 00:00:00.000001",
    "9999-12-31 23:59:59.999999",
    "infinity",
    "-infinity",
  ),
  instant: sample(
    "timestamptz",
    "TIMESTAMP WITH TIME ZONE",
    "2024-03-10 02:30:00.123456+05",
    "1900-01-01 00:00:00+00",
  ),
  span: sample("interval", "INTERVAL", "1 year 2 months 3 days 04:05:06.789", "0 days"),
  numbers: sample("integer[]", "INTEGER[]", ["{1,NULL,3}", "[1,NULL,3]"], ["{}", "[]"], ["{NULL}", "[NULL]"]),
  amounts: sample("numeric(20,3)[]", "DECIMAL(20,3)[]", [
    "{12345678901234567.891,0}",
    "[12345678901234567.891,0]",
  ]),
  words: sample("text[]", "VARCHAR[]", ["{a,é,NULL}", "[a,é,NULL]"]),
  days: sample("date[]", "DATE[]", ["{2020-02-29}", "[2020-02-29]"]),
};

/** Each column goes through its values and NULL, again and again. */
export function sampleTable(name: string, system: "spandrel" | "duckdb", rowCount: number): string {
  const side = system === "duckdb" ? 1 : 0;
  const columns = Object.entries(SAMPLES).map(([column, { type, duckdb, values }]) => {
    const branches = values.map(
      (value, index) => `WHEN ${index} THEN '${typeof value === "string" ? value : value[side]}'`,
    );
    return `(CASE n % ${values.length + 1} ${branches.join(" ")} END)::${[type, duckdb][side]} AS ${column}`;
  });
  const rows = `generate_series(0, ${rowCount - 1}) AS series (n)`;
  return `CREATE TABLE ${name} AS SELECT n::integer AS n, ${columns.join(", ")} FROM ${rows}`;
}

export const DUCKDB_TYPES = [
  ["n", "INTEGER"],
  ...Object.entries(SAMPLES).map(([name, { duckdb }]) => [name, duckdb]),
];

export const typesIn = (source: string): string =>
  `SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM ${source})`;

/** The rows that only one of them has. They are compared as text, which tells -0 from 0 and 1.0 from 1. */
export function differences(left: string, right: string): string {
  const [ours, theirs] = [left, right].map((source) => `SELECT r::text FROM (SELECT * FROM ${source}) AS r`);
  return `(${ours} EXCEPT ALL ${theirs}) UNION ALL (${theirs} EXCEPT ALL ${ours}) LIMIT 4`;
}

export const copyOut = (client: pg.ClientBase, statement: string): Promise<Buffer> =>
  buffer(client.query(copyStreams.to(statement)));

export const copyIn = (client: pg.ClientBase, statement: string, data: Uint8Array): Promise<void> =>
  pipeline(Readable.from([data]), client.query(copyStreams.from(statement)));
