// The paper's correlated self-joins: finds each value of the first key columns with one seek, and then seeks
// to the rows that the filter wants under it. Once those values turn out to have few rows each, it just scans.
import type { Scan } from "../../planner/plan/plan.js";
import { extractRanges, rangeExtractor } from "../../planner/ranges/extract.js";
import type { Row, Value } from "../../sql/core/value.js";
import { vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { afterPrefix, encodeKeyPrefix, intersectRanges, MAX_KEY, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";

/** Skipping ends after so many prefixes in a row that were too small to fill a probe's batch. */
const MAX_SMALL_PREFIXES = 8;

/** A probe only looks for the next prefix, and must not leave out rows that the filter would. */
type Read = (ranges: readonly KeyRange[], isProbe: boolean) => Stream;

export function* skipOverPrefixes(plan: Scan, operands: readonly Value[], read: Read): Stream {
  const { index, keyFilter, skipLength } = plan;
  const rangesUnder = rangeExtractor(index, keyFilter!.tree, operands);
  const columns = index.key
    .slice(0, skipLength)
    .map((key) => plan.columns.findIndex(({ position }) => position === key.position));
  const prefixAt = (rows: Batch, row: number): Row =>
    columns.map((column) => valueAt(rows.columns[column], vectorIndex(rows, row)));

  let remaining = extractRanges(index, keyFilter!.tree, operands);
  for (let smallPrefixes = 0; smallPrefixes < MAX_SMALL_PREFIXES;) {
    const probed = yield* firstBatch(read(remaining, true));
    if (!probed) return;
    const values = prefixAt(probed, 0);
    const prefix = encodeKeyPrefix(index, values);
    yield* read(intersectRanges(remaining, rangesUnder(values)), false);
    const rest =
      plan.order === "backward" ? { start: "", end: prefix } : { start: afterPrefix(prefix), end: MAX_KEY };
    remaining = intersectRanges(remaining, [rest]);
    smallPrefixes =
      encodeKeyPrefix(index, prefixAt(probed, probed.count - 1)) === prefix ? 0 : smallPrefixes + 1;
  }
  yield* read(remaining, false);
}

function* firstBatch(stream: Stream): Task<Batch | undefined> {
  for (const item of stream) {
    if (!(item instanceof Wait)) return item;
    yield item;
  }
  return undefined;
}
