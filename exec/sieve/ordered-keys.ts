// A merge of a key set with a column that ascends, as the first column of a block's key does. It goes from each of
// the set's keys to the next, and steps over the rows between them.
import type { Batch } from "../../sql/data/batch.js";
import type { NumberVector } from "../../sql/data/vector.js";
import { js, Unit } from "../codegen/code.js";
import type { KeySet } from "./key-set.js";

type Elements = NumberVector["data"];

/** Finding one key costs about as much as testing so many rows. */
export const ROWS_PER_SOUGHT_KEY = 20;
const LONG_STEP = 128;
const SHORT_STEP = 8;

interface Loops {
  ascends(data: Elements): boolean;
  merge(
    data: Elements,
    start: number,
    end: number,
    passed: Int32Array,
    bits: Int32Array,
    shift: number,
    lastBit: number,
  ): number;
}

const loops: (Loops | undefined)[] = [];

/** The short way to a key is counted rather than walked, since a walk's end is never guessed right. */
function loopsFor({ BYTES_PER_ELEMENT: shape }: Elements): Loops {
  return (loops[shape] ??= new Unit().link<Loops>(js`{ /* ${shape} */
ascends(data) {
  for (let row = 1; row < data.length; row++) if (data[row] < data[row - 1]) return false;
  return true;
},
merge(data, start, end, passed, bits, shift, lastBit) {
  let count = 0, row = start;
  const firstBit = Math.max(0, data[start] + shift), lastWord = lastBit >> 5;
  for (let word = firstBit >> 5; word <= lastWord; word++) {
    for (let rest = bits[word]; rest !== 0; rest &= rest - 1 | 0) {
      const key = (word << 5) + 31 - Math.clz32(rest & (0 - rest | 0)) - shift;
      while (row + ${LONG_STEP} < end && data[row + ${LONG_STEP}] < key) row += ${LONG_STEP};
      if (row + ${LONG_STEP} < end) {
        for (let step = ${LONG_STEP / 2}; step > 0; step >>= 1) row += step & data[row + step - 1] - key >> 31;
      } else {
        while (row + ${SHORT_STEP} < end && data[row + ${SHORT_STEP}] < key) row += ${SHORT_STEP};
      }
      while (row < end && data[row] < key) row++;
      while (row < end && data[row] === key) passed[count++] = row++;
    }
  }
  return count;
},
}`));
}

const ascending = new WeakSet<NumberVector>();

/** A column that does not ascend nearly always shows it within its first rows, so only the others are remembered. */
export function ascends(vector: NumberVector): boolean {
  if (ascending.has(vector)) return true;
  if (vector.data[0] < 0 || !loopsFor(vector.data).ascends(vector.data)) return false;
  ascending.add(vector);
  return true;
}

/** About how many of an exact set's keys lie within the range of an ascending vector. */
export function keysWithin({ data }: NumberVector, { count, span }: KeySet): number {
  return (Math.min(span, data[data.length - 1] - data[0] + 1) * count) / span;
}

/** For a batch without a selection. `shift` is from `int32Shift`. */
export function mergeKeys(
  { data }: NumberVector,
  { offset, count }: Batch,
  passed: Int32Array,
  { bits, span }: KeySet,
  shift: number,
): number {
  const end = offset + count;
  const lastBit = Math.min(span - 1, data[end - 1] + shift);
  if (lastBit < 0 || data[offset] + shift >= span) return 0;
  return loopsFor(data).merge(data, offset, end, passed, bits, shift, lastBit | 0);
}
