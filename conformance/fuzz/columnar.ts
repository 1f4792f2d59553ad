// Damaged Parquet and Arrow files, of DuckDB's writing and of our own.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { openArrowDuckDb, openDuckDb } from "../external/duckdb.js";
import { copyIn, copyOut, SAMPLES, sampleTable } from "../external/samples.js";
import type { Random } from "../simulation/random.js";
import { connect, outcomeOf } from "./client.js";
import { shown, type Context, type Fuzzer } from "./fuzzer.js";
import { mutateBytes } from "./mutate.js";

const ROWS = 40;
const SAMPLES_PER_WRITER = 30;
/** In DuckDB's dialect. */
const NESTED = [
  "{'a': n, 'b': [note, NULL]}",
  "MAP {n: numbers}",
  "[numbers, [n]]",
  "n::utinyint",
  "'x'::enum('x', 'y')",
  "'2020-01-01'::timestamp_ns",
];
const DUCKDB_OPTIONS = [
  ...["", ", PARQUET_VERSION v2"].flatMap((version) =>
    ["", ", DICTIONARY_SIZE_LIMIT 1"].map((limit) => `uncompressed${version}${limit}`),
  ),
  ..."snappy zstd lz4_raw gzip brotli".split(" "),
];

/** Three columns, so that most bytes of a file matter to the query that reads it. */
function someColumns(random: Random, more: readonly string[] = []): string {
  const choices = [...Object.keys(SAMPLES), ...more, ...more];
  return `SELECT n, ${random.pick(choices)} AS a, ${random.pick(choices)} AS b FROM samples`;
}

async function ownFiles({ random }: Context, client: pg.Client, options: string): Promise<Buffer[]> {
  await client.query(sampleTable("samples", "spandrel", ROWS));
  const files: Buffer[] = [];
  while (files.length < SAMPLES_PER_WRITER)
    files.push(
      await copyOut(client, `COPY (${someColumns(random)}) TO STDOUT (${options}, ROW_GROUP_SIZE 25)`),
    );
  return files;
}

/** Both formats find their parts by position, so a change of length would nearly always be refused at once. */
function damage(random: Random, original: Buffer): Buffer {
  if (random.chance(0.1)) return mutateBytes(random, original);
  const bytes = Buffer.from(original);
  for (let count = random.int(1, 3); count > 0; count--) {
    const at = random.int(0, bytes.length - 1);
    // The last is the varint of a count of about two billion.
    const changes = [
      mutateBytes(random, bytes.subarray(at, at + 4)),
      Buffer.of(0xfe, 0xff, 0xff, 0xff, 0x07),
    ];
    changes[random.chance(0.85) ? 0 : 1].copy(bytes, at, 0, 8);
  }
  return bytes;
}

/** A file this small must be answered or refused long before the server's timeout. */
async function inTime(work: Promise<unknown>): Promise<void> {
  await work.catch((error: pg.DatabaseError) => {
    assert.notEqual(error.code, "57014", "the statement ran until its timeout");
    throw error;
  });
}

export const parquetFuzzer: Fuzzer = {
  async prepare(context) {
    const { random } = context;
    const path = join(context.externalDirectory, "fuzzed.parquet");
    const client = await connect(context);
    const files = await ownFiles(context, client, "FORMAT parquet, COMPRESSION uncompressed");
    const duckdb = await openDuckDb();
    await duckdb.query(sampleTable("samples", "duckdb", ROWS));
    while (files.length < 4 * SAMPLES_PER_WRITER) {
      await duckdb.query(
        `COPY (${someColumns(random, NESTED)}) TO '${path}' (COMPRESSION ${random.pick(DUCKDB_OPTIONS)})`,
      );
      files.push(readFileSync(path));
    }
    duckdb.close();
    return () => {
      const data = damage(random, random.pick(files));
      const condition = random.pick(["true", "n < 30", "a IS NOT NULL", "a >= (SELECT a FROM file LIMIT 1)"]);
      context.trying(`WHERE ${condition} ${shown(data)}`);
      writeFileSync(path, data);
      const file = "file AS NOT MATERIALIZED (SELECT * FROM read_parquet('fuzzed.parquet'))";
      return outcomeOf(inTime(client.query(`WITH ${file} SELECT * FROM file WHERE ${condition}`)));
    };
  },
};

export const arrowFuzzer: Fuzzer = {
  async prepare(context) {
    const { random } = context;
    const client = await connect(context);
    const files = await ownFiles(context, client, "FORMAT arrow");
    const duckdb = await openArrowDuckDb();
    await duckdb.query(sampleTable("samples", "duckdb", ROWS));
    while (files.length < 3 * SAMPLES_PER_WRITER) files.push(duckdb.arrowOf(someColumns(random, NESTED)));
    duckdb.close();
    await client.query("CREATE TABLE target (n integer, a text, b text)");
    return async () => {
      const data = damage(random, random.pick(files));
      context.trying(shown(data));
      await client.query("BEGIN");
      const loading = inTime(copyIn(client, "COPY target FROM STDIN (FORMAT arrow)", data));
      return outcomeOf(loading).finally(() => client.query("ROLLBACK"));
    };
  },
};
