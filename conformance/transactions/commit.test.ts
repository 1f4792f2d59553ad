import { afterEach, describe, expect, test } from "@jest/globals";
import { SqlError } from "../../sql/core/errors.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { CELLS_TABLE, Client, committed, createCells, isWaiting } from "../cluster/cells.js";
import { SYSTEM_GROUP } from "../../cluster/system/system-log.js";
import { MemoryCluster } from "../cluster/memory-cluster.js";

const serializationFailure = { code: "40001" };
const BEFORE = [
  [1, 10],
  [2, 20],
  [101, 30],
];
const AFTER = [
  [1, 11],
  [2, 21],
  [101, 31],
];

let cluster;
const begin = (options?) => new Client(cluster.gateway, options);
const run = (body) => committed(cluster.gateway, body);
const everything = () => run((client) => client.all());

async function open(nodes) {
  cluster = await new MemoryCluster(nodes).open();
  await createCells(cluster.gateway, BEFORE);
  // A group logs a decision with its next write, or else on a timer. That must not be what a hold catches.
  for (const id of [1, 101]) await run((client) => client.add(id, 0));
}

/** Starts a commit, and returns once it has come to the hold. */
async function commitUpTo(hold, body) {
  const client = begin();
  await body(client);
  const held = hold();
  const committing = client.commit();
  committing.catch(() => {});
  await held.reached;
  return { committing, release: held.release };
}

const diskFull = () => new SqlError("53100", "the disk is full");
const addToAll = (client) => client.addToAll(1);
/** It locks last in group 1, which therefore decides. */
async function addToAllDecidedByFirst(client) {
  for (const id of [101, 2, 1]) await client.add(id, 1);
}
const addToFirst = (client) => client.add(1, 1);

afterEach(() => cluster.close());

describe("in one group", () => {
  test("a snapshot neither sees nor waits for a commit that is not yet durable", async () => {
    await open(0);
    const { committing, release } = await commitUpTo(() => cluster.holdWrites(1), addToAll);
    expect(await everything()).toEqual(BEFORE);
    expect(await isWaiting(committing)).toBe(true);
    release();
    await committing;
    expect(await everything()).toEqual(AFTER);
  });

  test("locks go before the sync, but whoever saw the row is acknowledged only after it", async () => {
    await open(0);
    const { release } = await commitUpTo(() => cluster.holdWrites(1), addToFirst);
    const follower = begin();
    await follower.lock(1);
    expect(await follower.get(1)).toBe(11);
    const following = follower.commit();
    expect(await isWaiting(following)).toBe(true);
    release();
    await following;
  });

  test("a read waits for an unsynced commit below its timestamp, and never sees it if it is lost", async () => {
    await open(2);
    const { committing } = await commitUpTo(() => cluster.holdWrites(1), addToFirst);
    await run((client) => client.add(101, 1));
    const reading = run((client) => client.get(1));
    expect(await isWaiting(reading)).toBe(true);
    cluster.crashNode(1);
    expect(await reading).toBe(10);
    await expect(committing).rejects.toMatchObject(serializationFailure);
  });

  test("a commit whose reply is lost is found, and acknowledged", async () => {
    await open(2);
    const { committing } = await commitUpTo(() => cluster.holdReply(1, "commit"), addToFirst);
    cluster.crashNode(1);
    await committing;
    expect(await run((client) => client.get(1))).toBe(11);
  });

  test("a commit whose request is lost is not mistaken for the one before it", async () => {
    await open(2);
    await run(addToFirst);
    const { committing } = await commitUpTo(() => cluster.holdRequest(1, "commit"), addToFirst);
    cluster.crashNode(1);
    await expect(committing).rejects.toMatchObject(serializationFailure);
    expect(await run((client) => client.get(1))).toBe(11);
  });

  test("a full disk fails the commit by name, and writing resumes once the store has reopened", async () => {
    await open(0);
    cluster.failWrites(1, new Error("No space left on device"));
    await expect(run(addToAll)).rejects.toMatchObject({
      code: "53100",
      message: expect.stringContaining("disk 1"),
    });
    expect(await everything()).toEqual(BEFORE);
    await run(addToAll);
    expect(await everything()).toEqual(AFTER);
  });
});

test("while a store cannot be reopened its statements fail at once with the cause, and then it heals", async () => {
  await open(0);
  cluster.failWrites(1, (cluster.openFailure = diskFull()));
  await expect(run(addToAll)).rejects.toMatchObject({ code: "53100" });
  await expect(everything()).rejects.toMatchObject({ code: "53100" });
  cluster.openFailure = undefined;
  while (!cluster.gateway.linkTo(1).leader) await new Promise(setImmediate);
  expect(await everything()).toEqual(BEFORE);
});

