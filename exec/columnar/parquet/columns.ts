// One column's rows in one row group, as vectors.
import type { AsyncPages } from "hyparquet/src/types.js";
import { checkHeap } from "../../../sql/core/heap.js";
import type { Value } from "../../../sql/core/value.js";
import { valueVector, type Vector } from "../../../sql/data/vector.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import type { Reading } from "../file.js";
import { hyparquet } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_VALUES } from "../limits.js";
import { nestedReader } from "../shapes.js";
import { countAt, type Page, type PageReader } from "./pages.js";
import type { ParquetColumn } from "./schema.js";

export interface ColumnReader {
  /** Gives how many rows, up to `wanted` and at least one, `take` may be asked for next. */
  prepare(wanted: number): Task<number>;
  take(count: number): Task<Vector>;
}

const HEAP_BYTES_PER_VALUE = 200;

/** A place among a leaf's entries. */
class Cursor {
  page: Page | undefined;
  at = 0;

  constructor(readonly pages: PageReader) {}

  get isAtEndOfPage(): boolean {
    return this.at === (this.page?.count ?? 0);
  }

  /** Gives the page that has the next entry. */
  *load(): Task<Page> {
    while (this.isAtEndOfPage) {
      if (sliceIsOver()) yield* pause();
      this.page = this.pages.next();
      this.at = 0;
    }
    return this.page!;
  }
}

class FlatReader extends Cursor implements ColumnReader {
  *prepare(wanted: number): Task<number> {
    const page = yield* this.load();
    return Math.min(wanted, page.count - this.at);
  }

  *take(count: number): Task<Vector> {
    const page = this.page!;
    const definitions = page.definitions?.subarray(this.at, this.at + count);
    this.at += count;
    const present = definitions ? countAt(definitions, 1) : count;
    return page.vector(present, present < count ? definitions!.map((level) => Number(level !== 1)) : null);
  }
}

/** An entry may go on with a list only if that list has elements. Otherwise assembly could take quadratic time. */
function checkLevels(repetitions: Uint8Array, definitions: Uint8Array, lists: readonly number[]): void {
  for (let index = 0; index < repetitions.length; index++) {
    if (repetitions[index] === 0) continue;
    const needed = lists[repetitions[index] - 1];
    expectIntact(definitions[index] >= needed && definitions[index - 1] >= needed, "a list is malformed");
  }
}

/** A leaf's part of the next rows, which may span pages. */
function* takeRows(cursor: Cursor, rowCount: number): Task<AsyncPages> {
  const { maxDefinition, listDefinitions } = cursor.pages.leaf;
  const [repetitions, definitions]: Uint8Array[][] = [[], []];
  const data: Value[][] = [];
  let [rowsLeft, entries] = [rowCount, 0];
  while (rowsLeft > 0 || (listDefinitions.length > 0 && cursor.isAtEndOfPage && cursor.pages.hasMore)) {
    const page = yield* cursor.load();
    const start = cursor.at;
    for (; cursor.at < page.count; cursor.at++) {
      if (page.repetitions?.[cursor.at]) continue;
      if (rowsLeft === 0) break;
      rowsLeft--;
    }
    const count = cursor.at - start;
    checkLimit((entries += count), MAX_VALUES, "nested values in a batch of rows");
    checkHeap(entries * HEAP_BYTES_PER_VALUE);
    const levels = page.definitions?.subarray(start, cursor.at) ?? new Uint8Array(count).fill(maxDefinition);
    definitions.push(levels);
    repetitions.push(page.repetitions?.subarray(start, cursor.at) ?? new Uint8Array(count));
    data.push(page.values(countAt(levels, maxDefinition)));
  }
  const [repetitionLevels, definitionLevels] = [Buffer.concat(repetitions), Buffer.concat(definitions)];
  checkLevels(repetitionLevels, definitionLevels, listDefinitions);
  return { skipped: 0, data, repetitionLevels, definitionLevels };
}

function nestedColumnReader(
  column: ParquetColumn,
  cursors: readonly Cursor[],
  reading: Reading,
): ColumnReader {
  const read = nestedReader(column.shape, reading.environment);
  return {
    *prepare(wanted) {
      return wanted;
    },
    *take(count) {
      const leaves = new Map<string, AsyncPages>();
      for (const cursor of cursors) leaves.set(cursor.pages.leaf.key, yield* takeRows(cursor, count));
      const { assembleColumn, DEFAULT_PARSERS } = hyparquet();
      const rows = decoding(() => assembleColumn(column.tree, leaves, DEFAULT_PARSERS, 0, count)) as Value[];
      return valueVector(rows.map(read));
    },
  };
}

/** `leaves` has a reader for each of the column's. */
export function columnReader(
  column: ParquetColumn,
  leaves: readonly PageReader[],
  reading: Reading,
): ColumnReader {
  if (column.shape.kind === "scalar") return new FlatReader(leaves[0]);
  const cursors = leaves.map((pages) => new Cursor(pages));
  return nestedColumnReader(column, cursors, reading);
}
