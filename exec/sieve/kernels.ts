// The loops that test a column as it is stored, without adding its base or looking up its dictionary.
// All statements share them, so V8 has long since optimized them when a new one comes. Each is generated once for
// each kind of array, to keep its loads fast.
//
// Each writes the rows of a batch that pass to `passed`, and gives their number. `passed` may be the batch's own
// selection, since none writes further than it has read.
import type { Batch } from "../../sql/data/batch.js";
import type { NumberVector } from "../../sql/data/vector.js";
import { joinCode, js, Unit, type Code } from "../codegen/code.js";
import type { KeySet } from "./key-set.js";

type Elements = NumberVector["data"];
type Kernel = (
  data: Elements,
  selection: Int32Array | null,
  start: number,
  end: number,
  passed: Int32Array,
  ...operands: (number | Int32Array)[]
) => number;

/** V8 does not unroll, and checks for interrupts on every round. */
const ROWS_PER_ROUND = 4;
const ROWS_PER_MASK_ROUND = 8;
/** An element plus a shift below this cannot wrap round into a set's range. */
const MAX_INT32_SHIFT = 2 ** 30;
const MAX_INT32 = 2 ** 31 - 1;

/** Gives the code that goes from `position` to `end`. `rowAt` gives that for the row at a position. */
type Traversal = (rowAt: (position: Code) => Code) => Code;

const unrolled = (rows: number, step: (ahead: number) => Code): Code =>
  joinCode(
    Array.from({ length: rows }, (_, ahead) => js`{ ${step(ahead)} }`),
    js`\n`,
  );

/** `step` sees `row` and `element`. The odd rows come first, and there is always one, so that V8 has seen all the code run. */
function rowByRow(step: Code): Traversal {
  return (rowAt) => {
    const stepAt = (ahead: number): Code =>
      js`const row = ${rowAt(js`position + ${ahead} | 0`)}, element = data[row]; ${step}`;
    return js`for (const stop = position + (end - start - 1) % ${ROWS_PER_ROUND} + 1 | 0; position < stop; position++) { ${stepAt(0)} }
for (; position < end; position = position + ${ROWS_PER_ROUND} | 0) { ${unrolled(ROWS_PER_ROUND, stepAt)} }`;
  };
}

/** `test` sets the lowest bit of `mask` if `element` passes. Writing nothing for 32 rows lets the processor overlap their lookups. */
function maskByMask(test: Code): Traversal {
  return (rowAt) => {
    const testAt = (ahead: number): Code =>
      js`const element = data[${rowAt(js`position + ${ahead} | 0`)}]; mask <<= 1; ${test}`;
    return js`for (const stop = position + (end - start - 1 & 31) + 1 | 0; position < stop; position++) {
  let mask = 0;
  ${testAt(0)}
  passed[count] = ${rowAt(js`position`)};
  count = count + mask | 0;
}
while (position < end) {
const stop = position + 32 | 0;
let mask = 0;
for (; position < stop; position = position + ${ROWS_PER_MASK_ROUND} | 0) { ${unrolled(ROWS_PER_MASK_ROUND, testAt)} }
while (mask !== 0) {
  const zeros = Math.clz32(mask);
  passed[count] = ${rowAt(js`stop - 32 + zeros | 0`)};
  count = count + 1 | 0;
  mask ^= 0x80000000 >>> zeros;
}
}`;
  };
}

/** `prologue` tells V8 which operands are 32-bit integers, so that it unboxes them only once. */
function kernels(
  operands: Code,
  traversal: Traversal,
  prologue = js``,
): (data: Elements, rows: Batch) => Kernel {
  const known: (Kernel | undefined)[] = [];
  function generate(shape: number, hasSelection: boolean): Kernel {
    return new Unit()
      .link(js`function kernel(data, selection, start, end, passed, ${operands}) { /* ${shape} */
let count = 0, position = start | 0;
end |= 0; ${prologue}
${traversal((position) => (hasSelection ? js`selection[${position}]` : position))}
return count;
}`);
  }
  return (data, { selection }) => {
    const shape = data.BYTES_PER_ELEMENT * 2 + (selection ? 1 : 0);
    return (known[shape] ??= generate(shape, selection !== null));
  };
}

const rangeKernel = kernels(
  js`low, high`,
  rowByRow(js`passed[count] = row; count = count + ((element >= low) & (element <= high)) | 0;`),
);

const exactSetKernel = kernels(
  js`bits, shift, span`,
  maskByMask(
    js`const bit = element + shift | 0; if (bit >>> 0 < span >>> 0) mask |= bits[bit >> 5] >>> bit & 1;`,
  ),
  js`shift |= 0; span |= 0;`,
);

const anySetKernel = kernels(
  js`bits, base, least, span, scale`,
  maskByMask(js`const distance = base + element - least, bit = distance * scale | 0;
if (distance >= 0 && distance < span) mask |= bits[bit >> 5] >>> bit & 1;`),
);

/** Elements from `low` to `high`. The batch must have a row. */
export function selectRange(
  data: Elements,
  rows: Batch,
  passed: Int32Array,
  low: number,
  high: number,
): number {
  const { selection, offset, count } = rows;
  const kernel = rangeKernel(data, rows);
  if (data instanceof Float64Array) return kernel(data, selection, offset, offset + count, passed, low, high);
  if (low > MAX_INT32 || high < ~MAX_INT32) return 0;
  const [from, to] = [Math.max(low, ~MAX_INT32) | 0, Math.min(high, MAX_INT32) | 0];
  return kernel(data, selection, offset, offset + count, passed, from, to);
}

/** What turns an element into its bit in the set, if 32-bit integers can do that. */
export function int32Shift(data: Elements, base: number, set: KeySet): number | undefined {
  const shift = base - set.least;
  const fits = set.scale === 1 && Math.abs(shift) < MAX_INT32_SHIFT && !(data instanceof Float64Array);
  return fits ? shift | 0 : undefined;
}

/** Elements that are in `set` once `base` is added. The batch must have a row. */
export function selectMembers(
  data: Elements,
  base: number,
  rows: Batch,
  passed: Int32Array,
  set: KeySet,
): number {
  const { selection, offset } = rows;
  const { bits, least, span, scale } = set;
  const end = offset + rows.count;
  const shift = int32Shift(data, base, set);
  if (shift === undefined)
    return anySetKernel(data, rows)(data, selection, offset, end, passed, bits, base, least, span, scale);
  return exactSetKernel(data, rows)(data, selection, offset, end, passed, bits, shift, span | 0);
}

/** Rows that lie further apart than this, on average, each wait for memory. */
export const MIN_SCATTERED_GAP = 8;

const touchKernel = kernels(js``, rowByRow(js`count = count ^ element;`));

/**
 * Reads these columns at scattered rows, for nothing but to have them in the processor's cache. A short loop waits
 * for many rows at once, where the row loop would wait for each in turn.
 */
export function prefetch(rows: Batch, positions: readonly number[]): void {
  const { columns, selection, offset, count } = rows;
  if (!selection || selection[offset + count - 1] - selection[offset] < count * MIN_SCATTERED_GAP) return;
  for (const position of positions) {
    const vector = columns[position];
    const data =
      vector.kind === "numbers" ? vector.data : vector.kind === "dictionary" ? vector.codes : undefined;
    if (data) touchKernel(data, rows)(data, selection, offset, offset + count, selection);
  }
}
