// Counts what an operator holds, since typed arrays are not on the heap that `checkHeap` looks at.
import { MAX_HEAP_BYTES, outOfMemory } from "../sql/core/heap.js";

/** An operator may copy what it holds once more. */
export const MAX_HELD_BYTES = MAX_HEAP_BYTES / 2;

export class HeldMemory {
  bytes = 0;

  add(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > MAX_HELD_BYTES)
      throw outOfMemory(`What cannot spill to disk can take at most ${Math.floor(MAX_HELD_BYTES)} bytes.`);
  }
}
