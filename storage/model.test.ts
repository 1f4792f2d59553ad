// Random work against a store with tiny limits, checked against a plain list of every version.
import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "@jest/globals";
import { Random, seeds } from "../conformance/simulation/random.js";
import { batchFromRows, rowsOf } from "../sql/data/batch.js";
import {
  ALL_KEYS,
  afterPrefix,
  compareKeys,
  encodeKeyPrefix,
  prefixRange,
  unionRanges,
} from "../sql/data/key.js";
import { runTaskAsync } from "../sql/tasks/scheduler.js";
import { Wait } from "../sql/tasks/task.js";
import { bool } from "../sql/types/boolean.js";
import { bytea } from "../sql/types/bytea.js";
import { float8 } from "../sql/types/float.js";
import { int8 } from "../sql/types/integer.js";
import { text } from "../sql/types/text.js";
import { MemoryDisk } from "./disk/memory-disk.js";
import { openStore } from "./open.js";
import { collectRows, keyOf, layoutOf, TEST_MEMORY_BYTES, wholeScan } from "./testing/fixtures.js";

const ODD_INTEGERS = [
  null,
  -1,
  -256,
  255,
  65536,
  2 ** 31,
  -(2 ** 53) + 1,
  2n ** 62n,
  -(2n ** 62n),
  Infinity,
  -Infinity,
];
const ODD_FLOATS = [null, -0, 0, NaN, 0.1, -Infinity, 1e300];
const ODD_TEXTS = [null, "", "é", "𝄞 clef", "long ".repeat(30), "ü".repeat(70)];

function randomLayout(random) {
  const keyTypes = random.pick([[int8], [int8, int8], [text], [int8, text]]);
  const layout = layoutOf(7, [...keyTypes, int8, float8, text, bool, bytea], keyTypes.length);
  const key = layout.key.map((part) => ({
    ...part,
    descending: random.chance(0.3),
    nullsFirst: random.chance(0.5),
  }));
  return { ...layout, key };
}

function randomLimits(random) {
  return {
    blockRows: random.pick([4, 16, 64]),
    blockBytes: random.pick([600, 100_000]),
    largeValueBytes: random.pick([60, 4096]),
    cacheBytes: random.pick([1, 1e6]),
    foldVersions: random.pick([3, 12, 100]),
    foldScanCost: random.pick([100, 1e6]),
    patchBytes: random.pick([5000, 1e6]),
    logBytes: random.pick([500, 1e5]),
    deltasPerSegment: 2,
    pendingBytes: random.pick([2000, 1e6]),
    appendRows: random.pick([1, 8]),
    sortBytes: random.pick([1, 8000]),
    mergeFanIn: random.pick([2, 5]),
  };
}

const describeRow = (row) =>
  row
    .map((value) =>
      Buffer.isBuffer(value)
        ? value.toString("hex")
        : Object.is(value, -0)
          ? "-0"
          : `${typeof value} ${value}`,
    )
    .join("|");
const assertSameRows = (actual, expected) =>
  assert.equal(actual.map(describeRow).join("\n"), expected.map(describeRow).join("\n"));
const sorted = (rows) => rows.toSorted((a, b) => compareKeys(describeRow(a), describeRow(b)));
const isInRanges = (ranges, key) => ranges.some(({ start, end }) => key >= start && key < end);

class Model {
  /** By key, from old to new. A deletion has no row. */
  versions = new Map();
  now = 1000;
  horizon = 0;
  followed = 0;
  prepared = [];

  constructor(seed) {
    this.random = new Random(seed);
    this.index = randomLayout(this.random);
    this.limits = randomLimits(this.random);
    this.keyCount = this.random.pick([12, 60, 300]);
    this.oddity = this.random.pick([0, 0.1]);
  }

  async open(disk) {
    this.disk = disk;
    this.store = await openStore({ disk, memoryBytes: TEST_MEMORY_BYTES, limits: this.limits });
  }

  keyValues(number = this.random.int(0, this.keyCount)) {
    const parts = this.index.key.length === 1 ? [number] : [number >> 2, number & 3];
    return parts.map((part, position) => {
      const isText = this.index.columns[position].type === text;
      if (this.random.chance(this.oddity / 4)) return this.random.pick(isText ? ODD_TEXTS : ODD_INTEGERS);
      return isText ? `k${1000 + part}` : part * 3 - 20;
    });
  }

