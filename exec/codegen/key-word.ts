// Hash tables keep their keys in typed arrays, so each key column is first turned into a number, its word.
// An integer is its own word. Any other value, and NULL, is numbered on first sight, with a half added so
// that the two cannot meet. Values are equal exactly when their words are.
import type { Expr } from "../../planner/plan/expr.js";
import { orderingOf } from "../../sql/core/comparison.js";
import type { Integer } from "../../sql/core/value.js";
import { fitsInt32, tagOf } from "./call.js";
import { js, type Code } from "./code.js";
import type { Emitter, Operand } from "./emitter.js";
import { emitValue } from "./expression.js";
import { Keeper } from "./keeper.js";
import { emitMemoized } from "./memoize.js";
import { withoutRelabels } from "./traits.js";
import { WordCache } from "./word-cache.js";

const UNKNOWN_WORD = -0.5;

export class Words extends Keeper {
  #numbers: Map<unknown, number> | undefined;
  #keys: unknown[] | undefined;

  add(key: unknown): number {
    const numbers = (this.#numbers ??= new Map());
    let number = numbers.get(key);
    if (number === undefined) numbers.set(key, (number = (this.#keys ??= []).push(key) - 1));
    return number + 0.5;
  }

  /** In the order of their words. */
  keys(): readonly unknown[] {
    return this.#keys ?? [];
  }

  find(key: unknown): number {
    const number = this.#numbers?.get(key);
    return number === undefined ? UNKNOWN_WORD : number + 0.5;
  }

  /** The value of an integer key that has this word. */
  integerFor(word: number): Integer | null {
    return word === Math.floor(word) ? word : (this.#keys![word - 0.5] as Integer | null);
  }

  clear(): void {
    this.#numbers = this.#keys = undefined;
  }
}

/** `words` is the table's Words. A key that it has not met is numbered only if `adds`. */
export function emitWord(emitter: Emitter, key: Expr, words: Code, adds: boolean): Code {
  const lookUp = adds ? js`${words}.add` : js`${words}.find`;
  const emit = (): Operand => ({
    code: emitter.local(wordCode(emitter, key, lookUp)),
    nullable: false,
    isNumber: true,
  });
  const memoized =
    key.type.representation === "integer" ? undefined : emitMemoized(emitter, key, emit, words);
  return memoized?.code ?? emitCachedWord(emitter, key, words, emit) ?? emit().code;
}

const newWordCache = (): WordCache => new WordCache();

function emitCachedWord(emitter: Emitter, key: Expr, words: Code, emit: () => Operand): Code | undefined {
  const column = withoutRelabels(key);
  const reader = column.kind === "Column" ? emitter.bindingOf(column.id)?.reader : undefined;
  if (!reader?.isBytes) return undefined;
  const cache = emitter.hoisted(
    js`frame.derive(${emitter.constant({})}, ${words}, ${emitter.constant(newWordCache)}).use(${reader.vector})`,
  );
  const word = emitter.variable(js`${cache}.find(${reader.source.index})`);
  emitter.block(js`if (${word} !== ${word})`, () =>
    emitter.line(js`${word} = ${cache}.remember(${emit().code});`),
  );
  return word;
}

function wordCode(emitter: Emitter, key: Expr, lookUp: Code): Code {
  const { code, nullable, isNumber, number } = emitValue(emitter, key);
  if (key.type.representation === "integer") {
    if (number && !isNumber) return js`${number} === ${number} ? ${number} : ${lookUp}(${code})`;
    return isNumber && !nullable ? code : js`typeof ${code} === "number" ? ${code} : ${lookUp}(${code})`;
  }
  const ordering = orderingOf(key.type, "=");
  if (!ordering.hashKey) return js`${lookUp}(${code})`;
  return js`${lookUp}(${code} === null ? null : ${emitter.constant(ordering)}${tagOf(ordering)}.hashKey(${code}))`;
}

/**
 * Runs of 256 consecutive integers land in consecutive buckets, so that input in key order stays in cache.
 * That suits chaining only: it would make long clusters under open addressing.
 */
export function emitHash(emitter: Emitter, keys: readonly Expr[], words: readonly Code[]): Code {
  let hash = js`0`;
  words.forEach((word, part) => {
    const { type } = keys[part];
    const isWide = type.representation === "integer" && !fitsInt32(type);
    const bits = emitter.local(
      isWide ? js`(${word} | 0) + Math.imul(${word} / 4294967296, 40503) | 0` : js`${word} | 0`,
    );
    const mixed = emitter.local(js`Math.imul((${bits} >> 8) + Math.imul(${hash}, 0x2c1b3c6d), 0x9e3779b1)`);
    hash = emitter.local(js`(${mixed} ^ (${mixed} >>> 15)) + (${bits} & 255) | 0`);
  });
  return hash;
}
