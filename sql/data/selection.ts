// Room for selections. A typed array of its own costs a batch more than filtering it does, so they are cut from slabs.
const SLAB_LENGTH = 2 ** 17;

let slab = new Int32Array(0);
let used = 0;

/** Its contents are undefined. */
export function allocateSelection(length: number): Int32Array {
  if (length > SLAB_LENGTH / 4) return new Int32Array(length);
  if (used + length > slab.length) {
    slab = new Int32Array(Buffer.allocUnsafeSlow(SLAB_LENGTH * Int32Array.BYTES_PER_ELEMENT).buffer);
    used = 0;
  }
  return slab.subarray(used, (used += length));
}

/** Gives back all but the first `length` elements, if nothing has been allocated since. The caller must not write there again. */
export function trimSelection(selection: Int32Array, length: number): void {
  const start = selection.byteOffset / Int32Array.BYTES_PER_ELEMENT;
  if (selection.buffer === slab.buffer && start + selection.length === used) used = start + length;
}
