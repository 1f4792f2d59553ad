// Goes through all the keys of an index, a piece at a time, wherever they live at that moment.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { ALL_KEYS, type Key, type KeyRange } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task, type Wait } from "../../sql/tasks/task.js";
import type { History } from "../../storage/store.js";
import type { Gateway } from "../gateway.js";
import type { ExportedRows } from "../group/exporter.js";
import type { GroupService } from "../group/protocol.js";

export type Pieces<Piece> = Generator<Piece | Wait, void, void>;

type Ask<Piece> = (service: GroupService, range: KeyRange) => Task<Piece>;

/** Undefined if a shard moved meanwhile, since the group may have answered for keys that had left it. */
function* pieceFrom<Piece>(
  gateway: Gateway,
  index: IndexLayout,
  start: Key,
  ask: Ask<Piece>,
): Task<Piece | undefined> {
  const { moveCount } = gateway.resharder;
  const [{ group, ranges }] = gateway.shardMap.route(index.keyspace, [{ start, end: ALL_KEYS.end }], true);
  try {
    const piece = yield* gateway.linkTo(group).insist(({ service }) => ask(service, ranges[0]));
    return gateway.resharder.moveCount === moveCount ? piece : undefined;
  } catch (error) {
    if (gateway.resharder.moveCount === moveCount) throw error;
    return undefined;
  }
}

export function* traverse<Piece extends { end: Key }>(
  gateway: Gateway,
  index: IndexLayout,
  ask: Ask<Piece>,
): Pieces<Piece> {
  for (let start = ALL_KEYS.start; start < ALL_KEYS.end;) {
    const piece: Piece | undefined = yield* pieceFrom(gateway, index, start, ask);
    if (!piece) continue;
    start = piece.end;
    yield piece;
    if (sliceIsOver()) yield* pause();
  }
}

/** The caller keeps the versions at `through` from expiring. */
export function storedRows(gateway: Gateway, index: IndexLayout, through: number): Pieces<ExportedRows> {
  return traverse(gateway, index, (service, range) => service.exportRows({ index, range, through }));
}

/** The caller keeps the versions above `after` from expiring. */
export function storedHistory(
  gateway: Gateway,
  index: IndexLayout,
  after: number,
  through: number,
): Pieces<History> {
  return traverse(gateway, index, (service, range) =>
    service.exportHistory({ index, range, after, through }),
  );
}
