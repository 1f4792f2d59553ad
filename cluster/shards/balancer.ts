// Keeps shards small and groups even: splits by size and by load, and moves one shard at a time.
// It looks only at keyspaces that have been written, and leaves alone what a user has arranged.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Gateway } from "../gateway.js";
import type { RangeSize } from "../group/protocol.js";
import type { WriteTally } from "../statistics.js";
import { areaOf } from "./fence.js";
import { keyspacesOf, measureShards, type Keyspace } from "./keyspaces.js";
import { planMove, type ShardWeight } from "./placement.js";
import { FIRST_GROUP, type Shard } from "./shard-map.js";

const MAX_SPLITS_PER_ROUND = 256;
const MAX_MOVES_PER_ROUND = 8;
/** A table of any size stays within what one record of the shard map can hold. */
const MAX_SHARDS_PER_KEYSPACE = 4096;
/** Transactions per round. A shard that has this many for so many rounds in a row is hot. */
const HOT_VISITS = 2000;
const HOT_ROUNDS = 10;
const MIN_HOT_SPLIT_ROWS = 1000;
/** A move that found its shard busy has made writers wait, so it is not tried again soon. */
const ROUNDS_AFTER_GIVING_UP = 30;

export class Balancer {
  /** Undefined until all keyspaces have been measured once. */
  #written: Set<number> | undefined;
  readonly #sizes = new Map<number, RangeSize>();
  #visits = new Map<number, number>();
  #hotRounds = new Map<number, number>();
  #roundsToRest = 0;

  constructor(
    private readonly gateway: Gateway,
    private readonly shardBytes: number,
  ) {}

  noteCommitted(tally: WriteTally): void {
    for (const { keyspace } of tally.rows.keys()) this.#written?.add(keyspace);
  }

  noteVisit(shard: Shard): void {
    this.#visits.set(shard.id, (this.#visits.get(shard.id) ?? 0) + 1);
  }

  *round(): Task {
    this.#noteHotShards();
    const isIdle = this.#written?.size === 0 && this.#hotRounds.size === 0 && this.#roundsToRest === 0;
    if (isIdle || this.gateway.groups.some((group) => !group.leader)) return;
    yield* this.#rebalance();
  }

  /** Before any client is served. */
  *drainGroupsAbove(lastGroup: number): Task {
    const leaving = this.gateway.shardMap.listedShards().filter(({ group }) => group > lastGroup);
    for (const [n, { id }] of leaving.entries())
      yield* this.gateway.resharder.move(id, FIRST_GROUP + (n % lastGroup), "balancer");
  }

  #noteHotShards(): void {
    const hot = [...this.#visits].filter(([, visits]) => visits >= HOT_VISITS);
    this.#hotRounds = new Map(hot.map(([id]) => [id, (this.#hotRounds.get(id) ?? 0) + 1]));
    this.#visits = new Map();
  }

  #isHot(shard: Shard): boolean {
    return (this.#hotRounds.get(shard.id) ?? 0) >= HOT_ROUNDS;
  }

  *#rebalance(): Task {
    const keyspaces = keyspacesOf(this.gateway.catalog);
    const shardsOf = (keyspace: number): readonly Shard[] => this.gateway.shardMap.shardsOf(keyspace);
    const written = this.#written;
    this.#written = new Set();
    const due = [...keyspaces.keys()].filter(
      (id) => (written?.has(id) ?? true) || shardsOf(id).some((shard) => this.#isHot(shard)),
    );
    const sizes = yield* measureShards(this.gateway.groups, due.flatMap(shardsOf), keyspaces);
    for (const [shard, size] of sizes) this.#sizes.set(shard.id, size);
    for (const keyspace of due) yield* this.#split(keyspaces.get(keyspace)!.root);

    if (this.#roundsToRest > 0 && --this.#roundsToRest > 0) return;
    if (!this.gateway.soleGroup) yield* this.#even(keyspaces);
  }

  *#split(root: IndexLayout): Task {
    const { resharder, shardMap, groups } = this.gateway;
    const shards = shardMap.shardsOf(root.keyspace);
    const needsSplit = (shard: Shard): boolean => {
      const { rows = 0, bytes = 0 } = this.#sizes.get(shard.id) ?? {};
      const splitsForLoad = this.#isHot(shard) && rows >= MIN_HOT_SPLIT_ROWS && shards.length < groups.length;
      return (bytes > this.shardBytes || splitsForLoad) && !resharder.isPinned(shard);
    };
    const room = Math.max(0, Math.min(MAX_SPLITS_PER_ROUND, MAX_SHARDS_PER_KEYSPACE - shards.length));
    const boundaries: Row[] = [];
    for (const { group, start, end } of shards.filter(needsSplit).slice(0, room)) {
      const link = this.gateway.linkTo(group);
      const middle = yield* link.insist(({ service }) =>
        service.middle({ index: root, range: { start, end } }),
      );
      if (middle) boundaries.push(middle);
    }
    if (boundaries.length === 0) return;
    yield* resharder.split(root, boundaries, "balancer");
    if (this.gateway.shardMap.shardsOf(root.keyspace).length === shards.length) return;
    // The halves may be too large themselves, and are not moved before they have been measured.
    this.#written!.add(root.keyspace);
    for (const { id } of shards) this.#sizes.delete(id);
  }

  *#even(keyspaces: Map<number, Keyspace>): Task {
    const { resharder, fence, groups } = this.gateway;
    for (let moves = 0; moves < MAX_MOVES_PER_ROUND; moves++) {
      const shards = [...keyspaces.keys()].flatMap((keyspace) => this.gateway.shardMap.shardsOf(keyspace));
      const isOccupied = fence.longOccupied();
      const occupied = (shard: Shard): boolean => isOccupied(areaOf(shard));
      const weights = shards.map((shard): ShardWeight => ({
        shard,
        bytes: this.#sizes.get(shard.id)?.bytes ?? 0,
        isHot: this.#isHot(shard),
        canMove: !resharder.isPinned(shard) && !occupied(shard),
      }));
      const move = planMove(weights, groups.length, this.shardBytes);
      // Whoever is in the way may have left by the next round.
      if (!move) return void (this.#roundsToRest = shards.some(occupied) ? 1 : 0);
      if (yield* resharder.move(move.shard.id, move.to, "balancer")) continue;
      this.#roundsToRest = ROUNDS_AFTER_GIVING_UP;
      return;
    }
    this.#roundsToRest = 1;
  }
}
