// Corrects an estimate of the rows in some key ranges by an index's sample of keys. The sample sees skew and
// correlation between key columns, which counts of distinct values cannot, but only down to its own spacing.
import type { KeyMark } from "../../sql/catalog/statistics.js";
import type { Key, KeyRange } from "../../sql/data/key.js";

/** How many marks are below `key`. */
function rank(sample: readonly KeyMark[], key: Key): number {
  let low = 0;
  let high = sample.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sample[middle].key < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function correctBySample(
  estimate: number,
  ranges: readonly KeyRange[],
  sample: readonly KeyMark[],
): number {
  let certain = 0;
  let possible = 0;
  for (const { start, end } of ranges) {
    const first = rank(sample, start);
    const last = rank(sample, end) - 1;
    for (let mark = first; mark < last; mark++) certain += sample[mark].rows;
    // Rows may have been added beyond either end of the sample, so there is always room for some.
    const edges = (sample[first - 1]?.rows ?? 0) + (last >= first ? sample[last].rows : 0);
    possible += edges || sample[0].rows;
  }
  if (estimate < certain) return certain + possible / 2;
  return estimate > certain + possible ? certain + possible / (certain > 0 ? 2 : 8) : estimate;
}
