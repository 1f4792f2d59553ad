// Writes one value of a vector in its type's text or binary format.
//
// Invariant: the bytes are what the type's own output function gives. Integers, fixed-scale numbers, dates, timestamps
// and text get there without a string in between.
import type { Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { date, timestamp, timestamptz } from "../../sql/datetime/types.js";
import type { Decimal } from "../../sql/numeric/decimal.js";
import { int2, int4, int8, oid } from "../../sql/types/integer.js";
import { numeric } from "../../sql/types/numeric.js";
import { plainText } from "../../sql/types/text.js";
import type { ByteWriter } from "./byte-writer.js";
import { writeIsoDate, writeIsoInstant, writeIsoTimestamp } from "./iso-writer.js";

export interface TextEncoder {
  readonly type: SqlType;
  readonly shortcut: "text" | "integer" | "decimal" | "date" | "timestamp" | "instant" | "numeric" | "none";
  readonly scale: number;
}

const SHORTCUTS = new Map<SqlType, TextEncoder["shortcut"]>([
  ...[int2, int4, int8, oid].map((type) => [type, "integer"] as const),
  [numeric, "numeric"],
  [date, "date"],
  [timestamp, "timestamp"],
  [timestamptz, "instant"],
]);

export function textEncoder(type: SqlType): TextEncoder {
  const { scale } = type;
  if (scale !== undefined) return { type, shortcut: scale === 0 ? "integer" : "decimal", scale };
  return {
    type,
    shortcut: type.format === plainText.format ? "text" : (SHORTCUTS.get(type) ?? "none"),
    scale: 0,
  };
}

/** False if the value needs its type's output function. */
function writeNumber(
  output: ByteWriter,
  encoder: TextEncoder,
  value: number,
  environment: Environment,
): boolean {
  switch (encoder.shortcut) {
    case "integer":
    case "decimal":
      if (value === Infinity) return false;
      if (encoder.scale === 0) output.integer(value);
      else output.decimal(value, encoder.scale);
      return true;
    case "date":
      return writeIsoDate(output, value, environment);
    case "timestamp":
      return writeIsoTimestamp(output, value, environment);
    case "instant":
      return writeIsoInstant(output, value, environment);
    default:
      return false;
  }
}

function writeDecimal(output: ByteWriter, { unscaled, scale }: Decimal): boolean {
  if (typeof unscaled !== "number" || !Number.isFinite(unscaled)) return false;
  if (scale === 0) output.integer(unscaled);
  else output.decimal(unscaled, scale);
  return true;
}

/** False for NULL, of which it writes nothing. */
export function writeText(
  output: ByteWriter,
  encoder: TextEncoder,
  vector: Vector,
  index: number,
  environment: Environment,
): boolean {
  if (vector.kind === "numbers") {
    if (vector.nulls !== null && vector.nulls[index] !== 0) return false;
    // Not through `valueAt`, whose result would have to be boxed.
    if (writeNumber(output, encoder, vector.base + vector.data[index], environment)) return true;
  } else if (vector.kind === "text" && encoder.shortcut === "text") {
    if (vector.nulls !== null && vector.nulls[index] !== 0) return false;
    output.append(vector.bytes, vector.offsets[index], vector.offsets[index + 1]);
    return true;
  }
  const value = valueAt(vector, index);
  if (value === null) return false;
  if (typeof value === "number" && writeNumber(output, encoder, value, environment)) return true;
  if (encoder.shortcut === "numeric" && writeDecimal(output, value as Decimal)) return true;
  output.string(encoder.shortcut === "text" ? (value as string) : encoder.type.format(value, environment));
  return true;
}

/** With its length first, which is -1 for NULL. */
export function writeBinary(output: ByteWriter, type: SqlType, vector: Vector, index: number): void {
  const value = valueAt(vector, index);
  if (value === null) return output.int32(-1);
  const bytes = type.send(value);
  output.int32(bytes.length);
  output.append(bytes);
}
