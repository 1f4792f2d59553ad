// Hash tables keep their keys in typed arrays, so each key column is first turned into a number, its word.
// An integer is its own word. Any other value is numbered on first sight, with a half added so that the two
// cannot meet: texts upwards from 0.5, and the rest, NULL too, downwards from -1.5. Values are equal exactly when their words are.
import { isAscii } from "node:buffer";
import type { Integer } from "../../sql/core/value.js";
import { gatherText } from "../../sql/data/compact.js";
import { viewOfBytes } from "../../sql/data/short-bytes.js";
import type { NullFlags, TextVector } from "../../sql/data/vector.js";
import { Keeper } from "./keeper.js";
import { ABSENT, TextTable } from "./text-table.js";

const UNKNOWN_WORD = ABSENT + 0.5;
const FIRST_OTHER_WORD = UNKNOWN_WORD - 1;

/** All that has been numbered, as plain data. */
export type NumberedKeys = readonly [others: readonly unknown[], texts: TextVector | undefined];

export class Words extends Keeper {
  #texts: TextTable | undefined;
  #otherWords: Map<unknown, number> | undefined;
  #others: unknown[] = [];

  /** Whether every word so far is an integer or a text's. */
  get hasNoOthers(): boolean {
    return this.#others.length === 0;
  }

  /** A key that it has not met is numbered only if `adds`. Otherwise its word is one that no key has. */
  of(key: unknown, adds: boolean): number {
    if (typeof key === "string") return (this.#texts ??= new TextTable()).numberOf(key, adds) + 0.5;
    if (typeof key === "number" && (key | 0) === key) return key | 0;
    const known = this.#otherWords?.get(key);
    if (known !== undefined || !adds) return known ?? UNKNOWN_WORD;
    const word = FIRST_OTHER_WORD - (this.#others.push(key) - 1);
    (this.#otherWords ??= new Map()).set(key, word);
    return word;
  }

  /** As `of`, for the text that some bytes are. */
  ofBytes(view: DataView, start: number, end: number, adds: boolean): number {
    return (this.#texts ??= new TextTable()).numberOfBytes(view, start, end, adds) + 0.5;
  }

  /** The value of an integer key that has this word. */
  integerFor(word: number): Integer | null {
    return word === Math.floor(word) ? word : (this.#others[FIRST_OTHER_WORD - word] as Integer | null);
  }

  /** The values of a text key, whose words are `count` of `cells` from `first` on, `stride` apart. */
  textsFor(cells: Float64Array, first: number, stride: number, count: number): TextVector {
    const texts = (this.#texts ??= new TextTable());
    const numbers = new Int32Array(count);
    let nulls: NullFlags = null;
    for (let row = 0; row < count; row++) {
      const word = cells[first + row * stride];
      if (word < 0) (nulls ??= new Uint8Array(count))[row] = 1;
      numbers[row] = word < 0 ? texts.numberOf("", true) : word;
    }
    const vector = gatherText(texts.whole(), numbers);
    return { ...vector, ascii: isAscii(vector.bytes), nulls };
  }

  keys(): NumberedKeys {
    return [this.#others, this.#texts?.whole()];
  }

  /** Gives these keys the words that they had, if it is empty. */
  addAll([others, texts]: NumberedKeys): void {
    for (const key of others) this.of(key, true);
    if (!texts) return;
    const { offsets } = texts;
    const view = viewOfBytes(texts.bytes);
    for (let row = 0; row + 1 < offsets.length; row++)
      this.ofBytes(view, offsets[row], offsets[row + 1], true);
  }

  clear(): void {
    this.#texts = this.#otherWords = undefined;
    this.#others = [];
  }
}
