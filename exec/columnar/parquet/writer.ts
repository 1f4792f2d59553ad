// Writes Parquet a column chunk at a time, so that the statement can pause between them.
import type { ParquetWriter } from "hyparquet-writer";
import type { encodeNestedValues } from "hyparquet-writer/src/dremel.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import { compressorFor, type WrittenCodec } from "../codecs.js";
import type { FileWriter, SendBytes } from "../export.js";
import { hyparquetWriter } from "../libraries.js";
import type { WrittenColumn } from "../written-columns.js";
import type { SchemaElement } from "../written-types.js";

type ColumnChunk = ParquetWriter["row_groups"][number]["columns"][number];
type SchemaTree = Parameters<typeof encodeNestedValues>[0][number];

const PAGE_BYTES = 2 ** 20;
const MAX_STATISTIC_BYTES = 64;

/** From the column's own element down to its leaf. */
function elementsOf({ name, isList, written }: WrittenColumn): SchemaElement[] {
  const leaf: SchemaElement = { ...written.parquet, name, repetition_type: "OPTIONAL" };
  if (!isList) return [leaf];
  const list = { converted_type: "LIST", logical_type: { type: "LIST" } } as const;
  return [
    { name, repetition_type: "OPTIONAL", num_children: 1, ...list },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    { ...leaf, name: "element" },
  ];
}

/** Each element is the only child of the one before. */
function treePath([element, ...rest]: readonly SchemaElement[]): SchemaTree[] {
  const below = rest.length > 0 ? treePath(rest) : [];
  return [{ element, children: below.slice(0, 1), count: below.length + 1, path: [] }, ...below];
}

export function parquetWriter(
  columns: readonly WrittenColumn[],
  compression: WrittenCodec,
  send: SendBytes,
): FileWriter {
  const { ByteWriter, encodeNestedValues, ParquetWriter, writeColumn } = hyparquetWriter();
  const root = { name: "schema", num_children: columns.length };
  const paths = columns.map(elementsOf);
  const codec = compression.toUpperCase() as ParquetWriter["codec"];
  const compressors = { [codec]: compressorFor(compression) };
  const writer = new ByteWriter();
  const file = new ParquetWriter({
    writer,
    schema: [root, ...paths.flat()],
    statisticsTruncateLength: MAX_STATISTIC_BYTES,
    createdBy: "Spandrel",
  });

  function writeChunk(path: readonly SchemaElement[], values: unknown[]): ColumnChunk {
    const schemaPath = [root, ...path];
    const leaf = path.at(-1)!;
    const pageData = encodeNestedValues(treePath(schemaPath), values);
    const column = {
      columnName: path[0].name,
      // Values are encoded already, and the library would convert those of most annotations again.
      element: leaf.converted_type === "DECIMAL" && leaf.type !== "INT64" ? leaf : bare(leaf),
      schemaPath,
      codec,
      compressors,
      // Parquet gives intervals no order.
      stats: leaf.converted_type !== "INTERVAL",
      pageSize: PAGE_BYTES,
      dictionarySize: PAGE_BYTES,
      columnIndex: false,
      offsetIndex: false,
      // The library's dictionary takes -0 for 0.
      encoding: pageData.values.some((value) => Object.is(value, -0)) ? ("PLAIN" as const) : undefined,
    };
    return writeColumn({ writer, column, pageData }).chunk;
  }

  function* flush(): Task {
    yield* send(writer.getBytes());
    writer.index = 0;
    if (sliceIsOver()) yield* pause();
  }

  return {
    *writeGroup(rowCount, valuesOf) {
      const chunks: ColumnChunk[] = [];
      for (const [position, path] of paths.entries()) {
        chunks.push(writeChunk(path, valuesOf(position)));
        yield* flush();
      }
      const bytes = chunks.reduce((sum, chunk) => sum + chunk.meta_data!.total_uncompressed_size, 0n);
      file.row_groups.push({ columns: chunks, num_rows: BigInt(rowCount), total_byte_size: bytes });
      file.num_rows += BigInt(rowCount);
    },
    *finish() {
      void file.finish();
      yield* flush();
    },
  };
}

const bare = ({ name, type, type_length, repetition_type }: SchemaElement): SchemaElement => ({
  name,
  type,
  type_length,
  repetition_type,
});
