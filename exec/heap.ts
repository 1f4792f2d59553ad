// Keeps a statement from exhausting the process: it fails instead. Every statement that runs long looks at the
// heap between its time slices, and one that holds rows also counts them, since typed arrays are not on the heap.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { SqlError, SqlState } from "../sql/core/errors.js";

/** The rest is for other statements, and for garbage not yet collected. */
const MAX_HEAP_BYTES = 0.7 * getHeapStatistics().heap_size_limit;
/** Lower, so that a heap which stays nearly full is not collected again at every slice. */
const MAX_LIVE_BYTES = 0.85 * MAX_HEAP_BYTES;
/** An operator may copy what it holds once more. */
export const MAX_HELD_BYTES = MAX_HEAP_BYTES / 2;

function outOfMemory(): SqlError {
  return new SqlError(SqlState.outOfMemory, "out of memory", {
    detail: "A sort, join, aggregate or CTE holds more rows than fit in memory.",
    hint: "Make the statement hold fewer rows or columns, or raise Node's --max-old-space-size.",
  });
}

const heapBytes = (): number => getHeapStatistics().used_heap_size;

function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
}

/** Garbage, such as what a failed statement has left, must not fail another. */
export function checkHeap(): void {
  if (heapBytes() < MAX_HEAP_BYTES) return;
  collectGarbage();
  if (heapBytes() > MAX_LIVE_BYTES) throw outOfMemory();
}

/** What one operator holds. */
export class HeldMemory {
  bytes = 0;

  add(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > MAX_HELD_BYTES) throw outOfMemory();
  }
}
