// A worker's own copy of a pipeline, made from its recipe by the same code that made the original.
import type { Aggregate } from "../../planner/plan/plan.js";
import { withColumns, type Batch, type Stream } from "../../sql/data/batch.js";
import { Aggregation } from "../aggregate/aggregation.js";
import { Frame } from "../codegen/frame.js";
import { Compiler } from "../compiler.js";
import type { FragmentCaller } from "../engine.js";
import { JoinTable, type JoinTableContents } from "../join/join-table.js";
import { probeStage } from "../join/probe.js";
import { outputSink } from "../pipeline/output.js";
import { compilePipeline, withStage, type Driver, type Pipeline } from "../pipeline/pipeline.js";
import { withSievedFilter } from "../pipeline/sieve.js";
import { filterStage, projectStage } from "../pipeline/stages.js";
import { Run } from "../run.js";
import { compactBatch } from "../../sql/data/compact.js";
import type { PassArguments, PipelineRecipe, StageRecipe } from "./protocol.js";

export interface WorkerPass {
  /** Of its input. */
  readonly width: number;
  run(batches: readonly Batch[]): Batch[];
  finish(): Batch[];
}

function absent(): never {
  throw new Error("a worker's pipeline reads no data of its own");
}

const NO_CALLER: FragmentCaller = { call: absent };

export class WorkerPipeline {
  readonly #drive: Driver;
  readonly #aggregation: Aggregation | undefined;

  constructor(readonly recipe: PipelineRecipe) {
    const compiler = new Compiler(false);
    const { columns, stages, sink } = recipe;
    const pipeline = stages.reduce<Pipeline>((built, stage) => extend(compiler, built, stage), {
      source: absent,
      columns,
      stages: [],
    });
    this.#aggregation =
      sink.kind === "aggregate"
        ? new Aggregation(compiler, { ...sink.plan, phase: "local" } as Aggregate)
        : undefined;
    const outputs = outputSink(sink.kind === "output" ? sink.outputs : [], false);
    const shortcut = sink.kind === "selection" ? (batch: Batch) => batch : undefined;
    this.#drive = compilePipeline(compiler, pipeline, this.#aggregation?.sink ?? { ...outputs, shortcut });
  }

  open(
    { parameters, outer, environment }: PassArguments,
    tables: readonly (JoinTableContents | undefined)[],
  ): WorkerPass {
    const run = new Run(parameters, environment, NO_CALLER);
    run.outer = outer;
    run.pauses = false;
    const groups = this.#aggregation?.open();
    const frame = new Frame(run);
    frame.states.push(...tables.map((contents) => contents && JoinTable.fromContents(contents)), groups);
    const outputsOf = (batches: readonly Batch[]): Batch[] =>
      collect(this.#drive(run, groups, batches, frame));
    const givesSelections = this.recipe.sink.kind === "selection";
    return {
      width: this.recipe.columns.length,
      run: (batches) =>
        givesSelections
          ? batches.map((batch) => selectionOf(outputsOf([batch])[0]))
          : outputsOf(batches).map(compactBatch),
      finish: () => collect(this.#aggregation!.results(run, groups!)),
    };
  }
}

function extend(compiler: Compiler, pipeline: Pipeline, stage: StageRecipe): Pipeline {
  switch (stage.kind) {
    case "sieve":
      return withSievedFilter(compiler, pipeline, stage.conjuncts);
    case "filter":
      return withStage(pipeline, filterStage(stage.predicate));
    case "project":
      return withStage(pipeline, projectStage(stage.assignments));
    case "probe":
      return withStage(pipeline, probeStage({ ...stage.probe, build: absent }));
  }
}

const collect = (stream: Stream): Batch[] => [...stream] as Batch[];

/** A batch without its columns, which the main thread has. */
function selectionOf(batch: Batch | undefined): Batch {
  if (!batch) return { columns: [], count: 0, offset: 0, selection: null };
  const { selection, offset, count } = batch;
  return selection
    ? { columns: [], count, offset: 0, selection: selection.subarray(offset, offset + count) }
    : withColumns(batch, []);
}
