// A group's part in resharding: sending, receiving and dropping ranges.
import { ALL_KEYS } from "../../sql/data/key.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { Router } from "../calls/router.js";
import { Unavailable } from "../errors.js";
import type { GroupService, IndexRange } from "./protocol.js";
import type { ReaderSource } from "./reader.js";

export class RangeMover {
  #importing: number | undefined;

  constructor(private readonly group: ReaderSource & Router) {}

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
    const { service } = yield* this.group.linkTo(to).reach();
    for (const indexId of indexIds) {
      yield* visibility.settle(indexId, [range], through);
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
