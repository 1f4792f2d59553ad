// Every commit to some keys within a span of time, as rows with their timestamps.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { KeyRange } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { History, RowVersion } from "../store.js";
import { mergeParts, type Part } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { wholeRow } from "./row-gatherer.js";
import { checkRetained, type ScanHost } from "./scan.js";
import { windowsOf, type View } from "./window.js";

const ENOUGH_VERSIONS = 4096;

function rowVersionAt({ blobs }: View, index: IndexLayout, part: Part, row: number): RowVersion {
  const { source } = part;
  const isDeletion = source.operationAt(row) === Operation.delete;
  const values = isDeletion ? null : wholeRow(blobs, index, (column) => source.cellAt(row, column));
  return [source.keyAt(row), part.stampAt(row), values];
}

export function* readHistory(host: ScanHost, view: View, index: IndexLayout, range: KeyRange): Task<History> {
  const versions: RowVersion[] = [];
  checkRetained(host, view.after);
  for (const window of windowsOf(view, range.start, range.end)) {
    if (window.segment.lastStamp <= view.after) continue;
    for (const { part, from, to } of mergeParts(window.open())) {
      if (part.maxStamp <= view.after) continue;
      for (let row = from; row < to; row++)
        if (part.stampAt(row) > view.after) versions.push(rowVersionAt(view, index, part, row));
    }
    if (versions.length >= ENOUGH_VERSIONS) return { versions, end: window.end };
    if (sliceIsOver()) yield* pause();
    checkRetained(host, view.after);
  }
  return { versions, end: range.end };
}
