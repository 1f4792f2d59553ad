// A block holds some versions of one index in key order, column by column (PAX). It never changes. Its large columns are
// stored apart, as its parts, and are read when they are first wanted. The rest is its head:
//
//     +----------+-----+----------+--------+------------+--------+--------+------------------+
//     | column 0 | ... | column n | stamps | operations | keys?  | footer | footer's offset  |
//     +----------+-----+----------+--------+------------+--------+--------+------------------+
//                                                                           uint32
//     footer: the row format, then a list with a varint for each column: twice its offset, or twice its part's number plus 1
//
// Stamps and operations are columns of numbers. Keys are a text column, left out if the format has an integer key and
// those columns are all numbers with no NULL. `column-codec.ts` has the bytes of a column; the row count is in the descriptor.
//
// Invariant: a block may be deleted during any pause. Whoever uses one across a pause calls `loadWhole` before it.
import type { SqlType } from "../../sql/core/type.js";
import type { Key } from "../../sql/data/key.js";
import { textAt, type NumberVector, type TextVector, type Vector } from "../../sql/data/vector.js";
import { ByteReader, type ByteWriter } from "../format/bytes.js";
import { formatFrom, slotOf, type Column } from "../format/row-format.js";
import { Source, type Operation } from "../versions/source.js";
import { CacheEntry, type BlockCache, type BlockHandle } from "./block-cache.js";
import { constantVector, heldBytes, readColumn } from "./column-codec.js";
import type { Descriptor } from "./descriptor.js";
import { IntegerKeys } from "./integer-keys.js";

/** What a loaded column's objects take, however small it is. */
const COLUMN_OVERHEAD_BYTES = 384;

/** So that its arrays can be used where they lie. */
const aligned = (bytes: Buffer): Buffer =>
  bytes.byteOffset % 8 === 0 ? bytes : Buffer.from(new Uint8Array(bytes).buffer);

/** A column that is stored apart. It stays when its vector goes, to tell the cache when it was last wanted. */
class PartEntry extends CacheEntry {
  constructor(
    readonly block: Block,
    readonly columnId: number,
  ) {
    super();
  }

  drop(): void {
    this.block.forgetColumn(this.columnId);
  }
}

export interface BlockHost {
  readonly cache: BlockCache;
  readPart(number: number): Buffer;
  /** Reports a failure of `read` as damage to this block. */
  decode<Result>(read: () => Result): Result;
}

export class Block extends Source {
  readonly descriptor: Descriptor;
  readonly #handle: BlockHandle;
  readonly #cache: BlockCache;
  readonly #head: Buffer;
  readonly #places: readonly number[];
  readonly #host: BlockHost;
  /** By the column's slot. */
  readonly #entries: (PartEntry | undefined)[] = [];
  #isWhole = false;
  #stamps: NumberVector | undefined = undefined;
  #operations: NumberVector | undefined = undefined;
  #storedKeys: TextVector | undefined = undefined;
  #integerKeys: IntegerKeys | undefined = undefined;

  constructor(handle: BlockHandle, head: Buffer, host: BlockHost) {
    const footer = new ByteReader(head, head.readUInt32LE(head.length - 4));
    super(formatFrom(footer.text("latin1")), handle.descriptor);
    this.descriptor = handle.descriptor;
    this.#handle = handle;
    this.#cache = host.cache;
    this.#head = aligned(head);
    this.#places = footer.list(() => footer.varint());
    this.#host = host;
  }

