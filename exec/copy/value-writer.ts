// Writes one value of a vector in its type's text or binary format. Integers, fixed-scale numbers and text
// go straight to bytes; all else goes through the type's own output function.
import type { Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { int2, int4, int8, oid } from "../../sql/types/integer.js";
import { plainText } from "../../sql/types/text.js";
import type { ByteWriter } from "./byte-writer.js";

export interface TextEncoder {
  readonly type: SqlType;
  /** The digits after the point, if the text of a safe integer is just its digits. Otherwise -1. */
  readonly scale: number;
  /** Whether the value is its own text. */
  readonly isPlainText: boolean;
}

const INTEGERS = new Set<SqlType>([int2, int4, int8, oid]);

export function textEncoder(type: SqlType): TextEncoder {
  return {
    type,
    scale: type.scale ?? (INTEGERS.has(type) ? 0 : -1),
    isPlainText: type.format === plainText.format,
  };
}

/** False for NULL, of which it writes nothing. */
export function writeText(
  output: ByteWriter,
  { type, scale, isPlainText }: TextEncoder,
  vector: Vector,
  index: number,
  environment: Environment,
): boolean {
  if (isPlainText && vector.kind === "text") {
    if (vector.nulls !== null && vector.nulls[index] !== 0) return false;
    output.append(vector.bytes, vector.offsets[index], vector.offsets[index + 1]);
    return true;
  }
  const value = valueAt(vector, index);
  if (value === null) return false;
  if (isPlainText) output.string(value as string);
  else if (scale < 0 || typeof value !== "number" || value === Infinity)
    output.string(type.format(value, environment));
  else if (scale === 0) output.integer(value);
  else output.decimal(value, scale);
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
