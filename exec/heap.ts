// Keeps a statement from exhausting the process: it fails instead. Every statement that runs long looks at the
// heap between its time slices, and one that holds rows also counts them, since typed arrays are not on the heap.
import { getHeapStatistics } from "node:v8";
import { SqlError, SqlState } from "../sql/core/errors.js";

/** The rest is for other statements, and for garbage not yet collected. */
const MAX_HEAP_BYTES = 0.75 * getHeapStatistics().heap_size_limit;
/** An operator may copy what it holds once more. */
const MAX_HELD_BYTES = MAX_HEAP_BYTES / 2;

let lastHeapBytes = 0;

function outOfMemory(): SqlError {
  return new SqlError(SqlState.outOfMemory, "out of memory", {
    detail: "A sort, join, aggregate or CTE holds more rows than fit in memory.",
    hint: "Make the statement hold fewer rows or columns, or raise Node's --max-old-space-size.",
  });
}

/** What a failed statement leaves is garbage until it is collected, so only a heap that is still growing fails another. */
export function checkHeap(): void {
  const heapBytes = getHeapStatistics().used_heap_size;
  if (heapBytes < MAX_HEAP_BYTES) lastHeapBytes = 0;
  else if (heapBytes > lastHeapBytes + MAX_HEAP_BYTES / 16) {
    lastHeapBytes = heapBytes;
    throw outOfMemory();
  }
}

/** What one operator holds. */
export class HeldMemory {
  #bytes = 0;

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_HELD_BYTES) throw outOfMemory();
  }
}
