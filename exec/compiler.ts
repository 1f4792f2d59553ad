// Cuts a plan into pipelines. Code is generated later, when a pipeline meets its first batch.
import { columnRef, type Expr } from "../planner/plan/expr.js";
import type { Modify } from "../planner/plan/modify.js";
import type { Plan } from "../planner/plan/plan.js";
import { outputColumns } from "../planner/plan/walk.js";
import { unreachable } from "../sql/core/errors.js";
import { columnPicker, type Stream } from "../sql/data/batch.js";
import { Wait } from "../sql/tasks/task.js";
import { mayBeScattered, scatteredOperator } from "./aggregate/scattered.js";
import { distributedApplyOperator } from "./distributed/apply.js";
import { broadcastOperator } from "./distributed/broadcast.js";
import { unionPipeline } from "./distributed/union.js";
import { modifyOperator } from "./dml/modify.js";
import { externalScanPipeline } from "./external/scan.js";
import { joinPipeline } from "./join/join.js";
import { cteScanOperator, recursiveUnionOperator, withOperator } from "./operators/cte.js";
import { lockRowsOperator } from "./operators/lock-rows.js";
import { scanPipeline } from "./operators/scan.js";
import { unionAllOperator } from "./operators/set-operations.js";
import { functionScanOperator, valuesOperator } from "./operators/values.js";
import { gateOperator, limitStage } from "./pipeline/limit.js";
import { outputSink } from "./pipeline/output.js";
import {
  compilePipeline,
  sourcePipeline,
  sourcePosition,
  withStage,
  type Pipeline,
} from "./pipeline/pipeline.js";
import { applyStage, countingStage, filterStage, projectStage } from "./pipeline/stages.js";
import { operatorsIn, timed } from "./profile.js";
import type { Operator } from "./run.js";
import { sortOperator } from "./sort/sort.js";
import { topOperator } from "./sort/top.js";
import { spillingAggregateOperator } from "./spill/aggregate.js";
import { distinctOperator } from "./spill/distinct.js";
import { setOperationOperator } from "./spill/set-operation.js";
import { windowOperator } from "./window/window.js";

export class Compiler {
  readonly #compiled = new Map<unknown, unknown>();

  constructor(
    readonly profiled: boolean,
    /** Whether what is being compiled is somewhere below a Limit. */
    public isUnderLimit = false,
  ) {}

  /** Gives batches of `outputs`, by default the plan's own columns. `lazy` says that not all rows may be wanted. */
  operator(
    plan: Plan,
    outputs: readonly Expr[] = outputColumns(plan).map(columnRef),
    lazy = false,
  ): Operator {
    const operator = this.output(this.pipeline(plan, lazy), outputs, lazy);
    return this.profiled ? timed(plan, operator) : operator;
  }

  output(pipeline: Pipeline, outputs: readonly Expr[], lazy: boolean): Operator {
    const positions = outputs.map((output) => sourcePosition(pipeline, output));
    const onlyPicks =
      !positions.includes(-1) && pipeline.stages.every((stage) => stage.onlyRenames ?? stage.isDoneBySieve);
    const pick = columnPicker(positions);
    if (!onlyPicks || pipeline.sieved) {
      const sink = outputSink(outputs, lazy);
      return compilePipeline(this, pipeline, onlyPicks ? { ...sink, shortcut: pick } : sink);
    }
    if (
      positions.length === pipeline.columns.length &&
      positions.every((position, index) => position === index)
    )
      return pipeline.source;
    return function* (run): Stream {
      for (const item of pipeline.source(run)) yield item instanceof Wait ? item : pick(item);
    };
  }

  pipeline(plan: Plan, lazy: boolean): Pipeline {
    const pipeline = this.#pipeline(plan, lazy);
    return this.profiled ? withStage(pipeline, countingStage(plan)) : pipeline;
  }

  #pipeline(plan: Plan, lazy: boolean): Pipeline {
    switch (plan.kind) {
      case "Scan":
        return scanPipeline(this, plan);
      case "DistributedUnion":
        return unionPipeline(this, plan, lazy);
      case "ExternalScan":
        return externalScanPipeline(this, plan);
      case "Filter":
        if (plan.input.kind === "ExternalScan") return externalScanPipeline(this, plan.input, plan.predicate);
        return withStage(this.pipeline(plan.input, lazy), filterStage(plan.predicate));
      case "Project":
        return withStage(this.pipeline(plan.input, lazy), projectStage(plan.assignments));
      case "Join":
        return joinPipeline(this, plan, lazy);
      case "Apply":
        return withStage(this.pipeline(plan.input, lazy), applyStage(this, plan));

      case "Limit": {
        if (plan.isGate) return sourcePipeline(plan, gateOperator(this, plan, lazy));
        const { isUnderLimit } = this;
        this.isUnderLimit = true;
        const input = this.pipeline(plan.input, true);
        this.isUnderLimit = isUnderLimit;
        return withStage(input, limitStage(this, plan));
      }
      default:
        return sourcePipeline(plan, this.#source(plan, lazy));
    }
  }

  #source(
    plan: Exclude<
      Plan,
      {
        kind:
          "Scan" | "ExternalScan" | "DistributedUnion" | "Filter" | "Project" | "Join" | "Apply" | "Limit";
      }
    >,
    lazy: boolean,
  ): Operator {
    switch (plan.kind) {
      case "Values":
        return valuesOperator(this, plan);
      case "FunctionScan":
        return functionScanOperator(this, plan);
      case "Feed":
        return function* (run): Stream {
          yield* run.feed!;
        };
      case "Aggregate":
        return mayBeScattered(plan, lazy)
          ? scatteredOperator(this, plan)
          : spillingAggregateOperator(this, plan);
      case "Distinct":
        return mayBeScattered(plan, lazy)
          ? scatteredOperator(this, plan)
          : distinctOperator(this, plan, lazy);
      case "SetOperation":
        return setOperationOperator(this, plan);
      case "Window":
        return windowOperator(this, plan);
      case "Sort":
        return sortOperator(this, plan);
      case "Top":
        return topOperator(this, plan);
      case "UnionAll":
        return unionAllOperator(this, plan, lazy);
      case "With":
        return withOperator(this, plan, lazy);
      case "CteScan":
        return cteScanOperator(plan);
      case "RecursiveUnion":
        return recursiveUnionOperator(this, plan);

      case "DistributedApply":
        return distributedApplyOperator(this, plan, this.isUnderLimit);
      case "Broadcast":
        return broadcastOperator(plan);
      case "LockRows":
        return lockRowsOperator(this, plan, this.isUnderLimit);
      case "Modify":
        return modifyOperator(this, plan);
      default:
        return unreachable(plan);
    }
  }

  /** The statement's Modify nodes on one table. Each adds itself. */
  writersOf(table: number): Set<Modify> {
    return this.once(table, () => new Set());
  }

  /** For what the variants of a loop share. */
  once<T>(key: unknown, compile: () => T): T {
    if (!this.#compiled.has(key)) this.#compiled.set(key, compile());
    return this.#compiled.get(key) as T;
  }

  /** Whether it reads no CTE from outside itself, whose rows might differ the next time that it runs. */
  isSelfContained(plan: Plan): boolean {
    const operators = operatorsIn(plan);
    const defined = new Set(
      operators.flatMap((operator) =>
        operator.kind === "With" || operator.kind === "RecursiveUnion" ? [operator.id] : [],
      ),
    );
    return operators.every((operator) => operator.kind !== "CteScan" || defined.has(operator.id));
  }
}
