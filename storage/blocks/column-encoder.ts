// Gathers one column from the spans that make up a block, picks its encoding and sums it up for the planner.
// Each attempt gives up as soon as it meets a value that it cannot hold, and `cells` can hold any.
import { valueAt, type NumberVector, type TextVector, type Vector } from "../../sql/data/vector.js";
import { ByteWriter } from "../format/bytes.js";
import { LargeValue, type Cell } from "../format/cell.js";
import { encodingOf, type Column } from "../format/row-format.js";
import { addBytes, addNumber, newSketch } from "../statistics/sketch.js";
import type { ColumnSummary } from "../store.js";
import type { Span } from "../versions/merge.js";
import { blankNumbers, writeCells, writeDictionary, writeNumbers, writeText } from "./column-codec.js";
import { DictionaryBuilder } from "./dictionary-builder.js";

export interface LargeValueSink {
  readonly largeValueBytes: number;
  /** Stores a string apart, or notes that the block refers to one that already is. */
  keep(cell: string | LargeValue, column: Column): LargeValue;
}

const textScratch = new ByteWriter();

export class ColumnEncoder implements ColumnSummary {
  readonly id: number;
  nulls = 0;
  min = Infinity;
  max = -Infinity;
  readonly sketch = newSketch();
  /** Whether it came out as numbers with no NULL. */
  isPlainNumbers = false;
  readonly #column: Column;
  readonly #spans: readonly Span[];
  readonly #count: number;
  readonly #largeValues: LargeValueSink;
  #nullFlags: Uint8Array | null = null;

  constructor(column: Column, spans: readonly Span[], count: number, largeValues: LargeValueSink) {
    this.id = column.id;
    this.#column = column;
    this.#spans = spans;
    this.#count = count;
    this.#largeValues = largeValues;
  }

  get summary(): ColumnSummary {
    return { id: this.id, nulls: this.nulls, min: this.min, max: this.max, sketch: this.sketch };
  }

  write(writer: ByteWriter): void {
    const { representation } = this.#column;
    const isNumeric = representation === "integer" || representation === "float";
    if (isNumeric ? this.#tryNumbers(writer) : this.#tryDictionary(writer) || this.#tryText(writer)) return;
    this.#writeCells(writer);
  }

  /** False as soon as `take` is, for a span whose first row is the block's row `at`. */
  #gather(take: (vector: Vector, from: number, to: number, at: number) => boolean): boolean {
    this.nulls = 0;
    let at = 0;
    for (const { part, from, to } of this.#spans) {
      if (!take(part.source.cells(this.#column), from, to, at)) return false;
      at += to - from;
    }
    return true;
  }

  #setNull(row: number): void {
    (this.#nullFlags ??= new Uint8Array(this.#count))[row] = 1;
    this.nulls++;
  }

  #copyNulls({ nulls }: NumberVector | TextVector, from: number, to: number, at: number): void {
    if (nulls) for (let row = from; row < to; row++) if (nulls[row]) this.#setNull(at + row - from);
  }

  #isLarge(cell: Cell): cell is string | LargeValue {
    return typeof cell === "string"
      ? cell.length > this.#largeValues.largeValueBytes
      : cell instanceof LargeValue;
  }

  #tryNumbers(writer: ByteWriter): boolean {
    const values = blankNumbers(this.#count);
    if (!this.#gather((vector, from, to, at) => this.#copyNumbers(values, vector, from, to, at)))
      return false;
    this.#summarizeNumbers(values);
    this.isPlainNumbers = this.nulls === 0;
    writeNumbers(
      writer,
      values,
      this.#nullFlags,
      this.#column.representation === "integer" ? this : undefined,
    );
    return true;
  }

  #copyNumbers(values: Float64Array, vector: Vector, from: number, to: number, at: number): boolean {
    if (vector.kind === "numbers") {
      const { data, base } = vector;
      if (to - from > 32) values.set(data.subarray(from, to), at);
      else for (let row = from; row < to; row++) values[at + row - from] = data[row];
      if (base !== 0) for (let row = at; row < at + to - from; row++) values[row] += base;
      this.#copyNulls(vector, from, to, at);
      return true;
    }
    for (let row = from; row < to; row++) {
      const cell = vector.kind === "values" ? vector.values[row] : valueAt(vector, row);
      if (typeof cell === "number") values[at + row - from] = cell;
      else if (cell === null) this.#setNull(at + row - from);
      else return false;
    }
    return true;
  }

  #summarizeNumbers(values: Float64Array): void {
    const nulls = this.#nullFlags;
    let min = Infinity;
    let max = -Infinity;
    let previous = NaN;
    for (let row = 0; row < values.length; row++) {
      const value = values[row];
      if (value === previous || (nulls !== null && nulls[row] === 1)) continue;
      previous = value;
      if (value < min) min = value;
      if (value > max) max = value;
      addNumber(this.sketch, value);
    }
    this.min = min;
    this.max = max;
  }

