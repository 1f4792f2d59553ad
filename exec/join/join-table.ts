// The build side of a hash join: its rows as vectors, and chains of row numbers by key.
import { pack, unpack } from "../../sql/core/portable.js";
import { batchOf, type Batch } from "../../sql/data/batch.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Words } from "../codegen/key-word.js";
import type { Run } from "../run.js";

/**
 * How a probe finds its chain.
 * - `Hashed`: by the hash of its words.
 * - `Filtered`: the same, once a bitmap over the first word's range has not ruled it out.
 * - `Dense`: by the only word's distance from the least, so that every row in the chain matches.
 */
export const Lookup = { Hashed: 0, Filtered: 1, Dense: 2 } as const;

const MAX_BITMAP_BITS = 2 ** 27;
/** Text of so few rows becomes a dictionary, since each row may be matched many times. */
const MAX_DECODED_ROWS = 16384;
const ROW_NUMBERS = Uint16Array.from({ length: MAX_DECODED_ROWS }, (_, row) => row);
const ROWS_PER_STEP = 32768;
const NO_BITS = new Int32Array(0);

/** A finished table as a message to a worker, which copies the typed arrays. */
export interface JoinTableContents {
  readonly index: Pick<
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
  /** The vectors, and the keys that `dictionary` has numbered. */
  readonly packed: Uint8Array;
}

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

  static fromContents({ index, packed }: JoinTableContents): JoinTable {
    const [vectors, keys] = unpack<[Vector[], unknown[]]>(packed);
    const table = Object.assign(new JoinTable(batchOf([], 0), 0, index.keyCount), index, { vectors });
    for (const key of keys) table.dictionary.add(key);
    return table;
  }

  contents(): JoinTableContents {
    const { end, keyCount, next, heads, bitmap, lookup, least, span, unique, longestChain, hasNullKey } =
      this;
    const words = lookup === Lookup.Dense ? new Float64Array(0) : this.words;
    const index = {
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
    return { index, packed: new Uint8Array(pack([this.vectors, this.dictionary.keys()])) };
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
    let least = Infinity;
    let greatest = -Infinity;
    let fractions = 0;
    let rows = 0;
    for (let at = 0; at < words.length; at += keyCount) {
      const word = words[at];
      if (Number.isNaN(word)) continue;
      if (word < least) least = word;
      if (word > greatest) greatest = word;
      if (word !== Math.floor(word)) fractions++;
      rows++;
    }
    this.hasNullKey = keyCount > 0 && rows < this.end;
    const span = greatest - least + 1;
    const isEvenlySpaced = fractions === 0 || fractions === rows;
    if (rows === 0 || !isEvenlySpaced || !(span <= Math.min(MAX_BITMAP_BITS, rows * 4096 + 65536))) return;
    this.least = least;
    this.span = span;
    this.lookup = keyCount === 1 && span <= rows * 8 + 1024 ? Lookup.Dense : Lookup.Filtered;
    if (this.lookup === Lookup.Filtered) this.bitmap = new Int32Array((span >> 5) + 1);
  }

  #linkRows(start: number, stop: number, chainLengths: Int32Array): void {
    const { words, keyCount, heads, next, bitmap, lookup, least, hashes } = this;
    for (let row = stop - 1; row >= start; row--) {
      const word = keyCount > 0 ? words[row * keyCount] : 0;
      if (Number.isNaN(word)) continue;
      const distance = (word - least) | 0;
      if (lookup === Lookup.Filtered) bitmap[distance >> 5] |= 1 << distance;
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
