import { afterEach, expect, test } from "@jest/globals";
import { rowsOf } from "../../sql/data/batch.js";
import { ALL_KEYS } from "../../sql/data/key.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { wait, Wait } from "../../sql/tasks/task.js";
import { CELLS, Client, committed, createCells, isWaiting, numberedCells, scanCells } from "./cells.js";
import { MemoryCluster } from "./memory-cluster.js";

const serializationFailure = { code: "40001" };

let cluster;
const begin = (options?) => new Client(cluster.gateway, options);
const run = (body, options?) => committed(cluster.gateway, body, options);
const shards = () => cluster.gateway.shardMap.shardsOf(CELLS.keyspace);
const groups = () => shards().map(({ group }) => group);
const move = (position, group, requester = "user") =>
  runTaskAsync(cluster.gateway.resharder.move(shards()[position].id, group, requester));
const sweep = () => runTaskAsync(cluster.gateway.resharder.sweep(cluster.gateway.clock.horizon));

async function rowsStoredIn(group) {
  const { service } = await runTaskAsync(cluster.gateway.linkTo(group).reach());
  return (await runTaskAsync(service.sizes({ ranges: [{ indexIds: [CELLS.id], range: ALL_KEYS }] })))[0].rows;
}

async function open(nodes, count, stride?) {
  cluster = await new MemoryCluster(nodes).open();
  await createCells(cluster.gateway, numberedCells(count), stride);
}

afterEach(() => cluster.close());

test.each(["any", "forward", "backward"])(
  "a scan in %s order gives its snapshot through every kind of fault",
  async (order) => {
    await open(3, 4500, 1500);
    const faults = [
      async () => [1, 2, 3].forEach((node) => cluster.crashNode(node)),
      () => run((client) => client.add(2200, 1)),
      () => runTaskAsync(cluster.gateway.resharder.split(CELLS, [[2000]], "user")),
      () => move(2, 1).then(sweep),
      () => runTaskAsync(cluster.gateway.resharder.merge(shards()[0].id)).then(sweep),
    ];
    const cells = [];
    await run(
      (client) =>
        client.statement(function* (access) {
          for (const item of scanCells(access, [ALL_KEYS], order)) {
            if (item instanceof Wait) yield item;
            else if (cells.push(...rowsOf(item)) && faults.length > 0) yield* wait(faults.shift()());
          }
        }),
      { readOnly: true },
    );
    if (order === "any") cells.sort(([a], [b]) => a - b);
    if (order === "backward") cells.reverse();
    expect(faults).toEqual([]);
    expect(cells.join()).toBe(numberedCells(4500).join());
  },
);

test("a move carries old versions, and what was committed while it copied", async () => {
  await open(2, 200);
  const old = begin({ readOnly: true });
  await old.get(0);
  await run((client) => client.add(150, 1));
  const copied = cluster.holdRequest(1, "beginImport");
  const moving = move(1, 1);
  await copied.reached;
  const writer = begin();
  await writer.delete(151);
  copied.release();
  expect(await isWaiting(moving)).toBe(true);
  await writer.commit();
  await moving;
  await sweep();
  expect(groups()).toEqual([1, 1]);
  expect(await rowsStoredIn(2)).toBe(0);
  expect([await old.get(150), await old.get(151)]).toEqual([150, 151]);
  expect(await run(async (client) => [await client.get(150), await client.get(151)])).toEqual([
    151,
    undefined,
  ]);
});

test("a pessimistic read at a shard's new group sees its latest rows", async () => {
  await open(2, 200);
  await run((client) => client.add(150, 1));
  const reader = begin({ readLockMode: "pessimistic" });
  await reader.get(1);
  await run((client) => client.add(150, 1));
  await move(1, 1);
  expect(await reader.get(150)).toBe(152);
});

test("a writer that comes during the handover waits, and writes to the new owner", async () => {
  await open(2, 200);
  const catchUp = cluster.holdRequest(2, "copyRange", 1);
  const moving = move(1, 1);
  await catchUp.reached;
  const writing = run((client) => client.add(150, 1));
  expect(await isWaiting(writing)).toBe(true);
  catchUp.release();
  await Promise.all([moving, writing]);
  expect(await run((client) => client.get(150))).toBe(151);
});

