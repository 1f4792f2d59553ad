// Shares a long pipeline's batches between the main thread and the workers.
//
// The main thread does all the reading, so workers know nothing of versions or transactions. It hands a few
// batches at a time to any worker that has room, and runs the others itself. Output keeps the input's order.
import { isShardLocal } from "../../planner/expressions/facts.js";
import type { Expr } from "../../planner/plan/expr.js";
import { pack } from "../../sql/core/portable.js";
import { withColumns, type Batch, type Stream } from "../../sql/data/batch.js";
import { FEW_ROWS, indexesOf } from "../../sql/data/compact.js";
import { pause, wait, Wait, type Task } from "../../sql/tasks/task.js";
import type { Frame } from "../codegen/frame.js";
import { mayWait } from "../codegen/traits.js";
import { JoinTable } from "../join/join-table.js";
import type { Pipeline, Sink } from "../pipeline/pipeline.js";
import { consume } from "../run.js";
import { Job, pool, type WorkerThread } from "./pool.js";
import type { PassArguments, PipelineRecipe, SinkRecipe, StageRecipe } from "./protocol.js";

/** A pipeline is shared only once it has run this many rows, and twice as many as its hash tables hold values. */
export const MIN_SHARED_ROWS = 65_536;
const ROWS_PER_JOB = 49_152;
const MAX_BATCHES_PER_JOB = 48;
/** These keep a job, which cannot be interrupted, short. */
const MAX_FAN_OUT = 32;
const MIN_ROWS_PER_SLICE = 512;
/** How far the main thread may run ahead of a job whose output must come first. */
const MAX_WAITING_OUTPUTS = 256;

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
    case "selection":
      return [];
    case "aggregate":
      return step.plan.aggregates.flatMap(({ args, filter }) => [...args, filter]);
  }
}

export class SharedPipeline {
  readonly id = nextId++;

  private constructor(
    readonly pipeline: Pipeline,
    readonly sink: Sink,
    readonly recipe: Uint8Array,
  ) {}

  /** Undefined if a worker cannot run it. */
  static of(pipeline: Pipeline, sink: Sink): SharedPipeline | undefined {
    const stages = pipeline.stages.flatMap(({ recipe }) => recipe ?? []);
    if (!sink.recipe || stages.length < pipeline.stages.length) return undefined;
    const exprs = [...stages, sink.recipe].flatMap(expressionsOf);
    if (exprs.some((expr) => expr && (!isShardLocal(expr) || mayWait(expr)))) return undefined;
    // A job's output is held whole, so it must not be much larger than its input.
    const computed = [...stages, sink.recipe].flatMap((step) =>
      step.kind === "project" || step.kind === "output" ? expressionsOf(step) : [],
    );
    if (
      sink.recipe.kind === "output" &&
      computed.some((expr) => expr!.kind !== "Column" && expr!.type.length < 0 && expr!.type.category !== "N")
    )
      return undefined;
    const recipe: PipelineRecipe = { columns: pipeline.columns, stages, sink: sink.recipe };
    return new SharedPipeline(pipeline, sink, new Uint8Array(pack(recipe)));
  }

  /** Undefined if that would not pay, or not yet. */
  begin(frame: Frame, rowsSoFar: number): SharedPass | undefined {
    const tables = frame.states.filter((state) => state instanceof JoinTable);
    const fanOut = tables.reduce((product, table) => product * table.fanOut, 1);
    const heldRows = tables.reduce(
      (sum, table) => sum + table.end * (1 + table.vectors.length),
      this.sink.heldRows?.(frame.states.at(-1)) ?? 0,
    );
    const isSlow = frame.overrunCount * MIN_ROWS_PER_SLICE > rowsSoFar;
    if (isSlow || fanOut > MAX_FAN_OUT || rowsSoFar < 2 * heldRows) return undefined;
    const threads = pool.acquire();
    return threads.length > 0 ? new SharedPass(this, frame, threads) : undefined;
  }
}

class BatchJob extends Job {
  readonly inputs: Batch[] = [];
  readonly description: number[] = [];
  rows = 0;

  constructor(readonly thread: WorkerThread) {
    super();
  }
}

class SharedPass {
  readonly #id = nextId++;
  /** Jobs, and what the main thread has made since, in the order in which their rows are due. */
  readonly #due: (BatchJob | Batch)[] = [];
  /** Takes batches until it is full. */
  #filling: BatchJob | undefined;

  constructor(
    readonly shared: SharedPipeline,
    readonly frame: Frame,
    readonly threads: readonly WorkerThread[],
  ) {}

