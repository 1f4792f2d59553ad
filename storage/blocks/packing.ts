// How an array of numbers is stored. A sample suggests a scheme, the whole array must bear it out, and what the scheme
// leaves is packed in turn. Reading undoes all of it, so a vector in the cache is always a plain array.
//
//     plain        0 | elements
//     bits         1 | 1, 2 or 4 | the elements, in so many bits each          for bytes only
//     runs         2 | number of runs (varint) | values | lengths (uint16)
//     deltas       3 | first, least delta (doubles) | width | the deltas less the least, packed
//     dictionary   4 | number of entries (varint) | entries | one-byte codes, packed
//
// Unpacking costs about as much as reading a byte or two, so a scheme must at least halve the array.
import type { ArrayType, ByteReader, ByteWriter } from "../format/bytes.js";
import { packBits, unpackBits, type BitWidth } from "./bit-packing.js";

export type Elements = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;
export type ElementType<T extends Elements = Elements> = ArrayType<T> & {
  new (source: ArrayLike<number> | number): T;
};

const Scheme = { plain: 0, bits: 1, runs: 2, deltas: 3, dictionary: 4 } as const;

const MIN_PACKED_COUNT = 128;
const SAMPLE_STRETCHES = 8;
const STRETCH_LENGTH = 16;
const MIN_AVERAGE_RUN = 32;
const MAX_RUN = 0xffff;
const MAX_ENTRIES = 256;
/** A sample with more distinct values promises too many. */
const MAX_SAMPLED_ENTRIES = 104;
const SLOT_BITS = 10;

/** The width in bytes of unsigned integers up to `greatest`, where 8 stands for a double. */
export function widthOfSpread(greatest: number): 1 | 2 | 4 | 8 {
  return greatest < 2 ** 8 ? 1 : greatest < 2 ** 16 ? 2 : greatest < 2 ** 31 ? 4 : 8;
}

export const TYPE_OF_WIDTH = {
  1: Uint8Array,
  2: Uint16Array,
  4: Int32Array,
  8: Float64Array,
} as Record<number, ElementType>;

/** Some stretches of neighbours, spread over the array. */
function sampleOf(values: Elements): { sample: Float64Array; changes: number; deltaSpread: number } {
  const sample = new Float64Array(SAMPLE_STRETCHES * STRETCH_LENGTH);
  let changes = 0;
  let least = Infinity;
  let greatest = -Infinity;
  for (let at = 0; at < sample.length; at++) {
    const place = at % STRETCH_LENGTH;
    sample[at] = values[Math.floor(((at - place) * values.length) / sample.length) + place];
    if (place === 0) continue;
    const delta = sample[at] - sample[at - 1];
    if (delta !== 0) changes++;
    least = Math.min(least, delta);
    greatest = Math.max(greatest, delta);
  }
  return { sample, changes, deltaSpread: greatest - least };
}

let narrowScratch = new ArrayBuffer(0);

/** Lasts until the next call. A loop for each width is several times faster than the array's own conversion. */
function narrowed<T extends Elements>(values: Float64Array, type: ElementType<T>): T {
  const { length } = values;
  if (narrowScratch.byteLength < length * 4) narrowScratch = new ArrayBuffer(length * 8);
  if (type.BYTES_PER_ELEMENT === 1) {
    const bytes = new Uint8Array(narrowScratch);
    for (let at = 0; at < length; at++) bytes[at] = values[at];
  } else if (type.BYTES_PER_ELEMENT === 2) {
    const halves = new Uint16Array(narrowScratch);
    for (let at = 0; at < length; at++) halves[at] = values[at];
  } else {
    const words = new Int32Array(narrowScratch);
    for (let at = 0; at < length; at++) words[at] = values[at];
  }
  return new type(narrowScratch, 0, length);
}

function writePlain(writer: ByteWriter, values: Elements): void {
  writer.byte(Scheme.plain);
  writer.array(values);
}

/** For NULL flags and dictionary codes. `greatest` bounds them. */
export function writeSmallNumbers(writer: ByteWriter, values: Uint8Array, greatest: number): void {
  if (values.length < MIN_PACKED_COUNT) return writePlain(writer, values);
  if (suggestsRuns(sampleOf(values).changes) && tryRuns(writer, new Float64Array(values), Uint8Array)) return;
  if (greatest >= 16) return writePlain(writer, values);
  const bits = greatest < 2 ? 1 : greatest < 4 ? 2 : 4;
  writer.byte(Scheme.bits);
  writer.byte(bits);
  writer.array(packBits(values, bits));
}

/** `greatest` bounds the values, and is given if they are integers whose differences are all exact. */
export function writeElements(
  writer: ByteWriter,
  values: Float64Array,
  type: ElementType,
  greatest: number | undefined,
): void {
  const width = type.BYTES_PER_ELEMENT;
  if (width === 1) return writeSmallNumbers(writer, narrowed(values, Uint8Array), greatest!);
  if (values.length >= MIN_PACKED_COUNT) {
    const { sample, changes, deltaSpread } = sampleOf(values);
    if (suggestsRuns(changes) && tryRuns(writer, values, type)) return;
    if (greatest !== undefined && widthOfSpread(deltaSpread) < width && tryDeltas(writer, values, width))
      return;
    if (new Set(sample).size <= MAX_SAMPLED_ENTRIES && tryDictionary(writer, values, type)) return;
  }
  writePlain(writer, width === 8 ? values : narrowed(values, type));
}

