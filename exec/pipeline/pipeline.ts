// A pipeline is a source of batches, stages that each row passes through, and a sink. The stages and the
// sink become one generated loop. The generator here drives it between batches, and is where it pauses.
import type { Column, ColumnId, Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import { trimSelection } from "../../sql/data/selection.js";
import type { Vector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { WantedValues } from "../../storage/store.js";
import type { Code } from "../codegen/code.js";
import { Frame } from "../codegen/frame.js";
import { withoutRelabels } from "../codegen/traits.js";
import type { Compiler } from "../compiler.js";
import type { SinkRecipe, StageRecipe } from "../parallel/protocol.js";
import { SharedPass } from "../parallel/shared-pass.js";
import { SharedPipeline } from "../parallel/shared-pipeline.js";
import type { Operator, Run } from "../run.js";

import { prefetch } from "../sieve/kernels.js";
import { wantedKeys, type JoinFilter } from "../sieve/join-filter.js";
import type { KeySet } from "../sieve/key-set.js";
import { Sieve } from "../sieve/sieve.js";
import { compileTests, type Test } from "../sieve/test.js";
import { Detour, takeDetour } from "../spill/detour.js";
import type { Loop } from "./loop.js";

import { Variants } from "./variants.js";

/** A shorter pipeline does not so much as ask whether worker threads would pay. */
const MIN_SHARED_ROWS = 16_384;
const MAX_ROWS_NOT_WORTH_KEY_SETS = 256;

export interface Stage<State = unknown> {
  /** The columns that it passes on under new ids, from the new id to the old. */
  readonly renames?: ReadonlyMap<ColumnId, ColumnId>;
  /** Set if that is all that it does, which needs no loop. */
  readonly onlyRenames?: boolean;
  /** Set if it has nothing to do for a batch that has been through the sieve. */
  readonly isDoneBySieve?: boolean;
  /** Set if what it does with a row affects no other, so that a row which a later stage drops may be dropped before it. */
  readonly isRowwise?: boolean;
  /** With one, a worker thread can run it. */
  readonly recipe?: StageRecipe;
  /** Runs before the first row. */
  open?(run: Run): Task<State | Detour>;
  /** Whether no row can pass, so that the source need not be read. */
  blocksAll?(state: State): boolean;
  /** For a join: the values that a part of its key has, or a few more. */
  keySet?(state: State, part: number): KeySet | undefined;
  /** At most how many rows it looks at for one of its input's. Defaults to 1. */
  fanOut?(state: State): number;
  /** Vectors that it reads, and a number for whatever else `emit` takes from `sample`. Code is generated for each combination. */
  vectors?(state: State): readonly Vector[];
  variant?(state: State): number;
  /** `state` is the State at run time, and `emitRest` emits what happens to each row that it passes on. */
  emit(loop: Loop, state: Code, emitRest: () => void, sample: State): void;
}

export interface Sink {
  /** Past this many rows for one source row, the loop must be able to suspend within that row. */
  readonly maxFanOut: number;
  /** Set if a batch that has been through the sieve needs no loop, only this. */
  readonly shortcut?: (batch: Batch) => Batch;
  readonly recipe?: SinkRecipe;
  /** For a sink that keeps state: how much of it there is, and how to add a worker's to it. */
  heldRows?(state: unknown): number;
  merge?(run: Run, state: unknown, partial: readonly Batch[]): Stream;
  /** Emits what happens to each row. It may give an emitter for what follows the loop. */
  emit(loop: Loop, state: Code): (() => void) | undefined;
}

export type ScanSource = (run: Run, wanted: readonly WantedValues[] | undefined) => Stream;

export interface Pipeline {
  readonly source: Operator;
  /** The source, if it is a scan, which can skip blocks. */
  readonly scan?: ScanSource;
  /** Those of the source's batches. */
  readonly columns: readonly Column[];
  readonly stages: readonly Stage[];
  /** What its sieve tests. */
  readonly sieved?: readonly Expr[];
  readonly joinFilters?: readonly JoinFilter[];
  /** See `Emitter.repeatingColumns`. */
  readonly repeatingColumns?: ReadonlySet<ColumnId>;
  /** Whether the source gives blocks' own vectors, which later runs will meet again. */
  readonly readsBlocks?: boolean;
}

export function sourcePipeline(plan: Plan, source: Operator): Pipeline {
  return { source, columns: outputColumns(plan), stages: [], readsBlocks: givesBlocks(plan) };
}

function givesBlocks(plan: Plan): boolean {
  if (plan.kind === "Project")
    return plan.assignments.every(({ value }) => value.kind === "Column") && givesBlocks(plan.input);
  return plan.kind === "Scan" || (plan.kind === "DistributedUnion" && givesBlocks(plan.input));
}

export function withStage<State>(pipeline: Pipeline, stage: Stage<State>): Pipeline {
  return { ...pipeline, stages: [...pipeline.stages, stage] };
}

/**
 * Streams whatever batches the sink gives. `input` replaces the pipeline's source, and `opened` goes on with an earlier
 * pass. `isSieved` says that the input has been through the sieve.
 */
export type Driver = (
  run: Run,
  sinkState?: unknown,
  input?: Iterable<Batch | Wait>,
  opened?: Frame,
  isSieved?: boolean,
) => Stream;

export function compilePipeline(compiler: Compiler, pipeline: Pipeline, sink: Sink): Driver {
  const variants = new Variants(compiler, pipeline, sink);
  // One function drives all pipelines. It reads none of their objects, whose many shapes would have V8 compile it again and again.
  const { stages, source: read, scan, readsBlocks = false, sieved = [], joinFilters = [] } = pipeline;
  const { shortcut } = sink;
  const opens = stages.some((stage) => "open" in stage);
  function* openStages(frame: Frame): Task<Detour | "blocked" | undefined> {
    for (const stage of stages) {
      const state = stage.open ? yield* stage.open(frame.run) : undefined;
      if (state instanceof Detour) return state;
      if (stage.blocksAll?.(state)) return "blocked";
      frame.states.push(state);
    }
    return undefined;
  }
  const maxUnsievedRows =
    sieved.length > 0 ? FEW_ROWS : joinFilters.length > 0 ? MAX_ROWS_NOT_WORTH_KEY_SETS : Infinity;
  let tests: readonly Test[] | undefined;
  let shared: SharedPipeline | undefined;
  const compiledTests = (): readonly Test[] => (tests ??= compileTests(compiler, pipeline, sieved));
  const keySetFor = ({ stage, part }: JoinFilter, { states }: Frame): KeySet | undefined =>
    stages[stage].keySet!(states[stage], part);
  function openSieve(frame: Frame): Task<Sieve> {
    const keySets = joinFilters.map((filter) => keySetFor(filter, frame));
    return Sieve.open(frame.run, compiledTests(), joinFilters, keySets);
  }
  function openSource(frame: Frame): Stream {
    if (!scan || joinFilters.length === 0) return read(frame.run);
    return scan(
      frame.run,
      joinFilters.map((filter) => wantedKeys(filter, () => keySetFor(filter, frame))),
    );
  }
  return function* drive(run, sinkState, input, opened, isSieved = false): Stream {
    const frame = opened ?? new Frame(run);
    if (!opened) {
      const obstacle = opens ? yield* openStages(frame) : undefined;
      if (obstacle === "blocked") return;
      if (obstacle) return yield* takeDetour(compiler, pipeline, sink, obstacle, frame, sinkState, input);
      while (frame.states.length < stages.length) frame.states.push(undefined);
      frame.states.push(sinkState);
    }

    const source = input ?? openSource(frame);
    let rowsRead = 0;
    for (const item of source) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      const sifts = !isSieved && item.count > maxUnsievedRows;
      const batch = sifts ? yield* (frame.sieve ??= yield* openSieve(frame)).sift(item) : item;
      frame.isSieved = isSieved || sifts;
      if (batch.count > 0 && frame.isSieved && shortcut) yield shortcut(batch);
      else if (batch.count > 0) {
        const loop = variants.select(batch, frame);
        if (frame.isSieved) prefetch(batch, loop.specialized[0]);
        frame.position = batch.offset;
        while (frame.position < batch.offset + batch.count) {
          if (loop.suspends) yield* loop.run(batch, frame) as Stream;
          else {
            const output = loop.run(batch, frame) as Batch | undefined;
            if (output) yield output;
          }
          if (frame.finished) return;
          if (run.shouldPause(batch.count + frame.work)) yield* pause();
        }
        if (batch !== item) trimSelection(batch.selection!, 0);
      }
      rowsRead += item.count;
      if (rowsRead < MIN_SHARED_ROWS || input || !readsBlocks) continue;
      shared ??= new SharedPipeline(pipeline, sink, compiledTests());
      const pass = SharedPass.begin(shared, frame, drive, rowsRead);
      if (pass) return yield* pass.run(source);
    }
  };
}

/** Which column of the source an expression is, through any renaming. -1 if it is none. */
export function sourcePosition({ columns, stages }: Pipeline, output: Expr): number {
  const expr = withoutRelabels(output);
  if (expr.kind !== "Column") return -1;
  const id = stages.reduceRight((renamed, { renames }) => renames?.get(renamed) ?? renamed, expr.id);
  return columns.findIndex((column) => column.id === id);
}
