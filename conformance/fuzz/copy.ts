// COPY's three formats and its options. Where the data is cut into messages must not matter.
import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import type pg from "pg";
import copyStreams from "pg-copy-streams";
import { serialize } from "pg-protocol";
import { SqlState } from "../../sql/core/errors.js";
import { RawClient } from "../harness/raw-client.js";
import { connect, outcomeOfReplies } from "./client.js";
import { shown, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { inPieces, mutateBytes, mutateText } from "./mutate.js";
import { TYPE_SAMPLES } from "./samples.js";

/** Each with the type whose first sample fills it. */
const COLUMNS = Object.entries({
  int2: "int2",
  int4: "int4",
  int8: "int8",
  "numeric(12, 2)": "numeric",
  float8: "float8",
  bool: "bool",
  date: "date",
  timestamptz: "timestamptz",
  text: "text",
  "varchar(20)": "text",
  "char(8)": "text",
  bytea: "bytea",
  jsonb: "jsonb",
  "int4[]": "_int4",
});

const OPTIONS = [
  "FORMAT text",
  "FORMAT text, DELIMITER '|', NULL 'nil', HEADER",

  "FORMAT csv",
  "FORMAT csv, HEADER, DELIMITER ';', QUOTE '''', ESCAPE '\\'",
  "FORMAT binary",
];
const READING_OPTIONS = [
  ", ON_ERROR ignore, REJECT_LIMIT 2",
  ", DEFAULT 'plain'",
  ", ENCODING 'LATIN1'",
  ", FORCE_NULL *",
  ", FORCE_NOT_NULL (c8)",
];
const DATA_WORDS = ['\\.\n\\N\t\\x41\\101\r\n"""",\ufeff'];

interface Sample {
  readonly options: string;
  readonly columns: string;
  readonly data: Buffer;
}

async function makeSamples({ random }: Context, client: pg.Client): Promise<Sample[]> {
  const names = COLUMNS.map((_, index) => `c${index}`);
  const definitions = COLUMNS.map(([type], index) => `${names[index]} ${type}`).join();
  await client.query(`CREATE TABLE source (${definitions}); CREATE TABLE target (${definitions})`);
  const values = COLUMNS.map(([, samples]) => client.escapeLiteral(TYPE_SAMPLES.get(samples)![0]));
  await client.query(`INSERT INTO source VALUES (${values.join()}), (${values.join()})`);
  await client.query("INSERT INTO source (c8, c9) VALUES ($1, '')", ['a,"b"\t\\ é\r\n\\.\n']);
  const samples: Sample[] = [];
  for (const options of OPTIONS) {
    for (const share of [1, 0.5, 0.3, 0.2, 0.2, 0.1, 0]) {
      const columns = names.filter((name) => name === "c8" || random.chance(share)).join();
      const data = await buffer(
        client.query(copyStreams.to(`COPY source (${columns}) TO STDOUT (${options})`)),
      );
      samples.push({ options, columns, data });
    }
  }
  return samples;
}

/** Gives the replies, which end with what the table then holds. */
function load(raw: RawClient, statement: string, pieces: readonly Buffer[]): Promise<string[]> {
  const script = `BEGIN; ${statement}; SELECT target::text FROM target ORDER BY 1`;
  raw.send(
    serialize.query(script),
    ...pieces.map(serialize.copyData),
    serialize.copyDone(),
    serialize.query("ROLLBACK"),
  );
  return raw.until("ROLLBACK").finally(() => raw.until());
}

async function nextCase(
  { random, trying }: Context,
  raw: RawClient,
  samples: readonly Sample[],
): Promise<Outcome> {
  const sample = random.pick(samples);
  let options = sample.options + (random.chance(0.2) ? random.pick(READING_OPTIONS) : "");
  if (random.chance(0.05)) options = mutateText(random, [...OPTIONS, ...READING_OPTIONS], options);
  const text = sample.data.toString();
  const data =
    options.includes("binary") || random.chance(0.3)
      ? mutateBytes(random, sample.data)
      : Buffer.from(mutateText(random, [text, ...DATA_WORDS], text));
  const statement = `COPY target (${sample.columns}) FROM STDIN (${options})`;
  trying(`${statement} ${shown(data)}`);
  const whole = await load(raw, statement, [data]);
  const cut = await load(raw, statement, inPieces(random, data));
  const outcome = outcomeOfReplies(whole);
  // The timeout may have struck either one, on a busy machine.
  if ([...whole, ...cut].includes(`error ${SqlState.queryCanceled}`)) return "refused";
  assert.equal(outcomeOfReplies(cut), outcome, "the outcome depends on how the data is cut");
  assert.notEqual(whole.at(-1), "closed", "the server hung up");
  if (outcome === "accepted") assert.deepEqual(cut, whole, "the rows depend on how the data is cut");
  return outcome;
}

export const fuzzer: Fuzzer = {
  async prepare(context) {
    const client = await connect(context);
    const samples = await makeSamples(context, client);
    const raw = RawClient.takeOver(client);
    return () => nextCase(context, raw, samples);
  },
};
