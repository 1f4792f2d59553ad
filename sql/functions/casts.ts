// The casts among the basic types. A cast that changes the representation or the ordering always has a
// function, even if the JavaScript value stays the same, so that the planner never looks through it.
import { defineCast } from "../core/cast.js";
import { SqlError, SqlState } from "../core/errors.js";
import type { SqlType } from "../core/type.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { decimal, isFinite, isNan, unscaledAt, type Decimal } from "../numeric/decimal.js";
import { decimalOfNumber, decimalToNumber, formatDecimal } from "../numeric/formats.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { trimPadding } from "../types/characters.js";
import { float4, float8 } from "../types/float.js";
import { int2, int4, int8, oid } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { bpchar, byteOfChar, char, charOfByte, name, text, truncateName, varchar } from "../types/text.js";
import { outOfRange } from "../types/value-errors.js";
import { checkRange, roundHalfToEven } from "./numbers/floats.js";
import { INTEGER_WIDTHS } from "./numbers/integers.js";

function integerOfFloat(value: number, type: SqlType): Integer {
  const rounded = roundHalfToEven(value);
  if (Number.isSafeInteger(rounded)) return rounded;
  if (!Number.isFinite(rounded)) throw outOfRange(`${type.displayName} out of range`);
  return BigInt(rounded);
}

export function integerOfDecimal(value: Decimal, type: SqlType<Integer>): Integer {
  if (isFinite(value)) return INTEGER_WIDTHS.get(type)!.check(unscaledAt(value, 0));
  const message = `cannot convert ${isNan(value) ? "NaN" : "infinity"} to ${type.displayName}`;
  throw new SqlError(SqlState.featureNotSupported, message);
}

export function floatOfDecimal(value: Decimal, type: SqlType<number>): number {
  const result = type === float4 ? Math.fround(decimalToNumber(value)) : decimalToNumber(value);
  if (isFinite(value) && (!Number.isFinite(result) || (result === 0 && value.unscaled !== 0)))
    throw outOfRange(`"${formatDecimal(value)}" is out of range for type ${type.displayName}`);
  return result;
}

/** Big-endian, and negative only if it fills the type. */
function integerOfBytes(bytes: Buffer, type: SqlType): Integer {
  if (bytes.length > type.length) throw outOfRange(`${type.displayName} out of range`);
  return canonicalInteger(BigInt.asIntN(type.length * 8, BigInt(`0x0${bytes.toString("hex")}`)));
}

for (const [type, { check }] of INTEGER_WIDTHS) {
  for (const other of INTEGER_WIDTHS.keys()) {
    if (other.length < type.length) defineCast({ from: other, to: type, context: "implicit" });
    if (other.length > type.length) defineCast({ from: other, to: type, context: "assignment", run: check });
  }
  defineCast({ from: type, to: float4, context: "implicit", run: (value) => Math.fround(Number(value)) });
  defineCast({ from: type, to: float8, context: "implicit", run: (value) => Number(value) });
  defineCast({ from: type, to: numeric, context: "implicit", run: (value) => decimal(value) });
  for (const from of [float4, float8])
    defineCast({ from, to: type, context: "assignment", run: (value) => check(integerOfFloat(value, type)) });
  defineCast({
    from: numeric,
    to: type,
    context: "assignment",
    run: (value) => integerOfDecimal(value, type),
  });
  defineCast({ from: type, to: bytea, context: "explicit", run: type.send });
  defineCast({ from: bytea, to: type, context: "explicit", run: (bytes) => integerOfBytes(bytes, type) });
}

defineCast({ from: float4, to: float8, context: "implicit" });
defineCast({
  from: float8,
  to: float4,
  context: "assignment",
  run: (value) => checkRange(Math.fround(value), value),
});
defineCast({ from: float4, to: numeric, context: "assignment", run: (value) => decimalOfNumber(value, 6) });
defineCast({ from: float8, to: numeric, context: "assignment", run: (value) => decimalOfNumber(value, 15) });
for (const to of [float4, float8])
  defineCast({ from: numeric, to, context: "implicit", run: (value) => floatOfDecimal(value, to) });

defineCast({ from: int4, to: bool, context: "explicit", run: (value) => value !== 0 });
defineCast({ from: bool, to: int4, context: "explicit", run: (value) => Number(value) });

for (const from of [int2, int4])
  defineCast({ from, to: oid, context: "implicit", run: (value) => value >>> 0 });
defineCast({
  from: int8,
  to: oid,
  context: "implicit",
  run(value) {
    if (value < 0 || value >= 2 ** 32) throw outOfRange("OID out of range");
    return Number(value);
  },
});
defineCast({ from: oid, to: int4, context: "assignment", run: (value) => value | 0 });
defineCast({ from: oid, to: int8, context: "assignment" });

const unchanged = (value: string): string => value;

defineCast({ from: text, to: varchar, context: "implicit" });
defineCast({ from: varchar, to: text, context: "implicit" });
for (const type of [text, varchar]) {
  defineCast({ from: type, to: bpchar, context: "implicit", run: unchanged });
  defineCast({ from: bpchar, to: type, context: "implicit", run: trimPadding });
}

for (const type of [text, varchar, bpchar]) {
  const context = type === text ? "implicit" : "assignment";
  const content = type === bpchar ? trimPadding : unchanged;
  defineCast({ from: name, to: type, context, run: type === bpchar ? unchanged : undefined });
  defineCast({ from: type, to: name, context: "implicit", run: (value) => truncateName(content(value)) });
  defineCast({
    from: char,
    to: type,
    context,
    run(value) {
      return char.format(value, this);
    },
  });
  defineCast({
    from: type,
    to: char,
    context: "assignment",
    run(value) {
      return char.parse(value, this);
    },
  });
  defineCast({ from: bool, to: type, context: "assignment", run: (value) => String(value) });
}

defineCast({ from: char, to: int4, context: "explicit", run: (value) => (byteOfChar(value) << 24) >> 24 });
defineCast({
  from: int4,
  to: char,
  context: "explicit",
  run(value) {
    if (value < -128 || value > 127) throw outOfRange('"char" out of range');
    return charOfByte(value & 255);
  },
});
