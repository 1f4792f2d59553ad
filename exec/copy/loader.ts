// COPY FROM's input as a stream of batches. It asks for a chunk only when the batches before have been taken,
// which is the backpressure on the client.
import { isAscii, isUtf8 } from "node:buffer";
import type { ColumnDefinition, TableDefinition, ViewDefinition } from "../../sql/catalog/definitions.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { batchOf, pickRows, type Batch, type Stream } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { BinaryReader } from "./binary-reader.js";
import { ColumnConverter, type Conversion } from "./columns.js";
import { CsvReader } from "./csv-reader.js";
import { transcoderFrom } from "./encoding.js";
import { hintForEncoding, hintForValue } from "./hints.js";
import type { CopyOptions } from "./options.js";
import type { RecordReader } from "./records.js";
import { TextReader } from "./text-reader.js";
import { placeOfViolation, type ConvertedRecords } from "./violations.js";

/** A view takes rows through its INSTEAD OF trigger. */
export type CopyTarget = TableDefinition | ViewDefinition;

export interface CopySource {
  readonly environment: Environment;
  /** Undefined at the end. */
  nextChunk(): Task<Buffer | undefined>;
  /** Evaluates the column's default `count` times, and gives the values as text. */
  defaults(column: ColumnDefinition, count: number): Task<(string | null)[]>;
}

interface Fault {
  readonly column: number;
  readonly error: SqlError;
}

const MAX_SHOWN_CHARACTERS = 100;

function readerFor(table: CopyTarget, names: readonly string[], options: CopyOptions): RecordReader {
  if (options.format === "binary") return new BinaryReader(names.length);
  if (options.format === "text") return new TextReader(names, options);
  return new CsvReader(
    names,
    options,
    table.columns.map(({ name }) => name),
  );
}

export class CopyLoader {
  /** How many rows it has given so far. */
  rowCount = 0;
  readonly #table: CopyTarget;
  readonly #columns: readonly ColumnDefinition[];
  readonly #options: CopyOptions;
  readonly #source: CopySource;
  readonly #records: RecordReader;
  readonly #converters: readonly ColumnConverter[];
  readonly #transcode: (chunk?: Buffer) => Buffer;
  #skippedCount = 0;
  #latest: ConvertedRecords | undefined;

  constructor(
    table: CopyTarget,
    columns: readonly ColumnDefinition[],
    options: CopyOptions,
    source: CopySource,
  ) {
    this.#table = table;
    this.#columns = columns;
    this.#options = options;
    this.#source = source;
    this.#records = readerFor(
      table,
      columns.map(({ name }) => name),
      options,
    );
    this.#converters = columns.map((column, position) => new ColumnConverter(position, column));
    this.#transcode = transcoderFrom(options.format === "binary" ? "UTF8" : options.encoding);
  }

  /** Columns have their stored types, with typmods applied. */
  *batches(): Stream {
    const records = this.#records;
    for (let isLast = false; !isLast;) {
      const chunk = yield* this.#source.nextChunk();
      isLast = chunk === undefined;
      if (!records.push(this.#transcode(chunk), isLast)) continue;
      while (records.read()) {
        if (records.warning)
          this.#notify("the header does not match the columns", "WARNING", records.warning);
        records.warning = undefined;
        const batch = yield* this.#convert();
        if (records.failure) throw this.#placed(records.failure, `line ${records.line}`);
        this.rowCount += batch.count;
        if (batch.count > 0) yield batch;
        if (sliceIsOver()) yield* pause();
      }
    }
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

  #placed(error: SqlError, place: string): SqlError {
    error.fields.where ??= `COPY ${this.#table.name}, ${place}`;
    return error;
  }

  #notify(message: string, severity: "NOTICE" | "WARNING" = "NOTICE", hint?: string): void {
    const code = severity === "NOTICE" ? SqlState.successfulCompletion : SqlState.warning;
    this.#source.environment.session?.notice({ severity, code, message, hint });
  }

  #content(): Conversion["content"] {
    const { span } = this.#records;
    if (this.#options.format === "binary") return "binary";
    if (span.includes(0)) return "unchecked";
    return isAscii(span) ? "ascii" : isUtf8(span) ? "utf8" : "unchecked";
  }

  *#convert(): Task<Batch> {
    const records = this.#records;
    const faults = new Map<number, Fault>();
    const conversion: Conversion = {
      records,
      content: this.#content(),
      environment: this.#source.environment,
      reject: (row, column, error) => {
        if (faults.has(row) && error.code !== SqlState.characterNotInRepertoire) return;
        faults.set(row, { column, error });
      },
    };
    const vectors = [];
    for (const [position, converter] of this.#converters.entries()) {
      const defaultCount = this.#options.defaultText === undefined ? 0 : converter.countDefaults(records);
      const defaults =
        defaultCount > 0 ? yield* this.#source.defaults(this.#columns[position], defaultCount) : [];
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
