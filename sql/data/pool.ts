// Room for the vectors of one batch. A typed array with memory of its own costs more to make and collect than to fill.
const SLAB_BYTES = 2 ** 17;
const ALIGNMENT = 8;

let slab = new ArrayBuffer(0);
let used = 0;

export interface ArrayType<Elements> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, offset: number, length: number): Elements;
}

const uninitialized = (bytes: number): ArrayBuffer => Buffer.allocUnsafeSlow(bytes).buffer;

/** Its contents are undefined. */
export function allocateArray<Elements>(type: ArrayType<Elements>, length: number): Elements {
  const bytes = length * type.BYTES_PER_ELEMENT;
  if (bytes > SLAB_BYTES / 4) return new type(uninitialized(bytes), 0, length);
  if (used + bytes > slab.byteLength) {
    slab = uninitialized(SLAB_BYTES);
    used = 0;
  }
  const elements = new type(slab, used, length);
  used += (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  return elements;
}
