// The build side of a hash join: its rows as vectors, and chains of row numbers by key.
import { batchOf, type Batch } from "../../sql/data/batch.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Words } from "../codegen/key-word.js";
import type { Run } from "../run.js";
import { extentOf, hasRoomForBitEach, keySetOf, type KeySet } from "../sieve/key-set.js";

/**
 * How a probe finds its chain.
 * - `Hashed`: by the hash of its words.
 * - `Filtered`: the same, once a bitmap over the first word's range has not ruled it out.
 * - `Dense`: by the only word's distance from the least, so that every row in the chain matches.
 */
export const Lookup = { Hashed: 0, Filtered: 1, Dense: 2 } as const;

/** Text of so few rows becomes a dictionary, since each row may be matched many times. */
const MAX_DECODED_ROWS = 16384;
const ROW_NUMBERS = Uint16Array.from({ length: MAX_DECODED_ROWS }, (_, row) => row);
const ROWS_PER_STEP = 32768;
const NO_BITS: Int32Array = new Int32Array(0);
const NO_WORDS = new Float64Array(0);

/** What a probe needs of a finished table, besides its vectors and the keys that it has numbered. */
export type JoinIndex = Pick<
  JoinTable,
  | "end"
  | "keyCount"
  | "words"
  | "next"
  | "heads"
  | "bitmap"
  | "lookup"
  | "least"
  | "span"
  | "unique"
  | "longestChain"
  | "hasNullKey"
>;

export class JoinTable {
  readonly vectors: readonly Vector[];
  readonly dictionary = new Words();
  /** `keyCount` words for each row. The first is NaN if a NULL keeps the row from ever matching. */
  readonly words: Float64Array;
  readonly hashes: Int32Array;
  /** The next row in each row's chain. */
  readonly next: Int32Array;
  heads = NO_BITS;
  bitmap = NO_BITS;
  lookup: number = Lookup.Hashed;
  least = 0;
  span = 0;
  /** Whether no two rows have the same key. */
  unique = true;
  longestChain = 0;
  hasNullKey = false;
  /** For joins that also give the rows that were, or were not, matched. */
  matched: Uint8Array | undefined;
  readonly #keySets = new Map<number, KeySet | undefined>();

  constructor(
    rows: Batch,
    /** The number of rows, which also ends a chain. An outer join has a row of NULLs there. */
    readonly end: number,
    readonly keyCount: number,
  ) {
    this.vectors =
      rows.count > MAX_DECODED_ROWS
        ? rows.columns
        : rows.columns.map((vector) => asDictionary(vector, rows.count));
    this.words = new Float64Array(end * keyCount);
    this.hashes = new Int32Array(end);
    this.next = new Int32Array(end + 1);
  }

  static of(index: JoinIndex, vectors: readonly Vector[], keys: readonly unknown[]): JoinTable {
    const table = Object.assign(new JoinTable(batchOf([], 0), 0, index.keyCount), index, { vectors });
    for (const key of keys) table.dictionary.add(key);
    return table;
  }

  get index(): JoinIndex {
    const { end, keyCount, next, heads, bitmap, lookup, least, span, unique, longestChain, hasNullKey } =
      this;
    const words = lookup === Lookup.Dense ? NO_WORDS : this.words;
    return {
      end,
      keyCount,
      words,
      next,
      heads,
      bitmap,
      lookup,
      least,
      span,
      unique,
      longestChain,
      hasNullKey,
    };
  }

  /** For an integer key. Undefined if a word stands for NULL or for a bigint. */
  keySet(part: number): KeySet | undefined {
    if (!this.#keySets.has(part)) {
      const extent = extentOf(this.words, part, this.keyCount);
      this.#keySets.set(
        part,
        extent.fractions > 0 ? undefined : keySetOf(this.words, part, this.keyCount, extent),
      );
    }
    return this.#keySets.get(part);
  }

  /** At most how many rows one probe looks at. */
  get fanOut(): number {
    return this.unique ? 1 : this.longestChain;
  }

  /** Builds the chains once `words` and `hashes` are filled. A chain keeps the order of its rows. */
  *link(run: Run): Task {
    this.#chooseLookup();
    const buckets = this.lookup === Lookup.Dense ? this.span : 2 ** Math.ceil(Math.log2(this.end * 1.5 + 1));
    this.heads = new Int32Array(buckets).fill(this.end);
    const chainLengths = new Int32Array(this.end + 1);
    for (let stop = this.end; stop > 0; stop -= ROWS_PER_STEP) {
      this.#linkRows(Math.max(0, stop - ROWS_PER_STEP), stop, chainLengths);
      if (run.shouldPause(Math.min(stop, ROWS_PER_STEP))) yield* pause();
    }
  }

  #chooseLookup(): void {
    const { words, keyCount } = this;
    if (keyCount === 0) return;
    const extent = extentOf(words, 0, keyCount);
    const { least, span, count, fractions } = extent;
    this.hasNullKey = count < this.end;
    const isEvenlySpaced = fractions === 0 || fractions === count;
    if (count === 0 || !isEvenlySpaced || !hasRoomForBitEach(extent)) return;
    this.least = least;
    this.span = span;
    this.lookup = keyCount === 1 && span <= count * 8 + 1024 ? Lookup.Dense : Lookup.Filtered;
    if (this.lookup === Lookup.Dense) return;
    const set = keySetOf(words, 0, keyCount, extent)!;
    this.bitmap = set.bits;
    if (fractions === 0) this.#keySets.set(0, set);
  }

  #linkRows(start: number, stop: number, chainLengths: Int32Array): void {
    const { words, keyCount, heads, next, lookup, least, hashes } = this;
    for (let row = stop - 1; row >= start; row--) {
      const word = keyCount > 0 ? words[row * keyCount] : 0;
      if (Number.isNaN(word)) continue;
      const distance = (word - least) | 0;
      const bucket = lookup === Lookup.Dense ? distance : hashes[row] & (heads.length - 1);
      const following = heads[bucket];
      if (this.unique && following !== this.end) this.unique = !this.#chainHasKeyOf(following, row);
      next[row] = following;
      heads[bucket] = row;
      chainLengths[row] = chainLengths[following] + 1;
      if (chainLengths[row] > this.longestChain) this.longestChain = chainLengths[row];
    }
  }

  #chainHasKeyOf(first: number, row: number): boolean {
    const { words, keyCount } = this;
    for (let other = first; other !== this.end; other = this.next[other]) {
      let part = 0;
      while (part < keyCount && words[other * keyCount + part] === words[row * keyCount + part]) part++;
      if (part === keyCount) return true;
    }
    return false;
  }
}

function asDictionary(vector: Vector, count: number): Vector {
  const codes = ROW_NUMBERS.subarray(0, count);
  if (vector.kind === "text")
    return { kind: "dictionary", codes, entries: Array.from(codes, (row) => valueAt(vector, row)) };
  const holdsText = vector.kind === "values" && typeof vector.values[0] === "string";
  return holdsText ? { kind: "dictionary", codes, entries: vector.values } : vector;
}
