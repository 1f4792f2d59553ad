// Reads one index on this shard. The scan's filter is the first stage of its pipeline.
import { conjunctsOf } from "../../planner/expressions/build.js";
import { isRepeatable } from "../../planner/expressions/facts.js";
import { asComparisonOn } from "../../planner/expressions/match.js";
import type { ColumnId, Expr } from "../../planner/plan/expr.js";
import type { Scan } from "../../planner/plan/plan.js";
import { outerReferences } from "../../planner/plan/walk.js";
import type { Comparison } from "../../sql/core/function.js";
import type { Integer, Value } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { intersectRanges, type KeyRange } from "../../sql/data/key.js";
import type { WantedValues } from "../../storage/store.js";
import { Evaluator } from "../codegen/evaluator.js";
import { withoutRelabels } from "../codegen/traits.js";
import type { Compiler } from "../compiler.js";
import type { ColumnBounds } from "../engine.js";
import { outputSink } from "../pipeline/output.js";
import {
  compilePipeline,
  sourcePipeline,
  type Driver,
  type Pipeline,
  type ScanSource,
} from "../pipeline/pipeline.js";
import { Run } from "../run.js";
import { withSievedFilter } from "../sieve/filter.js";
import { KeyRanges } from "./key-ranges.js";
import { skipOverPrefixes } from "./skip-scan.js";

/** A conjunct of the filter that compares an integer column with something that is the same for every row. */
interface Limit {
  readonly position: number;
  readonly comparison: Comparison;
  readonly operand: Expr;
}

export function scanPipeline(compiler: Compiler, plan: Scan): Pipeline {
  const keyRanges = new KeyRanges(compiler, plan.index, plan.keyFilter);
  const positions = plan.columns.map(({ position }) => position);
  const limits = limitsOf(plan);
  const limitValues = new Evaluator(
    compiler,
    limits.map(({ operand }) => operand),
  );
  const isCorrelated = outerReferences(plan).size > 0;
  let recheck: Driver | undefined;

  function read(
    run: Run,
    ranges: readonly KeyRange[],
    values: readonly Value[],
    wanted?: readonly WantedValues[],
    isProbe = false,
  ): Stream {
    const { reader, ranges: held } = run.shard!;
    const outer = isCorrelated && plan.filter ? run.outer.slice() : run.outer;
    return reader.scan({
      index: plan.index,
      positions,
      ranges: intersectRanges(ranges, held),
      order: plan.skipLength && plan.order === "any" ? "forward" : plan.order,
      bounds: isProbe ? [] : boundsOf(limits, values),
      threshold: plan.skipLength ? undefined : run.thresholds?.get(plan),
      wanted,
      mayPass:
        plan.filter &&
        ((rows) =>
          mayPass(
            (recheck ??= compilePipeline(compiler, pipeline, outputSink([], false))),
            run,
            outer,
            rows,
          )),
      counters: run.profile?.open(plan),
    });
  }

  function* evaluateAndRead(run: Run, wanted: readonly WantedValues[] | undefined): Stream {
    yield* read(
      run,
      keyRanges.immediately(run) ?? (yield* keyRanges.evaluate(run)),
      yield* limitValues.evaluate(run),
      wanted,
    );
  }

  function* skipScan(run: Run): Stream {
    const operands = yield* keyRanges.operands.evaluate(run);
    const values = yield* limitValues.evaluate(run);
    yield* skipOverPrefixes(plan, operands, (ranges, isProbe) =>
      read(run, ranges, values, undefined, isProbe),
    );
  }

  const unfiltered: ScanSource = (run, wanted) => {
    if (plan.skipLength) return skipScan(run);
    const values = limitValues.immediately(run);
    const ranges = values && keyRanges.immediately(run);
    return ranges ? read(run, ranges, values, wanted) : evaluateAndRead(run, wanted);
  };
  const pipeline = filteredScan(plan, unfiltered);
  return plan.leavesFilter ? sourcePipeline(plan, (run) => unfiltered(run, undefined)) : pipeline;
}

/** `unfiltered` gives the rows of the scan's key ranges. */
export function filteredScan(plan: Scan, unfiltered: ScanSource): Pipeline {
  const pipeline = { ...sourcePipeline(plan, (run) => unfiltered(run, undefined)), scan: unfiltered };
  if (!plan.filter) return pipeline;
  return withSievedFilter(
    { ...pipeline, repeatingColumns: leadingKeyColumns(plan) },
    conjunctsOf(plan.filter),
  );
}

/** Errs towards yes: a filter that fails, or would wait, might have passed. */
function mayPass(filter: Driver, original: Run, outer: Value[], rows: Batch): boolean {
  const run = new Run(original.parameters, original.environment, original.caller);
  run.outer = outer;
  run.pauses = false;
  const passing = filter(run, undefined, [rows]);
  try {
    return !passing.next().done;
  } catch {
    return true;
  } finally {
    passing.return();
  }
}

/** Those before the last, apart from types in which `===` does not tell whether values are the same. */
function leadingKeyColumns({ index, columns }: Scan): Set<ColumnId> {
  const positions = index.key.slice(0, -1).map(({ position }) => position);
  const leading = columns.filter(
    ({ column, position }) =>
      positions.includes(position) && ["integer", "text"].includes(column.type.representation),
  );
  return new Set(leading.map(({ column }) => column.id));
}

function limitsOf({ filter, columns }: Scan): Limit[] {
  const positionOf = new Map(columns.map(({ column, position }) => [column.id, position]));
  return conjunctsOf(filter).flatMap((conjunct) => {
    const parts = asComparisonOn(conjunct, new Set(positionOf.keys()));
    if (!parts || parts.comparison === "<>" || !isRepeatable(parts.right)) return [];
    const column = withoutRelabels(parts.left);
    if (column.kind !== "Column" || column.type.representation !== "integer") return [];
    return [{ position: positionOf.get(column.id)!, comparison: parts.comparison, operand: parts.right }];
  });
}

function boundsOf(limits: readonly Limit[], values: readonly Value[]): ColumnBounds[] {
  const bounds: ColumnBounds[] = [];
  limits.forEach(({ position, comparison }, index) => {
    const value = values[index] as Integer | null;
    if (value === null) return;
    bounds.push({
      position,
      min: comparison.startsWith("<") ? -Infinity : value,
      max: comparison.startsWith(">") ? Infinity : value,
    });
  });
  return bounds;
}
