// A group's part in resharding: measuring ranges, and sending, receiving and dropping them.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import { rowAt } from "../../sql/data/batch.js";
import { ALL_KEYS, type KeyRange } from "../../sql/data/key.js";
import { wait, Wait, type Task } from "../../sql/tasks/task.js";
import type { Router } from "../calls/router.js";
import { Unavailable } from "../errors.js";
import type { GroupService, IndexRange, RangeSize } from "./protocol.js";
import type { ReaderSource } from "./reader.js";

export class RangeMover {
  #importing: number | undefined;

  constructor(private readonly group: ReaderSource & Router) {}

  sizeOf({ indexIds, range }: IndexRange): RangeSize {
    const sizes = indexIds.map((indexId) => this.group.store.sizeOf(indexId, range));
    return {
      rows: sizes.reduce((sum, size) => sum + size.rows, 0),
      bytes: sizes.reduce((sum, size) => sum + size.bytes, 0),
    };
  }

  *middle(index: IndexLayout, range: KeyRange): Task<Row | undefined> {
    const { store } = this.group;
    const half = Math.floor(store.sizeOf(index.id, range).rows / 2);
    const start = half > 0 ? store.boundary(index, range, half) : undefined;
    if (start === undefined) return undefined;
    const positions = index.key.slice(0, index.shardingKeyLength).map(({ position }) => position);
    const rest = store.scan(
      { index, positions, ranges: [{ start, end: range.end }], order: "forward", bounds: [] },
      { timestamp: Infinity, writes: undefined, command: 0 },
    );
    for (const item of rest) {
      if (item instanceof Wait) yield item;
      else return rowAt(item, 0);
    }
    return undefined;
  }

  beginImport(move: number, range: IndexRange): void {
    this.remove(range);
    this.#importing = move;
  }

  *importChunk(move: number, chunk: Uint8Array): Task {
    if (move !== this.#importing) throw new Unavailable("the move was given up");
    const { store, visibility } = this.group;
    yield* store.importChunk(chunk);
    visibility.raiseFloor(store.lastTimestamp);
    yield* wait(store.durable());
  }

  *copy({ indexIds, range, move, to, after, through }: Parameters<GroupService["copyRange"]>[0]): Task {
    const { store, visibility } = this.group;
    const link = this.group.linkTo(to);
    const { service } = link.leader ?? (yield* link.reach());
    visibility.raiseFloor(through);
    for (const indexId of indexIds) {
      for (let write; (write = visibility.preparedWrite(indexId, [range], through, undefined));)
        yield* wait(write);
      yield* wait(store.durable());
      yield* store.exportRange(indexId, range, after, through, (chunk) =>
        service.importChunk({ move, chunk }),
      );
    }
  }

  remove({ indexIds, range }: IndexRange): void {
    for (const indexId of indexIds) {
      this.group.store.removeRange(indexId, range);
      if (range.start === ALL_KEYS.start && range.end === ALL_KEYS.end) this.group.locks.forgetIndex(indexId);
    }
  }

  stopImporting(): void {
    this.#importing = undefined;
  }
}
