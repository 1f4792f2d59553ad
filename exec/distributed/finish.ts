// The operators of a DistributedApply's map that lie above its union, such as an aggregate or a Top.
// They run on the caller, once for each input row, over the matches that the batch's calls found for it.
import type { DistributedUnion, Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Row } from "../../sql/core/value.js";
import { rowsOf } from "../../sql/data/batch.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { consume, type Run } from "../run.js";
import type { Matches } from "./matches.js";

/** Gives rows tagged as matches are. `bind` makes an input row's columns the outer references. */
export type Finish = (run: Run, matches: Matches, bind: (row: number) => void) => Task<Row[]>;

export function compileFinish(compiler: Compiler, map: Plan, union: DistributedUnion): Finish {
  const originals = new Map<Plan, Plan>();
  function overFeed(plan: Plan): Plan {
    if (plan === union || !("input" in plan)) return { kind: "Feed", columns: outputColumns(union) };
    const copy = { ...plan, input: overFeed(plan.input) };
    originals.set(copy, plan);
    return copy;
  }
  const operator = compiler.operator(overFeed(map));
  return function* (run, matches, bind) {
    for (const [copy, original] of run.profile ? originals : []) run.profile!.share(copy, original);
    const finished: Row[] = [];
    const { feed } = run;
    for (let row = 0; row < matches.inputRows; row++) {
      const own = matches.of(row);
      bind(row);
      run.feed = own.count > 0 ? [own] : [];
      yield* consume(operator(run), (batch) => {
        for (const values of rowsOf(batch)) finished.push([row, ...values]);
      });
      if (run.shouldPause(own.count)) yield* pause();
    }
    run.feed = feed;
    return finished;
  };
}
