// COPY FROM in Parquet or Arrow. A file is read from its end, so what the client sends is first kept on the disk.
import type { Environment } from "../../sql/core/environment.js";
import type { Field } from "../../sql/core/type.js";
import type { Stream } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { ColumnarFormat } from "../copy/options.js";
import { sessionOf } from "../session.js";
import { TemporaryFile } from "../spill/temporary-file.js";
import { ArrowFile } from "./arrow/reader.js";
import { assignedBatches, matchColumns } from "./assign.js";
import { placed, Reading, type ByteSource, type ColumnarFile } from "./file.js";
import { ParquetFile } from "./parquet/reader.js";

export const openColumnar = (format: ColumnarFormat, source: ByteSource): ColumnarFile =>
  format === "parquet" ? new ParquetFile(source) : new ArrowFile(source);

export interface ImportRequest {
  readonly format: ColumnarFormat;
  readonly tableName: string;
  readonly columns: readonly Field[];
  /** Whether the file may have no other columns. */
  readonly takesAll: boolean;
  readonly environment: Environment;
  /** If it is on the server already. Otherwise it comes in chunks. */
  readonly file?: ByteSource;
  /** Undefined at the end. */
  nextChunk(): Task<Buffer | undefined>;
}

export class ColumnarLoader {
  /** How many rows it has given so far. */
  rowCount = 0;

  constructor(readonly request: ImportRequest) {}

  /** Columns have their stored types, with typmods applied. */
  *batches(): Stream {
    const { format, tableName, columns, takesAll, environment } = this.request;
    const kept = new TemporaryFile(sessionOf(environment).workspace);
    try {
      const given = this.request.file;
      for (let chunk; !given && (chunk = yield* this.request.nextChunk());) kept.append(chunk);
      const file = openColumnar(format, given ?? kept);
      const positions = matchColumns(file.fields, columns, takesAll);
      for (const item of assignedBatches(file, positions, columns, new Reading(environment))) {
        if (!(item instanceof Wait)) this.rowCount += item.count;
        yield item;
      }
    } catch (error) {
      throw placed(error, `COPY ${tableName}`);
    } finally {
      kept.close();
    }
  }
}
