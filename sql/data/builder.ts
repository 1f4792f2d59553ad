// Joins many batches into one, for operators that need random access to all of their input.
// Rows are copied as they arrive, so that a few selected rows never keep whole blocks in memory.
import type { Value } from "../core/value.js";
import { batchOf, type Batch } from "./batch.js";
import { BYTES_PER_BATCH, FEW_ROWS, gatherCodes, gatherVector, indexesOf, vectorBytes } from "./compact.js";
import { NumberColumn } from "./number-column.js";
import {
  valueAt,
  valueVector,
  type DictionaryVector,
  type NullFlags,
  type TextVector,
  type ValueVector,
  type Vector,
} from "./vector.js";

const MAX_DICTIONARY_ENTRIES = 0xffff;
const MAX_TEXT_BYTES = 2 ** 31;

/** A column is numbers until it has another value, and from then on a list of compact vectors. */
class ColumnBuilder {
  #parts: Vector[] = [];
  #numbers: NumberColumn | undefined;
  #mayBeNumbers = true;
  /** A dictionary that comes again is a hash table's, and is worth keeping whole. */
  #lastEntries: readonly Value[] | undefined;

  /** Gives roughly how many bytes the copy takes. `total` counts all rows so far, these too. */
  add(vector: Vector, rows: Batch, total: number): number {
    if (this.#mayBeNumbers && total > FEW_ROWS) {
      const numbers = this.#numbers ?? this.#startNumbers();
      if (numbers?.append(vector, rows)) return rows.count * Float64Array.BYTES_PER_ELEMENT;
      if (numbers && total > rows.count) this.#parts = [concatenateValues([numbers.finish()])];
      this.#numbers = undefined;
      this.#mayBeNumbers = false;
    }
    if (vector.kind === "dictionary" && vector.entries === this.#lastEntries) {
      this.#parts.push(gatherCodes(vector, indexesOf(rows)));
      return rows.count * vector.codes.BYTES_PER_ELEMENT;
    }
    this.#lastEntries = vector.kind === "dictionary" ? vector.entries : undefined;
    const part = gatherVector(vector, indexesOf(rows));
    this.#parts.push(part);
    return vectorBytes(part);
  }

  finish(count: number): Vector {
    return this.#numbers?.finish() ?? concatenate(this.#parts, count);
  }

  #startNumbers(): NumberColumn | undefined {
    const numbers = new NumberColumn();
    const fits = this.#parts.every((part) => numbers.append(part, batchOf([], lengthOf(part))));
    return fits ? (this.#numbers = numbers) : undefined;
  }
}

export class BatchBuilder {
  count = 0;
  readonly #columns: ColumnBuilder[] = [];

  constructor(width: number) {
    for (let column = 0; column < width; column++) this.#columns.push(new ColumnBuilder());
  }

  /** Gives roughly how many bytes the copy takes. */
  add(batch: Batch): number {
    if (batch.count === 0) return 0;
    this.count += batch.count;
    let bytes = BYTES_PER_BATCH;
    for (let column = 0; column < this.#columns.length; column++)
      bytes += this.#columns[column].add(batch.columns[column], batch, this.count);
    return bytes;
  }

  finish(): Batch {
    return batchOf(
      this.#columns.map((column) => column.finish(this.count)),
      this.count,
    );
  }
}

/** There must be at least one. */
export function joinBatches(batches: readonly Batch[]): Batch {
  const builder = new BatchBuilder(batches[0].columns.length);
  for (const batch of batches) builder.add(batch);
  return builder.finish();
}

function lengthOf(vector: Vector): number {
  switch (vector.kind) {
    case "numbers":
      return vector.data.length;
    case "dictionary":
      return vector.codes.length;
    case "text":
      return vector.offsets.length - 1;
    case "values":
      return vector.values.length;
  }
}

function concatenate(parts: readonly Vector[], count: number): Vector {
  if (parts.length === 1) return parts[0];
  if (count <= FEW_ROWS) return concatenateValues(parts);

  if (parts.some((part) => part.kind === "text")) {
    const texts = parts.map(asText);
    const bytes = texts.reduce((sum, part) => sum + part.bytes.length, 0);
    if (bytes < MAX_TEXT_BYTES) return concatenateText(texts, count);
  }
  const merged = parts.some((part) => part.kind === "dictionary")
    ? mergeDictionaries(parts, count)
    : undefined;
  return merged ?? concatenateValues(parts);
}

function concatenateValues(parts: readonly Vector[]): ValueVector {
  const values: Value[] = [];
  for (const part of parts) {
    for (let index = 0, length = lengthOf(part); index < length; index++) values.push(valueAt(part, index));
  }
  return valueVector(values);
}

export function asText(vector: Vector): TextVector {
  if (vector.kind === "text") return vector;
  const length = lengthOf(vector);
  const offsets = new Uint32Array(length + 1);
  const strings: string[] = [];
  let nulls: NullFlags = null;
  for (let index = 0; index < length; index++) {
    const value = valueAt(vector, index) as string | null;
    if (value === null) (nulls ??= new Uint8Array(length))[index] = 1;
    else strings.push(value);
    offsets[index + 1] = offsets[index] + (value === null ? 0 : Buffer.byteLength(value));
  }
  const whole = strings.join("");
  return { kind: "text", bytes: Buffer.from(whole), offsets, ascii: whole.length === offsets[length], nulls };
}

function concatenateText(parts: readonly TextVector[], count: number): TextVector {
  const offsets = new Uint32Array(count + 1);
  let nulls: NullFlags = null;
  let start = 0;
  for (const part of parts) {
    const base = offsets[start];
    for (let index = 1; index < part.offsets.length; index++)
      offsets[start + index] = base + part.offsets[index];
    if (part.nulls) (nulls ??= new Uint8Array(count)).set(part.nulls, start);
    start += part.offsets.length - 1;
  }
  const bytes = Buffer.concat(parts.map((part) => part.bytes));
  return { kind: "text", bytes, offsets, ascii: parts.every((part) => part.ascii), nulls };
}

/** Undefined if there are too many different values, or if they are not ones that a Map tells apart exactly. */
function mergeDictionaries(parts: readonly Vector[], count: number): DictionaryVector | undefined {
  const codeOf = new Map<Value, number>();
  const codes = new Uint16Array(count);
  let start = 0;
  let recoded: readonly number[] = [];
  let lastEntries: readonly Value[] | undefined;
  function recode(values: readonly Value[]): readonly number[] | undefined {
    if (values.some((value) => typeof value === "number")) return undefined;
    const newCodes = values.map((value) => codeOf.get(value) ?? codeOf.set(value, codeOf.size).size - 1);
    return codeOf.size > MAX_DICTIONARY_ENTRIES ? undefined : newCodes;
  }
  for (const part of parts) {
    if (part.kind !== "dictionary") {
      const newCodes = recode(concatenateValues([part]).values);
      if (!newCodes) return undefined;
      codes.set(newCodes, start);
    } else {
      const newCodes = part.entries === lastEntries ? recoded : recode(part.entries);
      if (!newCodes) return undefined;
      [recoded, lastEntries] = [newCodes, part.entries];
      for (let index = 0; index < part.codes.length; index++)
        codes[start + index] = newCodes[part.codes[index]];
    }
    start += lengthOf(part);
  }
  return { kind: "dictionary", codes, entries: [...codeOf.keys()] };
}
