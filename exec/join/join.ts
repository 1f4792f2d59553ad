// Hash joins. Most are a stage of their left input's pipeline. Those that give rows of the hash table
// after the last probe end that pipeline, and are the source of the next.
import { columnRef } from "../../planner/plan/expr.js";
import type { Join } from "../../planner/plan/plan.js";
import { freeColumns, outerReferences, outputColumns } from "../../planner/plan/walk.js";
import { BATCH_ROWS, type Stream } from "../../sql/data/batch.js";
import type { Vector } from "../../sql/data/vector.js";
import type { Compiler } from "../compiler.js";
import { buildOncePerCall } from "../distributed/broadcast.js";
import { sourcePipeline, type Pipeline } from "../pipeline/pipeline.js";
import type { Operator } from "../run.js";
import { sidesOf } from "../spill/chunked-join.js";
import { Detour } from "../spill/detour.js";
import { compileBuild, type Build } from "./build.js";
import type { JoinTable } from "./join-table.js";
import { withProbe, type Probe } from "./probe.js";

export function joinPipeline(compiler: Compiler, plan: Join, lazy: boolean): Pipeline {
  const { type } = plan;
  if (plan.build === "left") return sourcePipeline(plan, markingJoin(compiler, plan, "none"));
  if (type === "right" || type === "full")
    return sourcePipeline(plan, markingJoin(compiler, plan, type === "full" ? "left" : "inner"));
  const probe = probeFor(compiler, plan, type);
  const reusable = isReusable(compiler, plan) ? reused(probe.build) : probe.build;
  const build = plan.right.kind === "Broadcast" ? buildOncePerCall(plan.right, probe.build) : reusable;
  return withProbe(compiler.pipeline(plan.left, lazy), { ...probe, build });
}

function probeFor(compiler: Compiler, plan: Join, type: Probe["type"]): Probe {
  const { built, probing } = sidesOf(plan);
  const buildKeys = plan.keys.map((key) => ({ value: key[built], nullsMatch: key.nullsMatch ?? false }));
  return {
    type,
    build: compileBuild(compiler, plan, buildKeys, type === "left" || type === "single"),
    keys: plan.keys.map((key) => key[probing]),
    columns: outputColumns(plan[built]),
    condition: plan.condition,
    mark: plan.mark,
    nullAware: plan.nullAware,
    marksMatches: false,
  };
}

/** Whether a join that runs many times, under an Apply or in a recursion, may keep its first hash table. */
function isReusable(compiler: Compiler, { right, keys }: Join): boolean {
  const own = new Set(outputColumns(right).map(({ id }) => id));
  const keysAreOwn = keys.every((key) => [...freeColumns(key.right)].every((id) => own.has(id)));
  return keysAreOwn && outerReferences(right).size === 0 && compiler.isSelfContained(right);
}

function reused(build: Build): Build {
  return function* (run) {
    const table = (run.kept.get(build) as JoinTable | undefined) ?? (yield* build(run));
    if (!(table instanceof Detour)) run.kept.set(build, table);
    return table;
  };
}

function markingJoin(compiler: Compiler, plan: Join, type: Probe["type"]): Operator {
  const probe = probeFor(compiler, plan, type);
  const marking: Probe = {
    ...probe,
    marksMatches: true,
    *build(run) {
      return run.kept.get(probe) as JoinTable;
    },
  };
  const probing = plan.build === "left" ? plan.right : plan.left;
  const outputs = type === "none" ? [] : outputColumns(plan).map(columnRef);
  const matches = compiler.output(withProbe(compiler.pipeline(probing, false), marking), outputs, false);
  const paddingWidth = type === "none" ? 0 : outputColumns(plan.left).length;
  return function* (run): Stream {
    const table = yield* probe.build(run);
    if (table instanceof Detour)
      return yield* table.processAll(compiler.once(probe, () => compiler.operator(probing))(run));
    table.matched = new Uint8Array(table.end + 1);
    run.kept.set(probe, table);
    yield* matches(run);
    run.kept.delete(probe);
    const nulls: Vector = { kind: "dictionary", codes: new Uint8Array(table.end), entries: [null] };
    yield* markedRows(table, plan.type === "semi" ? 1 : 0, [
      ...new Array<Vector>(paddingWidth).fill(nulls),
      ...table.vectors,
    ]);
  };
}

function* markedRows({ matched, end }: JoinTable, mark: number, columns: readonly Vector[]): Stream {
  for (let row = 0; row < end;) {
    const selection = new Int32Array(Math.min(BATCH_ROWS, end - row));
    let count = 0;
    for (; row < end && count < selection.length; row++) {
      if (matched![row] === mark) selection[count++] = row;
    }
    if (count > 0) yield { columns, count, offset: 0, selection };
  }
}