test("a move fails those who outstay it with locks, and readers only if they go on to write", async () => {
  await open(2, 200);
  cluster.timerSpeed = 100;
  const [writer, reader, laterWriter] = [begin(), begin(), begin()];
  await Promise.all([writer.add(150, 1), reader.get(160), laterWriter.get(160)]);
  await move(1, 1);
  await run((client) => client.add(160, 1));
  await expect(writer.get(150)).rejects.toMatchObject(serializationFailure);
  await expect(writer.commit()).rejects.toMatchObject(serializationFailure);
  await laterWriter.add(1, 1);
  await expect(laterWriter.commit()).rejects.toMatchObject(serializationFailure);
  expect(await reader.get(160)).toBe(160);
  await reader.commit();
});

test.each([1, 2])(
  "a move during which node %i dies leaves the shard where it was, and can be repeated",
  async (node) => {
    await open(2, 200);
    await sweep();
    await run((client) => client.add(150, 1));
    const importing = cluster.holdRequest(2, "copyRange");
    const moving = move(1, 1);
    await importing.reached;
    cluster.crashNode(node);
    importing.release();
    await expect(moving).rejects.toMatchObject({ message: expect.stringContaining("could not move") });
    await sweep();
    expect([groups(), await rowsStoredIn(1)]).toEqual([[1, 2], 100]);
    await move(1, 1);
    expect(await run((client) => client.get(150))).toBe(151);
  },
);

test("sweeping up after a move spares a shard that has come back", async () => {
  await open(2, 200);
  await move(1, 1);
  await move(1, 2);
  await cluster.crashAndReopen();
  await sweep();
  expect(await run((client) => client.all())).toEqual(numberedCells(200));
  expect([await rowsStoredIn(1), await rowsStoredIn(2)]).toEqual([100, 100]);
});

test("starting with fewer nodes empties the others first", async () => {
  await open(3, 300);
  for (const [nodes, expected] of [
    [2, [1, 2, 1]],
    [0, [1, 1, 1]],
    [3, [1, 1, 1]],
  ]) {
    await cluster.close();
    cluster.nodes = nodes;
    await cluster.open();
    expect(groups()).toEqual(expected);
    expect(await run((client) => client.all())).toEqual(numberedCells(300));
  }
});

test("the balancer splits large shards and spreads them, but leaves a user's for ten minutes", async () => {
  cluster = await new MemoryCluster(2, 2048).open();
  // Values in no order, since those that count up take no room.
  const cells = numberedCells(3000).map(([id]) => [id, (id * id * 7919) % 1_000_003]);
  await createCells(cluster.gateway, cells, 10);
  const balance = async () => {
    for (let round = 0; round < 12; round++) await runTaskAsync(cluster.gateway.balancer.round());
  };
  await balance();
  expect(groups()).toEqual([1, 2]);

  cluster.clockStepMicros = 601e6;
  await run((client) => client.add(20, 0));
  await balance();
  await sweep();
  expect(shards().length).toBeGreaterThan(4);
  expect(await rowsStoredIn(1)).toBeGreaterThan(1000);
  expect(await rowsStoredIn(2)).toBeGreaterThan(1000);
  expect((await run((client) => client.all())).join()).toBe(cells.join());
});

test("the balancer splits a small shard that stays busy for ten rounds, and spreads its halves", async () => {
  await open(2, 2000);
  await runTaskAsync(cluster.gateway.resharder.merge(shards()[0].id));
  cluster.clockStepMicros = 601e6;
  await run((client) => client.add(20, 0));
  const { balancer } = cluster.gateway;
  const busyRounds = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      for (const shard of shards()) for (let visit = 0; visit < 2000; visit++) balancer.noteVisit(shard);
      await runTaskAsync(balancer.round());
    }
  };
  await busyRounds(9);
  expect(shards()).toHaveLength(1);
  await busyRounds(15);
  expect(groups().toSorted((a, b) => a - b)).toEqual([1, 2]);
  expect((await run((client) => client.all())).join()).toBe(numberedCells(2000).join());
});

test("a dropped table's rows and shards go once the horizon has passed", async () => {
  await open(2, 200);
  await run((client) => client.statement(() => client.transaction.changeCatalog([{ oid: 1 }])));
  await sweep();
  expect(await rowsStoredIn(2)).toBe(100);
  cluster.clockStepMicros = 2 * cluster.gateway.versionRetentionMicros;
  cluster.gateway.clock.advanceHorizon(Infinity);
  await sweep();
  await cluster.crashAndReopen();
  expect([await rowsStoredIn(1), await rowsStoredIn(2), shards().length]).toEqual([0, 0, 1]);
  expect(cluster.gateway.catalog.get(1)).toBeUndefined();
});
