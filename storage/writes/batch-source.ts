// An appended batch as a Source, although its rows may be in any order: only the sorter sees it before it is a block.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import { asText } from "../../sql/data/builder.js";
import { compactBatch } from "../../sql/data/compact.js";
import { encodeKey, type Key } from "../../sql/data/key.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { constantVector } from "../blocks/column-codec.js";
import type { ByteWriter } from "../format/bytes.js";
import { cellFromValue } from "../format/cell.js";
import { formatOf, type Column } from "../format/row-format.js";
import { NUMBER_BYTES, Operation, Source, textBytes } from "../versions/source.js";
import { isKeptOnDeletion } from "../versions/version.js";
import { PackedKeys } from "./packed-keys.js";

/** What a value in a JavaScript array costs beyond its stored bytes. */
const HEAP_BYTES_PER_VALUE = 16;

/** A larger batch has few long strings, which gain nothing from being packed. */
const MAX_PACKED_BYTES = 16 * 2 ** 20;

const lengthOf = (cell: unknown): number => (cell as string | null)?.length ?? 0;

function lengthsOf(vector: Vector, count: number): Int32Array {
  const lengths = new Int32Array(count);
  if (vector.kind === "text") {
    const { offsets } = vector;
    for (let row = 0; row < count; row++) lengths[row] = offsets[row + 1] - offsets[row];
  } else if (vector.kind === "dictionary") {
    const { codes } = vector;
    const entryLengths = vector.entries.map(lengthOf);
    for (let row = 0; row < count; row++) lengths[row] = entryLengths[codes[row]];
  } else for (let row = 0; row < count; row++) lengths[row] = lengthOf(valueAt(vector, row));
  return lengths;
}

function cellsOf(
  index: IndexLayout,
  position: number,
  vector: Vector,
  count: number,
  operation: Operation,
): Vector {
  const format = formatOf(index);
  const { type } = index.columns[position];
  if (operation === Operation.delete && !isKeptOnDeletion(format, format.columns[position]))
    return constantVector(null, count);
  if (type.representation !== "object") return vector;
  return valueVector(Array.from({ length: count }, (_, row) => cellFromValue(valueAt(vector, row), type)));
}

function measure(
  columns: readonly Column[],
  cells: readonly Vector[],
  count: number,
  largeValueBytes: number,
): { storedBytes: number; memoryBytes: number } {
  let storedBytes = 0;
  let memoryBytes = 0;
  for (const [position, vector] of cells.entries()) {
    const { representation } = columns[position];
    const isText = representation === "text" || representation === "object";
    memoryBytes += count * (isText ? 2 : 1) * HEAP_BYTES_PER_VALUE;
    if (!isText) {
      storedBytes += count * NUMBER_BYTES;
      continue;
    }
    const lengths = lengthsOf(vector, count);
    for (let row = 0; row < count; row++) {
      storedBytes += textBytes(lengths[row], largeValueBytes);
      memoryBytes += lengths[row];
    }
  }
  return { storedBytes, memoryBytes };
}

export class BatchSource extends Source {
  readonly memoryBytes: number;
  /** For each part of an integer key, numbers that ascend as the keys do. Undefined if the keys must be compared as bytes. */
  readonly ranks: readonly Float64Array[] | undefined;
  readonly #index: IndexLayout;
  /** Until the keys have been packed. */
  #values: readonly Vector[];
  #cells: readonly Vector[];
  readonly #operation: Operation;
  #keys: PackedKeys | undefined;

  constructor(
    index: IndexLayout,
    rows: Batch,
    operation: Operation,
    command: number,
    largeValueBytes: number,
  ) {
    const { count } = rows;
    const format = formatOf(index);
    const values = (rows.selection || rows.offset !== 0 ? compactBatch(rows) : rows).columns.slice(
      0,
      index.columns.length,
    );
    const cells = values.map((vector, position) => cellsOf(index, position, vector, count, operation));
    const { storedBytes, memoryBytes } = measure(format.columns, cells, count, largeValueBytes);
    const deletes = operation === Operation.delete ? count : 0;
    super(format, { count, repeats: false, deletes, maxStamp: command, rowBytes: storedBytes / count });
    this.#index = index;
    this.#values = values;
    this.#cells = cells;
    this.#operation = operation;
    this.ranks = this.#makeRanks();
    this.memoryBytes = memoryBytes + (this.ranks ? 0 : count * 64);
  }

  get keys(): PackedKeys {
    this.#keys ??= PackedKeys.of(this.traits.count, (row) => this.keyAt(row));
    this.#values = [];
    return this.#keys;
  }

  keyAt(row: number): Key {
    return (
      this.#keys?.keyAt(row) ?? encodeKey(this.#index, (position) => valueAt(this.#values[position], row))
    );
  }

  override writeKey(writer: ByteWriter, row: number): void {
    if (this.#keys) this.#keys.writeTo(writer, row);
    else super.writeKey(writer, row);
  }

  /** For rows that will wait to be sorted: puts each column's strings in one buffer, as `PackedKeys` does the keys. */
  packText(): void {
    if (this.memoryBytes > MAX_PACKED_BYTES) return;
    this.#cells = this.#cells.map((vector, position) =>
      vector.kind === "values" && this.format.columns[position].representation === "text"
        ? asText(valueVector(vector.values.slice(0, this.traits.count)))
        : vector,
    );
  }

  stampAt(): number {
    return this.traits.maxStamp;
  }

  operationAt(): Operation {
    return this.#operation;
  }

  protected makeVector(column: Column): Vector {
    const position = this.format.positionOf(column.id);
    return position === undefined ? constantVector(column.missing, this.traits.count) : this.#cells[position];
  }

  #makeRanks(): Float64Array[] | undefined {
    const ranks: Float64Array[] = [];
    for (const { column, descending } of this.format.integerKey) {
      const vector = this.cells(column);
      const numbers = new Float64Array(this.traits.count);
      const isAsItIs = vector.kind === "numbers" && vector.base === 0 && !vector.nulls && !descending;
      if (isAsItIs) numbers.set(vector.data.subarray(0, numbers.length));
      for (let row = 0; !isAsItIs && row < numbers.length; row++) {
        const value = valueAt(vector, row);
        if (typeof value !== "number") return undefined;
        numbers[row] = descending ? -value : value;
      }
      // An infinite date or timestamp has no digits to sort by.
      if (numbers.includes(Infinity) || numbers.includes(-Infinity)) return undefined;
      ranks.push(numbers);
    }
    return ranks.length > 0 ? ranks : undefined;
  }
}
