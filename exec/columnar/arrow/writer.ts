// Writes an Arrow stream. The library writes only whole streams, so each record batch is cut out of one of its own.
import type { Column, DataType, Field } from "@uwdata/flechette";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import type { FileWriter, SendBytes } from "../export.js";
import { flechette } from "../libraries.js";
import type { WrittenColumn } from "../written-columns.js";
import { EXTENSION_NAME } from "./schema.js";

const END_MARK_BYTES = 8;

function fieldOf({ name, isList, written: { arrowExtension } }: WrittenColumn, type: DataType): Field {
  const { field, list } = flechette();
  const metadata = arrowExtension === undefined ? null : new Map([[EXTENSION_NAME, arrowExtension]]);
  return isList ? field(name, list(field("item", type, true, metadata))) : field(name, type, true, metadata);
}

export function* arrowWriter(columns: readonly WrittenColumn[], send: SendBytes): Task<FileWriter> {
  const arrow = flechette();
  const fields = columns.map((column) => fieldOf(column, column.written.arrow(arrow)));
  const storageTypes = columns.map(
    (column) => fieldOf(column, (column.written.arrowStorage ?? column.written.arrow)(arrow)).type,
  );
  const streamOf = (arrays: Column<unknown>[]): Uint8Array =>
    arrow.tableToIPC(new arrow.Table({ fields }, arrays), { format: "stream" })!;
  const empty = streamOf([]);
  const schemaBytes = empty.length - END_MARK_BYTES;
  yield* send(empty.subarray(0, schemaBytes));
  return {
    *writeGroup(_rowCount, valuesOf) {
      const arrays: Column<unknown>[] = [];
      for (const [position, type] of storageTypes.entries()) {
        arrays.push(arrow.columnFromValues(valuesOf(position), type));
        if (sliceIsOver()) yield* pause();
      }
      yield* send(streamOf(arrays).subarray(schemaBytes, -END_MARK_BYTES));
    },
    finish: () => send(empty.subarray(schemaBytes)),
  };
}