test("a group that has stopped does not vote for writes that it has forgotten", async () => {
  await open(0);
  const client = begin();
  await addToFirst(client);
  const { service } = cluster.gateway.linkTo(1).leader;
  service.abandon();
  const request = { transaction: client.transaction.id, timestamp: cluster.gateway.clock.next() };
  await expect(runTaskAsync(service.prepare(request))).rejects.toThrow("group 1 has stopped");
});

describe("in several groups", () => {
  test("a read above a prepared write waits for its decision, and one below does not", async () => {
    await open(3);
    const early = begin();
    await early.get(2);
    const { committing, release } = await commitUpTo(() => cluster.holdWrites(1), addToAllDecidedByFirst);
    await run((client) => client.insert([[201, 0]]));
    const late = run((client) => client.all("forward", 3));
    expect(await early.all()).toEqual(BEFORE);
    expect(await isWaiting(late)).toBe(true);
    release();
    await committing;
    expect(await late).toEqual(AFTER);
  });

  test("a participant that dies before it votes aborts the transaction everywhere", async () => {
    await open(2);
    const { committing } = await commitUpTo(() => cluster.holdReply(2, "prepare"), addToAll);
    cluster.crashNode(2);
    await expect(committing).rejects.toMatchObject(serializationFailure);
    expect(await everything()).toEqual(BEFORE);
    await run(addToAll);
  });

  test("a participant that dies after it voted serves nothing until it has the decision", async () => {
    await open(2);
    const { committing, release } = await commitUpTo(() => cluster.holdWrites(1), addToAllDecidedByFirst);
    cluster.crashNode(2);
    expect(await isWaiting(committing)).toBe(true);
    const writing = run((client) => client.add(101, 100));
    expect(await isWaiting(writing)).toBe(true);
    release();
    await Promise.all([committing, writing]);
    expect(await run((client) => client.get(101))).toBe(131);
  });

  test("a coordinator that dies before its decision has aborted", async () => {
    await open(2);
    await commitUpTo(() => cluster.holdWrites(1), addToAllDecidedByFirst);
    await cluster.crashAndReopen();
    expect(await everything()).toEqual(BEFORE);
  });

  test("a decision is kept until every participant has applied it", async () => {
    await open(3);
    const { committing } = await commitUpTo(() => cluster.holdRequest(2, "finish"), addToAllDecidedByFirst);
    await committing;
    await run((client) =>
      client.insert([
        [3, 0],
        [201, 0],
      ]),
    );
    await cluster.crashAndReopen();
    expect(await run((client) => client.get(101))).toBe(31);
  });

  test("a full disk under the decision aborts, and its group writes again once it has reopened", async () => {
    await open(2);
    cluster.failWrites(1, new Error("No space left on device"));
    await expect(run(addToAllDecidedByFirst)).rejects.toMatchObject({ code: "53100" });
    await run(addToAll);
    expect(await everything()).toEqual(AFTER);
  });

  test("a decision that cannot be looked up is reported as unknown, and aborted once it can be", async () => {
    await open(2);
    const { committing } = await commitUpTo(() => cluster.holdWrites(1), addToAllDecidedByFirst);
    cluster.openFailure = diskFull();
    cluster.crashNode(1);
    await expect(committing).rejects.toMatchObject({ code: "08007" });
    cluster.openFailure = undefined;
    await run((client) => client.add(101, 0));
    while (!cluster.gateway.linkTo(1).leader) await new Promise(setImmediate);
    expect(await everything()).toEqual(BEFORE);
  });

  test("a decision whose reply is lost is found, even if the other participant has died too", async () => {
    await open(2);
    const { committing } = await commitUpTo(() => cluster.holdReply(1, "commit"), addToAllDecidedByFirst);
    cluster.crashNode(2);
    cluster.crashNode(1);
    await committing;
    expect(await everything()).toEqual(AFTER);
  });

  test("a decision from an earlier run does not commit a transaction with the same id", async () => {
    await open(2);
    await run(addToAllDecidedByFirst);
    await cluster.crashAndReopen();
    await everything();
    await commitUpTo(() => cluster.holdRequest(1, "commit"), addToAllDecidedByFirst);
    await cluster.crashAndReopen();
    expect(await everything()).toEqual(AFTER);
  });

  test("a restart fails a transaction that locked there or must validate there, and no reader", async () => {
    await open(2);
    const [locker, laterWriter, reader] = [begin(), begin(), begin()];
    await Promise.all([locker.lock(101), laterWriter.get(101), reader.get(101)]);
    cluster.crashNode(2);
    await run((client) => client.add(101, 1));
    await expect(locker.commit()).rejects.toMatchObject(serializationFailure);
    await laterWriter.add(1, 1);
    await expect(laterWriter.commit()).rejects.toMatchObject(serializationFailure);
    expect(await reader.all()).toEqual(BEFORE);
    await reader.commit();
  });
});

