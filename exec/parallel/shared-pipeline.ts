// What of a pipeline the worker threads can run, and when that pays.
import { isShardLocal } from "../../planner/expressions/facts.js";
import type { Expr } from "../../planner/plan/expr.js";
import { pack } from "../../sql/core/portable.js";
import type { Frame } from "../codegen/frame.js";
import { mayWait } from "../codegen/traits.js";
import { JoinTable } from "../join/join-table.js";
import type { Pipeline, Sink } from "../pipeline/pipeline.js";
import { MIN_SCATTERED_GAP } from "../sieve/kernels.js";
import type { Test } from "../sieve/test.js";
import type { LoopRecipe, Reach, SieveRecipe, SinkRecipe, StageRecipe } from "./protocol.js";
import { tableBytes } from "./shared-table.js";

/** Work is counted in a sieve's tests of a range, of which a nanosecond has about one. */
const MIN_SIEVE_WORK = 200_000;
const MIN_LOOP_WORK = 600_000;
const WORK_PER_LOOP_ROW = 20;
const WORK_PER_SCATTERED_READ = 15;
const WORK_PER_COPIED_ROW = 4;
const WORK_PER_TABLE_BYTE = 0.5;
/** These keep a worker's batch, which cannot be interrupted, short. */
const MAX_FAN_OUT = 32;
const MIN_ROWS_PER_SLICE = 512;

let nextId = 0;

function expressionsOf(step: StageRecipe | SinkRecipe): readonly (Expr | undefined)[] {
  switch (step.kind) {
    case "sieve":
      return step.conjuncts;
    case "filter":
      return [step.predicate];
    case "project":
      return step.assignments.map(({ value }) => value);
    case "probe":
      return [...step.probe.keys, step.probe.condition];
    case "output":
      return step.outputs;
    case "aggregate":
      return step.plan.aggregates.flatMap(({ args, filter }) => [...args, filter]);
  }
}

export const suitsWorkers = (expr: Expr | undefined): boolean =>
  !expr || (isShardLocal(expr) && !mayWait(expr));

/** A round's output is held whole, so it must not be much larger than its input. */
function mayGiveLargeValues(steps: readonly (StageRecipe | SinkRecipe)[]): boolean {
  return steps
    .filter(({ kind }) => kind === "project" || kind === "output")
    .flatMap(expressionsOf)
    .some((expr) => expr!.kind !== "Column" && expr!.type.length < 0 && expr!.type.category !== "N");
}

function loopRecipeOf(pipeline: Pipeline, { recipe: sink }: Sink): LoopRecipe | undefined {
  const stages = pipeline.stages.flatMap(({ recipe }) => recipe ?? []);
  if (!sink || stages.length < pipeline.stages.length) return undefined;
  const steps = [...stages, sink];
  if (!steps.flatMap(expressionsOf).every(suitsWorkers)) return undefined;
  return sink.kind === "output" && mayGiveLargeValues(steps) ? undefined : { stages, sink };
}

export const tablesOf = ({ states }: Frame): JoinTable[] =>
  states.filter((state) => state instanceof JoinTable);
export const fanOutOf = (frame: Frame): number =>
  tablesOf(frame).reduce((product, table) => product * table.fanOut, 1);

export class SharedPipeline {
  readonly id = nextId++;
  /** By reach, then by position. */
  readonly isRead: Readonly<Record<Reach, readonly boolean[]>>;
  /** Set once a pass has read too much for its columns to be still in the arena for the next. */
  outgrowsArena = false;
  readonly #sieve: SieveRecipe;
  readonly #loop: LoopRecipe | undefined;
  #packedSieve: Uint8Array | undefined;
  #packedLoop: Uint8Array | undefined;

  constructor(
    pipeline: Pipeline,
    readonly sink: Sink,
    tests: readonly Test[],
  ) {
    const { columns, sieved = [], joinFilters = [] } = pipeline;
    this.#sieve = { columns, sieved, joinFilters };
    this.#loop = loopRecipeOf(pipeline, sink);
    const tested = [
      ...tests.flatMap(({ positions }) => positions),
      ...joinFilters.map(({ position }) => position),
    ];
    this.isRead = {
      sieve: columns.map((_, position) => tested.includes(position)),
      loop: columns.map(() => true),
    };
  }

  get sieveRecipe(): Uint8Array {
    return (this.#packedSieve ??= new Uint8Array(pack(this.#sieve)));
  }

  get loopRecipe(): Uint8Array {
    return (this.#packedLoop ??= new Uint8Array(pack(this.#loop)));
  }

  /**
   * How much to give to `workers` threads, judged by the rows read so far. Sharing only the sieve copies no hash table
   * and merges no groups, and is enough while the main thread has time left for it.
   */
  reachFor(frame: Frame, rowsRead: number, workers: number): Reach | undefined {
    const { sieve } = frame;
    const overruns = frame.overrunCount + (sieve?.frame.overrunCount ?? 0);
    if (overruns * MIN_ROWS_PER_SLICE > rowsRead) return undefined;
    const scale = sieve ? rowsRead / sieve.rowsSeen : 1;
    const sieveWork = scale * (sieve?.work ?? 0);
    const isScattered = sieve !== undefined && sieve.rowsKept * MIN_SCATTERED_GAP < sieve.rowsSeen;
    const reading = isScattered ? this.isRead.loop.length * WORK_PER_SCATTERED_READ : 0;
    // A selection is all that such a sink gives, and only one of scattered rows is worth copying.
    const perRow = this.sink.shortcut ? reading : reading + WORK_PER_LOOP_ROW;
    const loopWork = scale * (sieve?.rowsKept ?? rowsRead) * perRow;
    const isLoopLarge = loopWork > MIN_LOOP_WORK && loopWork * workers > sieveWork / 2;
    if (isLoopLarge && this.#loop && fanOutOf(frame) <= MAX_FAN_OUT && loopWork > this.#setUpWork(frame))
      return "loop";
    const minSieveWork = this.outgrowsArena ? rowsRead * WORK_PER_COPIED_ROW : MIN_SIEVE_WORK;
    return sieveWork > minSieveWork && sieveWork * 8 > loopWork ? "sieve" : undefined;
  }

  #setUpWork(frame: Frame): number {
    const copied = tablesOf(frame).reduce((sum, table) => sum + tableBytes(table), 0);
    const merged = this.sink.heldRows?.(frame.states.at(-1)) ?? 0;
    return copied * WORK_PER_TABLE_BYTE + merged * WORK_PER_LOOP_ROW;
  }
}