  randomRow(number) {
    const { random } = this;
    const valueOf = ({ type }) => {
      const isOdd = random.chance(this.oddity);
      if (type === int8) return isOdd ? random.pick(ODD_INTEGERS) : random.int(0, 20);
      if (type === float8) return isOdd ? random.pick(ODD_FLOATS) : random.int(0, 9) / 4;
      if (type === text) return isOdd ? random.pick(ODD_TEXTS) : `v${random.int(0, this.keyCount / 6)}`;
      if (type === bool) return random.pick([true, false, null]);
      return Buffer.alloc(isOdd ? 90 : random.int(0, 2), random.int(0, 255));
    };
    return [...this.keyValues(number), ...this.index.columns.slice(this.index.key.length).map(valueOf)];
  }

  randomRanges() {
    const { random } = this;
    if (random.chance(0.3)) return [ALL_KEYS];
    const prefix = () => encodeKeyPrefix(this.index, this.keyValues().slice(0, random.int(1, 2)));
    const bound = () =>
      random.pick([prefix, () => afterPrefix(prefix()), () => prefix().slice(0, random.int(0, 5))])();
    if (random.chance(0.2)) return unionRanges(Array.from({ length: 80 }, () => prefixRange(prefix())));
    const range = () => (random.chance(0.5) ? prefixRange(prefix()) : { start: bound(), end: bound() });
    return unionRanges(Array.from({ length: random.int(1, 5) }, range));
  }

  widened(row) {
    return (
      row &&
      this.index.columns.map(({ missing }, position) => (position < row.length ? row[position] : missing))
    );
  }

  rowAt(key, timestamp, pending = []) {
    const version =
      pending.findLast((write) => write.key === key) ??
      this.versions.get(key)?.findLast((each) => each.timestamp <= timestamp);
    return this.widened(version?.row);
  }

  rowsAt(ranges, timestamp, pending = []) {
    const keys = [...new Set([...this.versions.keys(), ...pending.map(({ key }) => key)])].sort(compareKeys);
    return keys
      .filter((key) => isInRanges(ranges, key))
      .map((key) => this.rowAt(key, timestamp, pending))
      .filter(Boolean);
  }

  /** Nothing may be read at a timestamp that a prepared transaction could still commit below. */
  pastTimestamp() {
    const latest = Math.min(this.now, ...this.prepared.map(({ timestamp }) => timestamp - 1));
    return this.random.chance(0.5)
      ? latest
      : this.random.int(Math.min(latest, Math.max(this.horizon, 1000)), latest);
  }

  async checkScan(writes, command = 0, pending = [], meanwhile = async () => {}) {
    const { random } = this;
    const timestamp = this.pastTimestamp();
    const position = this.index.key.length;
    const bounds = random.chance(0.3) ? [{ position, min: random.int(0, 20), max: random.int(10, 30) }] : [];
    const request = {
      ...wholeScan(this.index),
      ranges: this.randomRanges(),
      order: random.pick(["any", "forward", "backward"]),
      bounds,
    };
    const passes = (row) =>
      bounds.every(({ min, max }) => row[position] !== null && row[position] >= min && row[position] <= max);
    const expected = this.rowsAt(
      request.ranges,
      timestamp,
      pending.filter((write) => write.command < command),
    ).filter(passes);
    const rows = [];
    const progress = { reached: "" };
    for (const item of this.store.scan(request, { timestamp, writes, command }, progress)) {
      if (item instanceof Wait) continue;
      assert.ok(item.count > 0);
      for (const row of rowsOf(item)) {
        assert.equal(keyOf(request.index, row) >= progress.reached, request.order === "backward");
        if (passes(row)) rows.push(row);
      }
      if (random.chance(0.2)) await meanwhile();
    }
    if (request.order === "any") assertSameRows(sorted(rows), sorted(expected));
    else assertSameRows(rows, request.order === "forward" ? expected : expected.reverse());
  }

  checkPoint(writes, pending) {
    const key = keyOf(this.index, this.keyValues());
    const expected = this.rowAt(key, Infinity, pending);
    assertSameRows([this.store.latestRow(this.index, key, writes) ?? []], [expected ?? []]);
    assert.equal(this.store.exists(this.index.id, key, writes), expected !== undefined);
    const after = this.pastTimestamp();
    const last = this.versions.get(key)?.at(-1).timestamp ?? 0;
    assert.equal(this.store.lastChange(this.index.id, key, after), last > after ? last : 0);
  }

  async checkChanges() {
    const [after, through] = [this.pastTimestamp(), this.pastTimestamp()].sort((a, b) => a - b);
    const positions = [0, this.index.key.length + 3];
    const request = { index: this.index, positions, ranges: this.randomRanges() };
    const everyUpdate = this.random.chance(0.5);
    const expected = [];
    for (const [key, versions] of this.versions) {
      for (const [age, { timestamp, row }] of versions.entries()) {
        if (timestamp <= after || timestamp > through || !isInRanges(request.ranges, key)) continue;
        const pair = [versions[age - 1]?.row, row]
          .filter(Boolean)
          .map((each) => positions.map((position) => each[position]));
        if (everyUpdate || pair.length < 2 || describeRow(pair[0]) !== describeRow(pair[1]))
          expected.push(...pair);
      }
    }
    assertSameRows(
      sorted(await runTaskAsync(collectRows(this.store.changes(request, after, through, everyUpdate)))),
      sorted(expected),
    );
    if (expected.length > 0) assert.ok(this.store.mayHaveChanged(this.index.id, request.ranges, after));
  }

