// A version held as a row, as patches, small write sets and the log have it. A list of them is written as a count and then:
//
//     flags     a byte: the operation, plus 4 if a format follows, plus 8 if a stamp does
//     format    if it differs from the previous version's
//     stamp     a double, if it differs from the previous version's (0 before the first)
//     key, then a cell for each column of the format
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { flattened } from "../../sql/core/heap.js";
import type { Row } from "../../sql/core/value.js";
import type { Key } from "../../sql/data/key.js";
import type { ByteReader, ByteWriter } from "../format/bytes.js";
import { cellFromValue, readCell, writeCell, type Cell } from "../format/cell.js";
import { encodingOf, formatFrom, formatOf, type Column, type RowFormat } from "../format/row-format.js";
import { NUMBER_BYTES, Operation, type StoredRow } from "./source.js";

const OPERATION_BITS = 3;
const NEW_FORMAT = 4;
const NEW_STAMP = 8;

export class Version implements StoredRow {
  /** The next in its key's chain, within a VersionMap. */
  older: Version | undefined = undefined;
  /** Within a patch, once a scan has looked: its key's row in the segment's block, or -1. */
  blockRow: number | undefined = undefined;

  constructor(
    readonly key: Key,
    readonly stamp: number,
    readonly operation: Operation,
    readonly format: RowFormat,
    /** Never a large value's stand-in. */
    readonly cells: readonly Cell[],
  ) {}

  cell(column: Column): Cell {
    const position = this.format.positionOf(column.id);
    return position === undefined ? column.missing : this.cells[position];
  }

  with(stamp: number, operation: Operation): Version {
    return new Version(this.key, stamp, operation, this.format, this.cells);
  }

  /** Roughly, in a block. */
  get storedBytes(): number {
    let bytes = this.cells.length * NUMBER_BYTES;
    for (const cell of this.cells) if (typeof cell === "string") bytes += cell.length;
    return bytes;
  }
}

/** A deletion keeps only the cells that a block needs to derive its key. */
export function isKeptOnDeletion(format: RowFormat, column: Column): boolean {
  return format.integerKey.some((part) => part.column.id === column.id);
}

/** It may keep `row`, which must not change. */
export function versionOfRow(
  index: IndexLayout,
  key: Key,
  stamp: number,
  operation: Operation,
  row: Row,
  format = formatOf(index),
): Version {
  for (const value of row) if (typeof value === "string") flattened(value);
  if (operation !== Operation.delete && !format.hasObjects && row.length === format.columns.length)
    return new Version(key, stamp, operation, format, row as readonly Cell[]);
  const cells = new Array<Cell>(format.columns.length);
  for (let position = 0; position < cells.length; position++) {
    const isKept = operation !== Operation.delete || isKeptOnDeletion(format, format.columns[position]);
    cells[position] = isKept ? cellFromValue(row[position], index.columns[position].type) : null;
  }
  return new Version(key, stamp, operation, format, cells);
}

export function writeVersions(writer: ByteWriter, versions: readonly Version[]): void {
  writer.varint(versions.length);
  let format: RowFormat | undefined;
  let stamp = 0;
  for (const version of versions) {
    const flags: number =
      (version.format === format ? 0 : NEW_FORMAT) | (version.stamp === stamp ? 0 : NEW_STAMP);
    format = version.format;
    stamp = version.stamp;
    writer.byte(version.operation | flags);
    if (flags & NEW_FORMAT) writer.text(format.encoded, "latin1");
    if (flags & NEW_STAMP) writer.double(stamp);
    writer.text(version.key, "latin1");
    for (let position = 0; position < version.cells.length; position++)
      writeCell(writer, version.cells[position], encodingOf(format.columns[position]));
  }
}

function readCellOf(reader: ByteReader, { representation }: Column): Cell {
  const cell = readCell(reader);
  const isString = representation === "text" || representation === "object";
  if (cell === null || (typeof cell !== "object" && isString === (typeof cell === "string"))) return cell;
  throw new Error(`a cell is not of the kind ${representation}`);
}

export function readVersions(reader: ByteReader): Version[] {
  let format: RowFormat;
  let stamp = 0;
  return reader.list(() => {
    const flags = reader.byte();
    if (flags & NEW_FORMAT) format = formatFrom(reader.text("latin1"));
    if (flags & NEW_STAMP) stamp = reader.double();
    const key = reader.text("latin1");
    const cells = format.columns.map((column) => readCellOf(reader, column));
    return new Version(key, stamp, (flags & OPERATION_BITS) as Operation, format, cells);
  });
}
