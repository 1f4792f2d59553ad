// Every commit to some keys within a span of time, as rows with their timestamps.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { KeyRange } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Cell } from "../format/cell.js";
import type { History, RowVersion } from "../store.js";
import { mergeParts, type Part } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { wholeRow } from "./row-gatherer.js";
import { checkRetained, type ScanHost } from "./scan.js";
import { windowsOf, type View } from "./window.js";

const ENOUGH_BYTES = 2 << 20;
const BYTES_PER_CELL = 8;

/** The versions so far, and about how much they take. */
class Gathered {
  readonly versions: RowVersion[] = [];
  #bytes = 0;

  constructor(
    private readonly view: View,
    private readonly index: IndexLayout,
  ) {}

  /** False if there are enough, and the row starts another key. */
  add(part: Part, row: number): boolean {
    const { source } = part;
    const key = source.keyAt(row);
    if (this.#bytes >= ENOUGH_BYTES && key !== this.versions.at(-1)![0]) return false;
    const values =
      source.operationAt(row) === Operation.delete
        ? null
        : wholeRow(this.view.blobs, this.index, (column) => this.#counted(source.cellAt(row, column)));
    this.versions.push([key, part.stampAt(row), values]);
    this.#bytes += key.length + BYTES_PER_CELL;
    return true;
  }

  #counted(cell: Cell): Cell {
    const loaded = this.view.blobs.inline(cell);
    this.#bytes += BYTES_PER_CELL + (typeof loaded === "string" ? loaded.length : 0);
    return loaded;
  }
}

export function* readHistory(host: ScanHost, view: View, index: IndexLayout, range: KeyRange): Task<History> {
  const gathered = new Gathered(view, index);
  const { versions } = gathered;
  checkRetained(host, view.after);
  for (const window of windowsOf(view, range.start, range.end)) {
    if (window.segment.lastStamp <= view.after) continue;
    for (const { part, from, to } of mergeParts(window.open())) {
      if (part.maxStamp <= view.after) continue;
      for (let row = from; row < to; row++) {
        if (part.stampAt(row) > view.after && !gathered.add(part, row))
          return { versions, end: part.source.keyAt(row) };
      }
    }

    if (sliceIsOver()) yield* pause();
    checkRetained(host, view.after);
  }
  return { versions, end: range.end };
}
