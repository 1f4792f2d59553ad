// The protocol's messages, in any order and in any state of repair, before and after signing in.
import assert from "node:assert/strict";
import type pg from "pg";
import { serialize } from "pg-protocol";
import { frame, int32, RawClient } from "../harness/raw-client.js";
import type { Random } from "../simulation/random.js";
import { connect, outcomeOfReplies } from "./client.js";
import { shown, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { inPieces, mutateBytes, mutateText } from "./mutate.js";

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
const OPTIONS = ["-c search_path=a,b --application-name=x\\ y", "-c DateStyle=ISO"];
const SCRAM_OPENINGS = ["n,,n=*,r=nonce", "y,,n=a,r=b,x=1", "p=tls-server-end-point,,n=,r=c"];
const SCRAM_ENDINGS = [`c=biws,r=nonce,p=${"A".repeat(43)}=`];
const REQUESTS = [80877103, 80877104].map((code) => frame("", int32(code)));
const PARAMETER_TYPES = [0, 23, 25, 705, 1007, 1700, 2249, 2277, 2278, 2283, 2205, 3802];
const EXCHANGES_PER_SESSION = 100;

function extendedMessages(random: Random): Buffer[] {
  const name = (): string => random.pick(["", "", "a"]);
  const [statement, portal] = [name(), name()];
  const some = <Item>(make: () => Item): Item[] => Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, make);
  const values = some(() => random.pick(["1", null, mutateBytes(random, int32(1))]));
  const target = { type: random.pick(["S", "P"] as const), name: name() };
  const run = [
    serialize.parse({
      name: statement,
      text: random.pick(STATEMENTS),
      types: some(() => random.pick(PARAMETER_TYPES)),
    }),
    serialize.bind({ statement, portal, values, binary: random.chance(0.3) }),
    serialize.execute({ portal, rows: random.int(0, 2) }),
  ];
  if (random.chance(0.6)) return run;
  return [
    random.pick([
      ...run,
      serialize.describe(target),
      serialize.close(target),
      serialize.flush(),
      serialize.copyFail("no"),
    ]),
  ];
}

/** Keeps the frame valid, so that the session goes on. */
const withDamagedBody = (random: Random, message: Buffer): Buffer =>
  frame(String.fromCharCode(message[0]), mutateBytes(random, message.subarray(5)));

/** Messages to which the answer ends with one ReadyForQuery. */
function exchange(random: Random): Buffer {
  const messages = random.chance(0.3)
    ? [serialize.query(Array.from({ length: random.int(1, 3) }, () => random.pick(STATEMENTS)).join(";"))]
    : [...Array.from({ length: random.int(0, 3) }, () => extendedMessages(random)).flat(), serialize.sync()];
  return Buffer.concat(
    messages.map((message) => (random.chance(0.1) ? withDamagedBody(random, message) : message)),
  );
}

function opening(random: Random): Buffer {
  const first = Buffer.from(mutateText(random, SCRAM_OPENINGS));
  const messages = [
    serialize.startup({ user: "postgres", options: mutateText(random, OPTIONS), "_pq_.x": "1" }),
    frame("p", "SCRAM-SHA-256", int32(first.length), first),
    frame("p", Buffer.from(mutateText(random, SCRAM_ENDINGS))),
  ];
  if (random.chance(0.2)) messages.unshift(random.pick([...REQUESTS, serialize.cancel(1, 2)]));
  const bytes = Buffer.concat(messages);
  return random.chance(0.5) ? mutateBytes(random, bytes) : bytes;
}

/** Whatever it is sent, the server must hang up once the client has. */
async function sendLast({ random, trying }: Context, raw: RawClient, bytes: Buffer): Promise<Outcome> {
  trying(`last ${shown(bytes)}`);
  for (const piece of inPieces(random, bytes)) raw.send(piece);
  raw.socket.end();
  return outcomeOfReplies(await raw.until("closed"));
}

async function expectNothingLeft(witness: pg.Client): Promise<void> {
  await witness.query("BEGIN; LOCK numbers NOWAIT; COMMIT");
  const { rows } = await witness.query("SELECT count(*) FROM pg_stat_activity");
  assert.deepEqual(rows, [{ count: "1" }], "a session outlives its connection");
}

export const fuzzer: Fuzzer = {
  async prepare(context) {
    const { random, trying, config } = context;
    const witness = await connect(context);
    await witness.query("CREATE TABLE numbers AS SELECT generate_series(1, 50) AS n");
    let session: RawClient | undefined;
    return async () => {
      if (random.chance(0.1)) return sendLast(context, await RawClient.open(config), opening(random));
      const raw = session ?? RawClient.takeOver(await connect(context));
      const bytes = exchange(random);
      session = undefined;
      if (random.chance(1 / EXCHANGES_PER_SESSION)) {
        const outcome = await sendLast(context, raw, mutateBytes(random, bytes));
        await expectNothingLeft(witness);
        return outcome;
      }
      trying(shown(bytes));
      const replies = await raw.send(bytes).until();
      assert.notEqual(replies.at(-1), "closed", "the server hung up on messages that were framed well");
      session = raw;
      return outcomeOfReplies(replies);
    };
  },
};
