// Tells an operator when it holds enough, and lets it stop reading its input there.
import type { Typed } from "../../sql/core/type.js";
import { vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch, FEW_ROWS, vectorBytes } from "../../sql/data/compact.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { consume, type Run } from "../run.js";
import { workspaceOf } from "./workspace.js";

/** What one operator holds: its own share of memory first, and then some of its statement's reserve. */
export class Ration {
  #bytes = 0;
  #borrowed = 0;

  constructor(readonly run: Run) {}

  /** False if that is more than it may hold. */
  take(bytes: number): boolean {
    const workspace = workspaceOf(this.run);
    this.#bytes += bytes;
    const lacking = this.#bytes - workspace.operatorBytes - this.#borrowed;
    if (lacking <= 0) return true;
    if (!workspace.borrow(this.run.environment, lacking)) return false;
    this.#borrowed += lacking;
    return true;
  }

  release(): void {
    if (this.#borrowed > 0) workspaceOf(this.run).borrow(this.run.environment, -this.#borrowed);
    this.#bytes = this.#borrowed = 0;
  }
}

/** What a hash table needs for each row besides the row itself. A key that is no integer is also kept in `Words`. */
export function tableBytesPerRow(keys: readonly Typed[]): number {
  return keys.reduce((bytes, { type }) => bytes + (type.representation === "integer" ? 12 : 64), 24);
}

/** What a copy of a batch's rows would take, judged by a few of them. */
export function estimatedBytes(batch: Batch): number {
  const sampled = Math.min(batch.count, FEW_ROWS);
  const indexes: number[] = [];
  for (let step = 0; step < sampled; step++)
    indexes.push(vectorIndex(batch, Math.floor((step * batch.count) / sampled)));
  const bytes = batch.columns.reduce((sum, vector) => sum + bytesAt(vector, indexes), 0);
  return (bytes * batch.count) / Math.max(1, sampled);
}

function bytesAt(vector: Vector, indexes: readonly number[]): number {
  if (vector.kind === "numbers") return indexes.length * Float64Array.BYTES_PER_ELEMENT;
  if (vector.kind !== "text") return vectorBytes(valueVector(indexes.map((index) => valueAt(vector, index))));
  const { offsets } = vector;
  return indexes.reduce(
    (sum, index) => sum + offsets[index + 1] - offsets[index] + offsets.BYTES_PER_ELEMENT,
    0,
  );
}

/** A stream that is read in parts. Whoever stops with `hasMore` set must `close` it. */
export class PartedStream {
  /** The batch at which the last part stopped. */
  #next: Batch | undefined;

  constructor(readonly stream: Stream) {}

  get hasMore(): boolean {
    return this.#next !== undefined;
  }

  /** At least one batch, and more while `hasRoom` after the one before. So a lone batch is never measured. */
  *part(hasRoom: (given: Batch) => boolean): Stream {
    let given = this.#next;
    this.#next = undefined;
    try {
      if (given) yield given;
      for (let step = this.stream.next(); !step.done; step = this.stream.next()) {
        const item = step.value;
        if (!(item instanceof Wait)) {
          if (given && !hasRoom(given)) return void (this.#next = item);
          given = item;
        }
        yield item;
      }
    } finally {
      if (!this.hasMore) this.close();
    }
  }

  /** `batches`, and then all that has not been read. It empties the list, so that what was given can be freed. */
  *restAfter(batches: Batch[]): Stream {
    for (batches.reverse(); batches.length > 0;) yield batches.pop()!;
    if (this.hasMore) yield* this.part(() => true);
  }

  close(): void {
    this.stream.return();
  }
}

/** Reads as much as the ration allows, where the operator will need `bytesPerRow` besides each row itself. */
export function* hold(
  input: PartedStream,
  ration: Ration,
  bytesPerRow: number,
  enoughRows = Infinity,
): Task<Batch[]> {
  const held: Batch[] = [];
  let rows = 0;
  function hasRoom(given: Batch): boolean {
    const compact = (held[held.length - 1] = compactBatch(given));
    rows += given.count;
    return ration.take(approximateBytes(compact) + given.count * bytesPerRow) && rows < enoughRows;
  }
  yield* consume(input.part(hasRoom), (batch) => held.push(batch));
  return held;
}
