// One step of a sieve as it is compiled: some conjuncts, the generated loop that can always decide them, and
// what may decide them faster.
import { factsOf, usesAny } from "../../planner/expressions/facts.js";
import { cannotFail } from "../../planner/expressions/failure.js";
import { asComparison } from "../../planner/expressions/match.js";
import type { Expr } from "../../planner/plan/expr.js";
import { idsOf } from "../../planner/properties/columns.js";
import { comparisonCode } from "../codegen/call.js";
import { joinCode, js, type Code } from "../codegen/code.js";
import { Evaluator } from "../codegen/evaluator.js";
import { emitValue } from "../codegen/expression.js";
import { withoutRelabels } from "../codegen/traits.js";
import type { Compiler } from "../compiler.js";
import type { Loop } from "../pipeline/loop.js";
import type { Pipeline, Sink } from "../pipeline/pipeline.js";
import { Variants } from "../pipeline/variants.js";
import { planShortcut, type ShortcutPlan } from "./shortcuts.js";

/** For each row, in tests of a range. */
const PLAIN_COMPARISON_COST = 1.5;
const COST_PER_EXPRESSION_NODE = 4;

/** The state of a test's generated loop. */
export interface Selected {
  rows: Int32Array;
  count: number;
}

export interface Test {
  readonly loops: Variants;
  readonly loopCost: number;
  /** Of the columns that it reads. */
  readonly positions: readonly number[];
  /** Whether it may see rows, or dictionary entries, that the tests before it would have rejected. */
  readonly isHarmless: boolean;
  readonly shortcut: (Pick<ShortcutPlan, "open"> & { readonly operands: Evaluator }) | undefined;
}

export function compileTests(
  compiler: Compiler,
  { columns, repeatingColumns }: Pick<Pipeline, "columns" | "repeatingColumns">,
  conjuncts: readonly Expr[],
): Test[] {
  return groupByColumns(conjuncts).map((group) => {
    const used = columns.filter((column) => group.some((test) => usesAny(test, idsOf([column]))));
    const shortcut = used.length === 1 ? planShortcut(group, used[0]) : undefined;
    return {
      loops: new Variants(compiler, { columns, repeatingColumns, stages: [] }, selectionSink(group)),
      loopCost: isPlainComparison(group[0])
        ? PLAIN_COMPARISON_COST
        : factsOf(group[0]).size * COST_PER_EXPRESSION_NODE,
      positions: used.map((column) => columns.indexOf(column)),
      // The scan has already evaluated a comparison's other side, to skip blocks by it.
      isHarmless: group.every(cannotFail) || (shortcut !== undefined && asComparison(group[0]) !== undefined),
      shortcut: shortcut && { ...shortcut, operands: new Evaluator(compiler, shortcut.operands) },
    };
  });
}

/** A comparison of integers that are simply read, which is cheap and cannot fail. */
function isPlainComparison(test: Expr): boolean {
  if (test.kind !== "Call" || !test.fn.comparison || test.args[0].type.representation !== "integer")
    return false;
  return test.args
    .map(withoutRelabels)
    .every(({ kind }) => kind === "Column" || kind === "Constant" || kind === "Parameter");
}

/** Plain comparisons of the same columns, such as the two ends of a range, go with the first of them. */
function groupByColumns(conjuncts: readonly Expr[]): Expr[][] {
  const groups = new Map<unknown, Expr[]>();
  for (const conjunct of conjuncts) {
    const key = isPlainComparison(conjunct) ? [...factsOf(conjunct).columns].join() : conjunct;
    groups.set(key, [...(groups.get(key) ?? []), conjunct]);
  }
  return [...groups.values()];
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
