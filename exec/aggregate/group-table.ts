// Numbers the distinct keys that it meets, from 0 and in order of arrival: groups, for GROUP BY and DISTINCT.
// Generated code does the lookups (see `emitGroupLookup`); the table only grows.
import type { Expr } from "../../planner/plan/expr.js";
import { joinCode, js, type Code } from "../codegen/code.js";
import { anyValue, type Emitter } from "../codegen/emitter.js";
import { emitSame, emitValue } from "../codegen/expression.js";
import { emitHash, emitWord, Words } from "../codegen/key-word.js";
import { withoutRelabels } from "../codegen/traits.js";
import { HeldMemory } from "../heap.js";

const FIRST_CAPACITY = 2;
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
  #hashes = new Int32Array(FIRST_CAPACITY);
  readonly #memory = new HeldMemory();

  constructor(readonly width: number) {
    this.cells = new Float64Array(FIRST_CAPACITY * width);
  }

  /** May replace the arrays. */
  add(hash: number): number {
    const group = this.append();
    this.#hashes[group] = hash;
    this.#link(group);
    return group;
  }

  /** Forgets every group but the newest, which becomes group 0. Not for a table that is searched. */
  keepLast(): void {
    this.cells.copyWithin(0, (this.count - 1) * this.width, this.count * this.width);
    this.cells.fill(0, this.width, this.count * this.width);
    this.count = 1;
  }

  /** Adds a group that no search will find. */
  append(): number {
    if (this.count === this.next.length) this.#grow();
    return this.count++;
  }

  #link(group: number): void {
    const bucket = this.#hashes[group] & (this.heads.length - 1);
    this.next[group] = this.heads[bucket];
    this.heads[bucket] = group + 1;
  }

  #grow(): void {
    const capacity = this.count * (this.count < 2 ** 18 ? 4 : 2);
    this.#memory.add((capacity - this.count) * (this.width * 8 + 16) + this.count * HEAP_BYTES_PER_GROUP);
    const cells = new Float64Array(capacity * this.width);
    cells.set(this.cells);
    this.cells = cells;
    const hashes = new Int32Array(capacity);
    hashes.set(this.#hashes);
    this.#hashes = hashes;
    this.heads = new Int32Array(capacity * 2);
    this.next = new Int32Array(capacity);
    for (let group = 0; group < this.count; group++) this.#link(group);
  }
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
  const cells = emitter.hoistedVariable(js`${table}.cells`);
  const heads = emitter.hoistedVariable(js`${table}.heads`);
  const next = emitter.hoistedVariable(js`${table}.next`);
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
      emitter.line(js`${group} = ${table}.add(${hash});`);
      emitter.line(js`${cells} = ${table}.cells; ${heads} = ${table}.heads; ${next} = ${table}.next;`);
      words.forEach((word, part) => emitter.line(js`${cell(part)} = ${word};`));
      emitOnNew({ group, cells });
    });
  }

  const combination = emitCodeCombination(emitter, keys);
  if (!combination) emitSearch();
  else {
    const { index, groups } = combination;
    emitter.line(js`if (${index} < ${groups}.length) ${group} = ${groups}[${index}] - 1;`);
    emitter.block(js`if (${group} < 0)`, () => {
      emitSearch();
      emitter.line(js`if (${index} < ${groups}.length) ${groups}[${index}] = ${group} + 1;`);
    });
  }
  return { group, cells };
}

/** For input that has each group's rows together: compares the keys, kept in `keyValues`, with the newest group's only. */
export function emitNextGroup(
  emitter: Emitter,
  table: Code,
  keys: readonly Expr[],
  keyValues: readonly Code[],
  emitOnNew: (lookup: GroupLookup) => void,
): GroupLookup {
  const cells = emitter.hoistedVariable(js`${table}.cells`);
  const group = emitter.hoistedVariable(js`${table}.count - 1`);
  emitter.exitableBlock((isSameGroup) => {
    emitter.block(js`if (${group} >= 0)`, () => {
      const tests = keys.map(
        (key, part) =>
          emitSame(
            emitter,
            key.type,
            emitValue(emitter, key),
            anyValue(emitter.local(js`${keyValues[part]}[${group}]`)),
          ).code,
      );
      emitter.line(js`if (${joinCode(tests, js` && `)}) ${isSameGroup}`);
    });
    emitter.line(js`${group} = ${table}.append(); ${cells} = ${table}.cells;`);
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