  /** As a change stream reads: often from where it last stopped, and otherwise from any time. */
  async checkRowChanges() {
    const { random, index } = this;
    const bounds = [
      random.chance(0.7) ? Math.max(this.followed, this.horizon) : this.pastTimestamp(),
      this.pastTimestamp(),
    ];
    const [after, wanted] = bounds.sort((a, b) => a - b);
    const [range = ALL_KEYS] = this.randomRanges();
    const request = {
      index,
      positions: [...index.columns.keys()],
      range,
      after,
      through: wanted,
      asInserts: false,
    };
    const { changes, end, through } = await runTaskAsync(this.store.rowChanges(request));
    const expected = [...this.versions.keys()]
      .filter((key) => key >= range.start && key < end)
      .sort(compareKeys)
      .flatMap((key) =>
        this.versions
          .get(key)
          .map(({ timestamp }) => [timestamp, this.rowAt(key, timestamp - 1), this.rowAt(key, timestamp)]),
      );
    const within = (all) =>
      all
        .filter(([timestamp]) => timestamp > after && timestamp <= through)
        .map(([timestamp, oldRow, newRow]) => [timestamp, ...(oldRow ?? ["none"]), ...(newRow ?? ["none"])]);
    assertSameRows(within(changes), within(expected));
    assert.ok(end >= range.end && (through > after || wanted === after));
    this.followed = through;
  }

  checkBoundary() {
    const [range = ALL_KEYS] = this.randomRanges();
    const key = this.store.boundary(this.index, range, this.random.int(1, 30), this.random.chance(0.5));
    if (key === undefined) return;
    assert.ok(key > range.start && key < range.end);
    assert.ok(
      this.rowsAt([range], Infinity).some((row) => encodeKeyPrefix(this.index, row.slice(0, 1)) === key),
    );
  }

  /** One command's writes, by rows or in bulk. False if it met the duplicate that it made on purpose. */
  async runCommand(writes, command, pending) {
    const { random, index } = this;
    const isBulk = random.chance(0.5);
    let hasDuplicate = false;
    let duplicate;
    for (let batches = random.int(1, 4); batches > 0 && !duplicate; batches--) {
      const operation = random.pick(["insert", "insert", "update", "delete"]);
      const first = random.chance(0.5) ? random.int(0, this.keyCount) : undefined;
      const rows = [];
      for (let step = 0, count = random.pick([1, 3, 40]); step < count; step++) {
        const row = this.randomRow(first === undefined ? undefined : first + step);
        const key = keyOf(index, row);
        if (this.prepared.some((other) => other.pending.some((write) => write.key === key))) continue;
        const exists = this.rowAt(key, Infinity, pending) !== undefined;
        if (exists && operation === "insert" && isBulk && random.chance(0.01)) hasDuplicate = true;
        else if (exists === (operation === "insert")) continue;
        rows.push(row);
        pending.push({ key, command, row: operation === "delete" ? undefined : row });
      }
      if (isBulk)
        duplicate = await runTaskAsync(
          writes.append(index, operation, batchFromRows(rows, index.columns.length), command),
        );
      else for (const row of rows) writes.write(index, operation, keyOf(index, row), row, command);
      if (random.chance(0.2)) await this.checkScan(writes, command, pending, nextTurn);
    }
    duplicate ??= await runTaskAsync(writes.flush());
    assert.equal(duplicate !== undefined, hasDuplicate);
    return !hasDuplicate;
  }

  record(pending, timestamp) {
    for (const [key, { row }] of new Map(pending.map((write) => [write.key, write]))) {
      if (row || this.rowAt(key, Infinity))
        this.versions.set(key, [...(this.versions.get(key) ?? []), { timestamp, row }]);
    }
  }

