// Splits, merges and moves shards, one change at a time.
//
// Invariant: ownership changes with one record in the system log and with nothing else. Until that record
// the source has every version, and from it on the destination has. Whichever of them is left with rows
// that it does not own is named in the log as having leftovers, so a crash at any step loses and leaks nothing.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { ALL_KEYS, compareKeys, encodeKeyPrefix, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { inParallel, Mutex, unlessUnavailable } from "../concurrency.js";
import { Unavailable } from "../errors.js";
import type { Gateway } from "../gateway.js";
import type { StoredIndex } from "../system/catalog-history.js";
import type { EntryChange } from "../system/system-log.js";
import { areaOf } from "./fence.js";
import { shardHolding, type Shard } from "./shard-map.js";

/** How long the balancer leaves alone what a user has arranged. */
const PIN_MICROS = 600e6;

interface Leftover {
  readonly group: number;
  readonly keyspace: number;
  readonly range: KeyRange;
}

/** Who asked. A user's move fails the transactions that outstay it, where the balancer's gives up. */
export type Requester = "user" | "balancer";

function keyText(index: IndexLayout, values: Row): string {
  const texts = values.map((value, part) =>
    value === null ? "NULL" : index.columns[index.key[part].position].type.format(value, DEFAULT_ENVIRONMENT),
  );
  return texts.join(", ");
}

export class Resharder {
  /** The versions above it are still to be copied. */
  oldestTimestampInUse = Infinity;
  moveCount = 0;
  readonly #mutex = new Mutex();
  readonly #pinnedUntil = new Map<number, number>();
  readonly #leftovers: Map<number, Leftover>;

  constructor(private readonly gateway: Gateway) {
    this.#leftovers = new Map(gateway.log.list<Leftover>("leftover"));
  }

  isPinned(shard: Shard): boolean {
    return (this.#pinnedUntil.get(shard.id) ?? 0) > this.gateway.runtime.nowMicros();
  }

  /** Each of `boundaries` is the values of some leading columns of the sharding key. */
  split(index: IndexLayout, boundaries: readonly Row[], requester: Requester): Task {
    return this.#mutex.run(this.#split(index, boundaries, requester));
  }

  /** For a keyspace that has no rows yet. */
  arrange(keyspace: number, shards: readonly Shard[]): Task {
    return this.#mutex.run(this.#publish(keyspace, shards, []));
  }

  merge(shardId: number): Task {
    return this.#mutex.run(this.#merge(shardId));
  }

  /** False if the balancer had to give up. */
  move(shardId: number, group: number, requester: Requester): Task<boolean> {
    return this.#mutex.run(this.#moveById(shardId, group, requester));
  }

  /** Does something while no transaction is in the group. False if they did not leave in time. */
  whileEmpty(group: number, work: () => Task): Task<boolean> {
    return this.#mutex.run(this.#whileEmpty(group, work));
  }

  /** Deletes the rows that moves left behind, and those of indexes that were dropped before the horizon. */
  sweep(horizon: number): Task {
    return this.#mutex.run(this.#sweep(horizon));
  }

  *#whileEmpty(group: number, work: () => Task): Task<boolean> {
    const { fence } = this.gateway;
    const area = (shard: Shard): boolean => shard.group === group;
    try {
      if (fence.longOccupied()(area) || !(yield* fence.clear(area, false))) return false;
      yield* work();
      return true;
    } finally {
      fence.lift();
    }
  }

