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
import { Lookup, type JoinTable } from "./join-table.js";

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
    variant: (table) => table.lookup * 2 + Number(table.unique),
    emit: (loop, table, emitRest, sample) => new ProbeEmitter(loop, probe, table, sample).emit(emitRest),
  };
}

class ProbeEmitter {
  readonly #end: Code;
  readonly #next: Code;
  readonly #words: readonly Code[];
  /** The table's row that is being tried. */
  readonly #entry: Code;

  constructor(
    readonly loop: Loop,
    readonly probe: Probe,
    readonly table: Code,
    readonly sample: JoinTable,
  ) {
    this.#end = loop.hoisted(js`${table}.end`);
    this.#next = loop.hoisted(js`${table}.next`);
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
    this.#emitEachMatch(() => {
      if (probe.type === "single")
        loop.line(js`if (${found} !== ${this.#end}) throw ${loop.constant(tooManyRows)}();`);
      loop.line(js`${found} = ${this.#entry};`);
      if (probe.type !== "single") loop.line(js`break;`);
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
    return js`(${this.table}.hasNullKey || (${key} === null && ${this.#end} > 0) ? null : false)`;
  }

  #emitChainStart(): void {
    const { loop, table, sample } = this;
    const heads = loop.hoisted(js`${table}.heads`);
    const emitHashed = (): void => {
      const hash = emitHash(loop, this.probe.keys, this.#words);
      loop.line(js`${this.#entry} = ${heads}[${hash} & ${loop.hoisted(js`${heads}.length - 1`)}];`);
    };
    if (sample.lookup === Lookup.Hashed) return emitHashed();
    const exact = loop.local(js`${this.#words[0]} - ${loop.hoisted(js`${table}.least`)}`);
    const distance = loop.local(js`${exact} | 0`);
    const inRange = js`${distance} === ${exact} && ${distance} >= 0 && ${distance} < ${loop.hoisted(js`${table}.span | 0`)}`;
    if (sample.lookup === Lookup.Dense)
      return loop.line(js`if (${inRange}) ${this.#entry} = ${heads}[${distance}];`);
    const bitmap = loop.hoisted(js`${table}.bitmap`);
    loop.block(js`if (${inRange} && (${bitmap}[${distance} >> 5] & (1 << ${distance})) !== 0)`, emitHashed);
  }

  /** Runs `reject` unless the current entry matches. */
  #emitTest(reject: Code): void {
    const { loop, probe, table, sample } = this;
    if (!sample.unique) loop.emitInnerStep();
    if (sample.lookup !== Lookup.Dense && this.#words.length > 0) {
      const stored = loop.hoisted(js`${table}.words`);
      const differences = this.#words.map(
        (word, part) => js`${stored}[${this.#entry} * ${this.#words.length} + ${part}] !== ${word}`,
      );
      loop.line(js`if (${joinCode(differences, js` || `)}) ${reject}`);
    }
    const matched = probe.marksMatches
      ? js`${loop.hoisted(js`${table}.matched`)}[${this.#entry}]`
      : undefined;
    if (probe.type === "none") loop.line(js`if (${matched!} === 1) ${reject}`);
    if (probe.condition) emitRequirement(loop, probe.condition, reject);
    if (matched) loop.line(js`${matched} = 1;`);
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

  #emitEachMatch(emitMatch: () => void): void {
    const { header, advance } = this.#chainLoop(js`${this.#entry} !== ${this.#end}`);
    this.loop.block(header, () => {
      this.#emitTest(advance);
      emitMatch();
      if (this.sample.unique) this.loop.line(js`break;`);
    });
  }

  /** Without a match, the end of the chain stands for the table's row of NULLs, so the rest is emitted only once. */
  #emitMatchesOrPadding(emitRest: () => void): void {
    const { loop } = this;
    const found = loop.variable(js`false`);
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
