// The build side of a hash join: its rows as vectors, and chains of row numbers by key.
import type { Batch } from "../../sql/data/batch.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Words } from "../codegen/words.js";
import type { Run } from "../run.js";
import { extentOf, hasRoomForBitEach, keySetOf, type KeySet } from "../sieve/key-set.js";

/**
 * How a probe finds the slot of its chain.
 * - `Dense`: by its first word's distance from the least.
 * - `Ranked`: by how many of the table's first words are less, which a bitmap over their range tells.
 * - `Hashed`: by the hash of all its words.
 *
 * The first two keep the order of keys, so that probes in key order, as blocks give them, merge with the table.
 */
export const Lookup = { Hashed: 0, Ranked: 1, Dense: 2 } as const;

/** Where the first of several words leaves a longer chain, all are hashed. */
const MAX_CHAIN_OF_FIRST_WORD = 16;
const MAX_SLOTS_PER_DENSE_ROW = 4;
/** Text of so few rows becomes a dictionary, since each row may be matched many times. */
const MAX_DECODED_ROWS = 16384;
const ROW_NUMBERS = Uint16Array.from({ length: MAX_DECODED_ROWS }, (_, row) => row);
const ROWS_PER_STEP = 32768;
const NO_ROWS: Int32Array = new Int32Array(0);

/** What a probe needs of a finished table, besides its vectors and the keys that it has numbered. Plain data. */
export class JoinIndex {
  lookup: number = Lookup.Hashed;
  /** `keyCount` words for each row. The first is NaN if a NULL keeps the row from ever matching. */
  words: Float64Array;
  /** The first row of each slot's chain, and the next row in each row's. */
  heads = NO_ROWS;
  next = NO_ROWS;
  bitmap = NO_ROWS;
  /** For each element of `bitmap`, how many bits are set before it. */
  ranks = NO_ROWS;
  least = 0;
  span = 0;
  /** Whether the rows are in strict order of their one word, with no gap in their slots. Then a slot is its row. */
  isInOrder = false;
  /** Whether no two rows have the same key. */
  unique = true;
  longestChain = 1;
  hasNullKey = false;

  constructor(
    /** The number of rows, which also ends a chain. An outer join has a row of NULLs there. */
    readonly end: number,
    readonly keyCount: number,
  ) {
    this.words = new Float64Array(end * keyCount);
  }
}

/** Whether every row in a probe's chain has its key. */
export const isExact = ({ lookup, keyCount }: JoinIndex): boolean =>
  lookup !== Lookup.Hashed && keyCount === 1;

