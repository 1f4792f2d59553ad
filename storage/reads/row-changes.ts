// The commits to some keys, each with the row before it and the row after it. Change streams are read from these.
import type { Row } from "../../sql/core/value.js";
import type { Key } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { valueFromCell, type Cell } from "../format/cell.js";
import { formatOf, type Column } from "../format/row-format.js";
import { maxStampOf } from "../indexes/segment.js";
import type { RowChange, RowChanges, RowChangesRequest } from "../store.js";
import { liveSpansOf, mergeParts, type Part } from "../versions/merge.js";
import { Operation, type StoredRow } from "../versions/source.js";
import type { Version } from "../versions/version.js";
import { findVersion, isLive } from "./lookup.js";
import { keysPatchedAfter } from "./recent-versions.js";
import { checkRetained } from "./scan.js";
import { justAfter, Window, type View } from "./window.js";

const ENOUGH_BYTES = 2 << 20;
const BYTES_PER_CELL = 8;
/** A window with more old versions than so many full blocks hold is read for a shorter span of time. */
const MAX_WINDOW_BLOCKS = 16;

export class RowChangeReader {
  readonly #request: RowChangesRequest;
  readonly #columns: readonly Column[];
  readonly #changes: RowChange[] = [];
  #view: View;
  #bytes = 0;

  constructor(view: View, request: RowChangesRequest) {
    this.#view = view;
    this.#request = request;
    this.#columns = formatOf(request.index).columns;
  }

  *run(): Task<RowChanges> {
    const { range } = this.#request;
    let { start } = range;
    while (start < range.end && this.#bytes < ENOUGH_BYTES) {
      checkRetained(this.#view.index, this.#view.after);
      start = this.#readWindow(new Window(this.#view, start, range.end));
      if (sliceIsOver()) yield* pause();
    }
    return { changes: this.#changes, end: start, through: this.#view.through };
  }

  /** Gives the key to go on from. */
  #readWindow(window: Window): Key {
    const { segment } = window;
    const { after } = this.#view;
    if (this.#request.asInserts) return this.#readLiveRows(window);
    if (segment.lastStamp <= after) return window.end;
    if (segment.layerStamp <= after && segment.foldedThrough <= after) return this.#readPatch(window);
    this.#shortenFor(window);
    return this.#readMerged(new Window(this.#view, window.start, window.end));
  }

  #shortenFor({ inactive }: Window): void {
    const view = this.#view;
    let rows = 0;
    for (const block of inactive) {
      if (maxStampOf(block) > view.after) rows += block.handle.descriptor.count;
      if (rows <= MAX_WINDOW_BLOCKS * view.blobs.limits.blockRows) continue;
      this.#view = { ...view, through: Math.min(view.through, block.filedAt) };
      return;
    }
  }

  #readLiveRows(window: Window): Key {
    for (const { part, from, to } of liveSpansOf(window.open())) {
      for (let row = from; row < to; row++) {
        if (this.#bytes >= ENOUGH_BYTES) return part.source.keyAt(row);
        this.#changes.push([this.#view.through, null, this.#rowIn(part, row)]);
      }
    }
    return window.end;
  }

  /** What a live follower usually needs: a few new versions of a large patch, which need not be merged to find them. */
  #readPatch({ segment, start, end }: Window): Key {
    const { after, through } = this.#view;
    for (const key of keysPatchedAfter(segment, after)) {
      if (key < start || key >= end) continue;
      if (this.#bytes >= ENOUGH_BYTES) return key;
      const versions: Version[] = [];
      for (
        let version = segment.patch.find(key, through);
        version && version.stamp > after;
        version = version.older
      )
        versions.push(version);
      if (versions.length === 0) continue;
      let old = this.#rowOf(findVersion({ ...this.#view, through: after }, key));
      for (const version of versions.reverse()) old = this.#add(version.stamp, old, this.#rowOf(version));
    }
    return end;
  }

  #readMerged(window: Window): Key {
    const { after } = this.#view;
    const spans = mergeParts(window.open());
    for (const [position, { part, from, to, superseded }] of spans.entries()) {
      if (part.maxStamp <= after) continue;
      const older = position > 0 && spans[position - 1].superseded ? spans[position - 1] : undefined;
      for (let row = from; row < to; row++) {
        if (!older && this.#bytes >= ENOUGH_BYTES) return part.source.keyAt(row);
        const stamp = part.stampAt(row);
        if (stamp > after)
          this.#add(stamp, older ? this.#rowIn(older.part, older.from) : null, this.#rowIn(part, row));
      }
      if (!superseded && this.#bytes >= ENOUGH_BYTES) return justAfter(part.source.keyAt(to - 1));
    }
    return window.end;
  }

  /** Gives the new row. */
  #add(stamp: number, oldRow: Row | null, newRow: Row | null): Row | null {
    if (oldRow ?? newRow) this.#changes.push([stamp, oldRow, newRow]);
    return newRow;
  }

  #rowIn({ source }: Part, row: number): Row | null {
    return source.operationAt(row) === Operation.delete
      ? null
      : this.#values((column) => source.cellAt(row, column));
  }

  #rowOf(version: StoredRow | undefined): Row | null {
    return isLive(version) ? this.#values((column) => version.cell(column)) : null;
  }

  #values(cellOf: (column: Column) => Cell): Row {
    const { index, positions } = this.#request;
    return positions.map((position) => {
      const cell = this.#view.blobs.inline(cellOf(this.#columns[position]));
      this.#bytes += BYTES_PER_CELL + (typeof cell === "string" ? cell.length : 0);
      return valueFromCell(cell, index.columns[position].type);
    });
  }
}
