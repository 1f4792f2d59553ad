// The stage that looks each row up in a JoinTable.
import { isVolatile } from "../../planner/expressions/facts.js";
import type { Column, Expr } from "../../planner/plan/expr.js";
import type { Join } from "../../planner/plan/plan.js";
import { joinCode, js, type Code } from "../codegen/code.js";
import { anyValue } from "../codegen/emitter.js";
import { emitRequirement, emitValue } from "../codegen/expression.js";
import { emitHash, emitWord } from "../codegen/key-word.js";
import { tooManyRows } from "../operators/subquery.js";
import type { Loop } from "../pipeline/loop.js";
import { withStage, type Pipeline, type Stage } from "../pipeline/pipeline.js";
import { withJoinFilters } from "../sieve/filter.js";
import type { Build } from "./build.js";
import { isExact, Lookup, rankOf, type JoinIndex, type JoinTable } from "./join-table.js";

export interface Probe extends Pick<Join, "mark" | "nullAware" | "condition"> {
  /** What becomes of the probing rows. `none` drops them all, for a join that only marks the table's. */
  readonly type: "inner" | "left" | "single" | "semi" | "anti" | "mark" | "none";
  readonly build: Build;
  readonly keys: readonly Expr[];
  /** The table's. */
  readonly columns: readonly Column[];
  readonly marksMatches: boolean;
}

const needsMatch = ({ type }: Probe): boolean => type === "inner" || type === "semi" || type === "none";

export function withProbe(pipeline: Pipeline, probe: Probe): Pipeline {
  return withStage(needsMatch(probe) ? withJoinFilters(pipeline, probe.keys) : pipeline, probeStage(probe));
}

export function probeStage(probe: Probe): Stage<JoinTable> {
  const { build, ...described } = probe;
  return {
    recipe: probe.marksMatches ? undefined : { kind: "probe", probe: described },
    open: build,
    blocksAll: (table) => needsMatch(probe) && table.end === 0,
    isRowwise: !probe.marksMatches && !(probe.condition && isVolatile(probe.condition)),
    keySet: (table, part) => table.keySet(part),
    fanOut: (table) => table.fanOut,
    vectors: (table) => table.vectors,
    variant: ({ index }) => index.lookup * 4 + Number(index.isInOrder) * 2 + Number(index.unique),
    emit: (loop, table, emitRest, sample) =>
      new ProbeEmitter(loop, probe, table, sample.index).emit(emitRest),
  };
}

class ProbeEmitter {
  readonly #index: Code;
  readonly #end: Code;
  readonly #next: Code;
  readonly #words: readonly Code[];
  /** The table's row that is being tried. */
  readonly #entry: Code;

  constructor(
    readonly loop: Loop,
    readonly probe: Probe,
    readonly table: Code,
    readonly sample: JoinIndex,
  ) {
    this.#index = loop.hoisted(js`${table}.index`);
    this.#end = loop.hoisted(js`${this.#index}.end | 0`);
    this.#next = loop.hoisted(js`${this.#index}.next`);
    const dictionary = loop.hoisted(js`${table}.dictionary`);
    this.#words = probe.keys.map((key) => emitWord(loop, key, dictionary, false));
    this.#entry = loop.variable(this.#end);
    loop.bindColumns(probe.columns, loop.stageRows(js`${table}.vectors`, this.#entry));
  }

  emit(emitRest: () => void): void {
    const { loop, probe } = this;
    this.#emitChainStart();
    if (probe.type === "inner") return this.#emitEachMatch(emitRest);
    if (probe.type === "none") return this.#emitEachMatch(() => {});
    if (probe.type === "left") return this.#emitMatchesOrPadding(emitRest);
    const found = loop.variable(this.#end);
    this.#emitEachMatch((stop) => {
      if (probe.type === "single")
        loop.line(js`if (${found} !== ${this.#end}) throw ${loop.constant(tooManyRows)}();`);
      loop.line(js`${found} = ${this.#entry};`);
      if (probe.type !== "single") loop.line(stop);
    });
    const exists = js`${found} !== ${this.#end}`;
    if (probe.type === "single") loop.line(js`${this.#entry} = ${found};`);
    else if (probe.nullAware)
      loop.bindOperand(probe.mark!.id, anyValue(loop.local(js`${exists} || ${this.#unmatchedMark()}`)));
    else return loop.emitByExistence({ ...probe, type: probe.type }, loop.local(exists), emitRest);
    emitRest();
  }

  #unmatchedMark(): Code {
    const key = emitValue(this.loop, this.probe.keys[0]).code;
    return js`(${this.#index}.hasNullKey || (${key} === null && ${this.#end} > 0) ? null : false)`;
  }

