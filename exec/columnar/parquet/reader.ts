// A Parquet file as batches. Only the pages of the columns and row groups that are asked for are read.
import type { ColumnMetaData, RowGroup } from "hyparquet";
import { unsupported } from "../../../sql/core/errors.js";
import { batchOf, type Stream } from "../../../sql/data/batch.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import {
  batchRowsFor,
  placed,
  type ByteSource,
  type ColumnarFile,
  type GroupFilter,
  type Reading,
} from "../file.js";
import { expectIntact, sizeOf } from "../limits.js";
import { columnReader, type ColumnReader } from "./columns.js";
import { Footer } from "./footer.js";
import { PageReader } from "./pages.js";
import type { Leaf, ParquetColumn } from "./schema.js";

function chunkOf(group: RowGroup, { index }: Leaf): ColumnMetaData {
  const chunk = group.columns.at(index);
  if (chunk?.crypto_metadata) throw unsupported("an encrypted Parquet column");
  if (chunk?.file_path) throw unsupported("a Parquet column that is kept in another file");
  expectIntact(chunk?.meta_data, "a row group lacks a column");
  return chunk.meta_data;
}

export class ParquetFile implements ColumnarFile {
  constructor(
    readonly source: ByteSource,
    readonly footer = new Footer(source),
  ) {}

  get fields(): readonly ParquetColumn[] {
    return this.footer.columns;
  }

  *batches(positions: readonly number[], reading: Reading, wanted?: GroupFilter): Stream {
    const columns = positions.map((position) => this.fields[position]);
    for (const [index, group] of this.footer.groups.entries()) {
      if (sliceIsOver()) yield* pause();
      if (wanted && !wanted((position) => this.footer.extentOf(index, position))) continue;
      yield* this.#readGroup(group, columns, reading);
      reading.releaseAll();
    }
  }

  *#open(group: RowGroup, column: ParquetColumn, reading: Reading): Task<ColumnReader> {
    const leaves: PageReader[] = [];
    for (const leaf of column.leaves) {
      const chunk = chunkOf(group, leaf);
      const hasEachRow = leaf.listDefinitions.length > 0 || chunk.num_values === group.num_rows;
      expectIntact(hasEachRow, "a column does not have a value for each row");
      const decompress = yield* reading.decompressors.get(chunk.codec);
      leaves.push(new PageReader(this.source, leaf, chunk, decompress, reading));
    }
    return columnReader(column, leaves, reading);
  }

  *#readGroup(group: RowGroup, columns: readonly ParquetColumn[], reading: Reading): Stream {
    function* eachColumn<Result>(work: (index: number) => Task<Result>): Task<Result[]> {
      const results: Result[] = [];
      try {
        while (results.length < columns.length) results.push(yield* work(results.length));
      } catch (error) {
        throw placed(error, `column ${columns[results.length].name}`);
      }
      return results;
    }
    const readers = yield* eachColumn((index) => this.#open(group, columns[index], reading));
    const rowCount = sizeOf(group.num_rows);
    const valueCount = columns
      .flatMap(({ leaves }) => leaves)
      .reduce((sum, leaf) => sum + sizeOf(chunkOf(group, leaf).num_values), 0);
    const batchRows = batchRowsFor(rowCount, valueCount);
    for (let left = rowCount; left > 0;) {
      const wanted = Math.min(left, batchRows);
      const count = Math.min(wanted, ...(yield* eachColumn((index) => readers[index].prepare(wanted))));
      yield batchOf(yield* eachColumn((index) => readers[index].take(count)), count);
      left -= count;
    }
  }
}
