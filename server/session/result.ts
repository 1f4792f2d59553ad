// What running a statement gives: a command tag, and perhaps rows that are computed as they are asked for.
import { RerunStatement, type DataAccess } from "../../exec/engine.js";
import type { ResultColumn } from "../../planner/plan/query.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field, SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { finished, Wait, type Task } from "../../sql/tasks/task.js";

export interface ResultField extends Field {
  readonly origin?: ResultColumn["origin"];
}

export interface Rows {
  /** As the client is told. */
  readonly fields: readonly ResultField[];
  /** As the batches hold them, which for numeric may be its fixed-scale form. */
  readonly types: readonly SqlType[];
  /** From 1 to `limit` rows, or undefined at the end. */
  next(limit: number): Task<Batch | undefined>;
  close(): void;
}

export interface Result {
  readonly tag: string;
  /** Follows the tag, once the number of rows sent has been added to it. */
  readonly count?: number;
  readonly rows?: Rows;
  /** From a BINARY cursor. */
  readonly binary?: boolean;
}

export class StreamRows implements Rows {
  readonly #stream: Stream<unknown>;
  #access: DataAccess | undefined;
  #pending: Batch | undefined;

  /** `access` is closed with the stream. */
  constructor(
    readonly fields: readonly ResultField[],
    readonly types: readonly SqlType[],
    stream: Stream<unknown>,

    access?: DataAccess,
  ) {
    this.#stream = stream;

    this.#access = access;
  }

  /** Computes the next rows, unless it gives something to wait for before it is called again. */
  prefetch(): Wait | undefined {
    while (!this.#pending?.count) {
      const step = this.#stream.next();
      if (step.done) break;
      if (step.value instanceof Wait) return step.value;
      this.#pending = step.value;
    }
    return undefined;
  }

  next(limit: number): Task<Batch | undefined> {
    const item = this.#advance(limit);
    return item instanceof Wait ? this.#nextAfter(item, limit) : finished(item);
  }

  *#nextAfter(first: Wait, limit: number): Task<Batch | undefined> {
    let item: Batch | Wait | undefined = first;
    while (item instanceof Wait) {
      yield item;
      item = this.#advance(limit);
    }
    return item;
  }

  #advance(limit: number): Batch | Wait | undefined {
    try {
      const waiting = this.prefetch();
      if (waiting) return waiting;
    } catch (error) {
      throw error instanceof RerunStatement ? tooLateToRerun() : error;
    }
    const batch = this.#pending;
    this.#pending = undefined;
    if (!batch?.count) return undefined;
    if (batch.count <= limit) return batch;
    this.#pending = sliceBatch(batch, limit, batch.count - limit);
    return sliceBatch(batch, 0, limit);
  }

  close(): void {
    this.#pending = undefined;
    this.#stream.return(undefined);
    this.#access?.close();
    this.#access = undefined;
  }
}

export function tooLateToRerun(): SqlError {
  return new SqlError(
    SqlState.serializationFailure,
    "could not serialize access due to a concurrent change",
    {
      hint: "The transaction might succeed if retried.",
    },
  );
}

export const typesOf = (fields: readonly Field[]): SqlType[] => fields.map(({ type }) => type);

export function listedRows(fields: readonly ResultField[], rows: readonly Row[]): Rows {
  function* stream(): Stream {
    yield batchFromRows(rows, fields.length);
  }
  return new StreamRows(fields, typesOf(fields), stream());
}
