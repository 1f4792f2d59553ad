// A cell is a value as storage holds it. It needs no type to be copied, compared or written, so recovery, folds and
// moves work without the catalog. An `object` value is the bytes of its type's `send`, one per character of a string.
//
// Written alone, a cell is a tag and then:
//     0 NULL   1 false   2 true   3 a varint   4 a varint, negated   5 a double
//     6 a bigint in decimal   7 UTF-8 text   8 bytes   9 a large value's id and length, as varints
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { ByteReader, ByteWriter, TextEncoding } from "./bytes.js";

/** Stands in a block for a string that is stored apart. */
export class LargeValue {
  constructor(
    readonly id: number,
    readonly length: number,
  ) {}
}

export type Cell = null | boolean | number | bigint | string | LargeValue;

const Tag = {
  null: 0,
  false: 1,
  true: 2,
  positive: 3,
  negative: 4,
  double: 5,
  bigint: 6,
  utf8: 7,
  latin1: 8,
  large: 9,
} as const;

export function cellFromValue(value: Value, type: SqlType): Cell {
  if (value === null || type.representation !== "object" || type.isOwnBytes) return value as Cell;
  return type.send(value).toString("latin1");
}

/** A large value must have been loaded. */
export function valueFromCell(cell: Cell, type: SqlType): Value {
  if (cell === null || type.representation !== "object" || type.isOwnBytes) return cell;
  if (typeof cell !== "string")
    throw new SqlError(SqlState.dataCorrupted, `a stored value of type ${type.displayName} is damaged`);
  return type.receive(Buffer.from(cell, "latin1"));
}

function writeNumber(writer: ByteWriter, value: number): void {
  if (!Number.isSafeInteger(value) || Object.is(value, -0)) {
    writer.byte(Tag.double);
    writer.double(value);
  } else {
    writer.byte(value < 0 ? Tag.negative : Tag.positive);
    writer.varint(Math.abs(value));
  }
}

export function writeCell(writer: ByteWriter, cell: Cell, encoding: TextEncoding): void {
  if (typeof cell === "number") writeNumber(writer, cell);
  else if (typeof cell === "string") {
    writer.byte(encoding === "utf8" ? Tag.utf8 : Tag.latin1);
    writer.text(cell, encoding);
  } else if (cell === null) writer.byte(Tag.null);
  else if (typeof cell === "boolean") writer.byte(cell ? Tag.true : Tag.false);
  else if (typeof cell === "bigint") {
    writer.byte(Tag.bigint);
    writer.text(cell.toString(), "latin1");
  } else {
    writer.byte(Tag.large);
    writer.varint(cell.id);
    writer.varint(cell.length);
  }
}

export function readCell(reader: ByteReader): Cell {
  const tag = reader.byte();
  switch (tag) {
    case Tag.null:
      return null;
    case Tag.false:
      return false;
    case Tag.true:
      return true;
    case Tag.positive:
      return reader.varint();
    case Tag.negative:
      return -reader.varint();
    case Tag.double:
      return reader.double();
    case Tag.bigint:
      return BigInt(reader.text("latin1"));
    case Tag.utf8:
      return reader.text("utf8");
    case Tag.latin1:
      return reader.text("latin1");
    case Tag.large:
      return new LargeValue(reader.varint(), reader.varint());
    default:
      throw new Error(`unknown cell tag ${tag}`);
  }
}
