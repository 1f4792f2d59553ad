// Marks through an index's keys, about evenly spaced in rows, from which the planner can tell how many rows a range has.
// A large index is sampled by its segments' first keys, which loads nothing. A small one has too few, so its rows are read.
import type { KeyMark } from "../../sql/catalog/statistics.js";
import { SqlError } from "../../sql/core/errors.js";
import { MAX_KEY, type Key } from "../../sql/data/key.js";
import type { Segment } from "../indexes/segment.js";
import { justAfter, windowsOf, type View } from "../reads/window.js";
import { liveSpansOf } from "../versions/merge.js";

const MARKS = 128;
const MAX_SEGMENTS_TO_READ = 16;
const MAX_KEY_BYTES = 128;

class Sample {
  readonly marks: { key: Key; rows: number }[] = [];
  lastKey: Key | undefined;

  constructor(readonly rowsPerMark: number) {}

  /** How many more rows the last mark should take. */
  get room(): number {
    return this.marks.length === 0 ? 0 : this.rowsPerMark - this.marks[this.marks.length - 1].rows;
  }

  add(firstKey: Key, rows: number): void {
    if (this.room > 0) this.marks[this.marks.length - 1].rows += rows;
    else this.marks.push({ key: firstKey.slice(0, MAX_KEY_BYTES), rows });
  }
}

function addRows(sample: Sample, view: View): void {
  for (const window of windowsOf(view, "", MAX_KEY)) {
    for (const { part, from, to } of liveSpansOf(window.open())) {
      for (let row = from; row < to;) {
        const rows = Math.min(to - row, sample.room || sample.rowsPerMark);
        sample.add(part.source.keyAt(row), rows);
        row += rows;
      }
      sample.lastKey = part.source.keyAt(to - 1);
    }
  }
}

function addSegment(sample: Sample, segment: Segment): void {
  const { rows } = segment.size;
  const keys = segment.ownBlocks().flatMap(({ descriptor }) => [descriptor.firstKey, descriptor.lastKey]);
  if (keys.length === 0 || segment.end === MAX_KEY) {
    const { patch } = segment;
    if (patch.count > 0) keys.push(patch.keyAfter("", MAX_KEY, 1)!, patch.keyBefore("", MAX_KEY, 1)!);
  }
  if (rows <= 0 || keys.length === 0) return;
  sample.add(keys.sort()[0], rows);
  sample.lastKey = keys[keys.length - 1];
}

export function sampleKeys(view: View, rows: number): KeyMark[] {
  const sample = new Sample(Math.max(1, Math.ceil(rows / MARKS)));
  const { segments } = view.index;
  try {
    if (segments.length <= MAX_SEGMENTS_TO_READ) addRows(sample, view);
    else for (const segment of segments) addSegment(sample, segment);
  } catch (error) {
    // A damaged block is for the statements that read it to report. It must not stop the planning of all others.
    if (error instanceof SqlError) return [];
    throw error;
  }
  if (sample.lastKey === undefined) return [];
  const cut = sample.lastKey.slice(0, MAX_KEY_BYTES);
  return [...sample.marks, { key: cut === sample.lastKey ? justAfter(cut) : cut + MAX_KEY, rows: 0 }];
}
