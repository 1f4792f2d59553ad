// What a pipeline asks of its sieve: a scan's filter, and the keys of the joins above it.
import { isRepeatable } from "../../planner/expressions/facts.js";
import type { Expr } from "../../planner/plan/expr.js";
import { js } from "../codegen/code.js";
import { emitRequirement } from "../codegen/expression.js";
import { mayWait } from "../codegen/traits.js";
import { sourcePosition, type Pipeline, type Stage } from "../pipeline/pipeline.js";

/** Adds a filter to a pipeline that has no stage yet. The row loop tests small batches, and what may suspend. */
export function withSievedFilter(pipeline: Pipeline, conjuncts: readonly Expr[]): Pipeline {
  const firstLeft = conjuncts.findIndex((conjunct) => !isRepeatable(conjunct) || mayWait(conjunct));
  const sieved = firstLeft < 0 ? conjuncts : conjuncts.slice(0, firstLeft);
  const stage: Stage = {
    recipe: { kind: "sieve", conjuncts },
    isDoneBySieve: firstLeft < 0,
    isRowwise: firstLeft < 0,
    emit(loop, _state, emitRest) {
      loop.exitableBlock((reject) => {
        if (!loop.sample.isSieved)
          loop.block(js`if (!${loop.hoisted(js`frame.isSieved`)})`, () => {
            loop.withoutMemoizing(() =>
              sieved.forEach((conjunct) => emitRequirement(loop, conjunct, reject)),
            );
          });
        for (const conjunct of conjuncts.slice(sieved.length)) emitRequirement(loop, conjunct, reject);
        emitRest();
      });
    },
  };
  return { ...pipeline, stages: [stage], sieved };
}

/** For a pipeline whose next stage drops the rows whose `keys` are not in its hash table. */
export function withJoinFilters(pipeline: Pipeline, keys: readonly Expr[]): Pipeline {
  const { stages, readsBlocks, joinFilters = [] } = pipeline;
  if (!readsBlocks || !stages.every(({ isRowwise }) => isRowwise)) return pipeline;
  const added = keys.flatMap((key, part) => {
    const position = key.type.representation === "integer" ? sourcePosition(pipeline, key) : -1;
    return position < 0 ? [] : [{ position, stage: stages.length, part }];
  });
  return added.length > 0 ? { ...pipeline, joinFilters: [...joinFilters, ...added] } : pipeline;
}
