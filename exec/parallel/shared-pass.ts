// Shares the rest of a long pipeline's batches between the main thread and the workers.
//
// The main thread does all the reading, so workers know nothing of versions or transactions. It keeps one round of
// batches ahead of the one that it helps with. Output keeps the input's order.
import { unpack } from "../../sql/core/portable.js";
import type { Batch, Stream } from "../../sql/data/batch.js";

import { pause, wait, Wait, type Task } from "../../sql/tasks/task.js";
import { isReadingAhead } from "../../storage/reads/read-ahead.js";
import type { Frame } from "../codegen/frame.js";
import { JoinTable } from "../join/join-table.js";
import type { Driver } from "../pipeline/pipeline.js";
import { consume, inSlices } from "../run.js";
import { ROWS_PER_CLOCK_UNIT_SHIFT } from "../sieve/sieve.js";
import { workspaceOf } from "../spill/workspace.js";
import { Loans } from "./loans.js";
import { pool, type Crew, type JobResult } from "./pool.js";
import { packArguments, type Looped, type Reach, type Request } from "./protocol.js";
import { Round } from "./round.js";
import { fanOutOf, tablesOf, type SharedPipeline } from "./shared-pipeline.js";
import { Copier, keySetBytes, tableBytes } from "./shared-table.js";

const MAX_ROUND_ROWS = 2 ** 19;
/** Other pipelines of the same query need room too. */
const MAX_ARENA_SHARE = 1 / 3;

let nextId = 0;

/** A lone worker would compete with the fetching of blocks, and copying them for it costs more than it could save. */
const hasSpareCore = (): boolean => pool.workerCount > Number(isReadingAhead());

export class SharedPass {
  readonly #id = nextId++;
  /** Those that have been sent, and whose rows have not been given. */
  readonly #rounds: Round[] = [];
  readonly #loans: Loans;
  #bytes = 0;
  /** Undefined until it is tried. */
  #isLoopOpen: boolean | undefined;

  private constructor(
    readonly shared: SharedPipeline,
    readonly frame: Frame,
    readonly drive: Driver,
    readonly crew: Crew,
    private rowsRead: number,
  ) {
    this.#loans = new Loans(crew.lender);
  }

  /** Undefined if that would not pay, or not yet. */
  static begin(
    shared: SharedPipeline,
    frame: Frame,
    drive: Driver,
    rowsRead: number,
  ): SharedPass | undefined {
    if (frame.run.isLive) return undefined;
    if (!hasSpareCore() || !shared.reachFor(frame, rowsRead, pool.workerCount)) return undefined;
    const crew = pool.acquire();
    return crew && new SharedPass(shared, frame, drive, crew, rowsRead);
  }

  *run(rest: Iterable<Batch | Wait>): Stream {
    let round: Round | undefined;
    try {
      this.#open();
      for (const item of rest) {
        if (item instanceof Wait) {
          yield item;
          continue;
        }
        const isShared = hasSpareCore();
        if (isShared) (round ??= this.#newRound()).add(item);
        this.rowsRead += item.count;
        if (round && (round.isFull || !isShared)) {
          this.#send(round);
          round = undefined;
          if (this.#rounds.length > 1) yield* this.#finishOldest();
        }
        if (!isShared) yield* this.#runAlone(item);
        if (this.frame.finished) return;
        if (this.frame.run.shouldPause(item.count >> ROWS_PER_CLOCK_UNIT_SHIFT)) yield* pause();
      }
      if (round) this.#send(round);
      round = undefined;
      const partials = this.#isLoopOpen && this.shared.sink.merge ? this.#askForGroups() : [];
      yield* this.#finishAll();
      for (const partial of partials) yield* this.#mergeLast(yield* wait(partial));
    } finally {
      if (round) this.crew.arena.pins.delete(round);
      this.#close();
    }
  }

  #tellAll(request: Request): void {
    for (const thread of this.crew.threads) thread.send(request);
  }

  #borrow(bytes: number): Copier | undefined {
    const memory = this.#loans.borrow(bytes);
    return memory && new Copier(memory);
  }

