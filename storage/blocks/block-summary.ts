// The summaries of a block's columns. Every block's are in memory, so they are a few arrays and not an object each,
// which would make up most of the heap that the garbage collector must trace.
import { SKETCH_BYTES } from "../statistics/sketch.js";
import type { ColumnSummary } from "../store.js";

export type ColumnRange = Omit<ColumnSummary, "sketch">;

/** A column's id, NULLs, minimum and maximum. */
const FIELDS = 4;

export class BlockSummary {
  readonly #numbers: number[];
  readonly #sketches: Uint8Array;

  constructor(columns: readonly ColumnSummary[]) {
    this.#numbers = [];
    this.#sketches = new Uint8Array(columns.length * SKETCH_BYTES);
    for (const [position, { id, nulls, min, max, sketch }] of columns.entries()) {
      this.#numbers.push(id, nulls, min, max);
      this.#sketches.set(sketch, position * SKETCH_BYTES);
    }
  }

  get isEmpty(): boolean {
    return this.#numbers.length === 0;
  }

  /** `position` is where the column most likely is. */
  rangeOf(id: number, position: number): ColumnRange | undefined {
    const numbers = this.#numbers;
    let at = position * FIELDS;
    if (at >= numbers.length || numbers[at] !== id)
      for (at = 0; at < numbers.length && numbers[at] !== id;) at += FIELDS;
    return at < numbers.length ? this.#rangeAt(at) : undefined;
  }

  all(): ColumnSummary[] {
    const columns: ColumnSummary[] = [];
    for (let position = 0; position * FIELDS < this.#numbers.length; position++) {
      const { id, nulls, min, max } = this.#rangeAt(position * FIELDS);
      const sketch = this.#sketches.subarray(position * SKETCH_BYTES, (position + 1) * SKETCH_BYTES);
      columns.push({ id, nulls, min, max, sketch });
    }
    return columns;
  }

  #rangeAt(at: number): ColumnRange {
    const numbers = this.#numbers;
    return { id: numbers[at] | 0, nulls: numbers[at + 1], min: numbers[at + 2], max: numbers[at + 3] };
  }
}
