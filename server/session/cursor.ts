// A position in a result, which FETCH and MOVE can take both ways. Rows are computed only as far as it has been.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { pickRows, rowAt, type Batch } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { ResultField, Rows } from "./result.js";
import type { Spool } from "../../exec/spill/spool.js";

/** A cursor declared neither SCROLL nor NO SCROLL goes back as far as its rows fit in memory. */
export type Scrolling = "always" | "never" | "whileInMemory";

export class Cursor implements Rows {
  readonly fields: readonly ResultField[];
  readonly types: readonly SqlType[];
  /** The current row, from 1. 0 is before the first row, and one more than their count is after the last. */
  position = 0;
  hasOutlivedTransaction = false;
  readonly #spool: Spool;
  readonly #scrolling: Scrolling;
  /** Undefined once it has given its last row. */
  #source: Rows | undefined;

  constructor(source: Rows, spool: Spool, scrolling: Scrolling) {
    this.fields = source.fields;
    this.types = source.types;
    this.#source = source;
    this.#spool = spool;
    this.#scrolling = scrolling;
  }

  *next(limit: number): Task<Batch | undefined> {
    if (this.position >= this.#spool.rowCount)
      yield* this.#readMore(this.#scrolling === "never" ? limit : Infinity);
    else if (sliceIsOver()) yield* pause();
    if (this.position >= this.#spool.rowCount) {
      this.position = this.#spool.rowCount + 1;
      return undefined;
    }
    const batch = this.#spool.rowsFrom(this.position, limit);
    this.position += batch.count;
    return batch;
  }

  /** The rows before the current one, the nearest first. */
  *previous(limit: number): Task<Batch | undefined> {
    this.#expectKept(Math.max(this.position - 1, 1));
    if (sliceIsOver()) yield* pause();
    if (this.position <= 1) {
      this.position = 0;
      return undefined;
    }
    const batch = this.#spool.rowsUpTo(this.position - 2, limit);
    this.position -= batch.count;
    return pickRows(
      batch,
      Array.from({ length: batch.count }, (_, row) => batch.count - 1 - row),
    );
  }

  /** Stops after the last row if there are fewer. */
  *moveTo(position: number): Task {
    if (position < this.position) {
      this.#expectKept(position + 1);
      this.position = position;
    }
    while (this.position < position && (yield* this.next(position - this.position)));
  }

  get isOnRow(): boolean {
    return this.position > 0 && this.position <= this.#spool.rowCount;
  }

  /** With any columns that come after `fields`. The cursor must be on a row. */
  currentRow(): Row {
    return rowAt(this.#spool.rowsFrom(this.position - 1, 1), 0);
  }

  /** Computes the remaining rows. */
  *outliveTransaction(): Task {
    while (this.#source) yield* this.#readMore();
    this.hasOutlivedTransaction = true;
  }

  *#readMore(limit = Infinity): Task {
    if (!this.#source) return;
    const batch = yield* this.#source.next(limit);
    if (!batch) {
      this.#source.close();
      this.#source = undefined;
      return;
    }
    const forgets =
      this.#scrolling === "never" || (this.#scrolling === "whileInMemory" && this.#spool.isMemoryFull);
    if (forgets) this.#spool.forgetBefore(this.position - 1);
    this.#spool.append(batch);
  }

  #expectKept(position: number): void {
    if (this.#scrolling !== "never" && position > this.#spool.firstRow) return;
    throw new SqlError(SqlState.objectNotInPrerequisiteState, "cursor can only scan forward", {
      hint: "Declare it with SCROLL option to enable backward scan.",
    });
  }

  close(): void {
    this.#source?.close();
    this.#source = undefined;
    this.#spool.close();
  }
}
