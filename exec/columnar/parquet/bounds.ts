// The library believes the counts in a file: it would make a list of two billion items, or loop for ever. So what it
// is about to decode is first walked here, without being decoded, to see that each count fits the bytes.
import type { DataReader } from "hyparquet/src/types.js";
import { checkLimit, damaged, expectIntact, MAX_NESTING } from "../limits.js";

const MAX_VARINT_BYTES = 10;

class Walk {
  readonly #view: DataView;
  offset: number;

  constructor({ view, offset }: DataReader) {
    this.#view = view;
    this.offset = offset;
  }

  skip(count: number): void {
    this.offset += count;
    expectIntact(this.offset <= this.#view.byteLength, "a part of it ends too early");
  }

  byte(): number {
    this.skip(1);
    return this.#view.getUint8(this.offset - 1);
  }

  /** Inexact if it is huge. */
  varint(): number {
    let value = 0;
    for (let index = 0, unit = 1; index < MAX_VARINT_BYTES; index++, unit *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * unit;
      if (byte < 0x80) return value;
    }
    throw damaged("a number is too long");
  }
}

const THRIFT = {
  true: 1,
  false: 2,
  byte: 3,
  i16: 4,
  i32: 5,
  i64: 6,
  double: 7,
  binary: 8,
  list: 9,
  struct: 12,
};
/** About 200,000 column chunks. */
const MAX_THRIFT_VALUES = 2 ** 22;

/** A struct in Thrift's compact protocol. Gives how many values it has. */
export function checkThrift(reader: DataReader): number {
  const walk = new Walk(reader);
  let count = 0;
  function value(type: number, depth: number): void {
    checkLimit(++count, MAX_THRIFT_VALUES, "items of metadata");
    expectIntact(depth < MAX_NESTING, "its metadata is nested too deeply");
    switch (type) {
      case THRIFT.true:
      case THRIFT.false:
        return;
      case THRIFT.byte:
        return walk.skip(1);
      case THRIFT.i16:
      case THRIFT.i32:
      case THRIFT.i64:
        return void walk.varint();
      case THRIFT.double:
        return walk.skip(8);
      case THRIFT.binary:
        return walk.skip(walk.varint());
      case THRIFT.list: {
        const head = walk.byte();
        const elementType = head & 15;
        const isFlag = elementType === THRIFT.true || elementType === THRIFT.false;
        for (let left = head >> 4 === 15 ? walk.varint() : head >> 4; left > 0; left--)
          value(isFlag ? THRIFT.byte : elementType, depth + 1);
        return;
      }
      case THRIFT.struct:
        for (let head = walk.byte(); (head & 15) !== 0; head = walk.byte()) {
          if (head >> 4 === 0) walk.varint();
          value(head & 15, depth + 1);
        }
        return;
      default:
        throw damaged("its metadata is not Thrift");
    }
  }
  value(THRIFT.struct, 0);
  return count;
}

/** Writers pad the last run to a block of their own. */
const MAX_PADDING_VALUES = 4096;

/** Repeated and bit-packed runs, of `count` values in all. */
export function checkRuns(reader: DataReader, width: number, count: number): void {
  const walk = new Walk(reader);
  for (let left = count; left > 0;) {
    const head = walk.varint();
    const half = Math.floor(head / 2);
    const isPacked = head % 2 === 1;
    left -= isPacked ? 8 * half : half;
    expectIntact(half > 0 && left >= -MAX_PADDING_VALUES, "a run of values has the wrong length");
    walk.skip(isPacked ? half * width : Math.ceil(width / 8));
  }
}

const MAX_DELTA_BLOCK_VALUES = 2 ** 20;

/** Blocks of differences, of `count` values in all. */
export function checkDeltas(reader: DataReader, count: number): void {
  const walk = new Walk(reader);
  const [blockValues, miniblocks, stated] = [walk.varint(), walk.varint(), walk.varint(), walk.varint()];
  const miniblockValues = blockValues / miniblocks;
  const isRegular = miniblockValues % 8 === 0 && blockValues > 0 && blockValues <= MAX_DELTA_BLOCK_VALUES;
  expectIntact(isRegular && stated === count, "a block of differences has the wrong length");
  for (let left = count - 1; left > 0;) {
    walk.varint();
    let bytes = 0;
    for (let index = 0; index < miniblocks; index++, left -= miniblockValues) {
      const width = walk.byte();
      if (left <= 0) continue;
      expectIntact(width <= 64, "a difference is too wide");
      bytes += (width * miniblockValues) / 8;
    }
    walk.skip(bytes);
  }
}
