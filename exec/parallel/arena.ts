// The memory that the main thread shares with its workers: one fixed ring of copies of stored vectors.
// A copy is reused by later queries until the ring comes round to it.
//
// Invariant: a position counts every byte ever allocated, so it names one copy for ever. Only the main thread
// writes, and never over a position at or above the lowest pin. A worker reads only what its job has pinned.
import { pack, unpack } from "../../sql/core/portable.js";
import type { Value } from "../../sql/core/value.js";
import type { NullFlags, Vector } from "../../sql/data/vector.js";

const ALIGNMENT = 8;
const ARRAY_TYPES = [Uint8Array, Uint16Array, Int32Array, Uint32Array, Float64Array] as const;
type TypedArray = InstanceType<(typeof ARRAY_TYPES)[number]>;

/** A copy is a header of so many doubles (kind, base or ASCII flag, then each array's type and length), and then the arrays. */
const HEADER_LENGTH = 8;
const KINDS = ["numbers", "dictionary", "text"] as const;
const ABSENT = -1;
/** Plain values are not copied but packed, which costs about as much as copying so many bytes. */
const BYTES_PER_VALUE = 128;

const aligned = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

/** Holds back the ring from the lowest position that one job uses. */
export interface Pin {
  lowest: number;
}

export class Arena {
  readonly pins = new Set<Pin>();
  readonly #positions = new WeakMap<Vector, number>();
  readonly #bytes: Buffer;
  #end = 0;

  /** The size of `memory` must be a multiple of eight. */
  constructor(readonly memory: SharedArrayBuffer) {
    this.#bytes = Buffer.from(memory);
  }

  /** Copies below it have been overwritten. */
  get start(): number {
    return this.#end - this.memory.byteLength;
  }

  /** Where the vector's copy is, pinned. Undefined if it holds plain values, or if pins leave no room. */
  share(vector: Vector, pin: Pin): number | undefined {
    const known = this.#positions.get(vector);
    const position = known !== undefined && known >= this.start ? known : this.#copy(vector);
    if (position !== undefined) pin.lowest = Math.min(pin.lowest, position);
    return position;
  }

  #copy(vector: Vector): number | undefined {
    if (vector.kind === "values") return undefined;
    const { detail, arrays } = partsOf(vector);
    const shapes = arrays.flatMap((array) =>
      array ? [ARRAY_TYPES.findIndex((type) => array instanceof type), array.length] : [ABSENT, 0],
    );
    const header = Float64Array.of(KINDS.indexOf(vector.kind), detail, ...shapes);
    const parts = [header, ...arrays].filter((array) => array !== null);
    const position = this.#allocate(parts.reduce((bytes, part) => bytes + aligned(part.byteLength), 0));
    if (position === undefined) return undefined;
    let offset = position % this.memory.byteLength;
    for (const part of parts) {
      // `set` copies into shared memory a word or even a byte at a time.
      if (part.byteLength > 0)
        this.#bytes.fill(
          new Uint8Array(part.buffer, part.byteOffset, part.byteLength),
          offset,
          offset + part.byteLength,
        );
      offset += aligned(part.byteLength);
    }
    this.#positions.set(vector, position);
    return position;
  }

  #allocate(bytes: number): number | undefined {
    const size = this.memory.byteLength;
    const room = size - (this.#end % size);
    const position = bytes <= room ? this.#end : this.#end + room;
    if (bytes > size || [...this.pins].some(({ lowest }) => lowest < position + bytes - size))
      return undefined;
    this.#end = position + bytes;
    return position;
  }
}

/** At least what a vector's copy takes. */
export function copyBytes(vector: Vector): number {
  if (vector.kind === "values") return vector.values.length * BYTES_PER_VALUE;
  const overhead = HEADER_LENGTH * Float64Array.BYTES_PER_ELEMENT + 3 * ALIGNMENT;
  if (vector.kind === "dictionary")
    return overhead + vector.codes.byteLength + packedEntries(vector.entries).length;
  const data =
    vector.kind === "text" ? vector.bytes.length + vector.offsets.byteLength : vector.data.byteLength;
  return overhead + data + (vector.nulls?.length ?? 0);
}

const packed = new WeakMap<readonly Value[], Uint8Array>();

function packedEntries(entries: readonly Value[]): Uint8Array {
  if (!packed.has(entries)) packed.set(entries, new Uint8Array(pack(entries)));
  return packed.get(entries)!;
}

function partsOf(vector: Exclude<Vector, { kind: "values" }>): {
  detail: number;
  arrays: ((ArrayBufferView & { length: number }) | null)[];
} {
  switch (vector.kind) {
    case "numbers":
      return { detail: vector.base, arrays: [vector.data, vector.nulls, null] };
    case "dictionary":
      return { detail: 0, arrays: [vector.codes, packedEntries(vector.entries), null] };
    case "text":
      return { detail: Number(vector.ascii), arrays: [vector.offsets, vector.nulls, vector.bytes] };
  }
}

/** A worker's side. */
export class ArenaReader {
  /** In order of first use, which is roughly that of position. */
  readonly #vectors = new Map<number, Vector>();

  constructor(readonly memory: SharedArrayBuffer) {}

  forgetBelow(start: number): void {
    for (const position of this.#vectors.keys()) {
      if (position >= start) return;
      this.#vectors.delete(position);
    }
  }

  vectorAt(position: number): Vector {
    let vector = this.#vectors.get(position);
    if (!vector) this.#vectors.set(position, (vector = this.#read(position % this.memory.byteLength)));
    return vector;
  }

  #read(start: number): Vector {
    const header = new Float64Array(this.memory, start, HEADER_LENGTH);
    let offset = start + header.byteLength;
    const [main, second, third] = [2, 4, 6].map((field): TypedArray | null => {
      if (header[field] === ABSENT) return null;
      const array = new ARRAY_TYPES[header[field]](
        this.memory as unknown as ArrayBuffer,
        offset,
        header[field + 1],
      );
      offset += aligned(array.byteLength);
      return array;
    });
    const asBuffer = (bytes: TypedArray): Buffer => Buffer.from(this.memory, bytes.byteOffset, bytes.length);
    switch (KINDS[header[0]]) {
      case "numbers":
        return { kind: "numbers", data: main as Int32Array, base: header[1], nulls: second as NullFlags };
      case "dictionary":
        return {
          kind: "dictionary",
          codes: main as Uint8Array,
          entries: unpack<Value[]>(Buffer.from(asBuffer(second!))),
        };
      case "text":
        return {
          kind: "text",
          bytes: asBuffer(third!),
          offsets: main as Uint32Array,
          ascii: header[1] === 1,
          nulls: second as NullFlags,
        };
    }
  }
}