  #tryDictionary(writer: ByteWriter): boolean {
    const dictionary = new DictionaryBuilder(this.#count, (cell) => this.#isLarge(cell));
    if (!this.#gather((vector, from, to, at) => dictionary.add(vector, from, to, at))) return false;
    const { codes, codeOf } = dictionary;
    const nullCode = codeOf.get(null);
    if (nullCode !== undefined) for (const code of codes) if (code === nullCode) this.nulls++;
    const entries = [...codeOf.keys()];
    for (const entry of entries) this.#summarizeCell(entry);
    writeDictionary(writer, entries, codes, encodingOf(this.#column));
    return true;
  }

  #tryText(writer: ByteWriter): boolean {
    const text = textScratch;
    text.clear();
    const offsets = new Uint32Array(this.#count + 1);
    if (!this.#gather((vector, from, to, at) => this.#copyText(text, offsets, vector, from, to, at)))
      return false;
    for (let row = 0; row < this.#count; row++)
      if (!this.#nullFlags?.[row]) addBytes(this.sketch, text.buffer, offsets[row], offsets[row + 1]);
    writeText(writer, text.written, offsets, this.#nullFlags, encodingOf(this.#column));
    return true;
  }

  #copyText(
    text: ByteWriter,
    offsets: Uint32Array,
    vector: Vector,
    from: number,
    to: number,
    at: number,
  ): boolean {
    if (vector.kind === "text") {
      const source = vector.offsets;
      const shift = text.length - source[from];
      for (let row = from; row < to; row++) {
        if (source[row + 1] - source[row] > this.#largeValues.largeValueBytes) return false;
        offsets[at + row - from + 1] = source[row + 1] + shift;
      }
      text.rawBytes(vector.bytes, source[from], source[to]);
      this.#copyNulls(vector, from, to, at);
      return true;
    }
    const encoding = encodingOf(this.#column);
    for (let row = from; row < to; row++) {
      const cell = valueAt(vector, row) as Cell;
      if (cell === null) this.#setNull(at + row - from);
      else if (this.#isLarge(cell)) return false;
      else text.rawText(cell as unknown as string, encoding);
      offsets[at + row - from + 1] = text.length;
    }
    return true;
  }

  #writeCells(writer: ByteWriter): void {
    const cells: Cell[] = [];
    this.#gather((vector, from, to) => {
      for (let row = from; row < to; row++) {
        const found = valueAt(vector, row) as Cell;
        const cell = this.#isLarge(found) ? this.#largeValues.keep(found, this.#column) : found;
        if (cell === null) this.nulls++;
        this.#summarizeCell(cell);
        cells.push(cell);
      }
      return true;
    });
    writeCells(writer, cells, encodingOf(this.#column));
  }

  #summarizeCell(cell: Cell): void {
    if (typeof cell === "string") {
      const bytes = Buffer.from(cell, encodingOf(this.#column));
      addBytes(this.sketch, bytes, 0, bytes.length);
    } else if (cell instanceof LargeValue) addNumber(this.sketch, cell.id);
    else if (cell !== null) {
      addNumber(this.sketch, typeof cell === "bigint" ? Number(cell % 0x1fffffffffffffn) : Number(cell));
      if (typeof cell === "boolean") return;
      // A bigint's nearest double may lie on either side of it, so the bounds are pushed out.
      const slack =
        typeof cell === "bigint" ? Math.min(Math.abs(Number(cell)), Number.MAX_VALUE) * 2 ** -50 : 0;
      this.min = Math.min(this.min, Math.min(Number(cell), Number.MAX_VALUE) - slack);
      this.max = Math.max(this.max, Math.max(Number(cell), -Number.MAX_VALUE) + slack);
    }
  }
}
