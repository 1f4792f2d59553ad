// Blocks, patches and appended batches all offer their rows in this one way, so one merge serves scans, folds and runs.
import type { SqlType } from "../../sql/core/type.js";
import type { Key } from "../../sql/data/key.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import type { ByteWriter } from "../format/bytes.js";
import { valueFromCell, type Cell } from "../format/cell.js";
import { slotOf, type Column, type RowFormat } from "../format/row-format.js";

/** What a version did. An insert promises that the key had no live row before it; an update promises nothing. */
export const Operation = { insert: 0, update: 1, delete: 2 } as const;
export type Operation = (typeof Operation)[keyof typeof Operation];

/** What a key's first and last pending versions come to together. Undefined if they cancel out. */
export function netOperation(first: Operation, last: Operation): Operation | undefined {
  if (last === Operation.delete) return first === Operation.insert ? undefined : last;
  return first === Operation.insert ? first : Operation.update;
}

/** One version of a row. Its stamp is a commit timestamp or, while it is pending, a command number. */
export interface StoredRow {
  readonly stamp: number;
  readonly operation: Operation;
  cell(column: Column): Cell;
}

/** What can be told of some versions without reading them. */
export interface Traits {
  readonly count: number;
  /** Whether any key has several versions. */
  readonly repeats: boolean;
  readonly deletes: number;
  readonly maxStamp: number;
  /** Roughly the room that an average row takes in a block. */
  readonly rowBytes: number;
}

/** Immutable versions, in order of key and then from old to new. */
export abstract class Source {
  readonly #vectors: (Vector | undefined)[] = [];
  /** What each cached vector gives to rows that lack its column. After a rolled-back ADD COLUMN, the id comes again with another. */
  readonly #missing: (Cell | undefined)[] = [];
  #objects: Map<number, { readonly type: SqlType; readonly vector: Vector }> | undefined;
  #objectsDecodedSingly = 0;

  constructor(
    readonly format: RowFormat,
    readonly traits: Traits,
  ) {}

  abstract keyAt(row: number): Key;
  abstract stampAt(row: number): number;
  abstract operationAt(row: number): Operation;
  protected abstract makeVector(column: Column): Vector;

  /** Without its length. */
  writeKey(writer: ByteWriter, row: number): void {
    writer.rawText(this.keyAt(row), "latin1");
  }

  /** The first row between `from` and `to` whose key is not below `key`, or else `to`. */
  seek(key: Key, from: number, to: number): number {
    let low = from;
    let high = to;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.keyAt(middle) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  hasSameKey(row: number, other: Source, otherRow: number): boolean {
    return this.keyAt(row) === other.keyAt(otherRow);
  }

  cellAt(row: number, column: Column): Cell {
    return valueAt(this.cells(column), row) as Cell;
  }

  cells(column: Column): Vector {
    return (this.#vectors[this.#slotFor(column)] ??= this.makeVector(column));
  }

  protected hasColumn(id: number): boolean {
    return this.#vectors[slotOf(id)] !== undefined;
  }

  /** Lets go of a column's vectors, which will be made again if they are wanted. */
  forgetColumn(id: number): void {
    this.#vectors[slotOf(id)] = undefined;
    this.#objects?.delete(id);
  }

  /** For a source that must stay readable across a pause. */
  loadWhole(): void {}

  #slotFor({ id, missing }: Column): number {
    const slot = slotOf(id);
    if (!Object.is(this.#missing[slot], missing)) {
      this.#missing[slot] = missing;
      this.forgetColumn(id);
    }
    return slot;
  }

  /** The column must hold no large value. */
  values(column: Column, type: SqlType): Vector {
    if (column.representation !== "object") return this.cells(column);
    this.#slotFor(column);
    const known = this.#objects?.get(column.id);
    if (known?.type === type) return known.vector;
    const vector = this.decodeObjects(column, type);
    (this.#objects ??= new Map()).set(column.id, { type, vector });
    return vector;
  }

  /** For a reader of single rows: all of a column's objects, once decoding them one by one has cost a good part of that. */
  objectsIfWorthwhile(column: Column, type: SqlType): Vector | undefined {
    const isDue = this.#objects?.has(column.id) || ++this.#objectsDecodedSingly > this.traits.count / 2;
    if (!isDue || this.hasLargeValues(column)) return undefined;
    if (!this.#objects?.has(column.id)) this.#objectsDecodedSingly = 0;
    return this.values(column, type);
  }

  hasLargeValues(_column: Column): boolean {
    return false;
  }

  protected decodeObjects(column: Column, type: SqlType): Vector {
    const cells = this.cells(column);
    if (cells.kind === "dictionary") {
      const entries = cells.entries.map((entry) => valueFromCell(entry as Cell, type));
      return { kind: "dictionary", codes: cells.codes, entries };
    }
    const values = [];
    for (let row = 0; row < this.traits.count; row++)
      values.push(valueFromCell(valueAt(cells, row) as Cell, type));
    return valueVector(values);
  }
}

export const NUMBER_BYTES = 4;

/** The room that a string takes in a block. One that is stored apart still counts a little, to bound what a block refers to. */
export function textBytes(length: number, largeValueBytes: number): number {
  return NUMBER_BYTES + (length > largeValueBytes ? length / 16 : length);
}