const suggestsRuns = (changes: number): boolean =>
  changes * MIN_AVERAGE_RUN <= 2 * SAMPLE_STRETCHES * STRETCH_LENGTH;

function tryRuns(writer: ByteWriter, values: Float64Array, type: ElementType): boolean {
  const runValues: number[] = [];
  const lengths: number[] = [];
  for (let start = 0, end = 1; start < values.length; start = end++) {
    const value = values[start];
    while (end < values.length && end - start < MAX_RUN && Object.is(values[end], value)) end++;
    runValues.push(value);
    if (lengths.push(end - start) * MIN_AVERAGE_RUN > values.length) return false;
  }
  writer.byte(Scheme.runs);
  writer.varint(lengths.length);
  writer.array(new type(runValues));
  writer.array(new Uint16Array(lengths));
  return true;
}

function tryDeltas(writer: ByteWriter, values: Float64Array, width: number): boolean {
  const deltas = new Float64Array(values.length - 1);
  let least = Infinity;
  let greatest = -Infinity;
  for (let at = 0; at < deltas.length; at++) {
    const delta = (deltas[at] = values[at + 1] - values[at]);
    if (delta < least) least = delta;
    if (delta > greatest) greatest = delta;
  }
  const deltaWidth = widthOfSpread(greatest - least);
  if (deltaWidth >= width) return false;
  for (let at = 0; at < deltas.length; at++) deltas[at] -= least;
  writer.byte(Scheme.deltas);
  writer.double(values[0]);
  writer.double(least);
  writer.byte(deltaWidth);
  writeElements(writer, deltas, TYPE_OF_WIDTH[deltaWidth], greatest - least);
  return true;
}

function tryDictionary(writer: ByteWriter, values: Float64Array, type: ElementType): boolean {
  const halves = new Int32Array(values.buffer, values.byteOffset, values.length * 2);
  const entries = new Float64Array(MAX_ENTRIES);
  /** An open hash table of codes plus one. */
  const slots = new Uint16Array(2 ** SLOT_BITS);
  const codes = new Uint8Array(values.length);
  let count = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    let slot = Math.imul(halves[2 * at] ^ halves[2 * at + 1], 0x9e3779b1) >>> (32 - SLOT_BITS);
    while (slots[slot] !== 0 && !Object.is(entries[slots[slot] - 1], value))
      slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] === 0) {
      if (count === MAX_ENTRIES) return false;
      entries[count++] = value;
      slots[slot] = count;
    }
    codes[at] = slots[slot] - 1;
  }
  if (count * 4 > values.length) return false;
  writer.byte(Scheme.dictionary);
  writer.varint(count);
  writer.array(new type(entries.subarray(0, count)));
  writeSmallNumbers(writer, codes, count - 1);
  return true;
}

export function readElements<T extends Elements>(reader: ByteReader, type: ElementType<T>, count: number): T {
  const scheme = reader.byte();
  switch (scheme) {
    case Scheme.plain:
      return reader.array(type, count);
    case Scheme.bits: {
      const bits = reader.byte() as BitWidth;
      return unpackBits(reader.array(Uint8Array, Math.ceil((count * bits) / 8)), bits, count) as T;
    }
    case Scheme.runs:
      return readRuns(reader, type, count);
    case Scheme.deltas:
      return readDeltas(reader, type, count);
    case Scheme.dictionary:
      return readDictionary(reader, type, count);
    default:
      throw new Error(`unknown packing ${scheme}`);
  }
}

function readRuns<T extends Elements>(reader: ByteReader, type: ElementType<T>, count: number): T {
  const values = reader.array(type, reader.varint());
  const lengths = reader.array(Uint16Array, values.length);
  const elements = new type(count);
  for (let run = 0, start = 0; run < values.length; start += lengths[run++])
    elements.fill(values[run], start, start + lengths[run]);
  return elements;
}

function readDeltas<T extends Elements>(reader: ByteReader, type: ElementType<T>, count: number): T {
  let value = reader.double();
  const least = reader.double();
  const deltas = readElements(reader, TYPE_OF_WIDTH[reader.byte()], count - 1);
  const elements = new type(count);
  elements[0] = value;
  for (let at = 1; at < count; at++) elements[at] = value += least + deltas[at - 1];
  return elements;
}

function readDictionary<T extends Elements>(reader: ByteReader, type: ElementType<T>, count: number): T {
  const entries = reader.array(type, reader.varint());
  const codes = readElements(reader, Uint8Array, count);
  const elements = new type(count);
  for (let at = 0; at < count; at++) elements[at] = entries[codes[at]];
  return elements;
}
