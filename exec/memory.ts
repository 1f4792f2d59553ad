// Keeps a statement that holds its input from exhausting the process: it fails instead.
import { getHeapStatistics } from "node:v8";
import { SqlError, SqlState } from "../sql/core/errors.js";
import type { Batch, Stream } from "../sql/data/batch.js";
import { BatchBuilder } from "../sql/data/builder.js";
import type { Task } from "../sql/tasks/task.js";
import { consume } from "./run.js";

const BYTES_BETWEEN_CHECKS = 8 * 2 ** 20;
/** The rest is for other statements, and for garbage not yet collected. */
const MAX_HEAP_SHARE = 0.8;

let uncheckedBytes = 0;

/** What one operator holds. It may not pass the size of the JavaScript heap, whether it lives there or in typed arrays. */
export class HeldMemory {
  #bytes = 0;

  add(bytes: number): void {
    this.#bytes += bytes;
    uncheckedBytes += bytes;
    if (uncheckedBytes < BYTES_BETWEEN_CHECKS) return;
    uncheckedBytes = 0;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    if (Math.max(used, this.#bytes * 2) < limit * MAX_HEAP_SHARE) return;
    throw new SqlError(SqlState.outOfMemory, "out of memory", {
      detail: "A sort, join, aggregate or CTE holds more rows than fit in memory.",
      hint: "Make the statement hold fewer rows or columns, or raise Node's --max-old-space-size.",
    });
  }
}

/** All of a stream's rows as one batch without a selection, and then `lastRow` if there is one. */
export function* materialize(stream: Stream, width: number, lastRow?: Batch): Task<Batch> {
  const builder = new BatchBuilder(width);
  const memory = new HeldMemory();
  yield* consume(stream, (batch) => memory.add(builder.add(batch)));
  if (lastRow) builder.add(lastRow);
  return builder.finish();
}
