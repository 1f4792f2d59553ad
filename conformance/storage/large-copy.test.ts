// Inputs that are long enough for worker threads to convert some of them.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { from as copyFrom } from "pg-copy-streams";
import { rowsOf, startServer } from "../harness/server.js";

const ROWS = 60_000;
const PAD = "x".repeat(250);
/** Most line feeds of these rows are inside a quotation, so that pieces are cut in the wrong places. */
const isQuoted = (id) => id > 42_000 && id < 48_000;
const noteOf = (id) => (isQuoted(id) ? `${id}${"\n1,1,a,b".repeat(30)}` : `é${id}${PAD}`);
const lineOf = (id) =>
  `${id},${id}.5,${id % 3 ? "red" : ""},${isQuoted(id) ? `"${noteOf(id)}"` : noteOf(id)}\r\n`;
let server;
let client;

beforeAll(async () => {
  server = await startServer({ flags: ["--memory", "1GB"] });
  client = await server.connect();
  await client.query(
    "CREATE TABLE t (id int PRIMARY KEY, weight float8 NOT NULL, colour char(4), note text)",
  );
});
afterAll(async () => {
  await client.end();
  await server.stop();
});

function load(replaced = {}) {
  const chunks = ["\ufeffid,weight,colour,note\r\n"];
  for (let first = 1; first <= ROWS; first += 200)
    chunks.push(
      Array.from({ length: 200 }, (_, step) => replaced[first + step] ?? lineOf(first + step)).join(""),
    );
  return pipeline(Readable.from(chunks), client.query(copyFrom("COPY t FROM STDIN (FORMAT csv, HEADER)")));
}

test.each([
  ["a bad value", "1,heavy,red,\r\n", { code: "22P02", where: 'COPY t, line 41001, column weight: "heavy"' }],
  ["a missing field", "1,2\r\n", { code: "22P04", where: "COPY t, line 41001" }],
  ["a broken constraint", "41000,,red,\r\n", { code: "23502", where: expect.stringContaining("line 41001") }],
])("%s far into the input is placed on its line", async (_name, line, error) => {
  await expect(load({ 41_000: line })).rejects.toMatchObject(error);
});

test("lines inside quotations count towards a later fault's", async () => {
  await expect(load({ [ROWS]: "x,1,,\r\n" })).rejects.toMatchObject({
    where: `COPY t, line ${ROWS + 1 + 5999 * 30}, column id: "x"`,
  });
});

test("every row is loaded as it was written", async () => {
  await load();
  const note = `CASE WHEN id > 42000 AND id < 48000 THEN id || repeat(E'\\n1,1,a,b', 30) ELSE 'é' || id || '${PAD}' END`;
  const isRight = `weight = id + 0.5 AND colour IS NOT DISTINCT FROM (CASE WHEN id % 3 > 0 THEN 'red' END) AND note = ${note}`;
  expect(await rowsOf(client, `SELECT count(*) FILTER (WHERE ${isRight}), count(*) FROM t`)).toEqual([
    [`${ROWS}`, `${ROWS}`],
  ]);
});
