// Hash tables and key sets in lent memory, where every worker reads the same copy.
import { pack, unpack } from "../../sql/core/portable.js";
import type { NumberVector, Vector } from "../../sql/data/vector.js";
import { JoinTable, type JoinIndex } from "../join/join-table.js";
import type { KeySet } from "../sieve/key-set.js";
import { Arena, ArenaReader, copyBytes } from "./arena.js";

export interface SharedTable {
  readonly index: JoinIndex;
  readonly memory: SharedArrayBuffer;
  /** Packed: each vector's position in `memory`, or else the vector; and the keys that the table has numbered. */
  readonly packed: Uint8Array;
}

const asVector = (data: NumberVector["data"]): Vector => ({ kind: "numbers", data, base: 0, nulls: null });
const bytesOf = (vectors: readonly Vector[]): number =>
  vectors.reduce((sum, each) => sum + copyBytes(each), 0);

export const keySetBytes = ({ bits }: KeySet): number => copyBytes(asVector(bits));

export function tableBytes({ index: { words, next, heads, bitmap }, vectors }: JoinTable): number {
  return bytesOf([...[words, next, heads, bitmap].map(asVector), ...vectors]);
}

/** Fills memory that has room for all that it will be given. */
export class Copier {
  readonly #arena: Arena;
  readonly #reader: ArenaReader;
  readonly #pin = { lowest: 0 };

  constructor(readonly memory: SharedArrayBuffer) {
    this.#arena = new Arena(memory);
    this.#arena.pins.add(this.#pin);
    this.#reader = new ArenaReader(memory);
  }

  keySet(set: KeySet): KeySet {
    return { ...set, bits: this.#array(set.bits) };
  }

  table({ index, vectors, dictionary }: JoinTable): SharedTable {
    const arrays = {
      words: this.#array(index.words),
      next: this.#array(index.next),
      heads: this.#array(index.heads),
      bitmap: this.#array(index.bitmap),
    };
    const places = vectors.map((vector) => this.#arena.share(vector, this.#pin) ?? vector);
    const packed = new Uint8Array(pack([places, dictionary.keys()]));
    return { index: { ...index, ...arrays }, memory: this.memory, packed };
  }

  #array<Data extends NumberVector["data"]>(data: Data): Data {
    const position = this.#arena.share(asVector(data), this.#pin)!;
    return (this.#reader.vectorAt(position) as NumberVector).data as Data;
  }
}

export function openTable({ index, memory, packed }: SharedTable): JoinTable {
  const [places, keys] = unpack<[(Vector | number)[], unknown[]]>(packed);
  const reader = new ArenaReader(memory);
  const vectors = places.map((place) => (typeof place === "number" ? reader.vectorAt(place) : place));
  return JoinTable.of(index, vectors, keys);
}
