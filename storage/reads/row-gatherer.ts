// Copies scattered rows into one batch of plain values, where views of a block would not pay.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Value } from "../../sql/core/value.js";
import { batchOf, type Batch } from "../../sql/data/batch.js";
import { valueAt, valueVector } from "../../sql/data/vector.js";
import type { BlobStore } from "../blocks/blob-store.js";
import { valueFromCell, type Cell } from "../format/cell.js";
import { formatOf, type Column } from "../format/row-format.js";
import type { ReadRequest } from "../store.js";
import type { Source, StoredRow } from "../versions/source.js";
import { BlockRow } from "./lookup.js";

/** The values of the index's columns, given their cells. */
export function wholeRow(blobs: BlobStore, index: IndexLayout, cellOf: (column: Column) => Cell): Value[] {
  return formatOf(index).columns.map((column, position) =>
    valueFromCell(blobs.inline(cellOf(column)), index.columns[position].type),
  );
}

export class RowGatherer {
  count = 0;
  /** Those of the whole index. */
  readonly columns: readonly Column[];
  readonly #blobs: BlobStore;
  readonly #request: ReadRequest;
  #values: Value[][] = [];

  constructor(blobs: BlobStore, request: ReadRequest) {
    this.#blobs = blobs;
    this.#request = request;
    this.columns = formatOf(request.index).columns;
  }

  add(row: StoredRow): void {
    if (row instanceof BlockRow) return this.addFrom(row.block, row.row);
    const { positions } = this.#request;
    for (let slot = 0; slot < positions.length; slot++)
      this.#put(slot, row.cell(this.columns[positions[slot]]));
    this.count++;
  }

  addFrom(source: Source, row: number): void {
    const { index, positions } = this.#request;
    for (let slot = 0; slot < positions.length; slot++) {
      const column = this.columns[positions[slot]];
      const objects =
        column.representation === "object"
          ? source.objectsIfWorthwhile(column, index.columns[positions[slot]].type)
          : undefined;
      if (objects) this.#putValue(slot, valueAt(objects, row));
      else this.#put(slot, source.cellAt(row, column));
    }
    this.count++;
  }

  take(): Batch {
    const batch = batchOf(this.#values.map(valueVector), this.count);
    this.#values = [];
    this.count = 0;
    return batch;
  }

  #put(slot: number, cell: Cell): void {
    const { index, positions } = this.#request;
    const isPlain = typeof cell === "number" || cell === null;
    const value = isPlain
      ? cell
      : valueFromCell(this.#blobs.inline(cell), index.columns[positions[slot]].type);
    this.#putValue(slot, value);
  }

  #putValue(slot: number, value: Value): void {
    if (this.count === 0) this.#values.push([value]);
    else this.#values[slot].push(value);
  }
}