  #indexIdsIn(keyspace: number): number[] {
    const all = this.gateway.catalogs.storedIndexes();
    return [...new Set(all.flatMap((index) => (index.keyspace === keyspace ? index.id : [])))];
  }

  #shardWithId(id: number): Shard {
    const { shardMap } = this.gateway;
    const unlisted = this.#indexIdsIn(id).length > 0 ? shardMap.shardsOf(id) : [];
    const shard = [...shardMap.listedShards(), ...unlisted].find((candidate) => candidate.id === id);
    if (shard) return shard;
    throw new SqlError(SqlState.undefinedObject, `shard ${id} does not exist`, {
      hint: "spandrel.shards lists the shards.",
    });
  }

  #pin(shard: Shard): void {
    this.#pinnedUntil.set(shard.id, this.gateway.runtime.nowMicros() + PIN_MICROS);
  }

  *#split(index: IndexLayout, boundaries: readonly Row[], requester: Requester): Task {
    const before = this.gateway.shardMap.shardsOf(index.keyspace);
    const starts = new Map(before.map((shard) => [shard.start, shard]));
    for (const values of boundaries) {
      const start = encodeKeyPrefix(index, values);
      const whole = shardHolding(before, start);
      if (starts.has(start) || (requester === "balancer" && this.isPinned(whole))) continue;
      const right = {
        ...whole,
        id: yield* this.gateway.allocateId(),
        start,
        startText: keyText(index, values),
      };
      starts.set(start, right);
      if (requester === "user") for (const half of [whole, right]) this.#pin(half);
    }
    if (starts.size === before.length) return;
    const sorted = [...starts.values()].sort((left, right) => compareKeys(left.start, right.start));
    const shards = sorted.map((shard, n) => ({ ...shard, end: sorted[n + 1]?.start ?? ALL_KEYS.end }));
    yield* this.#publish(index.keyspace, shards, []);
  }

  *#merge(shardId: number): Task {
    const left = this.#shardWithId(shardId);
    const shardsNow = (): readonly Shard[] => this.gateway.shardMap.shardsOf(left.keyspace);
    const right = shardsNow().find(({ start }) => start === left.end);
    if (!right) {
      throw new SqlError(SqlState.objectNotInPrerequisiteState, `shard ${shardId} has no right neighbour`, {
        detail: "It is the last shard of its table.",
      });
    }
    yield* this.#move(right, left.group, "user");
    const rest = shardsNow().filter(({ id }) => id !== right.id);
    const merged = rest.map((shard) => (shard.id === left.id ? { ...shard, end: right.end } : shard));
    yield* this.#publish(left.keyspace, merged, []);
    this.#pin(left);
  }

  *#moveById(shardId: number, group: number, requester: Requester): Task<boolean> {
    const shard = this.#shardWithId(shardId);
    if (!this.gateway.groups.some(({ id }) => id === group)) {
      throw new SqlError(SqlState.undefinedObject, `group ${group} does not exist`, {
        hint: "spandrel.groups lists the groups.",
      });
    }
    if (requester === "user") this.#pin(shard);
    else if (this.isPinned(shard)) return false;
    return yield* this.#move(shard, group, requester);
  }

  *#move(shard: Shard, group: number, requester: Requester): Task<boolean> {
    if (shard.group === group) return true;
    const move = yield* this.gateway.allocateId();
    const { keyspace, start, end } = shard;
    const atDestination = { group, keyspace, range: { start, end } };
    this.#leftovers.set(move, atDestination);
    yield* this.gateway.log.write([["leftover", move, atDestination]]);
    try {
      if (!(yield* this.#copy(shard, group, move, requester))) return false;
      const atSource = { ...atDestination, group: shard.group };
      const shards = this.gateway.shardMap.shardsOf(keyspace);
      const moved = shards.map((other) => (other.id === shard.id ? { ...other, group } : other));
      yield* this.#publish(keyspace, moved, [["leftover", move, atSource]]);
      this.#leftovers.set(move, atSource);
      this.moveCount++;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      throw new SqlError(SqlState.systemError, `could not move shard ${shard.id}: ${error.message}`, {
        detail: "It stays where it was.",
        hint: "Try again when its nodes are up.",
      });
    } finally {
      this.gateway.fence.lift();
      this.oldestTimestampInUse = Infinity;
    }
    return true;
  }

  /** Copies while the shard is in use, then fences it and copies what was committed meanwhile. */
  *#copy(shard: Shard, to: number, move: number, requester: Requester): Task<boolean> {
    const { clock, fence } = this.gateway;
    const source = (yield* this.gateway.linkTo(shard.group).reach()).service;
    const destination = (yield* this.gateway.linkTo(to).reach()).service;
    const range = { start: shard.start, end: shard.end };
    const indexIds = this.#indexIdsIn(shard.keyspace);
    yield* destination.beginImport({ indexIds, range, move });

    const copiedTo = (this.oldestTimestampInUse = clock.next());
    yield* source.copyRange({ indexIds, range, move, to, after: 0, through: copiedTo });
    if (!(yield* fence.clear(areaOf(shard), requester === "user"))) return false;

    const through = clock.next();
    const created = this.#indexIdsIn(shard.keyspace).filter((id) => !indexIds.includes(id));
    yield* source.copyRange({ indexIds, range, move, to, after: copiedTo, through });
    yield* source.copyRange({ indexIds: created, range, move, to, after: 0, through });
    return true;
  }

  /** Each node hears before any request that is routed by the new map. One that is down hears when it starts. */
  *#publish(keyspace: number, shards: readonly Shard[], alongside: readonly EntryChange[]): Task {
    const { gateway } = this;
    const update = { version: gateway.shardMap.version + 1, keyspaces: [[keyspace, shards]] as const };
    yield* gateway.log.write([
      ["shards", keyspace, shards.length > 0 ? shards : undefined],
      ["setting", "mapVersion", update.version],
      ...alongside,
    ]);
    gateway.shardMap = gateway.shardMap.apply(update);
    for (const { node } of gateway.groups)
      if (node) gateway.background.start(unlessUnavailable(node.leader.service.updateShardMap(update)));
  }

  *#sweep(horizon: number): Task {
    // The shard map and the catalog in the log may then be ahead of those in memory.
    if (this.gateway.log.fatalFailure) return;
    for (const [move, leftover] of this.#leftovers) {
      yield* this.#remove(leftover);
      yield* this.gateway.log.write([["leftover", move, undefined]]);
      this.#leftovers.delete(move);
    }
    const { catalogs } = this.gateway;
    if (catalogs.expiredBy(horizon).length > 0 || catalogs.streams.hasIndexesToDrop)
      yield* this.#dropExpired(horizon);
  }

  /** Some of the range may have come back to the group since. */
  *#remove({ group, keyspace, range }: Leftover): Task {
    const link = this.gateway.groups.find(({ id }) => id === group);
    if (!link) return;
    const indexIds = this.#indexIdsIn(keyspace);
    const routes = this.gateway.shardMap.route(keyspace, [range], false);
    for (const foreign of routes.flatMap((route) => (route.group === group ? [] : route.ranges)))
      yield* link.insist(({ service }) => service.removeRange({ indexIds, range: foreign }));
  }

  *#dropEverywhere(indexes: readonly StoredIndex[]): Task {
    if (indexes.length === 0) return;
    const everything = { indexIds: indexes.map(({ id }) => id), range: ALL_KEYS };
    yield* inParallel(
      this.gateway.groups.map((link) => link.insist(({ service }) => service.removeRange(everything))),
    );
  }

  *#dropExpired(horizon: number): Task {
    const { catalogs, sequences, log } = this.gateway;
    const expired = catalogs.expiredBy(horizon);
    const retired = catalogs.streams.unwantedAmong(expired.flatMap((delta) => delta.retiredIndexes));
    yield* this.#dropEverywhere(retired);
    const counters = expired.flatMap((delta) => delta.retiredCounters);
    yield* catalogs.fold(
      horizon,
      retired,
      counters.map((id) => sequences.forget(id)),
    );

    const unused = new Set(retired.map(({ keyspace }) => keyspace));
    for (const { keyspace } of catalogs.storedIndexes()) unused.delete(keyspace);
    for (const keyspace of unused) if (log.get("shards", keyspace)) yield* this.#publish(keyspace, [], []);
  }
}