  keyAt(row: number): Key {
    const integers = this.#integers();
    return integers ? integers.keyAt(row) : textAt(this.#storedKeys!, row);
  }

  override writeKey(writer: ByteWriter, row: number): void {
    if (this.#integers()) return super.writeKey(writer, row);
    const { bytes, offsets } = this.#storedKeys!;
    writer.rawBytes(bytes, offsets[row], offsets[row + 1]);
  }

  stampAt(row: number): number {
    const stamps = (this.#stamps ??= this.#expect("numbers", this.#readWithHead(this.format.columns.length)));
    return stamps.base + stamps.data[row];
  }

  operationAt(row: number): Operation {
    const operations = (this.#operations ??= this.#expect(
      "numbers",
      this.#readWithHead(this.format.columns.length + 1),
    ));
    return (operations.base + operations.data[row]) as Operation;
  }

  override seek(key: Key, from: number, to: number): number {
    const integers = this.#integers();
    if (!integers) return seekStoredKey(this.#storedKeys!, key, from, to);
    const row = integers.seek(key, from, to);
    return row < 0 ? super.seek(key, from, to) : row;
  }

  override hasSameKey(row: number, other: Source, otherRow: number): boolean {
    const integers = this.#integers();
    const others = other instanceof Block ? other.#integers() : undefined;
    if (integers && others) return integers.isSame(row, others, otherRow);
    return super.hasSameKey(row, other, otherRow);
  }

  /** The first row with exactly this key, or -1. */
  find(key: Key): number {
    const { count } = this.traits;
    const row = this.#integers()?.seek(key, 0, count) ?? -1;
    if (row >= 0) return row < count && this.#integerKeys!.wasSought(row) ? row : -1;
    const first = this.seek(key, 0, count);
    return first < count && this.keyAt(first) === key ? first : -1;
  }

  override cells(column: Column): Vector {
    const vector = super.cells(column);
    this.#noteUse(column);
    return vector;
  }

  override values(column: Column, type: SqlType): Vector {
    const vector = super.values(column, type);
    if (column.representation === "object") this.#noteUse(column);
    return vector;
  }

  override hasLargeValues(column: Column): boolean {
    return this.descriptor.largeColumnIds.includes(column.id);
  }

  /** The numbers of the parts that reading these columns would load. */
  unloadedParts(columns: readonly Column[]): number[] {
    return columns.flatMap(({ id }) => {
      const position = this.format.positionOf(id);
      const place = position === undefined ? 0 : this.#places[position];
      return place % 2 === 0 || this.hasColumn(id) ? [] : [(place - 1) / 2];
    });
  }

  /** From here on it reads nothing more from the disk. */
  override loadWhole(): void {
    if (this.descriptor.partCount === 0 || this.#isWhole) return;
    this.#isWhole = true;
    for (const column of this.format.columns) this.#keepWithHead(column);
    this.#integers();
    this.stampAt(0);
    this.operationAt(0);
  }

  /** Its readers keep what it has loaded. */
  leaveCache(): void {
    for (const entry of this.#entries) if (entry) this.#cache.forget(entry);
  }

  protected makeVector(column: Column): Vector {
    const position = this.format.positionOf(column.id);
    if (position === undefined) return constantVector(column.missing, this.traits.count);
    const slot = slotOf(column.id);
    if (this.#places[position] % 2 === 0 || this.#handle.block !== this) return this.#readWithHead(position);
    const entry = (this.#entries[slot] ??= new PartEntry(this, column.id));
    const vector = this.#read(position);
    this.#cache.forget(entry);
    this.#handle.lastUse = this.#cache.now + 1;
    this.#cache.offer(entry, heldBytes(vector) + COLUMN_OVERHEAD_BYTES);
    // Making room may have cost the block its own place.
    if (this.#handle.block !== this) this.#cache.forget(entry);
    return vector;
  }

  protected override decodeObjects(column: Column, type: SqlType): Vector {
    const vector = this.#host.decode(() => super.decodeObjects(column, type));
    // An object takes a few times its stored bytes.
    const bytes = heldBytes(vector) + 2 * heldBytes(this.cells(column));
    const entry = this.#entries[slotOf(column.id)];
    if (entry?.queue) entry.queue.grow(entry, bytes);
    else this.#chargeHead(bytes);
    return vector;
  }

  #noteUse(column: Column): void {
    const entry = this.#entries[slotOf(column.id)];
    if (entry !== undefined) entry.lastUse = this.#cache.now;
  }

  /** Loads the keys, in whichever form they have. */
  #integers(): IntegerKeys | undefined {
    if (this.#integerKeys ?? this.#storedKeys) return this.#integerKeys;
    const { columns, integerKey } = this.format;
    if (this.#places.length > columns.length + 2)
      this.#storedKeys = this.#expect("text", this.#readWithHead(columns.length + 2));
    else {
      this.#integerKeys = new IntegerKeys(
        integerKey.map(({ column }) => this.#expect("numbers", this.#keepWithHead(column))),
        integerKey.map(({ descending }) => descending),
      );
    }
    return this.#integerKeys;
  }

  #expect<Kind extends Vector["kind"]>(kind: Kind, vector: Vector): Extract<Vector, { kind: Kind }> {
    return this.#host.decode(() => {
      if (vector.kind !== kind) throw new Error(`a column of ${kind} is stored as ${vector.kind}`);
      return vector as Extract<Vector, { kind: Kind }>;
    });
  }

  #keepWithHead(column: Column): Vector {
    const vector = this.cells(column);
    const entry = this.#entries[slotOf(column.id)];
    if (entry?.queue) {
      this.#cache.forget(entry);
      this.#chargeHead(entry.bytes);
    }
    return vector;
  }

  #chargeHead(bytes: number): void {
    if (this.#handle.block === this) this.#cache.charge(this.#handle, bytes);
  }

  #readWithHead(position: number): Vector {
    const vector = this.#read(position);
    this.#chargeHead(heldBytes(vector, this.#head.buffer));
    return vector;
  }

  #read(position: number): Vector {
    const place = this.#places[position];
    const reader =
      place % 2 === 0
        ? new ByteReader(this.#head, place / 2)
        : new ByteReader(aligned(this.#host.readPart((place - 1) / 2)));
    return this.#host.decode(() => readColumn(reader, this.traits.count));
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
