// DataRow and CopyData messages, written straight from a batch's vectors.
import type { SendBytes } from "../../exec/columnar/export.js";
import type { CopyWriter } from "../../exec/copy/writer.js";
import { textEncoder, writeBinary, writeText, type TextEncoder } from "../../exec/copy/value-writer.js";
import type { Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import { vectorIndex, type Batch } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import type { Rows } from "../session/result.js";
import type { Output } from "./output.js";
import { COPY_DONE, copyResponse, isBinary, type Formats } from "./replies.js";

const DATA_ROW = "D".charCodeAt(0);
const COPY_DATA = "d".charCodeAt(0);

interface RowWriter {
  writeRow(output: Output, batch: Batch, row: number): void;
}

const encodersByTypes = new WeakMap<readonly SqlType[], readonly TextEncoder[]>();

class DataRowWriter implements RowWriter {
  readonly #encoders: readonly TextEncoder[];
  readonly #formats: Formats;
  readonly #environment: Environment;

  constructor(types: readonly SqlType[], formats: Formats, environment: Environment) {
    let encoders = encodersByTypes.get(types);
    if (!encoders) encodersByTypes.set(types, (encoders = types.map(textEncoder)));
    this.#encoders = encoders;
    this.#formats = formats;
    this.#environment = environment;
  }

  writeRow(output: Output, batch: Batch, row: number): void {
    const encoders = this.#encoders;
    const index = vectorIndex(batch, row);
    output.int16(encoders.length);
    for (let column = 0; column < encoders.length; column++) {
      const vector = batch.columns[column];
      if (isBinary(this.#formats, column)) {
        writeBinary(output, encoders[column].type, vector, index);
        continue;
      }
      output.int32(-1);
      const start = output.length;
      if (writeText(output, encoders[column], vector, index, this.#environment)) {
        output.setInt32(start - 4, output.length - start);
      }
    }
  }
}

/** Writes rows from `start` until the output is full, and gives the row to go on from. */
function fill(output: Output, type: number, writer: RowWriter, batch: Batch, start: number): number {
  let row = start;
  do {
    output.begin(type);
    writer.writeRow(output, batch, row++);
    output.finish();
  } while (row < batch.count && !output.isFull);
  return row;
}

/** The next batch is not computed until the client has taken this one, which is the backpressure on the scan. */
function* send(output: Output, type: number, writer: RowWriter, rows: Rows, limit: number): Task<number> {
  let sent = 0;
  while (sent < limit) {
    const batch = yield* rows.next(limit - sent);
    if (!batch) break;
    for (let row = 0; row < batch.count;) {
      row = fill(output, type, writer, batch, row);
      if (!output.isFull) break;
      yield* output.drain();
      if (sliceIsOver()) yield* pause();
    }
    sent += batch.count;
  }
  return sent;
}

/** Gives the number of rows sent. If that is `limit`, there may be more. */
export function sendRows(
  output: Output,
  rows: Rows,
  formats: Formats,
  limit: number,
  environment: Environment,
): Task<number> {
  return send(output, DATA_ROW, new DataRowWriter(rows.types, formats, environment), rows, limit);
}

/** Drivers hold a whole message in memory. */
const MAX_COPY_DATA_BYTES = 2 ** 18;

/** For a format whose bytes do not come a row at a time. `write` gives the number of rows. */
export function* sendCopyFile(
  output: Output,
  columnCount: number,
  write: (send: SendBytes) => Task<number>,
): Task<number> {
  output.append(copyResponse("out", true, columnCount));
  const count = yield* write(function* (bytes) {
    for (let start = 0; start < bytes.length; start += MAX_COPY_DATA_BYTES) {
      sendData(output, bytes.subarray(start, start + MAX_COPY_DATA_BYTES));
      if (output.isFull) yield* output.drain();
    }
  });
  output.append(COPY_DONE);
  return count;
}

function sendData(output: Output, data: Uint8Array | undefined): void {
  if (!data) return;
  output.begin(COPY_DATA);
  output.append(data);
  output.finish();
}

export function* sendCopy(output: Output, writer: CopyWriter, rows: Rows): Task<number> {
  output.append(copyResponse("out", writer.isBinary, rows.fields.length));
  // Drivers take each message for a row, and look for a binary header at the start of the first.
  let prefix = writer.isBinary ? writer.header : undefined;
  if (!prefix) sendData(output, writer.header);
  function writeRow(into: Output, batch: Batch, row: number): void {
    if (prefix) into.append(prefix);
    prefix = undefined;
    writer.writeRow(into, batch, row);
  }
  const count = yield* send(output, COPY_DATA, prefix ? { writeRow } : writer, rows, Infinity);
  sendData(output, prefix ? Buffer.concat([prefix, writer.trailer!]) : writer.trailer);
  output.append(COPY_DONE);
  return count;
}
