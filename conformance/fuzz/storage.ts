// A store's blocks, log records and checkpoints, one of them changed each time.
//
// Damage that a disk could do must be refused, or make no difference. Damage whose checksum has been made right again
// reaches the decoders: it may read as other rows, but must otherwise be refused as damage too.
import assert from "node:assert/strict";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { bool } from "../../sql/types/boolean.js";
import { bytea } from "../../sql/types/bytea.js";
import { float8 } from "../../sql/types/float.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { checksumOf } from "../../storage/disk/checked-disk.js";
import { MemoryDisk } from "../../storage/disk/memory-disk.js";
import { openStore } from "../../storage/open.js";
import type { Store } from "../../storage/store.js";
import {
  commitRows,
  keyOf,
  layoutOf,
  scanRows,
  TEST_MEMORY_BYTES,
  wholeScan,
} from "../../storage/testing/fixtures.js";
import { shown, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { mutateBytes } from "./mutate.js";

const LIMITS = { blockRows: 16, foldVersions: 8, largeValueBytes: 40 };
const CHECKSUM_BYTES = 4;
const TABLES = [
  {
    index: layoutOf(1, [int4, int8, int8, text]),
    row: (id: number): Row => [id, id * 1000, 7, `colour ${id % 3}`],
  },
  {
    index: layoutOf(2, [text, int8, float8, bool, bytea, text]),
    row: (id: number): Row => [
      `key ${id}`,
      id === 5 ? 2n ** 60n : id,
      id % 2 ? id / 3 : null,
      id > 3,
      Buffer.of(id),
      "é".repeat(id),
    ],
  },
];

const open = (disk: MemoryDisk): Promise<Store> =>
  openStore({ disk, memoryBytes: TEST_MEMORY_BYTES, limits: LIMITS });

/** Leaves rows in blocks, in the inactive area, in a checkpoint's patches and in the log. */
async function fill(store: Store): Promise<void> {
  const rounds = [
    ["insert", 32],
    ["update", 10],
    ["update", 2],
    ["delete", 1],
  ] as const;
  for (const [operation, count] of rounds) {
    await store.checkpoint();
    for (const { index, row } of TABLES)
      await commitRows(
        store,
        index,
        operation,
        Array.from({ length: count }, (_, id) => row(id)),
      );
  }
  const [{ index, row }] = TABLES;
  for (const id of [100, 101]) {
    const writes = store.beginWrites();
    writes.write(index, "insert", keyOf(index, row(id)), row(id), 1);
    await runTaskAsync(writes.seal());
    store.prepare(`transaction ${id}`, writes, Uint8Array.of(id));
  }
  store.decide("transaction 100", store.lastTimestamp + 1, { metadata: [["name", Uint8Array.of(1)]] });
  await store.durable();
}

async function readAll(disk: MemoryDisk): Promise<Row[][]> {
  const store = await open(disk);
  try {
    const results: Row[][] = [];
    for (const { index } of TABLES)
      for (const timestamp of [Infinity, 2]) results.push(await scanRows(store, wholeScan(index), timestamp));
    return results;
  } finally {
    await store.close();
  }
}

function withChecksum(key: string, value: Buffer): Buffer {
  const stored = Buffer.concat([value], value.length + CHECKSUM_BYTES);
  stored.writeUInt32LE(checksumOf(key, value), value.length);
  return stored;
}

/** Gives whether the damage passes its checksum. */
function damageValue({ random, trying }: Context, { contents }: MemoryDisk): boolean {
  const [key, stored] = random.pick([...contents]);
  const passesChecksum = random.chance(0.7);
  const damaged = passesChecksum
    ? withChecksum(key, mutateBytes(random, stored.subarray(0, -CHECKSUM_BYTES)))
    : mutateBytes(random, stored);
  if (random.chance(0.01)) contents.delete(key);
  else contents.set(key, damaged);
  trying(`${key} ${passesChecksum ? "with" : "without"} its checksum: ${shown(damaged)}`);
  return passesChecksum;
}

/** A log's device checks its own checksums, so what it gives has passed them. */
function damageLog({ random, trying }: Context, { log: { contents } }: MemoryDisk): true {
  const [position, records] = random.pick([...contents]);
  contents.set(position, mutateBytes(random, records));
  trying(`log entry ${position}: ${shown(contents.get(position)!)}`);
  return true;
}

async function nextCase(context: Context, intact: MemoryDisk, expected: Row[][]): Promise<Outcome> {
  const disk = intact.copy();
  const passesChecksum = context.random.chance(0.3) ? damageLog(context, disk) : damageValue(context, disk);
  try {
    const results = await readAll(disk);
    if (!passesChecksum) assert.deepEqual(results, expected, "damage changed an answer");
    return "accepted";
  } catch (error) {
    if (error instanceof SqlError && (passesChecksum || error.code === SqlState.dataCorrupted))
      return "refused";
    throw error;
  }
}

export const fuzzer: Fuzzer = {
  async prepare(context) {
    const disk = new MemoryDisk();
    const store = await open(disk);
    await fill(store);
    const intact = disk.copy();
    await store.close();
    const expected = await readAll(intact.copy());
    return () => nextCase(context, intact, expected);
  },
};