  #open(): void {
    const keySets = this.frame.sieve?.keySets ?? [];
    const bytes = keySets.reduce((sum, set) => sum + (set ? keySetBytes(set) : 0), 0);
    const copier = bytes > 0 ? this.#borrow(bytes) : undefined;
    this.#tellAll({
      kind: "open",
      pass: this.#id,
      pipeline: this.shared.id,
      recipe: this.shared.sieveRecipe,
      arguments: packArguments(this.frame.run),
      keySets: keySets.map((set) => set && copier?.keySet(set)),
    });
  }

  /** False if there is no room for the hash tables. */
  #openLoop(): boolean {
    const { frame } = this;
    const bytes = tablesOf(frame).reduce((sum, table) => sum + tableBytes(table), 0);
    const copier = bytes > 0 ? this.#borrow(bytes) : undefined;
    if (bytes > 0 && !copier) return false;
    this.#tellAll({
      kind: "openLoop",
      pass: this.#id,
      recipe: this.shared.loopRecipe,
      tables: frame.states
        .slice(0, -1)
        .map((state) => (state instanceof JoinTable ? copier!.table(state) : undefined)),
      groupBytes: workspaceOf(frame.run).operatorBytes / this.crew.threads.length,
    });
    return true;
  }

  #close(): void {
    for (const round of this.#rounds) round.abandon();
    this.#tellAll({ kind: "close", pass: this.#id });
    this.#loans.close();
    pool.release();
  }

  #newRound(): Round {
    const { shared, frame, crew, rowsRead } = this;
    let reach: Reach | undefined = shared.reachFor(frame, rowsRead, crew.threads.length);
    if (reach === "loop" && !(this.#isLoopOpen ??= this.#openLoop())) reach = frame.sieve && "sieve";
    const maxRows = Math.min(rowsRead, MAX_ROUND_ROWS) / (reach === "loop" ? fanOutOf(frame) : 1);
    return new Round(crew.arena, reach, shared.isRead[reach ?? "sieve"], maxRows);
  }

  #send(round: Round): void {
    round.send(this.#id, this.crew.threads);
    this.#rounds.push(round);
    this.#bytes += round.bytes;
    if (this.#bytes > this.crew.arena.memory.byteLength * MAX_ARENA_SHARE) this.shared.outgrowsArena = true;
    this.#loans.keepUntil(round.finished);
  }

  *#finishAll(): Stream {
    while (this.#rounds.length > 0 && !this.frame.finished) yield* this.#finishOldest();
  }

  *#runAlone(batch: Batch): Stream {
    const { frame } = this;
    yield* this.#finishAll();
    if (!frame.finished) yield* this.drive(frame.run, frame.states.at(-1), [batch], frame);
  }

  /** While a worker is still on its last batch, there is the next round to work on. */
  *#finishOldest(): Stream {
    const [oldest, next] = this.#rounds;
    while (yield* this.#runOne(oldest));
    while (!oldest.isComplete()) {
      if (this.crew.threads.filter((thread) => thread.poll()).length > 0) continue;
      if (!next || !(yield* this.#runOne(next))) yield* wait(oldest.nextReply());
    }
    this.#rounds.shift();
    const outputs = oldest.outputs.flatMap((batches) => batches!);
    const { run, states } = this.frame;
    if (oldest.reach !== "loop")
      yield* this.drive(run, states.at(-1), outputs, this.frame, oldest.reach === "sieve");
    else if (!this.shared.sink.merge) yield* inSlices(this.frame.run, outputs);
    else {
      // An empty batch is the sink's own word that it holds too much.
      yield* outputs.filter(({ count }) => count === 0);
      yield* this.shared.sink.merge(run, states.at(-1), outputs);
    }
  }

  /** False if no batch is left to take. */
  *#runOne(round: Round): Task<boolean> {
    const input = round.take();
    if (input === undefined) return false;
    const { frame } = this;
    const batch = round.inputs[input];
    const outputs: Batch[] = [];
    if (round.reach === "sieve") outputs.push(yield* frame.sieve!.sift(batch));
    else if (round.reach === undefined) outputs.push(batch);
    else
      yield* consume(this.drive(frame.run, frame.states.at(-1), [batch], frame), (output) =>
        outputs.push(output),
      );
    round.outputs[input] = outputs;
    return true;
  }

  /** A worker answers once it finds nothing left to take. */
  #askForGroups(): Promise<JobResult>[] {
    return this.crew.threads.map(
      (thread) => new Promise((resolve) => thread.send({ kind: "finish", pass: this.#id }, resolve)),
    );
  }

  *#mergeLast(result: JobResult): Stream {
    if ("error" in result) throw result.error;
    const batches = unpack<Batch[]>(Buffer.from((result as Looped).packed.buffer));
    yield* this.shared.sink.merge!(this.frame.run, this.frame.states.at(-1), batches);
  }
}
