// What storage keeps of an index's layout: enough to read rows written before columns were added or dropped.
// It is written with the rows, in blocks and in the log:
//
//     columns       a list of: slot (varint), representation (byte), the cell that older rows hold
//     integer key   a list of: column slot (varint), descending (byte)
//
// Invariant: equal formats are the same object.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Representation } from "../../sql/core/type.js";
import { encodeIntegerKey } from "../../sql/data/key.js";
import { ByteReader, encodeWith, type TextEncoding } from "./bytes.js";
import { cellFromValue, readCell, writeCell, type Cell } from "./cell.js";

const REPRESENTATIONS: readonly Representation[] = ["integer", "float", "boolean", "text", "object"];

export interface Column {
  readonly id: number;
  readonly representation: Representation;
  readonly missing: Cell;
}

export interface KeyPart {
  readonly column: Column;
  readonly descending: boolean;
}

/** A column's id as it is stored and as it indexes arrays. Ids may be negative, so 0, -1, 1, -2 become 0, 1, 2, 3. */
export const slotOf = (columnId: number): number => (columnId << 1) ^ (columnId >> 31);
export const columnIdOf = (slot: number): number => (slot >>> 1) ^ -(slot & 1);

export const encodingOf = (column: Column): TextEncoding =>
  column.representation === "text" ? "utf8" : "latin1";

export class RowFormat {
  readonly columns: readonly Column[];
  /** If the key is all integers, the parts that make it when none is NULL. Otherwise empty. */
  readonly integerKey: readonly KeyPart[];
  /** Without any, a row's values are its cells. */
  readonly hasObjects: boolean;
  readonly #positions: (number | undefined)[] = [];

  /** Use `formatFrom`. */
  constructor(readonly encoded: string) {
    const reader = new ByteReader(Buffer.from(encoded, "latin1"));
    this.columns = reader.list(() => ({
      id: columnIdOf(reader.varint()),
      representation: REPRESENTATIONS[reader.byte()],
      missing: readCell(reader),
    }));
    for (const [position, column] of this.columns.entries()) this.#positions[slotOf(column.id)] = position;
    this.hasObjects = this.columns.some(({ representation }) => representation === "object");
    this.integerKey = reader.list(() => ({
      column: this.columns[this.#positions[reader.varint()]!],
      descending: reader.byte() === 1,
    }));
    if (!this.integerKey.every(({ column }) => column)) throw new Error("a part of the key is not a column");
  }

  positionOf(columnId: number): number | undefined {
    return this.#positions[slotOf(columnId)];
  }
}

const formats = new Map<string, RowFormat>();
const formatsOfLayouts = new WeakMap<IndexLayout, RowFormat>();

export function formatFrom(encoded: string): RowFormat {
  let format = formats.get(encoded);
  if (!format) formats.set(encoded, (format = new RowFormat(encoded)));
  return format;
}

function makeFormat(columns: readonly Column[], integerKey: readonly KeyPart[]): RowFormat {
  const bytes = encodeWith((writer) => {
    writer.list(columns, (column) => {
      writer.varint(slotOf(column.id));
      writer.byte(REPRESENTATIONS.indexOf(column.representation));
      writeCell(writer, column.missing, encodingOf(column));
    });
    writer.list(integerKey, (part) => {
      writer.varint(slotOf(part.column.id));
      writer.byte(part.descending ? 1 : 0);
    });
  });
  return formatFrom(bytes.toString("latin1"));
}

/** Its columns are in the layout's order. */
export function formatOf(index: IndexLayout): RowFormat {
  let format = formatsOfLayouts.get(index);
  if (format) return format;
  const columns = index.columns.map(({ id, type, missing }) => ({
    id,
    representation: type.representation,
    missing: cellFromValue(missing, type),
  }));
  const key = index.key.slice(0, index.unique?.length);
  const allIntegers = key.every(({ position }) => {
    const { type } = index.columns[position];
    return type.representation === "integer" && type.ordering?.encodeKey === encodeIntegerKey;
  });
  const parts = key.map(({ position, descending }) => ({ column: columns[position], descending }));
  format = makeFormat(columns, allIntegers ? parts : []);
  formatsOfLayouts.set(index, format);
  return format;
}

/** A format that can hold the rows of both. A dropped column stays, since a read in the past may want it. */
export function unionFormat(first: RowFormat, second: RowFormat): RowFormat {
  if (first === second) return first;
  const added = second.columns.filter(({ id }) => first.positionOf(id) === undefined);
  return added.length === 0 ? first : makeFormat([...first.columns, ...added], first.integerKey);
}
