// A block holds some versions of one index in key order, column by column (PAX). It never changes.
//
//     +----------+-----+----------+--------+------------+--------+--------+------------------+
//     | column 0 | ... | column n | stamps | operations | keys?  | footer | footer's offset  |
//     +----------+-----+----------+--------+------------+--------+--------+------------------+
//                                                                           uint32
//     footer: the row format, then a list of the offsets of all the columns before it
//
// Stamps and operations are columns of numbers. Keys are a text column, left out if the format has an integer key and
// those columns are all numbers with no NULL. `column-codec.ts` has the bytes of a column; the row count is in the descriptor.
import type { SqlType } from "../../sql/core/type.js";
import type { Key } from "../../sql/data/key.js";
import { textAt, type NumberVector, type TextVector, type Vector } from "../../sql/data/vector.js";
import { ByteReader } from "../format/bytes.js";
import { formatFrom, type Column } from "../format/row-format.js";
import { Source, type Operation } from "../versions/source.js";
import { columnHasLargeValues, constantVector, readColumn } from "./column-codec.js";
import type { Descriptor } from "./descriptor.js";
import { IntegerKeys } from "./integer-keys.js";

/** Roughly what a decoded string or object costs on the heap, beyond its bytes. */
const HEAP_BYTES_PER_VALUE = 48;

export interface BlockHost {
  /** Is told of the memory that decoding adds. */
  charge(bytes: number): void;
  /** Reports a failure of `read` as damage to this block. */
  decode<Result>(read: () => Result): Result;
}

export class Block extends Source {
  readonly #bytes: Buffer;
  readonly #offsets: readonly number[];
  readonly #stamps: NumberVector;
  readonly #operations: NumberVector;
  readonly #storedKeys: TextVector | undefined;
  readonly #integerKeys: IntegerKeys | undefined;
  readonly #host: BlockHost;

  constructor(
    bytes: Buffer,
    readonly descriptor: Descriptor,
    host: BlockHost,
  ) {
    const footer = new ByteReader(bytes, bytes.readUInt32LE(descriptor.bytes - 4));
    super(formatFrom(footer.text("latin1")), descriptor);
    this.#bytes = bytes.byteOffset % 8 === 0 ? bytes : Buffer.from(new Uint8Array(bytes).buffer);
    this.#offsets = footer.list(() => footer.varint());
    this.#host = host;
    const { columns, integerKey } = this.format;
    this.#stamps = this.#read(columns.length) as NumberVector;
    this.#operations = this.#read(columns.length + 1) as NumberVector;
    if (this.#offsets.length > columns.length + 2)
      this.#storedKeys = this.#read(columns.length + 2) as TextVector;
    else {
      this.#integerKeys = new IntegerKeys(
        integerKey.map(({ column }) => this.cells(column) as NumberVector),
        integerKey.map(({ descending }) => descending),
      );
    }
  }

  keyAt(row: number): Key {
    return this.#integerKeys ? this.#integerKeys.keyAt(row) : textAt(this.#storedKeys!, row);
  }

  stampAt(row: number): number {
    return this.#stamps.base + this.#stamps.data[row];
  }

  operationAt(row: number): Operation {
    return (this.#operations.base + this.#operations.data[row]) as Operation;
  }

  override seek(key: Key, from: number, to: number): number {
    if (!this.#integerKeys) return seekStoredKey(this.#storedKeys!, key, from, to);
    const row = this.#integerKeys.seek(key, from, to);
    return row < 0 ? super.seek(key, from, to) : row;
  }

  override hasSameKey(row: number, other: Source, otherRow: number): boolean {
    const others = other instanceof Block ? other.#integerKeys : undefined;
    if (this.#integerKeys && others) return this.#integerKeys.isSame(row, others, otherRow);
    return super.hasSameKey(row, other, otherRow);
  }

  /** The first row with exactly this key, or -1. */
  find(key: Key): number {
    const { count } = this.traits;
    const row = this.#integerKeys?.seek(key, 0, count) ?? -1;
    if (row >= 0) return row < count && this.#integerKeys!.wasSought(row) ? row : -1;
    const first = this.seek(key, 0, count);
    return first < count && this.keyAt(first) === key ? first : -1;
  }

  override hasLargeValues(column: Column): boolean {
    if (this.descriptor.largeBytes === 0) return false;
    const position = this.format.positionOf(column.id);
    return position !== undefined && columnHasLargeValues(this.#bytes, this.#offsets[position]);
  }

  protected makeVector(column: Column): Vector {
    const position = this.format.positionOf(column.id);
    if (position === undefined) return constantVector(column.missing, this.traits.count);
    const vector = this.#host.decode(() => this.#read(position));
    this.#chargeFor(vector, position);
    return vector;
  }

  protected override decodeObjects(column: Column, type: SqlType): Vector {
    const vector = this.#host.decode(() => super.decodeObjects(column, type));
    const position = this.format.positionOf(column.id);
    if (position !== undefined) this.#chargeFor(vector, position);
    return vector;
  }

  #read(position: number): Vector {
    return readColumn(new ByteReader(this.#bytes, this.#offsets[position]), this.traits.count);
  }

  #chargeFor(vector: Vector, position: number): void {
    const storedBytes = this.#offsets[position + 1] - this.#offsets[position];
    if (vector.kind === "values")
      this.#host.charge(vector.values.length * HEAP_BYTES_PER_VALUE + storedBytes * 3);
    else if (vector.kind === "dictionary")
      this.#host.charge(vector.entries.length * HEAP_BYTES_PER_VALUE + storedBytes);
  }
}

function seekStoredKey({ bytes, offsets }: TextVector, key: Key, from: number, to: number): number {
  let low = from;
  let high = to;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const start = offsets[middle];
    const length = offsets[middle + 1] - start;
    const shared = Math.min(length, key.length);
    let index = 0;
    while (index < shared && bytes[start + index] === key.charCodeAt(index)) index++;
    const isBelow = index < shared ? bytes[start + index] < key.charCodeAt(index) : length < key.length;
    if (isBelow) low = middle + 1;
    else high = middle;
  }
  return low;
}
