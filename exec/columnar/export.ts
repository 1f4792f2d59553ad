// COPY TO in Parquet or Arrow: rows are gathered into groups, and each is sent as soon as it is encoded.
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { checkHeap } from "../../sql/core/heap.js";
import type { Field } from "../../sql/core/type.js";
import { sliceBatch, type Batch, type Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch, indexesOf } from "../../sql/data/compact.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { ColumnarFormat, CopyOptions } from "../copy/options.js";
import { consume } from "../run.js";
import { sessionOf } from "../session.js";
import { Spool } from "../spill/spool.js";
import { arrowWriter } from "./arrow/writer.js";
import { inColumn } from "./file.js";
import { parquetWriter } from "./parquet/writer.js";
import { WrittenColumn } from "./written-columns.js";

export type SendBytes = (bytes: Uint8Array) => Task;

export interface FileWriter {
  /** `valuesOf` gives a column's encoded values, and is asked once for each. */
  writeGroup(rowCount: number, valuesOf: (position: number) => unknown[]): Task;
  finish(): Task;
}

/** A group of wide rows ends early. */
const MAX_GROUP_BYTES = 32 * 2 ** 20;

function checkNames(fields: readonly Field[], format: ColumnarFormat): void {
  if (fields.length === 0) throw unsupported(`COPY of no columns in format ${format}`);
  const repeated = fields.find(({ name }, index) => fields.findIndex((field) => field.name === name) < index);
  if (!repeated) return;
  throw new SqlError(SqlState.duplicateColumn, `column "${repeated.name}" specified more than once`, {
    hint: "Give each column a name of its own with AS.",
  });
}

export class ColumnarExport {
  readonly #columns: readonly WrittenColumn[];

  /** `fields` have the types that the batches hold. */
  constructor(
    fields: readonly Field[],
    readonly options: CopyOptions & { readonly format: ColumnarFormat },
    readonly environment: Environment,
  ) {
    checkNames(fields, options.format);
    this.#columns = fields.map((field) => new WrittenColumn(field, options.format, environment));
  }

  /** Gives the number of rows. */
  *run(rows: Stream, send: SendBytes): Task<number> {
    const columns = this.#columns;
    if (!columns.some(({ needsSurvey }) => needsSurvey)) return yield* this.#write(rows, send);
    const { workspace } = sessionOf(this.environment);
    const spool = new Spool(workspace, workspace.operatorBytes);
    try {
      yield* consume(rows, (batch) => {
        spool.append(batch);
        const indexes = indexesOf(batch);
        columns.forEach((column, position) => column.survey(batch.columns[position], indexes));
      });
      for (const column of columns) column.settle();
      return yield* this.#write(spool.batches(), send);
    } finally {
      spool.close();
    }
  }

  *#write(rows: Iterable<Batch | Wait>, send: SendBytes): Task<number> {
    const { format, compression, rowGroupSize } = this.options;
    const writer =
      format === "arrow"
        ? yield* arrowWriter(this.#columns, send)
        : parquetWriter(this.#columns, compression, send);
    let group: Batch[] = [];
    let [total, groupRows, groupBytes] = [0, 0, 0];
    for (const item of rows) {
      if (item instanceof Wait) yield item;
      for (let start = 0; !(item instanceof Wait) && start < item.count;) {
        const part = compactBatch(
          sliceBatch(item, start, Math.min(item.count - start, rowGroupSize - groupRows)),
        );
        group.push(part);
        start += part.count;
        total += part.count;
        groupRows += part.count;
        groupBytes += approximateBytes(part);
        if (groupRows < rowGroupSize && groupBytes < MAX_GROUP_BYTES) continue;
        yield* this.#writeGroup(writer, group, groupRows);
        [group, groupRows, groupBytes] = [[], 0, 0];
      }
    }
    if (groupRows > 0) yield* this.#writeGroup(writer, group, groupRows);
    yield* writer.finish();
    return total;
  }

  *#writeGroup(writer: FileWriter, group: readonly Batch[], rowCount: number): Task {
    yield* writer.writeGroup(rowCount, (position) => {
      const column = this.#columns[position];
      const values: unknown[] = [];
      for (const batch of group) {
        inColumn(column.name, () => column.encode(batch.columns[position], indexesOf(batch), values));
        checkHeap();
      }
      return values;
    });
    if (sliceIsOver()) yield* pause();
  }
}
