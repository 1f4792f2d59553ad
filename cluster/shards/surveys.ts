// Questions about the keys of one index, put to whichever groups hold them.
import type { KeyDivision } from "../../exec/engine.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { ALL_KEYS, compareKeys, unionRanges, type Key, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { inParallel } from "../concurrency.js";
import type { Gateway } from "../gateway.js";
import type { GroupService } from "../group/protocol.js";

/** Parts of equal size are put together from this many times as many pieces. */
const PIECES_PER_PART = 8;

/** Asks again if a shard moved meanwhile, since a group may have answered for keys that had left it. */
function* survey<T>(
  gateway: Gateway,
  index: IndexLayout,
  ranges: readonly KeyRange[],
  ask: (service: GroupService, held: readonly KeyRange[]) => Task<T[]>,
): Task<T[]> {
  for (;;) {
    const { moveCount } = gateway.resharder;
    const answers = yield* inParallel(
      gateway.shardMap
        .route(index.keyspace, ranges, false)
        .map((route) => gateway.linkTo(route.group).insist(({ service }) => ask(service, route.ranges))),
    );
    if (gateway.resharder.moveCount === moveCount) return answers.flat();
  }
}

export function* divideKeys(
  gateway: Gateway,
  index: IndexLayout,
  ranges: readonly KeyRange[],
  division: KeyDivision,
): Task<KeyRange[]> {
  let rows: number;
  if ("rows" in division) ({ rows } = division);
  else {
    const sizes = yield* survey(gateway, index, ranges, (service, held) =>
      service.sizes({ ranges: held.map((range) => ({ indexIds: [index.id], range })) }),
    );
    const total = sizes.reduce((sum, size) => sum + size.rows, 0);
    rows = Math.max(1, Math.ceil(total / (division.count * PIECES_PER_PART)));
  }
  const pieces = yield* survey(gateway, index, ranges, (service, held) =>
    service.cuts({ index, ranges: held, pieceRows: rows }),
  );
  const cuts = pieces.sort(compareKeys).slice(1);
  const count = Math.min(cuts.length + 1, "count" in division ? division.count : Infinity);
  const starts: Key[] = [ALL_KEYS.start];
  for (let part = 1; part < count; part++)
    starts.push(cuts[Math.floor((part * (cuts.length + 1)) / count) - 1]);
  return starts.map((start, part) => ({ start, end: starts[part + 1] ?? ALL_KEYS.end }));
}

export function* changedRanges(
  gateway: Gateway,
  index: IndexLayout,
  after: number,
  through: number,
): Task<KeyRange[]> {
  const changed = yield* survey(gateway, index, [ALL_KEYS], (service, ranges) =>
    service.changedRanges({ index, ranges, after, through }),
  );
  return unionRanges(changed);
}
