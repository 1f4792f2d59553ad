// Numbers the distinct keys that it meets, from 0 and in order of arrival: groups, for GROUP BY and DISTINCT.
// Generated code does the lookups (see `emitGroupLookup`); the table only grows.
import type { Expr } from "../../planner/plan/expr.js";
import { joinCode, js, type Code } from "../codegen/code.js";
import { anyValue, numberOrNaN, type Emitter } from "../codegen/emitter.js";
import { emitSame, emitValue } from "../codegen/expression.js";
import { emitHash, emitWord } from "../codegen/key-word.js";
import { withoutRelabels } from "../codegen/traits.js";
import { Words } from "../codegen/words.js";
import { HeldMemory } from "../heap.js";
import { extentOf } from "../sieve/key-set.js";

const FIRST_CAPACITY = 2;
const NO_GROUPS: Int32Array = new Int32Array(0);
const FIRST_REVIEW = 8;
const MAX_DIRECT_SLOTS_PER_GROUP = 24;
const MAX_DIRECT_SLOTS = 2 ** 24;
const MAX_RESERVED_GROUPS = 16_384;
/** A guess at what a group keeps on the heap, besides its cells. */
const HEAP_BYTES_PER_GROUP = 64;

export class GroupTable {
  count = 0;
  readonly dictionary = new Words();
  /** `width` numbers for each group: the words of its key, then whatever its owner keeps there. */
  cells: Float64Array;
  /** These two hold a group's number plus one, so that 0 ends a chain. */
  heads = new Int32Array(FIRST_CAPACITY * 2);
  next = new Int32Array(FIRST_CAPACITY);
  hashes = new Int32Array(FIRST_CAPACITY);
  /** For one integer key whose values lie close: by distance from `leastDirect`, a group's number plus one, or 0 if it must be searched for. */
  direct = NO_GROUPS;
  leastDirect = 0;
  #nextReview = FIRST_REVIEW;
  readonly #memory = new HeldMemory();

  constructor(readonly width: number) {
    this.cells = new Float64Array(FIRST_CAPACITY * width);
  }

  /** Forgets every group but the newest, which becomes group 0. Not for a table that is searched. */
  keepLast(keyCount: number): void {
    const { cells, dictionary, width } = this;
    cells.copyWithin(0, (this.count - 1) * width, this.count * width);
    this.count = 1;
    if (dictionary.hasNoOthers) return;
    const keys = Array.from(cells.subarray(0, keyCount), (word) => dictionary.integerFor(word));
    dictionary.clear();
    keys.forEach((key, part) => (cells[part] = typeof key === "number" ? key : dictionary.of(key, true)));
  }

  /**
   * Makes room for so many more groups, and may replace the arrays. A loop does that for its batch beforehand, since
   * a call that it has never had to make costs it nothing.
   */
  reserve(more: number): this {
    if (this.count + more > this.next.length) this.#grow(this.count + more);
    return this;
  }

  /** For a table of one integer key. Each time that the groups have doubled, fits `direct` to their range. */
  reviewRange(): this {
    const { count, width } = this;
    if (count < this.#nextReview) return this;
    this.#nextReview = count * 2;
    const cells = this.cells.subarray(0, count * width);
    const { least, span } = extentOf(cells, 0, width);
    const isCovered = least >= this.leastDirect && least + span <= this.leastDirect + this.direct.length;
    if (isCovered || !(span <= Math.min(count * MAX_DIRECT_SLOTS_PER_GROUP, MAX_DIRECT_SLOTS))) return this;
    const margin = span >> 3;
    this.leastDirect = Math.floor(least) - margin;
    this.direct = new Int32Array(Math.ceil(span) + 2 * margin + 1);
    for (let group = 0; group < count; group++) {
      const distance = cells[group * width] - this.leastDirect;
      if (distance === (distance | 0)) this.direct[distance] = group + 1;
    }
    return this;
  }

  #grow(needed: number): void {
    const { count, width } = this;
    const capacity = 2 ** Math.ceil(Math.log2(Math.max(needed, count * (count < 2 ** 18 ? 3 : 1.5))));
    this.#memory.add((capacity - this.next.length) * (width * 8 + 16) + count * HEAP_BYTES_PER_GROUP);
    const cells = new Float64Array(capacity * width);
    cells.set(this.cells.subarray(0, count * width));
    this.cells = cells;
    const hashes = new Int32Array(capacity);
    hashes.set(this.hashes.subarray(0, count));
    this.hashes = hashes;
    const heads = (this.heads = new Int32Array(capacity * 2));
    const next = (this.next = new Int32Array(capacity));
    for (let group = 0; group < count; group++) {
      const bucket = hashes[group] & (heads.length - 1);
      next[group] = heads[bucket];
      heads[bucket] = group + 1;
    }
  }
}

