// The rows that a scan finds in one window, and which rows of each source they are.
import type { Segment } from "../indexes/segment.js";
import { countRows, liveSpansOf, type Span } from "../versions/merge.js";
import type { Source } from "../versions/source.js";
import type { View, Window } from "./window.js";

/** Some rows of a source, as a Batch names them. */
export interface Selection {
  readonly source: Source;
  readonly count: number;
  readonly offset: number;
  readonly selection: Int32Array | null;
}

/** The spans must be of one source. */
export function selectionOf(spans: readonly Span[], backward: boolean): Selection {
  const { source } = spans[0].part;
  const count = countRows(spans);
  if (spans.length === 1 && !backward) return { source, count, offset: spans[0].from, selection: null };
  const selection = new Int32Array(count);
  let at = 0;
  for (const { from, to } of spans) for (let row = from; row < to; row++) selection[at++] = row;
  return { source, count, offset: 0, selection: backward ? selection.reverse() : selection };
}

export class LiveRows {
  readonly count: number;
  #bySource: Selection[] | undefined;

  constructor(readonly spans: readonly Span[]) {
    this.count = countRows(spans);
  }

  get bySource(): readonly Selection[] {
    if (this.#bySource) return this.#bySource;
    const groups = new Map<Source, Span[]>();
    for (const span of this.spans) {
      const group = groups.get(span.part.source);
      if (group) group.push(span);
      else groups.set(span.part.source, [span]);
    }
    return (this.#bySource = Array.from(groups.values(), (spans) => selectionOf(spans, false)));
  }
}

interface Remembered {
  readonly segmentId: number;
  readonly revision: number;
  readonly start: string;
  readonly end: string;
  readonly rows: LiveRows;
}

/** Below this, merging again costs less than forgetting a larger window would. */
const MIN_REMEMBERED_ROWS = 64;

/** By the block that the rows are in, so that they leave memory with it, or by their segment if it has none. */
const remembered = new WeakMap<Source | Segment, Remembered>();

/** Merges a patch with its block only once for all the scans of the latest state. */
export function liveRowsOf(view: View, window: Window): LiveRows {
  const { segment, layers, start, end } = window;
  const isShareable =
    segment.patch.count >= 1 &&
    layers.length <= 1 &&
    layers.length === segment.layers.length &&
    view.after >= segment.lastStamp &&
    !window.hasPending;
  if (!isShareable) return new LiveRows(liveSpansOf(window.open()));
  const holder = layers.length === 0 ? segment : view.blobs.load(layers[0].handle, view.owner);
  const known = remembered.get(holder);
  if (
    known?.segmentId === segment.id &&
    known.revision === segment.revision &&
    known.start === start &&
    known.end === end
  )
    return known.rows;
  const rows = new LiveRows(liveSpansOf(window.open()));
  if (rows.count >= MIN_REMEMBERED_ROWS)
    remembered.set(holder, { segmentId: segment.id, revision: segment.revision, start, end, rows });
  return rows;
}