  *run(first: Batch, rest: Iterable<Batch | Wait>, runHere: (batch: Batch) => Stream): Stream {
    try {
      this.#open();
      yield* runHere(first);
      for (const item of rest) {
        if (item instanceof Wait) yield item;
        else if (!this.#offer(item)) yield* consume(runHere(item), (output) => this.#due.push(output));
        if (this.#due.length > 0) yield* this.#giveDue(MAX_WAITING_OUTPUTS);
        if (this.frame.run.shouldPause(FEW_ROWS)) yield* pause();
      }
      this.#send();
      yield* this.#giveDue(0);
      if (this.shared.sink.merge) yield* this.#mergeResults();
    } finally {
      if (this.#filling) this.#filling.thread.arena.pins.delete(this.#filling);
      for (const thread of this.threads) thread.send({ kind: "close", pass: this.#id });
      pool.release();
    }
  }

  #open(): void {
    const { parameters, outer, environment } = this.frame.run;
    const { settings, transactionStart, statementStart } = environment;
    const given: PassArguments = {
      parameters,
      outer,
      environment: { settings, transactionStart, statementStart },
    };
    const { id: pipeline, recipe } = this.shared;
    const tables = this.frame.states
      .slice(0, -1)
      .map((state) => (state instanceof JoinTable ? state.contents() : undefined));
    const request = {
      kind: "open",
      pass: this.#id,
      pipeline,
      recipe,
      arguments: new Uint8Array(pack(given)),
      tables,
    } as const;
    for (const thread of this.threads) thread.send(request);
  }

  /** False if the main thread is to run the batch. */
  #offer(batch: Batch): boolean {
    const thread = this.#filling?.thread ?? this.threads.find((candidate) => candidate.hasRoom());
    if (!thread) return false;
    const job = this.#filling ?? new BatchJob(thread);
    thread.arena.pins.add(job);
    const positions =
      batch.count > FEW_ROWS ? batch.columns.map((vector) => thread.arena.share(vector, job)) : [undefined];
    if (!positions.every((position) => position !== undefined)) {
      if (job !== this.#filling) thread.arena.pins.delete(job);
      // An aggregate's rows have no order to keep, so its job can go on filling.
      if (!this.shared.sink.merge) this.#send();
      return false;
    }
    if (job !== this.#filling) this.#due.push((this.#filling = job));
    job.inputs.push(batch);
    job.description.push(batch.count, batch.selection ? -1 : batch.offset, ...positions);
    job.rows += batch.count;
    if (job.rows >= ROWS_PER_JOB || job.inputs.length >= MAX_BATCHES_PER_JOB) this.#send();
    return true;
  }

  #send(): void {
    const job = this.#filling;
    if (!job) return;
    this.#filling = undefined;
    const selected = job.inputs.filter(({ selection }) => selection);
    const selections = new Int32Array(selected.reduce((sum, { count }) => sum + count, 0));
    let at = 0;
    for (const batch of selected) {
      selections.set(indexesOf(batch), at);
      at += batch.count;
    }
    job.thread.send(
      {
        kind: "run",
        pass: this.#id,
        arenaStart: job.thread.arena.start,
        batches: job.description,
        selections,
      },
      job,
    );
  }

  /** Gives what is ready, and waits while more than `mayRemain` are due. */
  *#giveDue(mayRemain: number): Stream {
    const { shortcut } = this.shared.sink;
    while (this.#due.length > 0) {
      const first = this.#due[0];
      if (first instanceof Job && !first.outcome && this.#due.length <= mayRemain) return;
      this.#due.shift();
      if (!(first instanceof Job)) {
        yield first;
        continue;
      }
      if (first === this.#filling) this.#send();
      for (const [index, batch] of (yield* resultOf(first)).entries()) {
        if (batch.count > 0)
          yield shortcut ? shortcut(withColumns(batch, first.inputs[index].columns)) : batch;
      }
    }
  }

  *#mergeResults(): Task {
    const jobs = this.threads.map((thread) => {
      const job = new Job();
      thread.send({ kind: "finish", pass: this.#id }, job);
      return job;
    });
    for (const job of jobs)
      yield* this.shared.sink.merge!(this.frame.run, this.frame.states.at(-1), yield* resultOf(job));
  }
}

function* resultOf(job: Job): Task<readonly Batch[]> {
  if (!job.outcome) yield* wait(job.settled());
  if ("error" in job.outcome!) throw job.outcome.error;
  return job.outcome!.batches;
}
