// Which group holds which keys. A map is immutable, and the system group's copy is the authority.
//
// Invariant: a keyspace's shards are in key order and cover all keys. A keyspace that is not listed is
// one shard in the first group, so creating a table changes nothing here.
import { ALL_KEYS, intersectRanges, type Key, type KeyRange } from "../../sql/data/key.js";

export const FIRST_GROUP = 1;
const MAX_REMEMBERED_KEYSPACES = 10_000;

export interface Shard extends KeyRange {
  readonly id: number;
  readonly keyspace: number;
  readonly group: number;
  /** The sharding key's values at `start`, as text. Null for the first shard. */
  readonly startText: string | null;
}

/** Some of a request's keys, and the group that holds them all. */
export interface Route {
  readonly group: number;
  readonly ranges: KeyRange[];
}

/** New shards for some keyspaces. An empty list forgets one. */
export interface ShardMapUpdate {
  readonly version: number;
  readonly keyspaces: readonly (readonly [keyspace: number, shards: readonly Shard[]])[];
}

export const rangesOverlap = (left: KeyRange, right: KeyRange): boolean =>
  left.start < right.end && right.start < left.end;

function positionOf(shards: readonly Shard[], key: Key): number {
  let low = 0;
  let high = shards.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (key < shards[middle].end) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const shardHolding = (shards: readonly Shard[], key: Key): Shard => shards[positionOf(shards, key)];

export class ShardMap {
  static readonly EMPTY = new ShardMap(0, new Map());

  /** So that a shard is the same object each time it is asked for. */
  readonly #unlisted = new Map<number, readonly Shard[]>();

  private constructor(
    readonly version: number,
    private readonly listed: ReadonlyMap<number, readonly Shard[]>,
  ) {}

  apply(update: ShardMapUpdate): ShardMap {
    const listed = new Map(this.listed);
    for (const [keyspace, shards] of update.keyspaces) {
      if (shards.length > 0) listed.set(keyspace, shards);
      else listed.delete(keyspace);
    }
    return new ShardMap(update.version, listed);
  }

  /** What makes this map of an empty one. */
  whole(): ShardMapUpdate {
    return { version: this.version, keyspaces: [...this.listed] };
  }

  listedShards(): Shard[] {
    return [...this.listed.values()].flat();
  }

  shardsOf(keyspace: number): readonly Shard[] {
    let shards = this.listed.get(keyspace) ?? this.#unlisted.get(keyspace);
    if (!shards) {
      if (this.#unlisted.size >= MAX_REMEMBERED_KEYSPACES) this.#unlisted.clear();
      shards = [{ ...ALL_KEYS, id: keyspace, keyspace, group: FIRST_GROUP, startText: null }];
      this.#unlisted.set(keyspace, shards);
    }
    return shards;
  }

  shardsOverlapping(keyspace: number, ranges: readonly KeyRange[]): Shard[] {
    const shards = this.shardsOf(keyspace);
    const found: Shard[] = [];
    for (const { start, end } of ranges) {
      for (let position = positionOf(shards, start); position < shards.length; position++) {
        const shard = shards[position];
        if (shard.start >= end) break;
        if (shard !== found.at(-1)) found.push(shard);
      }
    }
    return found;
  }

  /** One route per group or, if `ordered`, per run of keys that one group holds, in key order. */
  route(keyspace: number, ranges: readonly KeyRange[], ordered: boolean): Route[] {
    const held: Route[] = [];
    for (const { group, start, end } of this.shardsOverlapping(keyspace, ranges)) {
      const last = held.at(-1);
      const route = ordered
        ? last?.group === group
          ? last
          : undefined
        : held.find((r) => r.group === group);
      if (!route) held.push({ group, ranges: [{ start, end }] });
      else if (route.ranges.at(-1)!.end !== start) route.ranges.push({ start, end });
      else route.ranges.push({ start: route.ranges.pop()!.start, end });
    }
    return held.map(({ group, ranges: owned }) => ({ group, ranges: intersectRanges(ranges, owned) }));
  }

  isHeldBy(group: number, keyspace: number, ranges: readonly KeyRange[]): boolean {
    return this.shardsOverlapping(keyspace, ranges).every((shard) => shard.group === group);
  }
}
