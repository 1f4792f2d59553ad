// Fills in the column of `withRowTimestamp`, which no source holds, from the stamp of each row's version.
import { batchOf, vectorIndex, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { encodeKey } from "../../sql/data/key.js";
import { valueAt, valueVector } from "../../sql/data/vector.js";
import { Wait } from "../../sql/tasks/task.js";
import type { ScanRequest } from "../store.js";
import { findPending, findVersion } from "./lookup.js";
import type { View } from "./window.js";

/** `scan` must read through `view`. It is asked for the key too, and is given no hints, which might be about the timestamp. */
export function* withRowTimestamps(
  view: View,
  request: ScanRequest,
  scan: (request: ScanRequest) => Stream,
): Stream {
  const { index, positions, lookups } = request;
  const first = lookups ? 1 : 0;
  const all = [...positions, ...index.key.map(({ position }) => position)];
  const wanted = positions.indexOf(index.columns.length - 1);
  for (const item of scan({
    ...request,
    positions: all,
    bounds: [],
    threshold: undefined,
    wanted: undefined,
  })) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    const rows = compactBatch(item);
    const timestamps = Array.from({ length: rows.count }, (_, row) => {
      const key = encodeKey(index, (at) =>
        valueAt(rows.columns[first + all.indexOf(at)], vectorIndex(rows, row)),
      );
      return view.pending && findPending(view, view.pending, key) ? null : findVersion(view, key)!.stamp;
    });
    const columns = rows.columns.slice(0, first + positions.length);
    yield batchOf(wanted < 0 ? columns : columns.with(first + wanted, valueVector(timestamps)), rows.count);
  }
}
