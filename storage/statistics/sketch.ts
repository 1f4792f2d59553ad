// A HyperLogLog sketch estimates how many distinct values a column has, to about 7%, and the sketches of many blocks
// merge into one. Blocks store theirs, so a change to the hashes would make the same value count twice.

const INDEX_BITS = 8;
export const SKETCH_BYTES = 1 << INDEX_BITS;

export const newSketch = (): Uint8Array => new Uint8Array(SKETCH_BYTES);

function addHash(sketch: Uint8Array, seed: number): void {
  let hash = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  hash ^= hash >>> 16;
  const register = hash & (SKETCH_BYTES - 1);
  const rank = Math.clz32(hash | (SKETCH_BYTES - 1)) + 1;
  if (rank > sketch[register]) sketch[register] = rank;
}

export function addNumber(sketch: Uint8Array, value: number): void {
  const low = value | 0;
  if (low === value) addHash(sketch, low + 1);
  else addHash(sketch, low ^ Math.imul((value / 2 ** 32) | 0, 0x9e3779b1) ^ (((value % 1) * 2 ** 31) | 0));
}

export function addBytes(sketch: Uint8Array, bytes: Uint8Array, start: number, end: number): void {
  let hash = end - start;
  let index = start;
  for (; index + 4 <= end; index += 4) {
    const word = bytes[index] | (bytes[index + 1] << 8) | (bytes[index + 2] << 16) | (bytes[index + 3] << 24);
    hash = Math.imul(hash ^ word, 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  for (; index < end; index++) hash = Math.imul(hash ^ bytes[index], 0x01000193);
  addHash(sketch, hash);
}

export function mergeSketch(into: Uint8Array, from: Uint8Array): void {
  for (let register = 0; register < SKETCH_BYTES; register++)
    if (from[register] > into[register]) into[register] = from[register];
}

export function estimateDistinct(sketch: Uint8Array): number {
  let sum = 0;
  let empty = 0;
  for (const rank of sketch) {
    sum += 2 ** -rank;
    if (rank === 0) empty++;
  }
  const estimate = ((0.7213 / (1 + 1.079 / SKETCH_BYTES)) * SKETCH_BYTES ** 2) / sum;
  // While some registers are empty, their number says more.
  if (empty > 0 && estimate < 2.5 * SKETCH_BYTES)
    return Math.round(SKETCH_BYTES * Math.log(SKETCH_BYTES / empty));
  return Math.round(estimate);
}