function bitCount(bits: number): number {
  const pairs = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  const nibbles = ((pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)) | 0;
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export class JoinTable {
  readonly dictionary = new Words();
  /** By row, while the table is built: the slot, or the hash that decides it. */
  slots = NO_ROWS;
  /** For joins that also give the rows that were, or were not, matched. */
  matched: Uint8Array | undefined;
  readonly #keySets = new Map<number, KeySet | undefined>();

  constructor(
    readonly index: JoinIndex,
    readonly vectors: readonly Vector[],
  ) {}

  /** `rows` may have one more than `end`. */
  static over(rows: Batch, end: number, keyCount: number): JoinTable {
    const isSmall = rows.count <= MAX_DECODED_ROWS;
    const vectors = isSmall ? rows.columns.map((vector) => asDictionary(vector, rows.count)) : rows.columns;
    return new JoinTable(new JoinIndex(end, keyCount), vectors);
  }

  get end(): number {
    return this.index.end;
  }

  /** At most how many rows one probe looks at. */
  get fanOut(): number {
    return this.index.unique ? 1 : this.index.longestChain;
  }

  /** For an integer key. Undefined if a word stands for NULL or for a bigint. */
  keySet(part: number): KeySet | undefined {
    if (!this.#keySets.has(part)) {
      const { words, keyCount } = this.index;
      const extent = extentOf(words, part, keyCount);
      this.#keySets.set(part, extent.fractions > 0 ? undefined : keySetOf(words, part, keyCount, extent));
    }
    return this.#keySets.get(part);
  }

  /** Builds the chains once the words are filled. `hash` fills `slots` with their hashes. */
  *link(run: Run, hash: () => Task): Task {
    const { index } = this;
    if (run.shouldPause(index.end)) yield* pause();
    const slotCount = index.keyCount > 0 ? this.#chooseLookup() : undefined;
    if (run.shouldPause(index.end)) yield* pause();
    if (index.isInOrder) return;
    this.slots = new Int32Array(index.end);
    if (slotCount !== undefined) this.#fillSlots();
    if (run.shouldPause(index.end)) yield* pause();
    const maxChain = index.keyCount > 1 ? MAX_CHAIN_OF_FIRST_WORD : Infinity;
    if (slotCount === undefined || !(yield* this.#linkAll(run, slotCount, -1, maxChain))) {
      index.lookup = Lookup.Hashed;
      if (index.keyCount > 0) yield* hash();
      const buckets = 2 ** Math.ceil(Math.log2(index.end * 1.5 + 1));
      yield* this.#linkAll(run, buckets, buckets - 1, Infinity);
    }
    this.slots = NO_ROWS;
  }

  /** Gives the number of slots, or undefined if the keys must be hashed. */
  #chooseLookup(): number | undefined {
    const { index } = this;
    const { words, keyCount } = index;
    const extent = extentOf(words, 0, keyCount);
    const { least, span, count, fractions } = extent;
    index.hasNullKey = count < index.end;
    const isEvenlySpaced = fractions === 0 || fractions === count;
    if (count === 0 || !isEvenlySpaced || !hasRoomForBitEach(extent)) return undefined;
    index.least = least;
    index.span = span;
    const isInOrder = keyCount === 1 && !index.hasNullKey && extent.ascends;
    if (span <= (isInOrder && count > MAX_DECODED_ROWS ? count : count * MAX_SLOTS_PER_DENSE_ROW + 1024)) {
      index.lookup = Lookup.Dense;
      index.isInOrder = isInOrder && span === count;
      return span;
    }
    const set = keySetOf(words, 0, keyCount, extent)!;
    if (fractions === 0) this.#keySets.set(0, set);
    index.lookup = Lookup.Ranked;
    index.isInOrder = isInOrder;
    index.bitmap = set.bits;
    index.ranks = new Int32Array(set.bits.length);
    return fillRanks(set.bits, index.ranks);
  }

  #fillSlots(): void {
    const { words, keyCount, least, lookup, bitmap, ranks } = this.index;
    const { slots } = this;
    for (let row = 0; row < slots.length; row++) {
      const distance = (words[row * keyCount] - least) | 0;
      slots[row] = lookup === Lookup.Dense ? distance : rankOf(bitmap, ranks, distance);
    }
  }

  /** A chain keeps the order of its rows. Gives up, with false, at one that is too long. */
  *#linkAll(run: Run, slotCount: number, mask: number, maxChain: number): Task<boolean> {
    const { index } = this;
    index.heads = new Int32Array(slotCount).fill(index.end);
    index.next = new Int32Array(index.end + 1);
    index.unique = true;
    index.longestChain = 1;
    const chainLengths = new Int32Array(index.end + 1);
    for (let stop = index.end; stop > 0; stop -= ROWS_PER_STEP) {
      this.#linkRows(Math.max(0, stop - ROWS_PER_STEP), stop, mask, chainLengths, maxChain);
      if (index.longestChain > maxChain) return false;
      if (run.shouldPause(Math.min(stop, ROWS_PER_STEP))) yield* pause();
    }
    return true;
  }

  #linkRows(start: number, stop: number, mask: number, chainLengths: Int32Array, maxChain: number): void {
    const { index, slots } = this;
    const { words, keyCount, heads, next, end, hasNullKey } = index;
    let { unique, longestChain } = index;
    for (let row = stop - 1; row >= start && longestChain <= maxChain; row--) {
      if (hasNullKey && Number.isNaN(words[row * keyCount])) continue;
      const slot = slots[row] & mask;
      const following = heads[slot];
      next[row] = following;
      heads[slot] = row;
      if (following === end) continue;
      unique &&= !this.#chainHasKeyOf(following, row);
      chainLengths[row] = chainLengths[following] + 1;
      longestChain = Math.max(longestChain, chainLengths[row] + 1);
    }
    Object.assign(index, { unique, longestChain });
  }

  #chainHasKeyOf(first: number, row: number): boolean {
    const { words, keyCount, next, end } = this.index;
    for (let other = first; other !== end; other = next[other]) {
      let part = 0;
      while (part < keyCount && words[other * keyCount + part] === words[row * keyCount + part]) part++;
      if (part === keyCount) return true;
    }
    return false;
  }
}

/** How many of the bitmap's bits are set below this one. */
export function rankOf(bitmap: Int32Array, ranks: Int32Array, bit: number): number {
  return (ranks[bit >> 5] + bitCount(bitmap[bit >> 5] & ~(-1 << bit))) | 0;
}

/** Gives the number of bits that are set. */
function fillRanks(bitmap: Int32Array, ranks: Int32Array): number {
  let rank = 0;
  for (let index = 0; index < bitmap.length; index++) {
    ranks[index] = rank;
    rank = (rank + bitCount(bitmap[index])) | 0;
  }
  return rank;
}

function asDictionary(vector: Vector, count: number): Vector {
  const codes = ROW_NUMBERS.subarray(0, count);
  if (vector.kind === "text")
    return { kind: "dictionary", codes, entries: Array.from(codes, (row) => valueAt(vector, row)) };
  const holdsText = vector.kind === "values" && typeof vector.values[0] === "string";
  return holdsText ? { kind: "dictionary", codes, entries: vector.values } : vector;
}
