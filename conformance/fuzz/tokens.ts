// The two ways to name a part of a query: restart tokens, which nodes send, and partition descriptors, which clients do.
import assert from "node:assert/strict";
import {
  rangesAfter,
  rangesUpTo,
  restartToken,
  type RestartToken,
} from "../../cluster/calls/restart-token.js";
import { packMessage, unpackMessage } from "../../cluster/transport/messages.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Random } from "../simulation/random.js";
import { connect, outcomeOf } from "./client.js";
import { REFUSED, shown, unlessRefused, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { mutateBytes, mutateText } from "./mutate.js";

const KEY_BYTES = ["\0", "\x01", "a", "\x7f", "\x80", "\xfe"];

const randomKey = (random: Random): Key =>
  Array.from({ length: random.int(0, 4) }, () => random.pick(KEY_BYTES)).join("");

function randomRanges(random: Random): KeyRange[] {
  const bounds = [...new Set(Array.from({ length: 8 }, () => randomKey(random)))].sort();
  return bounds.flatMap((end, index) => (index % 2 === 1 ? [{ start: bounds[index - 1], end }] : []));
}

const timesCovered = (ranges: readonly KeyRange[], key: Key): number =>
  ranges.filter(({ start, end }) => start <= key && key < end).length;

/** A message that the library cannot read ends its channel, and so gives no token. */
function unpacked(bytes: Buffer): RestartToken | undefined {
  try {
    return unpackMessage(bytes) as RestartToken | undefined;
  } catch {
    return undefined;
  }
}

/** Whatever token is taken, the keys before it and those after it are together all the keys, once each. */
function restartCase({ random, trying }: Context): Outcome {
  const ranges = randomRanges(random);
  const order = random.pick(["forward", "backward", "any"] as const);
  const intact = Buffer.from(packMessage(restartToken(randomKey(random), random.int(1, 100_000))));
  const bytes = random.chance(0.8) ? mutateBytes(random, intact) : intact;
  trying(`${order} ${JSON.stringify(ranges)} ${shown(bytes)}`);
  const token = unpacked(bytes);
  const after = token ? unlessRefused(() => rangesAfter(ranges, token, order)) : REFUSED;
  if (!token || after === REFUSED) {
    assert.notEqual(bytes, intact, "an intact token is refused");
    return "refused";
  }
  const parts = [...rangesUpTo(ranges, token.reached, order), ...after];
  for (const key of [token.reached, randomKey(random), ...ranges.flatMap(({ start, end }) => [start, end])])
    assert.equal(timesCovered(parts, key), timesCovered(ranges, key), "a token loses or repeats a key");
  return "accepted";
}

export const fuzzer: Fuzzer = {
  async prepare(context) {
    const { random, trying } = context;
    const client = await connect(context);
    await client.query(
      "CREATE TABLE numbers (n int PRIMARY KEY); INSERT INTO numbers SELECT generate_series(1, 40)",
    );
    await client.query("SELECT spandrel.split('numbers', 20)");
    const { rows } = await client.query<{ descriptor: string }>(
      "SELECT spandrel.partition_query('SELECT n FROM numbers', 4) AS descriptor",
    );
    const statements = rows.map(({ descriptor }) => `RUN PARTITION '${descriptor}'`);
    return () => {
      if (random.chance(0.9)) return restartCase(context);
      const statement = mutateText(random, statements);
      trying(shown(statement));
      return outcomeOf(client.query(statement));
    };
  },
};
