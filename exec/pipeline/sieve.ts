// Applies a scan's filter to a large batch one conjunct at a time, each in a short loop of its own that
// narrows a selection without branching. A row loop that tests them in turn spends most of its time on
// mispredicted branches, and V8 hoists array checks out of innermost loops only.
import { factsOf, isRepeatable } from "../../planner/expressions/facts.js";
import type { Expr } from "../../planner/plan/expr.js";
import type { Batch } from "../../sql/data/batch.js";
import { allocateSelection, trimSelection } from "../../sql/data/selection.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { comparisonCode } from "../codegen/call.js";
import { joinCode, js, type Code } from "../codegen/code.js";
import { emitRequirement, emitValue } from "../codegen/expression.js";
import { Frame } from "../codegen/frame.js";
import { mayWait, withoutRelabels } from "../codegen/traits.js";
import type { Compiler } from "../compiler.js";
import type { Loop } from "./loop.js";
import type { Pipeline, Sink, Stage } from "./pipeline.js";
import { Variants } from "./variants.js";

/** Adds a filter to a pipeline that has no stage yet. The row loop tests small batches, and what may suspend. */
export function withSievedFilter(
  compiler: Compiler,
  pipeline: Pipeline,
  conjuncts: readonly Expr[],
): Pipeline {
  const firstLeft = conjuncts.findIndex((conjunct) => !isRepeatable(conjunct) || mayWait(conjunct));
  const sieved = firstLeft < 0 ? conjuncts : conjuncts.slice(0, firstLeft);
  const stage: Stage = {
    recipe: { kind: "sieve", conjuncts },
    isDoneBySieve: firstLeft < 0,
    emit(loop, _state, emitRest) {
      loop.exitableBlock((reject) => {
        loop.block(js`if (!${loop.hoisted(js`frame.isSieved`)})`, () => {
          loop.withoutMemoizing(() => sieved.forEach((conjunct) => emitRequirement(loop, conjunct, reject)));
        });
        for (const conjunct of conjuncts.slice(sieved.length)) emitRequirement(loop, conjunct, reject);
        emitRest();
      });
    },
  };
  return { ...pipeline, stages: [stage], sieve: new Sieve(compiler, pipeline, sieved) };
}

export class Sieve {
  readonly #passes: readonly Variants[];

  constructor(compiler: Compiler, { columns, repeatingColumns }: Pipeline, conjuncts: readonly Expr[]) {
    this.#passes = groupIntoPasses(conjuncts).map(
      (tests) => new Variants(compiler, { columns, repeatingColumns, stages: [] }, selectionSink(tests)),
    );
  }

  /** For one pass of the pipeline that `outer` belongs to. */
  open(outer: Frame): (batch: Batch) => Task<Batch> {
    const frame = new Frame(outer.run);
    const passes = this.#passes;
    return function* (batch) {
      // The passes can share it, as each writes no further than it has read.
      const selected: Selected = { rows: allocateSelection(batch.count), count: 0 };
      frame.states[0] = selected;
      let passing = batch;
      for (const pass of passes) {
        const loop = pass.select(passing, frame.states);
        selected.count = 0;
        for (frame.position = passing.offset; frame.position < passing.offset + passing.count;) {
          loop.run(passing, frame);
          if (frame.run.shouldPause(passing.count + frame.work)) yield* pause();
        }
        if (selected.count < passing.count)
          passing = { columns: batch.columns, count: selected.count, offset: 0, selection: selected.rows };
        if (passing.count === 0) break;
      }
      trimSelection(selected.rows, passing === batch ? 0 : passing.count);
      outer.overrunCount += frame.overrunCount;
      frame.overrunCount = 0;
      return passing;
    };
  }
}

interface Selected {
  readonly rows: Int32Array;
  count: number;
}

/** A comparison of integers that are simply read, which is cheap and cannot fail. */
function isPlainComparison(test: Expr): boolean {
  if (test.kind !== "Call" || !test.fn.comparison || test.args[0].type.representation !== "integer")
    return false;
  return test.args
    .map(withoutRelabels)
    .every(({ kind }) => kind === "Column" || kind === "Constant" || kind === "Parameter");
}

/** Plain comparisons of the same columns, such as the two ends of a range, share the pass of the first. */
function groupIntoPasses(conjuncts: readonly Expr[]): Expr[][] {
  const passes = new Map<unknown, Expr[]>();
  for (const conjunct of conjuncts) {
    const key = isPlainComparison(conjunct) ? [...factsOf(conjunct).columns].join() : conjunct;
    passes.set(key, [...(passes.get(key) ?? []), conjunct]);
  }
  return [...passes.values()];
}

function selectionSink(tests: readonly Expr[]): Sink {
  return {
    maxFanOut: 1,
    emit(loop, selected) {
      const count = loop.hoistedVariable(js`${selected}.count`);
      const bits = tests.flatMap((test) => emitBits(loop, test));
      loop.line(js`${loop.hoisted(js`${selected}.rows`)}[${count}] = row;`);
      loop.line(js`${count} = (${count} + (${joinCode(bits, js` & `)})) | 0;`);
      return () => loop.line(js`${selected}.count = ${count};`);
    },
  };
}

/** Numbers that are all 1 if the test is true. */
function emitBits(loop: Loop, test: Expr): Code[] {
  if (test.kind !== "Call" || !isPlainComparison(test))
    return [js`+(${emitValue(loop, test).code} === true)`];
  const operands = test.args.map((arg) => emitValue(loop, arg));
  const holds = comparisonCode(
    loop,
    test.args[0].type,
    test.fn.comparison!,
    operands[0].code,
    operands[1].code,
  );
  return [
    js`+(${holds})`,
    ...operands.filter(({ nullable }) => nullable).map(({ code }) => js`+(${code} !== null)`),
  ];
}
