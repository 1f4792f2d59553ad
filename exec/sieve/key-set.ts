// Some integers as a bitmap over their range, such as the keys that a join's hash table holds.
// Where they are too sparse for a bit each, neighbours share one, so a set may hold more than it was given.

const MAX_BITS = 2 ** 27;
const MAX_BITS_PER_KEY = 4096;
const MIN_BITS = 2 ** 18;

/** Plain data. A key's bit is number `(key - least) * scale | 0`. */
export interface KeySet {
  readonly least: number;
  /** From the least key to just past the greatest. */
  readonly span: number;
  /** 1 if the set is exact. */
  readonly scale: number;
  /** How many keys it was given, counting repeats. */
  readonly count: number;
  readonly bits: Int32Array;
}

export interface KeyExtent {
  readonly least: number;
  readonly span: number;
  readonly count: number;
  /** How many of them are not whole numbers. */
  readonly fractions: number;
  /** Whether each is greater than the one before. */
  readonly ascends: boolean;
}

/** Of every `stride`th number from `first`, leaving out NaN. */
export function extentOf(keys: Float64Array, first: number, stride: number): KeyExtent {
  let least = Infinity;
  let greatest = -Infinity;
  let [count, fractions, ascents] = [0, 0, 0];
  for (let at = first; at < keys.length; at += stride) {
    const key = keys[at];
    if (Number.isNaN(key)) continue;
    if (key < least) least = key;
    if (key > greatest) {
      greatest = key;
      ascents++;
    }
    if (key !== Math.floor(key)) fractions++;
    count++;
  }
  return { least, span: greatest - least + 1, count, fractions, ascends: ascents === count };
}

export const hasRoomForBitEach = ({ span, count }: KeyExtent): boolean => span <= bitsFor(count);

const bitsFor = (count: number): number => Math.min(MAX_BITS, count * MAX_BITS_PER_KEY + MIN_BITS);

/** Undefined if there are no keys, or if their distances are not exact. */
export function keySetOf(
  keys: Float64Array,
  first = 0,
  stride = 1,
  extent = extentOf(keys, first, stride),
): KeySet | undefined {
  const { least, span, count } = extent;
  if (count === 0 || !(span <= Number.MAX_SAFE_INTEGER)) return undefined;
  const scale = hasRoomForBitEach(extent) ? 1 : 2 ** -Math.ceil(Math.log2(span / bitsFor(count)));
  const bits = new Int32Array(((span * scale) >> 5) + 1);
  const set = { least, span, scale, count, bits };
  for (let at = first; at < keys.length; at += stride) {
    const distance = (keys[at] - least) * scale;
    if (distance >= 0) bits[distance >> 5] |= 1 << distance;
  }
  return set;
}

/** False only if it has no key from `low` to `high`. */
export function mayHaveKeyBetween({ least, span, scale, bits }: KeySet, low: number, high: number): boolean {
  if (high < least || low - least >= span) return false;
  const last = (Math.min(high - least, span - 1) * scale) >> 5;
  for (let index = (Math.max(low - least, 0) * scale) >> 5; index <= last; index++)
    if (bits[index] !== 0) return true;
  return false;
}
