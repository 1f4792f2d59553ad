// A worker's own copy of a pipeline, made from its recipes by the same code that made the original.
import type { Aggregate } from "../../planner/plan/plan.js";
import { unpack } from "../../sql/core/portable.js";
import type { Batch, Stream } from "../../sql/data/batch.js";

import type { Task } from "../../sql/tasks/task.js";
import { Aggregation, type Groups } from "../aggregate/aggregation.js";
import { Frame } from "../codegen/frame.js";
import { Compiler } from "../compiler.js";
import type { FragmentCaller } from "../engine.js";
import { probeStage } from "../join/probe.js";
import { outputSink } from "../pipeline/output.js";
import { compilePipeline, withStage, type Driver, type Pipeline } from "../pipeline/pipeline.js";
import { filterStage, projectStage } from "../pipeline/stages.js";
import { Run } from "../run.js";
import { withSievedFilter } from "../sieve/filter.js";
import type { KeySet } from "../sieve/key-set.js";
import { Sieve } from "../sieve/sieve.js";
import { compileTests, type Test } from "../sieve/test.js";
import type { LoopRecipe, PassArguments, Request, SieveRecipe, StageRecipe } from "./protocol.js";
import { openTable } from "./shared-table.js";

function absent(): never {
  throw new Error("a worker's pipeline reads no data of its own");
}

const NO_CALLER: FragmentCaller = { call: absent };

/** Nothing on a worker waits or pauses. */
export const resultOf = <T>(task: Task<T>): T => task.next().value as T;
export const collect = (stream: Stream): Batch[] => [...stream] as Batch[];

export function runOnWorker({ parameters, outer, environment }: PassArguments): Run {
  const run = new Run(parameters, environment, NO_CALLER);
  run.outer = outer;
  run.pauses = false;
  return run;
}

function extend(pipeline: Pipeline, stage: StageRecipe): Pipeline {
  switch (stage.kind) {
    case "sieve":
      return withSievedFilter(pipeline, stage.conjuncts);
    case "filter":
      return withStage(pipeline, filterStage(stage.predicate));
    case "project":
      return withStage(pipeline, projectStage(stage.assignments));
    case "probe":
      return withStage(pipeline, probeStage({ ...stage.probe, build: absent }));
  }
}

interface WorkerLoop {
  readonly drive: Driver;
  readonly aggregation: Aggregation | undefined;
}

export class WorkerPipeline {
  readonly tests: readonly Test[];
  readonly #compiler = new Compiler(false);
  #loop: WorkerLoop | undefined;

  constructor(readonly recipe: SieveRecipe) {
    this.tests = compileTests(this.#compiler, recipe, recipe.sieved);
  }

  loopFrom(packedRecipe: Uint8Array): WorkerLoop {
    return (this.#loop ??= this.#compileLoop(unpack<LoopRecipe>(packedRecipe)));
  }

  #compileLoop({ stages, sink }: LoopRecipe): WorkerLoop {
    const pipeline = stages.reduce(extend, { source: absent, columns: this.recipe.columns, stages: [] });
    if (sink.kind === "output")
      return {
        drive: compilePipeline(this.#compiler, pipeline, outputSink(sink.outputs, false)),
        aggregation: undefined,
      };
    const aggregation = new Aggregation(this.#compiler, { ...sink.plan, phase: "local" } as Aggregate);
    return { drive: compilePipeline(this.#compiler, pipeline, aggregation.sink), aggregation };
  }
}

export class WorkerPass {
  readonly #frame: Frame;
  readonly #sieve: Sieve;
  #loop: WorkerLoop | undefined;
  #groups: Groups | undefined;

  constructor(
    readonly pipeline: WorkerPipeline,
    given: PassArguments,
    keySets: readonly (KeySet | undefined)[],
  ) {
    const run = runOnWorker(given);
    this.#frame = new Frame(run);
    this.#sieve = resultOf(Sieve.open(run, pipeline.tests, pipeline.recipe.joinFilters, keySets));
  }

  openLoop({ recipe, tables, groupBytes }: Extract<Request, { kind: "openLoop" }>): void {
    this.#loop = this.pipeline.loopFrom(recipe);
    this.#groups = this.#loop.aggregation?.open(groupBytes);
    this.#frame.states.push(...tables.map((table) => table && openTable(table)), this.#groups);
  }

  sift(batch: Batch, holes: Int32Array | undefined): Batch {
    return resultOf(this.#sieve.sift(batch, holes));
  }

  /** An aggregate gives the states of its groups when they have grown too many, and otherwise nothing. */
  run(passed: Batch): Batch[] {
    const frame = this.#frame;

    const outputs = collect(this.#loop!.drive(frame.run, this.#groups, [passed], frame, true));

    if (!this.#groups) return outputs;
    return outputs.length > 0 ? this.takeGroups() : [];
  }

  takeGroups(): Batch[] {
    return collect(this.#loop!.aggregation!.takeStates(this.#frame.run, this.#groups!));
  }
}
