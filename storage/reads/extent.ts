// How much a key range holds, and where to cut it. Whole segments are judged by their descriptors.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { afterPrefix, encodeKeyPrefix, type Key, type KeyRange } from "../../sql/data/key.js";
import { valueFromCell } from "../format/cell.js";
import { formatOf } from "../format/row-format.js";
import { countRows, liveSpansOf, type Span } from "../versions/merge.js";
import type { Source } from "../versions/source.js";
import { Window, windowsOf, type View } from "./window.js";

const liveIn = (window: Window): Span[] => liveSpansOf(window.open(true));

export function sizeOf(view: View, range: KeyRange): { rows: number; bytes: number } {
  let rows = 0;
  let bytes = 0;
  for (const window of windowsOf(view, range.start, range.end)) {
    const { segment } = window;
    if (window.coversSegment) {
      rows += segment.size.rows;
      bytes += segment.size.bytes;
      continue;
    }
    for (const { part, from, to } of liveIn(window)) {
      rows += to - from;
      bytes += (to - from) * part.source.traits.rowBytes;
    }
  }
  return { rows: Math.max(0, rows), bytes: Math.ceil(bytes) };
}

function shardingKeyAt(view: View, index: IndexLayout, source: Source, row: number): Key {
  const key = source.keyAt(row);
  if (index.shardingKeyLength >= index.key.length) return key;
  const { columns } = formatOf(index);
  const values = index.key
    .slice(0, index.shardingKeyLength)
    .map(({ position }) =>
      valueFromCell(view.blobs.inline(source.cellAt(row, columns[position])), index.columns[position].type),
    );
  const prefix = encodeKeyPrefix(index, values);
  // A unique index's key may stop short of the sharding key.
  return prefix.length < key.length ? prefix : key;
}

/** The sharding key of the row that comes after about `skipped` others. */
function shardingKeyAfter(
  view: View,
  index: IndexLayout,
  range: KeyRange,
  skipped: number,
  backward: boolean,
): Key | undefined {
  let { start, end } = range;
  let remaining = skipped;
  while (start < end) {
    const window = new Window(view, start, end, backward);
    if (backward) end = window.start;
    else start = window.end;
    const estimate = Math.max(0, window.segment.size.rows);
    const isLast = start >= end;
    if (estimate <= remaining && (window.coversSegment || (isLast && window.segment.isTidy))) {
      remaining -= estimate;
      continue;
    }
    const spans = liveIn(window);
    if (countRows(spans) <= remaining) {
      remaining -= countRows(spans);
      continue;
    }
    for (const { part, from, to } of backward ? spans.toReversed() : spans) {
      if (remaining < to - from)
        return shardingKeyAt(view, index, part.source, backward ? to - 1 - remaining : from + remaining);
      remaining -= to - from;
    }
  }
  return undefined;
}

export function findBoundary(
  view: View,
  index: IndexLayout,
  range: KeyRange,
  rows: number,
  backward: boolean,
): Key | undefined {
  const key = shardingKeyAfter(view, index, range, Math.floor(rows), backward);
  if (key === undefined || key > range.start) return key;
  // The range's first value has all those rows, so the cut can only come after it.
  const rest = { start: afterPrefix(key), end: range.end };
  return backward || rest.start <= range.start ? undefined : shardingKeyAfter(view, index, rest, 0, false);
}
