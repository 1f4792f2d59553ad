// COPY FROM's input as a stream of batches. It reads only a few megabytes beyond the batches that have been taken,
// which is the backpressure on the client.
import type { ColumnDefinition, TableDefinition, ViewDefinition } from "../../sql/catalog/definitions.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { batchOf, columnPicker, pickRows, type Batch, type Stream } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { BinaryReader } from "./binary-reader.js";
import { ColumnConverter, contentOf, type Conversion } from "./columns.js";
import { transcoderFrom } from "./encoding.js";
import { hintForEncoding, hintForValue } from "./hints.js";
import type { CopyOptions } from "./options.js";
import { readPiece, type PieceRecipe } from "./plain-piece.js";
import { ReadAhead } from "./read-ahead.js";
import { lineReaderFor } from "./readers.js";
import type { RecordReader } from "./records.js";
import { placeOfViolation, type ConvertedRecords } from "./violations.js";

/** A view takes rows through its INSTEAD OF trigger. */
export type CopyTarget = TableDefinition | ViewDefinition;

export interface CopySource {
  readonly environment: Environment;
  /** Undefined at the end. */
  nextChunk(): Task<Buffer | undefined>;
  /** Evaluates the column's default `count` times, and gives the values as text. */
  defaults?(column: ColumnDefinition, count: number): Task<(string | null)[]>;
}

interface Fault {
  readonly column: number;
  readonly error: SqlError;
}

const MAX_SHOWN_CHARACTERS = 100;

const namesOf = (columns: readonly ColumnDefinition[]): string[] => columns.map(({ name }) => name);

export class CopyLoader {
  /** How many rows it has given so far. */
  rowCount = 0;
  readonly #table: CopyTarget;
  readonly #columns: readonly ColumnDefinition[];
  readonly #options: CopyOptions;
  readonly #source: CopySource;
  readonly #records: RecordReader;
  /** By the position of each column that is converted. */
  readonly #converters: ReadonlyMap<number, ColumnConverter>;
  readonly #pick: (batch: Batch) => Batch;
  readonly #transcode: (chunk?: Buffer) => Buffer;
  #skippedCount = 0;
  #latest: ConvertedRecords | undefined;

