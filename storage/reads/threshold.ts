// Uses blocks' minimums and maximums for a reader that wants only the best rows by one column.
import type { ColumnRange } from "../blocks/block-summary.js";
import type { Descriptor } from "../blocks/descriptor.js";
import type { StoredIndex } from "../indexes/stored-index.js";
import type { ScanRequest, Threshold } from "../store.js";

export function summaryAt(
  { summary }: Descriptor,
  { index }: ScanRequest,
  position: number,
): ColumnRange | undefined {
  return summary.rangeOf(index.columns[position].id, position);
}

/** The block's best value, negated if the best are the greatest. */
function bestIn(
  descriptor: Descriptor,
  request: ScanRequest,
  { position, descending, nullsFirst }: Threshold,
): number {
  const summary = summaryAt(descriptor, request, position);
  if (!summary || (nullsFirst && summary.nulls > 0)) return -Infinity;
  return descending ? -summary.max : summary.min;
}

export function isBeyondThreshold(descriptor: Descriptor, request: ScanRequest): boolean {
  const { threshold } = request;
  if (threshold?.last === undefined) return false;
  return bestIn(descriptor, request, threshold) > (threshold.descending ? -threshold.last : threshold.last);
}

/** Whether the last block of the scan has better rows than the first, as for the latest rows of a table that grows in time. */
export function isBestAtEnd(index: StoredIndex, request: ScanRequest): boolean {
  const { threshold, ranges, order } = request;
  if (!threshold || order !== "any" || ranges.length !== 1) return false;
  const [first, last] = [index.segmentFrom(ranges[0].start), index.segmentBefore(ranges[0].end)].map(
    ({ layers }) => layers.at(0)?.handle.descriptor,
  );
  return (
    first !== undefined &&
    last !== undefined &&
    bestIn(last, request, threshold) < bestIn(first, request, threshold)
  );
}
