// Hash tables and key sets in lent memory, where every worker reads the same copy.
import { pack, unpack } from "../../sql/core/portable.js";
import type { NumberVector, Vector } from "../../sql/data/vector.js";
import type { NumberedKeys } from "../codegen/words.js";
import { isExact, JoinIndex, JoinTable } from "../join/join-table.js";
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

const NO_WORDS = new Float64Array(0);

/** Those that a probe reads. */
function arraysOf(index: JoinIndex): Pick<JoinIndex, "words" | "heads" | "next" | "bitmap" | "ranks"> {
  const { words, heads, next, bitmap, ranks } = index;
  return { words: isExact(index) ? NO_WORDS : words, heads, next, bitmap, ranks };
}

export function tableBytes({ index, vectors }: JoinTable): number {
  return bytesOf([...Object.values(arraysOf(index)).map(asVector), ...vectors]);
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
    const arrays = Object.fromEntries(
      Object.entries(arraysOf(index)).map(([name, array]) => [name, this.#array(array)]),
    );
    const places = vectors.map((vector) => this.#arena.share(vector, this.#pin) ?? vector);
    const packed = new Uint8Array(pack([places, dictionary.keys()]));
    return { index: Object.assign(new JoinIndex(0, 0), index, arrays), memory: this.memory, packed };
  }

  #array<Data extends NumberVector["data"]>(data: Data): Data {
    const position = this.#arena.share(asVector(data), this.#pin)!;
    return (this.#reader.vectorAt(position) as NumberVector).data as Data;
  }
}

export function openTable({ index, memory, packed }: SharedTable): JoinTable {
  const [places, keys] = unpack<[(Vector | number)[], NumberedKeys]>(packed);
  const reader = new ArenaReader(memory);
  const vectors = places.map((place) => (typeof place === "number" ? reader.vectorAt(place) : place));
  const table = new JoinTable(Object.assign(new JoinIndex(0, 0), index), vectors);
  table.dictionary.addAll(keys);
  return table;
}
