import type { KeyFilter } from "../../planner/plan/plan.js";
import { extractRanges } from "../../planner/ranges/extract.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { ALL_KEYS, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { Evaluator } from "../codegen/evaluator.js";
import type { Compiler } from "../compiler.js";
import type { Run } from "../run.js";

const EVERYTHING: readonly KeyRange[] = [ALL_KEYS];

/** The keys that a filter leaves, given a run's parameters and outer references. Used as an Evaluator is. */
export class KeyRanges {
  readonly operands: Evaluator;

  constructor(
    compiler: Compiler,
    readonly index: IndexLayout,
    readonly filter: KeyFilter | undefined,
  ) {
    this.operands = new Evaluator(compiler, filter?.operands ?? []);
  }

  immediately(run: Run): readonly KeyRange[] | undefined {
    if (!this.filter) return EVERYTHING;
    const operands = this.operands.immediately(run);
    return operands && extractRanges(this.index, this.filter.tree, operands);
  }

  *evaluate(run: Run): Task<readonly KeyRange[]> {
    return extractRanges(this.index, this.filter!.tree, yield* this.operands.evaluate(run));
  }
}
