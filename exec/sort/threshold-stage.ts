// Drops the rows of a join that a Top no longer wants, before their columns are gathered.
import { columnRef } from "../../planner/plan/expr.js";
import type { Plan, SortKey } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import { js } from "../codegen/code.js";
import type { Compiler } from "../compiler.js";
import { withStage, type Stage } from "../pipeline/pipeline.js";
import type { Operator } from "../run.js";

/** What a Top keeps in its Run, under its own plan. */
export interface BestSoFar {
  /** The keys of the last row that is still wanted. */
  readonly threshold: readonly Value[] | undefined;
}

function thresholdStage(top: Plan, { column, descending }: SortKey): Stage<BestSoFar> {
  return {
    // A worker does not learn the threshold, and passes every row.
    recipe: { kind: "project", assignments: [] },
    *open(run) {
      return run.kept.get(top) as BestSoFar;
    },
    emit(loop, best, emitRest) {
      const last = loop.hoisted(js`${best}.threshold?.[0] ?? NaN`);
      const { code } = loop.column(column.id);
      loop.block(js`if (${code} === null || !(${code} ${descending ? js`<` : js`>`} ${last}))`, emitRest);
    },
  };
}

const endsInJoin = (plan: Plan): boolean =>
  plan.kind === "Join" || ((plan.kind === "Project" || plan.kind === "Filter") && endsInJoin(plan.input));

/** Undefined if the Top's input gains nothing from its threshold. */
export function inputWithThreshold(
  compiler: Compiler,
  top: Extract<Plan, { kind: "Top" }>,
  first: SortKey,
): Operator | undefined {
  if (compiler.profiled || first.column.type.representation !== "integer" || !endsInJoin(top.input))
    return undefined;
  const pipeline = withStage(compiler.pipeline(top.input, false), thresholdStage(top, first));
  return compiler.output(pipeline, outputColumns(top.input).map(columnRef), false);
}