  /** `wanted` are the positions of the columns to give. */
  constructor(
    table: CopyTarget,
    columns: readonly ColumnDefinition[],
    options: CopyOptions,
    source: CopySource,
    wanted: readonly number[] = [...columns.keys()],
  ) {
    this.#table = table;
    this.#columns = columns;
    this.#options = options;
    this.#source = source;
    this.#records =
      options.format === "binary"
        ? new BinaryReader(columns.length)
        : lineReaderFor(namesOf(columns), namesOf(table.columns), options);
    // Which rows are skipped must not depend on which columns are wanted.
    const converted = options.rejectLimit > 0 ? [...columns.keys()] : wanted;
    this.#converters = new Map(
      converted.map((position) => [position, new ColumnConverter(position, columns[position])]),
    );
    this.#pick = columnPicker(wanted.map((position) => converted.indexOf(position)));
    this.#transcode = transcoderFrom(options.format === "binary" ? "UTF8" : options.encoding);
  }

  /** Columns have their stored types, with typmods applied. */
  *batches(): Stream {
    const input = new ReadAhead(
      () => this.#nextChunk(),
      this.#suitsWorkers ? () => this.#recipe() : undefined,
    );
    try {
      for (let piece; (piece = yield* input.next());) {
        const converted = this.#records.isBetweenLines ? yield* piece.converted() : undefined;
        if (converted) yield* this.#take(converted);
        else if (this.#records.push(piece.bytes, false)) yield* this.#read();
      }
    } finally {
      input.close();
    }
    this.#records.push(this.#transcode(), true);
    yield* this.#read();
    const count = this.#skippedCount;
    if (count > 0 && this.#options.logVerbosity !== "silent") {
      this.#notify(
        `${count} ${count === 1 ? "row was" : "rows were"} skipped due to data type incompatibility`,
      );
    }
  }

  /** Adds to a constraint's error the line that it is about, if that was among the latest. */
  locate(error: unknown): void {
    if (!(error instanceof SqlError) || !this.#latest) return;
    const place = placeOfViolation(error, this.#latest, this.#columns, this.#source.environment);
    if (place) this.#placed(error, place);
  }

  *#nextChunk(): Task<Buffer | undefined> {
    const chunk = yield* this.#source.nextChunk();
    return chunk && this.#transcode(chunk);
  }

  get #suitsWorkers(): boolean {
    const { format, defaultText } = this.#options;
    const needsSession = this.#columns.some(({ type }) => type.textIo === "needsSession");
    return format !== "binary" && defaultText === undefined && !needsSession;
  }

  #recipe(): PieceRecipe {
    const { settings, transactionStart, statementStart } = this.#source.environment;
    return {
      columns: this.#columns.map(({ name, type, typmod }) => ({ name, type, typmod })),
      converted: [...this.#converters.keys()],
      tableNames: namesOf(this.#table.columns),
      options: this.#options,
      environment: { settings, transactionStart, statementStart },
    };
  }

  *#take(converted: Uint8Array): Stream {
    const { parts, lastLine } = readPiece(converted, this.#records.line);
    this.#records.line = lastLine;
    for (const part of parts) {
      this.#latest = part;
      yield* this.#give(part.batch);
    }
  }

  *#read(): Stream {
    const records = this.#records;
    while (records.read()) {
      if (records.warning) this.#notify("the header does not match the columns", "WARNING", records.warning);
      records.warning = undefined;
      const batch = yield* this.#convert();
      if (records.failure) throw this.#placed(records.failure, `line ${records.line}`);
      yield* this.#give(batch);
    }
  }

  *#give(batch: Batch): Stream {
    this.rowCount += batch.count;
    if (batch.count > 0) yield this.#pick(batch);
    if (sliceIsOver()) yield* pause();
  }

  #placed(error: SqlError, place: string): SqlError {
    error.fields.where ??= `COPY ${this.#table.name}, ${place}`;
    return error;
  }

  #notify(message: string, severity: "NOTICE" | "WARNING" = "NOTICE", hint?: string): void {
    const code = severity === "NOTICE" ? SqlState.successfulCompletion : SqlState.warning;
    this.#source.environment.session?.notice({ severity, code, message, hint });
  }

  *#convert(): Task<Batch> {
    const records = this.#records;
    const faults = new Map<number, Fault>();
    const conversion: Conversion = {
      records,
      content: this.#options.format === "binary" ? "binary" : contentOf(records),
      environment: this.#source.environment,
      reject: (row, column, error) => {
        if (faults.has(row) && error.code !== SqlState.characterNotInRepertoire) return;
        faults.set(row, { column, error });
      },
    };
    const vectors = [];
    for (const [position, converter] of this.#converters) {
      const defaultCount = this.#options.defaultText === undefined ? 0 : converter.countDefaults(records);
      const defaults =
        defaultCount > 0 ? yield* this.#source.defaults!(this.#columns[position], defaultCount) : [];
      vectors.push(converter.convert(conversion, defaults));
    }
    const batch = batchOf(vectors, records.count);
    this.#latest = { batch, lines: records.lines.slice(0, records.count), skipped: faults };
    if (faults.size === 0) return batch;
    const rows = Array.from({ length: records.count }, (_, row) => row);
    for (const row of rows) if (faults.has(row)) this.#skipOrThrow(row, faults.get(row)!);
    return pickRows(
      batch,
      rows.filter((row) => !faults.has(row)),
    );
  }

  #skipOrThrow(row: number, { column, error }: Fault): void {
    const { bytes, starts, ends, width, lines } = this.#records;
    const { rejectLimit, logVerbosity, format } = this.#options;
    const { name } = this.#columns[column];
    const place = `line ${lines[row]}, column ${name}`;
    const field = bytes.subarray(Math.max(starts[row * width + column], 0), ends[row * width + column]);
    if (format === "binary") throw this.#placed(error, place);
    if (error.code === SqlState.characterNotInRepertoire) {
      error.fields.hint ??= hintForEncoding(field);
      throw this.#placed(error, place);
    }
    const start = field.toString("utf8", 0, 4 * MAX_SHOWN_CHARACTERS + 1);
    const shown = start.length > MAX_SHOWN_CHARACTERS ? `${start.slice(0, MAX_SHOWN_CHARACTERS)}...` : start;
    if (rejectLimit === 0) {
      if (lines[row] === this.#records.line) error.fields.hint ??= this.#records.failure?.fields.hint;
      error.fields.hint ??= hintForValue(shown, name, lines[row], this.#options);
      throw this.#placed(error, `${place}: "${shown}"`);
    }
    if (++this.#skippedCount > rejectLimit) {
      const message = `skipped more than REJECT_LIMIT (${rejectLimit}) rows due to data type incompatibility`;
      throw this.#placed(new SqlError(SqlState.invalidTextRepresentation, message), `${place}: "${shown}"`);
    }
    if (logVerbosity === "verbose") {
      this.#notify(
        `skipping row due to data type incompatibility at line ${lines[row]} for column "${name}": "${shown}"`,
      );
    }
  }
}
