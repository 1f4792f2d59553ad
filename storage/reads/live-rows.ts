// The rows that a scan finds in one window, and which rows of each source they are.
import type { Segment } from "../indexes/segment.js";
import { countRows, liveSpansOf, type Span } from "../versions/merge.js";
import type { Source } from "../versions/source.js";
import { maskedSelections } from "./masked-block.js";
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

/** What was last worked out for a segment, and for which state and window of it. */
interface Remembered<Result> {
  readonly segmentId: number;
  readonly revision: number;
  readonly start: string;
  readonly end: string;
  readonly result: Result;
}

/** What a patch still costs a scan when the work on it is remembered, in versions visited. */
const EXTRA_BATCH_COST = 32;
const PATCH_ROW_COST = 1 / 8;

/** Does some work on a patch and its block only once for all the scans of their latest state. */
class Memo<Result> {
  /** By the block that the rows are in, so that they leave memory with it, or by their segment if it has none. */
  readonly #results = new WeakMap<Source | Segment, Remembered<Result>>();

  constructor(
    private readonly work: (view: View, window: Window) => Result,
    private readonly isWorthKeeping: (result: Result) => boolean,
  ) {}

  resultFor(view: View, window: Window): Result {
    const { segment, layers, start, end } = window;
    if (segment.patch.count === 0) return this.work(view, window);
    const isLatest = view.after >= segment.lastStamp && !window.hasPending;
    if (!isLatest || layers.length > 1 || layers.length < segment.layers.length)
      return this.#workAnew(view, window);
    const holder = layers.length === 0 ? segment : view.blobs.load(layers[0].handle, view.owner);
    const known = this.#results.get(holder);
    const isSameState = known?.segmentId === segment.id && known.revision === segment.revision;
    if (isSameState && known.start === start && known.end === end) {
      view.index.chargeScan(segment, EXTRA_BATCH_COST + segment.patch.keyCount * PATCH_ROW_COST);
      return known.result;
    }
    const result = this.#workAnew(view, window);
    if (this.isWorthKeeping(result))
      this.#results.set(holder, { segmentId: segment.id, revision: segment.revision, start, end, result });
    return result;
  }

  #workAnew(view: View, window: Window): Result {
    if (window.coversSegment) view.index.chargeScan(window.segment, window.segment.patch.keyCount);
    return this.work(view, window);
  }
}

/** Below this, merging again costs less than forgetting a larger window would. */
const MIN_REMEMBERED_ROWS = 64;

/** A read of part of a segment pays for the deleted keys that it passes, as every read of a queue's head does. */
function mergeWindow(view: View, window: Window): LiveRows {
  const rows = new LiveRows(liveSpansOf(window.open()));
  const { segment, start, end } = window;
  if (!window.coversSegment && segment.patch.keyCount > rows.count)
    view.index.chargeScan(segment, Math.max(0, segment.patch.countKeysIn(start, end) - rows.count));
  return rows;
}

export const mergedRows = new Memo(mergeWindow, ({ count }) => count >= MIN_REMEMBERED_ROWS);

/** Only for windows that `canBeMasked`. */
export const maskedRows = new Memo(maskedSelections, () => true);