/** Whether a key's values are told by its words, and so need not be kept as well. */
export const isOwnWord = ({ type }: Pick<Expr, "type">): boolean => type.representation === "integer";

/** The table's arrays as variables of a loop, and how to number a new group. */
function hoistArrays(
  loop: Emitter,
  table: Code,
): Record<"cells" | "heads" | "next" | "hashes", Code> & { emitAppend(group: Code): void } {
  const reserved = loop.hoisted(
    loop.memoizes ? js`${table}.reserve(Math.min(batch.count, ${MAX_RESERVED_GROUPS}))` : table,
  );
  const [cells, heads, next, hashes] = [js`cells`, js`heads`, js`next`, js`hashes`].map((field) =>
    loop.hoistedVariable(js`${reserved}.${field}`),
  );
  function emitAppend(group: Code): void {
    loop.block(js`if (${table}.count === ${next}.length)`, () =>
      loop.line(
        js`({ cells: ${cells}, heads: ${heads}, next: ${next}, hashes: ${hashes} } = ${table}.reserve(1));`,
      ),
    );
    loop.line(js`${group} = ${table}.count++;`);
  }
  return { cells, heads, next, hashes, emitAppend };
}

export interface GroupLookup {
  readonly group: Code;
  /** The table's current `cells`. */
  readonly cells: Code;
}

const MAX_CODE_COMBINATIONS = 2 ** 14;

/** Finds or adds the current row's group. `emitOnNew` emits what happens when it was added. */
export function emitGroupLookup(
  emitter: Emitter,
  table: Code,
  width: number,
  keys: readonly Expr[],
  emitOnNew: (lookup: GroupLookup) => void,
): GroupLookup {
  const { cells, heads, next, hashes, emitAppend } = hoistArrays(emitter, table);
  const dictionary = emitter.hoisted(js`${table}.dictionary`);
  const group = emitter.variable(js`-1`);

  function emitSearch(): void {
    const words = keys.map((key) => emitWord(emitter, key, dictionary, true));
    const hash = emitHash(emitter, keys, words);
    const cell = (part: number): Code => js`${cells}[${group} * ${width} + ${part}]`;
    const differs = joinCode(
      [...words.map((word, part) => js`${cell(part)} !== ${word}`), js`false`],
      js` || `,
    );
    emitter.line(js`${group} = ${heads}[${hash} & (${heads}.length - 1)] - 1;`);
    emitter.line(js`while (${group} >= 0 && (${differs})) ${group} = ${next}[${group}] - 1;`);
    emitter.block(js`if (${group} < 0)`, () => {
      emitAppend(group);
      const head = js`${heads}[${hash} & (${heads}.length - 1)]`;
      emitter.line(js`${hashes}[${group}] = ${hash}; ${next}[${group}] = ${head}; ${head} = ${group} + 1;`);
      words.forEach((word, part) => emitter.line(js`${cell(part)} = ${word};`));
      emitOnNew({ group, cells });
    });
  }

  const combination = emitCodeCombination(emitter, keys) ?? emitDistance(emitter, table, keys);
  if (!combination) emitSearch();
  else {
    const { index, groups } = combination;
    emitter.line(js`if (${index} >>> 0 < ${groups}.length) ${group} = ${groups}[${index}] - 1;`);
    emitter.block(js`if (${group} < 0)`, () => {
      emitSearch();
      emitter.line(js`if (${index} >>> 0 < ${groups}.length) ${groups}[${index}] = ${group} + 1;`);
    });
  }
  return { group, cells };
}