  async transact() {
    const { random, store } = this;
    const writes = store.beginWrites();
    let pending = [];
    for (let command = 1, last = random.pick([1, 1, 6]); command <= last; command++) {
      const succeeded = await this.runCommand(writes, command, pending);
      if (!succeeded || random.chance(0.15)) {
        const first = succeeded ? random.int(1, command) : command;
        writes.rollbackTo(first);
        pending = pending.filter((write) => write.command < first);
      }
      if (random.chance(0.3)) await this.checkScan(writes, random.int(1, command + 1), pending, nextTurn);
      if (random.chance(0.1)) await store.checkpoint();
      this.checkPoint(writes, pending);
    }
    if (random.chance(0.1)) return writes.discard();
    await runTaskAsync(writes.seal());
    for (const { key } of pending)
      if (this.rowAt(key, Infinity, pending)) assert.ok(writes.overlaps(this.index.id, [prefixRange(key)]));
    const timestamp = (this.now += random.pick([1, 300, 2 ** 32]));
    if (random.chance(0.2)) {
      store.prepare(`t${timestamp}`, writes, Buffer.from("note"));
      this.prepared.push({ id: `t${timestamp}`, timestamp, pending });
    } else {
      store.commit(writes, timestamp, { metadata: [["last", Buffer.from(`${timestamp}`)]] });
      this.lastCommit = timestamp;
      this.record(pending, timestamp);
    }
  }

  async decide() {
    const transaction = this.prepared.shift();
    if (!transaction) return;
    const { id, timestamp, pending } = transaction;
    assert.equal(Buffer.from(this.store.prepared.get(id).note).toString(), "note");
    const commits = this.random.chance(0.7);
    this.store.decide(id, commits ? timestamp : undefined);
    if (commits) this.record(pending, timestamp);
  }

  /** Copies the disk as a crash would leave it, whatever the background work is in the middle of. */
  async crash() {
    await this.store.durable();
    const disk = this.disk.copy();
    await this.store.close();
    await this.open(disk);
    assert.equal(this.store.prepared.size, this.prepared.length);
    if (this.lastCommit)
      assert.equal(Buffer.from(this.store.metadata.get("last")).toString(), `${this.lastCommit}`);
  }

  /** Moves a range to another store while commits go on, and then back. */
  async moveAndReturn() {
    while (this.prepared.length > 0) await this.decide();
    const [range = ALL_KEYS] = this.randomRanges();
    const other = await openStore({
      disk: new MemoryDisk(),
      memoryBytes: TEST_MEMORY_BYTES,
      limits: this.limits,
    });
    const copy = (from, to, after, through) =>
      runTaskAsync(from.exportRange(this.index.id, range, after, through, (chunk) => to.importChunk(chunk)));
    const copied = this.now;
    await Promise.all([copy(this.store, other, 0, copied), this.transact()]);
    while (this.prepared.length > 0) await this.decide();
    await copy(this.store, other, copied, this.now);
    this.store.removeRange(this.index.id, range);
    assert.equal(this.store.sizeOf(this.index.id, range).rows, 0);
    if (this.random.chance(0.5)) await this.crash();
    await copy(other, this.store, 0, this.now);
    await other.close();
  }

  addColumn() {
    const [type, missing] = this.random.pick([
      [int8, 5],
      [text, null],
      [bytea, Buffer.from("old")],
    ]);
    this.index = {
      ...this.index,
      columns: [...this.index.columns, { id: this.index.columns.length + 1, type, missing }],
    };
  }

  collectGarbage() {
    this.horizon = Math.max(this.horizon, this.pastTimestamp());
    this.store.collectGarbage(this.horizon);
  }

  async step() {
    const choices = [
      [30, () => this.transact()],
      [
        20,
        () =>
          this.checkScan(undefined, 0, [], () => (this.random.chance(0.3) ? this.transact() : nextTurn())),
      ],
      [10, () => this.checkPoint()],
      [10, () => this.checkChanges()],
      [15, () => this.checkRowChanges()],
      [4, () => this.checkBoundary()],
      [8, () => this.decide()],
      [10, () => nextTurn()],
      [3, () => this.store.checkpoint()],
      [4, () => this.crash()],
      [2, () => this.moveAndReturn()],
      [1, () => this.addColumn()],
      [2, () => this.collectGarbage()],
    ];
    await this.random.pick(choices.flatMap(([weight, action]) => Array(weight).fill(action)))();
  }

  async checkThatDroppingFreesEverything() {
    while (this.prepared.length > 0) await this.decide();
    this.store.removeRange(this.index.id, ALL_KEYS);
    this.store.commit(undefined, ++this.now, { metadata: [["last", undefined]] });
    this.lastCommit = undefined;
    await this.crash();
    await this.store.checkpoint();
    assert.equal([...this.disk.contents.keys()].join(), "h");
  }
}

for (const seed of seeds(20)) {
  test(`a store agrees with a list of its versions (SEED=${seed})`, async () => {
    const model = new Model(seed);
    await model.open(new MemoryDisk());
    for (let step = 0; step < 100; step++) await model.step();
    await model.checkThatDroppingFreesEverything();
    await model.store.close();
  });
}
