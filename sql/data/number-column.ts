// A column of numbers that grows by the rows of batches. It is 32 bits wide for as long as its values allow.
import type { Value } from "../core/value.js";
import type { Batch } from "./batch.js";
import { valueAt, type NullFlags, type NumberVector, type Vector } from "./vector.js";

const FIRST_CAPACITY = 256;
const MAX_NARROW_BASE = 2 ** 31;

const isNumberOrNull = (value: Value): boolean => value === null || typeof value === "number";

export class NumberColumn {
  #data: Int32Array | Float64Array = new Int32Array(FIRST_CAPACITY);
  #nulls: NullFlags = null;
  #count = 0;

  /** False, with nothing added, if one of the rows has a value that is no number. */
  append(vector: Vector, rows: Batch): boolean {
    if (vector.kind === "text") return false;
    if (vector.kind === "numbers") this.#appendNumbers(vector, rows);
    else {
      const values: Value[] = [];
      for (let at = rows.offset; at < rows.offset + rows.count; at++) {
        const value = valueAt(vector, rows.selection ? rows.selection[at] : at);
        if (!isNumberOrNull(value)) return false;
        values.push(value);
      }
      this.#appendValues(values as (number | null)[]);
    }
    this.#count += rows.count;
    return true;
  }

  finish(): NumberVector {
    const count = this.#count;
    return {
      kind: "numbers",
      data: this.#data.subarray(0, count),
      base: 0,
      nulls: this.#nulls?.subarray(0, count) ?? null,
    };
  }

  #appendNumbers({ data, base, nulls }: NumberVector, rows: Batch): void {
    const start = this.#count;
    this.#reserve(rows.count, data instanceof Float64Array || Math.abs(base) >= MAX_NARROW_BASE);
    if (!copyRows(data, base, rows, this.#data, start)) {
      this.#reserve(rows.count, true);
      copyRows(data, base, rows, this.#data, start);
    }
    if (nulls) copyRows(nulls, 0, rows, this.#nullFlags(), start);
  }

  #appendValues(values: readonly (number | null)[]): void {
    this.#reserve(
      values.length,
      values.some((value) => value !== null && !Object.is(value, value | 0)),
    );
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (value === null) this.#nullFlags()[this.#count + index] = 1;
      else this.#data[this.#count + index] = value;
    }
  }

  #nullFlags(): Uint8Array {
    return (this.#nulls ??= new Uint8Array(this.#data.length));
  }

  #reserve(more: number, mustBeWide: boolean): void {
    const old = this.#data;
    const needed = this.#count + more;
    const isWide = old instanceof Float64Array;
    if (needed <= old.length && (isWide || !mustBeWide)) return;
    const growth = old.length < 2 ** 18 ? 4 : 2;
    const capacity = needed <= old.length ? old.length : Math.max(needed, old.length * growth);
    this.#data = isWide || mustBeWide ? new Float64Array(capacity) : new Int32Array(capacity);
    this.#data.set(old.subarray(0, this.#count));
    const nulls = this.#nulls;
    this.#nulls = null;
    if (nulls) this.#nullFlags().set(nulls);
  }
}

/** False if a value did not fit the target. */
function copyRows(
  source: NumberVector["data"],
  base: number,
  { selection, offset, count }: Batch,
  target: NumberVector["data"],
  start: number,
): boolean {
  if (base === 0 && !selection) {
    target.set(source.subarray(offset, offset + count), start);
    return true;
  }
  if (target instanceof Float64Array) {
    // Adding a base of 0 would turn -0 into 0.
    const addend = base === 0 ? -0 : base;
    for (let row = 0; row < count; row++)
      target[start + row] = addend + source[selection ? selection[offset + row] : offset + row];
    return true;
  }
  const addend = base | 0;
  let overflows = 0;
  for (let row = 0; row < count; row++) {
    const element = source[selection ? selection[offset + row] : offset + row] | 0;
    const sum = (element + addend) | 0;
    overflows |= (element ^ sum) & (addend ^ sum);
    target[start + row] = sum;
  }
  return overflows >= 0;
}
