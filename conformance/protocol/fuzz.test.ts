import { afterAll, beforeAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { serialize } from "pg-protocol";
import { frame, RawClient } from "../harness/raw-client.js";
import { rowsOf, startServer } from "../harness/server.js";

const STATEMENTS = [
  "SELECT n FROM numbers",
  "SELECT $1::numeric, $1::date[]",
  "UPDATE numbers SET n = n RETURNING n",
  "SELECT 1 / 0",
  "SELEC",
  "",
  "BEGIN",
  "COMMIT",
  "COMMIT AND CHAIN",
  "ROLLBACK",
  "SAVEPOINT s",
  "ROLLBACK TO s",
  "RELEASE s",
  "DECLARE a SCROLL CURSOR WITH HOLD FOR TABLE numbers",
  "FETCH a",
  "FETCH BACKWARD ALL a",
  "CLOSE a",
  "CLOSE ALL",
  "DELETE FROM numbers WHERE CURRENT OF a",
  "PREPARE a AS SELECT 1",
  "EXECUTE a",
  "EXPLAIN EXECUTE a",
  "DEALLOCATE ALL",
  "DISCARD ALL",
  "SET LOCAL app.x = 1",
  "SHOW app.x",
  "LISTEN c",
  "NOTIFY c",
  "COPY numbers TO STDOUT",
];

const name = fc.constantFrom("", "", "a");
const text = fc.constantFrom(...STATEMENTS);
const target = fc.record({ type: fc.constantFrom("S", "P"), name });
const values = fc.array(
  fc.oneof(fc.constantFrom("1", null), fc.uint8Array({ maxLength: 24 }).map(Buffer.from)),
  { maxLength: 1 },
);
const execute = fc.record({ portal: name, rows: fc.nat(2) }).map(serialize.execute);
const wholeRun = fc
  .tuple(name, text, name, values, execute)
  .map(([statement, sql, portal, given, executing]) =>
    Buffer.concat([
      serialize.parse({ name: statement, text: sql }),
      serialize.bind({ statement, portal, values: given }),
      executing,
    ]),
  );
/** A valid frame around a body that is cut short, or has a byte changed. */
const damaged = fc
  .tuple(
    fc.oneof(execute, fc.record({ statement: name, values }).map(serialize.bind)),
    fc.nat(),
    fc.option(fc.nat(255)),
  )
  .map(([message, place, byte]) => {
    const body = Buffer.from(message.subarray(5));
    body[place % body.length] = byte;
    return frame(
      String.fromCharCode(message[0]),
      byte === null ? body.subarray(0, place % body.length) : body,
    );
  });
const message = fc.oneof(
  { arbitrary: wholeRun, weight: 6 },
  execute,
  damaged,
  target.map(serialize.describe),
  target.map(serialize.close),
);
const exchange = fc.oneof(
  fc.array(text, { minLength: 1, maxLength: 3 }).map((parts) => serialize.query(parts.join(";"))),
  fc.array(message, { maxLength: 4 }).map((parts) => Buffer.concat([...parts, serialize.sync()])),
);

let server;
beforeAll(async () => (server = await startServer()));
afterAll(() => server.stop());

test("any order of messages ends in ReadyForQuery, never in an internal error, and leaves no lock behind", async () => {
  const db = await server.connect();
  await db.query("CREATE TABLE numbers AS SELECT generate_series(1, 500) AS n");
  for (const exchanges of fc.sample(fc.array(exchange, { minLength: 100, maxLength: 100 }), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 10,
  })) {
    const raw = await RawClient.signedIn(server);
    for (const bytes of exchanges) expect((await raw.send(bytes).until()).at(-1)).toMatch(/^ready/);
    await raw.send(serialize.end()).until("closed");
  }
  expect(server.log).toBe("");
  await db.query("BEGIN; LOCK numbers NOWAIT");
  expect(await rowsOf(db, "SELECT count(*)::int FROM pg_stat_activity")).toEqual([[1]]);
});