/** For input that has each group's rows together: compares the keys with the newest group's only. Those that are not their own words are in `keyValues`. */
export function emitNextGroup(
  emitter: Emitter,
  table: Code,
  width: number,
  keys: readonly Expr[],
  keyValues: readonly Code[],
  emitOnNew: (lookup: GroupLookup) => void,
): GroupLookup {
  const { cells, emitAppend } = hoistArrays(emitter, table);
  const dictionary = emitter.hoisted(js`${table}.dictionary`);
  const group = emitter.hoistedVariable(js`${table}.count - 1`);
  const words = keys.map((key) => (isOwnWord(key) ? emitWord(emitter, key, dictionary, true) : undefined));
  const cell = (part: number): Code => js`${cells}[${group} * ${width} + ${part}]`;
  function emitIsSame(key: Expr, part: number): Code {
    if (words[part]) return js`${cell(part)} === ${words[part]}`;
    const last = anyValue(emitter.local(js`${keyValues[part]}[${group}]`));
    return emitSame(emitter, key.type, emitValue(emitter, key), last).code;
  }
  emitter.exitableBlock((isSameGroup) => {
    emitter.block(js`if (${group} >= 0)`, () =>
      emitter.line(js`if (${joinCode(keys.map(emitIsSame), js` && `)}) ${isSameGroup}`),
    );
    emitAppend(group);
    words.forEach((word, part) => word && emitter.line(js`${cell(part)} = ${word};`));
    emitOnNew({ group, cells });
  });
  return { group, cells };
}

/** When every key is a dictionary column, their codes together index the groups found so far in this batch. */
function emitCodeCombination(
  emitter: Emitter,
  keys: readonly Expr[],
): { index: Code; groups: Code } | undefined {
  let index = js`0`;
  let size = js`1`;
  for (const key of keys.map(withoutRelabels)) {
    const dictionary = key.kind === "Column" ? emitter.bindingOf(key.id)?.reader?.dictionary() : undefined;
    if (!dictionary) return undefined;
    const entryCount = emitter.hoisted(js`${dictionary.entries}.length`);
    index = js`(${index} * ${entryCount} + ${dictionary.code})`;
    size = js`${size} * ${entryCount}`;
  }
  if (keys.length === 0) return undefined;
  const groups = emitter.hoisted(js`new Int32Array(${size} <= ${MAX_CODE_COMBINATIONS} ? ${size} : 0)`);
  return { index: emitter.local(index), groups };
}

/** One integer key indexes the table's `direct`. The index is negative for a value that cannot be there. */
function emitDistance(
  emitter: Emitter,
  table: Code,
  keys: readonly Expr[],
): { index: Code; groups: Code } | undefined {
  if (!emitter.memoizes || keys.length !== 1 || !isOwnWord(keys[0])) return undefined;
  const groups = emitter.hoisted(js`${table}.reviewRange().direct`);
  const key = emitValue(emitter, keys[0]);
  const value = key.nullable ? js`(${key.code} === null ? NaN : ${numberOrNaN(key)})` : numberOrNaN(key);
  const exact = emitter.local(js`${value} - ${emitter.hoisted(js`${table}.leastDirect`)}`);
  return { index: emitter.local(js`(${exact} | 0) === ${exact} ? ${exact} | 0 : -1`), groups };
}