describe("a schema change", () => {
  async function renameAndAdd(client) {
    await client.statement(() =>
      client.transaction.changeCatalog([{ oid: 1, object: { ...CELLS_TABLE, name: "renamed" } }]),
    );
    await client.add(1, 1);
  }
  const look = () => run(async (client) => [await client.get(1), client.transaction.catalog.get(1).name]);

  test("is lost with its rows", async () => {
    await open(0);
    await commitUpTo(() => cluster.holdWrites(SYSTEM_GROUP), renameAndAdd);
    await cluster.crashAndReopen();
    expect(await look()).toEqual([10, "cells"]);
  });

  test("is seen with its rows by a snapshot taken while it commits", async () => {
    await open(2);
    const { release } = await commitUpTo(() => cluster.holdWrites(SYSTEM_GROUP), renameAndAdd);
    await run((client) => client.add(101, 1));
    const looking = look();
    release();
    expect(await looking).toEqual([11, "renamed"]);
  });

  test("aborts on a full disk, and the system group writes again once it has reopened", async () => {
    await open(2);
    cluster.failWrites(SYSTEM_GROUP, new Error("No space left on device"));
    await expect(run(renameAndAdd)).rejects.toMatchObject({ code: "53100" });
    await run(renameAndAdd);
    expect(await look()).toEqual([11, "renamed"]);
  });

  test("that cannot be looked up is reported as unknown, and aborted once it can be", async () => {
    await open(2);
    cluster.timerSpeed = 100;
    cluster.failWrites(SYSTEM_GROUP, (cluster.openFailure = diskFull()));
    await expect(run(renameAndAdd)).rejects.toMatchObject({ code: "08007" });
    cluster.openFailure = undefined;
    await run(addToAll);
    expect(await look()).toEqual([11, "cells"]);
  });

  test("runs again if another has taken its name meanwhile", async () => {
    await open(0);
    const create = (client, oid) =>
      client.statement(function* () {
        if (client.transaction.catalog.find("schema", 0, "s")) return "exists";
        yield* client.transaction.changeCatalog([
          { oid, object: { kind: "schema", oid, parent: 0, name: "s", owner: 0 } },
        ]);
        return "created";
      });
    const [first, second] = [begin(), begin()];
    const outcomes = Promise.all([create(first, 8), create(second, 9)]);
    await first.commit();
    expect(await outcomes).toEqual(["created", "exists"]);
  });
});

test("ids, hidden keys and sequence values never repeat after a crash, and a clean stop skips no sequence value", async () => {
  await open(0);
  const sequence = { counterId: 7, firstValue: 1n, increment: 1n, min: 1n, max: 1000n, cycle: false };
  const take = async ({ gateway }) => [
    await runTaskAsync(gateway.allocateId()),
    gateway.allocateHiddenKeys(1),
    await runTaskAsync(gateway.sequences.next(sequence)),
  ];
  await take(cluster);
  const before = await take(cluster);
  await cluster.crashAndReopen();
  const after = await take(cluster);
  after.forEach((value, n) => expect(value).toBeGreaterThan(before[n]));
  await cluster.close();
  expect((await take(await cluster.open()))[2]).toBe(after[2] + 1);
});

test.each([
  [2, "group 2 is missing"],
  [SYSTEM_GROUP, "system group is missing"],
])("a cluster that has lost the whole of store %i refuses to open, every time", async (id, message) => {
  await open(2);
  await cluster.close();
  cluster.loseDisk(id);
  for (let attempt = 0; attempt < 2; attempt++)
    await expect(cluster.open()).rejects.toMatchObject({
      code: "XX001",
      message: expect.stringContaining(message),
    });
});

test("a snapshot taken while nothing commits reads the same after a restart on an earlier clock", async () => {
  await open(0);
  cluster.clockStepMicros = 60e6;
  await runTaskAsync(cluster.gateway.clock.keepSnapshotRecent());
  const { snapshot } = cluster.gateway.clock;
  cluster.clockStepMicros = 0;
  await cluster.crashAndReopen();
  await run(addToAll);
  expect(await begin({ staleness: { kind: "readTimestamp", timestamp: snapshot } }).all()).toEqual(BEFORE);
});
