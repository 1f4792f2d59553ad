// One transaction's uncommitted writes in one store, index by index.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row, Value } from "../../sql/core/value.js";
import { rowAt, type Batch } from "../../sql/data/batch.js";
import { encodeKey, type Key, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { formatOf } from "../format/row-format.js";
import type { IndexChanges } from "../log/records.js";
import { findVersion, isLive } from "../reads/lookup.js";
import { latestView } from "../reads/window.js";
import type { Duplicate, WriteOperation, WriteSet } from "../store.js";
import { Operation } from "../versions/source.js";
import { versionOfRow } from "../versions/version.js";
import { IndexWrites, type WriteHost } from "./index-writes.js";

export class PendingWrites implements WriteSet {
  readonly #host: WriteHost;
  readonly #indexes = new Map<number, IndexWrites>();

  constructor(host: WriteHost) {
    this.#host = host;
  }

  get isEmpty(): boolean {
    for (const writes of this.#indexes.values()) if (!writes.isEmpty) return false;
    return true;
  }

  ofIndex(indexId: number): IndexWrites | undefined {
    return this.#indexes.get(indexId);
  }

  write(index: IndexLayout, operation: WriteOperation, key: Key, row: Row, command: number): void {
    this.#open(index.id).add(versionOfRow(index, key, command, Operation[operation], row));
  }

  *append(
    index: IndexLayout,
    operation: WriteOperation,
    rows: Batch,
    command: number,
  ): Task<Duplicate | undefined> {
    if (rows.count === 0) return undefined;
    const writes = this.#open(index.id);
    if (!writes.isBulk(command, rows.count)) return this.#appendByRows(index, operation, rows, command);
    const builders = [...this.#indexes.values()].filter((each) => each.builder || each === writes).length;
    yield* writes.append(
      index,
      Operation[operation],
      rows,
      command,
      this.#host.blobs.limits.sortBytes / builders,
    );
    return undefined;
  }

  *flush(): Task<Duplicate | undefined> {
    for (const writes of this.#indexes.values()) {
      const duplicate = writes.needsFlush ? yield* writes.flush() : undefined;
      if (duplicate) return duplicate;
    }
    return undefined;
  }

  rollbackTo(command: number): void {
    for (const writes of this.#indexes.values()) writes.rollbackTo(command);
  }

  overlaps(indexId: number, ranges: readonly KeyRange[]): boolean {
    const writes = this.#indexes.get(indexId);
    return writes !== undefined && ranges.some((range) => writes.overlaps(range));
  }

  *seal(): Task {
    for (const writes of this.#indexes.values()) {
      if (!writes.needsSeal) continue;
      yield* writes.seal();
      yield* this.#host.secure(writes.blobIds());
      yield* this.#host.waitForOverdueFolds();
    }
    if (this.#host.isBehind) yield* this.#host.waitForRoom();
  }

  changesAt(stamp: number): IndexChanges[] {
    const changes: IndexChanges[] = [];
    for (const writes of this.#indexes.values()) if (!writes.isEmpty) changes.push(writes.changesAt(stamp));
    return changes;
  }

  /** Lets a checkpoint delete the blocks that nothing else refers to. */
  release(): void {
    if (this.#host.spilledWrites.size === 0) return;
    for (const writes of this.#indexes.values()) this.#host.spilledWrites.delete(writes);
  }

  discard(): void {
    for (const writes of this.#indexes.values()) writes.noteDiscarded();
    this.release();
    this.#indexes.clear();
  }

  #open(indexId: number): IndexWrites {
    let writes = this.#indexes.get(indexId);
    if (!writes) this.#indexes.set(indexId, (writes = new IndexWrites(this.#host, indexId)));
    return writes;
  }

  #appendByRows(
    index: IndexLayout,
    operation: WriteOperation,
    rows: Batch,
    command: number,
  ): Duplicate | undefined {
    const writes = this.#open(index.id);
    const view = latestView(this.#host.blobs, this.#host.index(index.id), writes, index.name);
    const format = formatOf(index);
    const stored = Operation[operation];
    let row: Row;
    const valueOf = (column: number): Value => row[column];
    for (let position = 0; position < rows.count; position++) {
      row = rowAt(rows, position);
      const key = encodeKey(index, valueOf);
      if (stored === Operation.insert && isLive(findVersion(view, key))) return { index, row };
      writes.add(versionOfRow(index, key, command, stored, row, format));
    }
    return undefined;
  }
}
