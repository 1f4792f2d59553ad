// Generates one pipeline's loop over a batch.
//
// The loop is a plain function, which returns after a bounded amount of work and says in its frame where it
// stopped. It becomes a generator, and somewhat slower, only if it must be able to suspend within a row:
// at a function that waits, at a subquery, or in a join that may match a great many rows.
import type { Column } from "../../planner/plan/expr.js";
import type { Join } from "../../planner/plan/plan.js";
import type { SqlType } from "../../sql/core/type.js";
import { BATCH_ROWS, type Batch } from "../../sql/data/batch.js";
import type { Vector } from "../../sql/data/vector.js";
import { pause } from "../../sql/tasks/task.js";
import { bytea } from "../../sql/types/bytea.js";
import { js, type Code } from "../codegen/code.js";
import { Emitter, neverNull } from "../codegen/emitter.js";
import type { Frame } from "../codegen/frame.js";
import { VectorReader, type RowSource } from "../codegen/vector-reader.js";
import type { Compiler } from "../compiler.js";
import type { Pipeline, Sink } from "./pipeline.js";

export const WORK_PER_CALL = 4 * BATCH_ROWS;

/** Text counts as one unit of work per 2^6 characters, which ends a call over wide rows at about a megabyte. */
const CHARACTERS_PER_WORK_SHIFT = 6;

const ROWS_BETWEEN_CLOCK_READINGS = 32;

export interface CompiledLoop {
  readonly suspends: boolean;
  /** Gives a Stream if it suspends, and otherwise what its sink returns. */
  readonly run: (batch: Batch, frame: Frame) => unknown;
  /** The positions of the vectors that it was specialized for: the batch's first, then each stage's. */
  readonly specialized: readonly (readonly number[])[];
}

export interface LoopSample {
  /** Absent for a loop that reads any batch. */
  readonly batch: Batch | undefined;
  readonly states: readonly unknown[];
  readonly suspendsInJoins: boolean;
  /** Whether every batch that it gets has been through the sieve. */
  readonly isSieved: boolean;
}

export class Loop extends Emitter {
  /** The statement that stops reading input, once the current row is done. */
  readonly finish = js`{ frame.finished = true; break rows; }`;
  /** The rows of the pipeline's source. */
  readonly input: RowSource;
  readonly specialized: Set<number>[] = [new Set()];
  #stageVectors: readonly Vector[] | undefined;

  constructor(
    compiler: Compiler,
    readonly sample: LoopSample,
  ) {
    super(compiler, sample.batch !== undefined);
    this.loops = true;
    this.input = {
      vectors: js`batch.columns`,
      index: js`row`,
      samples: sample.batch?.columns,
      specialized: this.specialized[0],
    };
  }

  get isSpecialized(): boolean {
    return this.sample.batch !== undefined;
  }

  bindColumns(columns: readonly Column[], source: RowSource): void {
    columns.forEach(({ id }, position) => this.bind(id, new VectorReader(this, source, position)));
  }

  /** The rows of the current stage's `vectors`. */
  stageRows(vectors: Code, index: Code): RowSource {
    return {
      vectors,
      index,
      samples: this.isSpecialized ? this.#stageVectors : undefined,
      specialized: this.specialized.at(-1)!,
    };
  }

  /** For the body of a loop within a row. */
  emitInnerStep(alwaysSuspends = false): void {
    this.line(js`work++;`);
    if (!alwaysSuspends && !this.sample.suspendsInJoins) return;
    this.line(
      js`if ((work & 255) === 0 && run.shouldPause(256)) ${this.awaited(js`${this.constant(pause)}()`)};`,
    );
  }

  /** For a value that the sink keeps. Reading a character makes V8 join the pieces that a string was built of, which frees them. */
  emitWorkFor(type: SqlType, value: Code): void {
    if (type.representation === "text") this.line(js`if (${value}) work += ${value}.charCodeAt(0) >> 16;`);
    if (type.representation === "text" || type === bytea)
      this.line(js`if (${value} !== null) work += ${value}.length >> ${CHARACTERS_PER_WORK_SHIFT};`);
  }

  /** What a semi, anti or mark join does with a row, given whether it has a match. */
  emitByExistence({ type, mark }: Pick<Join, "type" | "mark">, found: Code, emitRest: () => void): void {
    if (type !== "mark")
      return this.block(type === "semi" ? js`if (${found})` : js`if (!${found})`, emitRest);
    this.bindOperand(mark!.id, neverNull(found));
    emitRest();
  }

  generate({ columns, stages, repeatingColumns }: Omit<Pipeline, "source">, sink: Sink): CompiledLoop {
    if (repeatingColumns) this.repeatingColumns = repeatingColumns;
    let emitEnding: (() => void) | undefined;
    const emitFrom = (next: number): void => {
      const state = this.hoisted(js`frame.states[${next}]`);
      if (next === stages.length) {
        emitEnding = sink.emit(this, state);
        return;
      }
      this.#stageVectors = stages[next].vectors?.(this.sample.states[next]);
      this.specialized.push(new Set());
      stages[next].emit(this, state, () => emitFrom(next + 1), this.sample.states[next]);
    };

    this.line(js`const selection = batch.selection, end = batch.offset + batch.count;`);
    this.line(js`let position = frame.position, work = 0;`);
    this.block(js`rows: for (; position < end && work < ${WORK_PER_CALL}; position++)`, () => {
      this.line(js`const row = ${this.#rowIndex()};`);
      this.bindColumns(columns, this.input);
      emitFrom(0);
      if (this.callsOut)
        this.line(
          js`if ((position & ${ROWS_BETWEEN_CLOCK_READINGS - 1}) === 0 && frame.overruns()) work += ${WORK_PER_CALL};`,
        );
    });
    this.line(js`frame.position = position; frame.work = work;`);
    emitEnding?.();
    return {
      run: this.link(js`batch, frame`),
      suspends: this.suspends,
      specialized: this.specialized.map((positions) => [...positions]),
    };
  }

  #rowIndex(): Code {
    if (!this.sample.batch) return js`selection === null ? position : selection[position]`;
    return this.sample.batch.selection ? js`selection[position]` : js`position`;
  }
}