  #emitChainStart(): void {
    const { loop, sample } = this;
    const index = this.#index;
    const heads = loop.hoisted(js`${index}.heads`);
    if (sample.lookup === Lookup.Hashed) {
      const hash = emitHash(loop, this.probe.keys, this.#words);
      return loop.line(js`${this.#entry} = ${heads}[${hash} & ${loop.hoisted(js`${heads}.length - 1`)}];`);
    }
    const exact = loop.local(js`${this.#words[0]} - ${loop.hoisted(js`${index}.least`)}`);
    const distance = loop.local(js`${exact} | 0`);
    let hasSlot = js`${distance} === ${exact} && ${distance} >= 0 && ${distance} < ${loop.hoisted(js`${index}.span | 0`)}`;
    let slot = distance;
    if (sample.lookup === Lookup.Ranked) {
      const bitmap = loop.hoisted(js`${index}.bitmap`);
      hasSlot = js`${hasSlot} && (${bitmap}[${distance} >> 5] & (1 << ${distance})) !== 0`;
      slot = js`${loop.constant(rankOf)}(${bitmap}, ${loop.hoisted(js`${index}.ranks`)}, ${distance})`;
    }
    loop.line(js`if (${hasSlot}) ${this.#entry} = ${sample.isInOrder ? slot : js`${heads}[${slot}]`};`);
  }

  /** Then no loop goes along it, which lets V8 treat the loop over rows as the innermost. */
  get #isChainOfOne(): boolean {
    return this.sample.unique && isExact(this.sample);
  }

  /** Runs `reject` unless the current entry matches. */
  #emitTest(reject: Code): void {
    const { loop, probe, table, sample } = this;
    if (!sample.unique) loop.emitInnerStep();
    if (!isExact(sample) && this.#words.length > 0) {
      const stored = loop.hoisted(js`${this.#index}.words`);
      const differences = this.#words.map(
        (word, part) => js`${stored}[${this.#entry} * ${this.#words.length} + ${part}] !== ${word}`,
      );
      loop.line(js`if (${joinCode(differences, js` || `)}) ${reject}`);
    }
    const matched = probe.marksMatches
      ? js`${loop.hoisted(js`${table}.matched`)}[${this.#entry}]`
      : undefined;
    if (probe.type === "none") loop.line(js`if (${matched!} === 1) { ${this.#unlinkMatched()} ${reject} }`);
    if (probe.condition) emitRequirement(loop, probe.condition, reject);
    if (matched) loop.line(js`${matched} = 1;`);
  }

  /** Takes the matched rows that follow this one out of its chain, or every probe of a common key would pass them all again. */
  #unlinkMatched(): Code {
    if (this.sample.unique) return js``;
    const matched = this.loop.hoisted(js`${this.table}.matched`);
    const following = js`${this.#next}[${this.#entry}]`;
    return js`while (${following} !== ${this.#end} && ${matched}[${following}] === 1) ${following} = ${this.#next}[${following}];`;
  }

  /** The header of a loop along the chain, and the statement that goes on to its next entry. */
  #chainLoop(condition: Code): { header: Code; advance: Code } {
    const label = this.loop.unit.freshName();
    const entry = this.#entry;
    return {
      header: js`${label}: for (; ${condition}; ${entry} = ${this.#next}[${entry}])`,
      advance: js`continue ${label};`,
    };
  }

  /** `emitMatch` is given the statement that looks for no further match. */
  #emitEachMatch(emitMatch: (stop: Code) => void): void {
    const { loop } = this;
    const hasEntry = js`${this.#entry} !== ${this.#end}`;
    if (this.#isChainOfOne) {
      return loop.exitableBlock((stop) => {
        loop.line(js`if (!(${hasEntry})) ${stop}`);
        this.#emitTest(stop);
        emitMatch(stop);
      });
    }
    const { header, advance } = this.#chainLoop(hasEntry);
    loop.block(header, () => {
      this.#emitTest(advance);
      emitMatch(js`break;`);
      if (this.sample.unique) loop.line(js`break;`);
    });
  }

  /** Without a match, the end of the chain stands for the table's row of NULLs, so the rest is emitted only once. */
  #emitMatchesOrPadding(emitRest: () => void): void {
    const { loop } = this;
    const found = loop.variable(js`false`);
    if (this.#isChainOfOne) {
      this.#emitEachMatch(() => loop.line(js`${found} = true;`));
      loop.line(js`if (!${found}) ${this.#entry} = ${this.#end};`);
      return emitRest();
    }
    const isPadding = js`${this.#entry} === ${this.#end}`;
    const { header, advance } = this.#chainLoop(js`!(${found} && ${isPadding})`);
    loop.block(header, () => {
      loop.block(js`if (!(${isPadding}))`, () => this.#emitTest(advance));
      loop.line(js`${found} = true;`);
      emitRest();
      loop.line(this.sample.unique ? js`break;` : js`if (${isPadding}) break;`);
    });
  }
}
