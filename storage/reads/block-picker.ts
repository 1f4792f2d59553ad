// Collects the rows of many small, ascending ranges from one block as a single selection, with no window or merge for each.
// It takes a range only if that block is all there is to it, which is the usual case in a join's lookups.
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Block } from "../blocks/block.js";
import type { Segment } from "../indexes/segment.js";
import type { Selection } from "./live-rows.js";
import type { View } from "./window.js";

/** A larger range is better read as a view with no selection. */
const MAX_RANGE_ROWS = 63;

/** Whether the segment's patch or the reader's own writes may have rows in the range. */
export function hasNewerRows({ pending }: View, { patch }: Segment, start: Key, end: Key): boolean {
  if (patch.hasKeyIn(start, end)) return true;
  return pending !== undefined && (pending.runs.length > 0 || pending.memory?.hasKeyIn(start, end) === true);
}

export class BlockPicker {
  readonly #view: View;
  readonly #suits: (segment: Segment) => Block | undefined;
  #segment: Segment | undefined = undefined;
  #revision = 0;
  /** Undefined if the segment does not suit. */
  #block: Block | undefined = undefined;
  /** No later range has rows before this one. */
  #nextRow = 0;
  #rows: number[] = [];

  /** `suits` gives a tidy segment's block, unless the scan has its own reasons not to read it this way. */
  constructor(view: View, suits: (segment: Segment) => Block | undefined) {
    this.#view = view;
    this.#suits = suits;
  }

  get count(): number {
    return this.#rows.length;
  }

  /** False if it cannot, or cannot until the rows that it has are taken. */
  pick({ start, end }: KeyRange): boolean {
    let segment = this.#segment;
    if (!segment || start >= segment.end || segment.isRetired || segment.revision !== this.#revision) {
      if (this.#rows.length > 0) return false;
      segment = this.#enter(this.#view.index.segmentAt(start));
    }
    const block = this.#block;
    if (!block || end > segment.end || hasNewerRows(this.#view, segment, start, end)) return false;
    const { count } = block.traits;
    const from = block.seek(start, this.#nextRow, count);
    const to = block.seek(end, from, Math.min(count, from + MAX_RANGE_ROWS + 1));
    if (to - from > MAX_RANGE_ROWS) return false;
    for (let row = from; row < to; row++) this.#rows.push(row);
    this.#nextRow = to;
    return true;
  }

  take(): Selection {
    const selection = new Int32Array(this.#rows);
    this.#rows = [];
    return { source: this.#block!, count: selection.length, offset: 0, selection };
  }

  #enter(segment: Segment): Segment {
    this.#segment = segment;
    this.#revision = segment.revision;
    this.#block =
      segment.layers.length === 1 && segment.isPlainAt(this.#view.after) ? this.#suits(segment) : undefined;
    this.#nextRow = 0;
    return segment;
  }
}
