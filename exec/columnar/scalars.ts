// What the values of a file's column mean in SQL. Parquet and Arrow store values alike, so both are read here.
//
// Invariant: every value that leaves here is one that its SQL type could have read from text.
import { unsupported } from "../../sql/core/errors.js";
import type { SqlType, Typed } from "../../sql/core/type.js";
import { canonicalInteger, type Integer, type Value } from "../../sql/core/value.js";
import { JULIAN_DAY_OF_EPOCH, UNIX_EPOCH_DAY } from "../../sql/datetime/calendar.js";
import {
  checkedDate,
  checkedTimestamp,
  dayOf,
  MICROS_PER_DAY,
  overflow,
  timestampOf,
  UNIX_EPOCH,
} from "../../sql/datetime/instant.js";
import { checkedInterval } from "../../sql/datetime/interval.js";
import { date, interval, time, timestamp, timestamptz, timetz } from "../../sql/datetime/types.js";
import { validateJson } from "../../sql/json/parse.js";
import { json } from "../../sql/json/types.js";
import { decimal } from "../../sql/numeric/decimal.js";
import { addExact, multiplyExact, powerOfTen, shiftDigits } from "../../sql/numeric/exact.js";
import { bool } from "../../sql/types/boolean.js";
import { bytea } from "../../sql/types/bytea.js";
import { decodeUtf8 } from "../../sql/types/characters.js";
import { float4, float8 } from "../../sql/types/float.js";
import { INT4_MAX, INT8_MAX, int2, int4, int8 } from "../../sql/types/integer.js";
import { numeric, numericTypmod } from "../../sql/types/numeric.js";
import { text } from "../../sql/types/text.js";
import { uuid, uuidOfBytes } from "../../sql/types/uuid.js";
import { bufferOf, viewOf } from "./codecs.js";
import type { Reading } from "./file.js";
import { hyparquet } from "./libraries.js";
import { expectIntact } from "./limits.js";

/** A value as the libraries give it when they convert nothing. */
export type Raw = boolean | number | bigint | Uint8Array;

/** For a raw integer from `min` to `max`, the value is `raw * factor + shift`, which a double holds exactly. */
export interface Linear {
  readonly min: number;
  readonly max: number;
  readonly factor: number;
  readonly shift: number;
}

export interface Scalar extends Typed {
  readonly kind: "scalar";
  /** Gives a value of the stored form of `type`. */
  read(raw: Raw, reading: Pick<Reading, "noteRounding">): Value;
  readonly linear?: Linear;
}

type Losses = Parameters<Scalar["read"]>[1];

/** How many digits of a second a count has. */
export type TimeDigits = 0 | 3 | 6 | 9;

function scalar<Given extends Raw>(
  type: SqlType,
  read: (raw: Given, losses: Losses) => Value,
  rest?: Partial<Pick<Scalar, "typmod" | "linear">>,
): Scalar {
  return { kind: "scalar", type, typmod: -1, read: read as Scalar["read"], ...rest };
}

const exact = (raw: Integer): Integer => (typeof raw === "bigint" ? canonicalInteger(raw) : raw);

function unchangedWithin(min: Integer, max: Integer): Linear {
  const safe = Number.MAX_SAFE_INTEGER;
  return { min: Math.max(Number(min), -safe), max: Math.min(Number(max), safe), factor: 1, shift: 0 };
}

function within(value: Integer, min: Integer, max: Integer): Integer {
  expectIntact(value >= min && value <= max, "a number is too large for its column");
  return value;
}

/** The column can be left out, and the others read. */
export const unreadable = (what: string): Scalar =>
  scalar(text, () => {
    throw unsupported(`reading ${what}`);
  });

export const nullScalar = scalar(text, () => null);
export const booleanScalar = scalar(bool, (raw: boolean) => raw);
export const floatScalar = (bits: number): Scalar =>
  scalar(bits > 32 ? float8 : float4, (raw: number) => raw);
export const halfFloatScalar = scalar(float4, (raw: Uint8Array) => hyparquet().parseFloat16(raw)!);
export const binaryScalar = scalar(bytea, (raw: Uint8Array) => Buffer.from(raw));
export const uuidScalar = scalar(uuid, (raw: Uint8Array) => uuidOfBytes(bufferOf(raw)));
export const textScalar = scalar(text, (raw: Uint8Array) => decodeUtf8(bufferOf(raw)));
export const jsonScalar = scalar(json, (raw: Uint8Array) => validateJson(decodeUtf8(bufferOf(raw))));

/** It takes the narrowest SQL type that holds all values of so many bits. Parquet stores unsigned ones as signed. */
export function integerScalar(bits: number, isSigned: boolean): Scalar {
  const magnitudeBits = isSigned ? bits - 1 : bits;
  const max = canonicalInteger(2n ** BigInt(magnitudeBits) - 1n);
  const min = isSigned ? canonicalInteger(-BigInt(max) - 1n) : 0;
  const unsigned = (raw: Integer): Integer => (typeof raw === "bigint" ? BigInt.asUintN(64, raw) : raw >>> 0);
  const type = magnitudeBits < 16 ? int2 : magnitudeBits < 32 ? int4 : magnitudeBits < 64 ? int8 : numeric;
  return scalar(type, (raw: Integer) => within(exact(isSigned ? raw : unsigned(raw)), min, max), {
    typmod: type === numeric ? numericTypmod(20, 0) : -1,
    linear: unchangedWithin(min, max),
  });
}

const MAX_DECIMAL_DIGITS = 1000;
const MAX_DECIMAL_BYTES = 416;

/** In two's complement. */
function bigEndianInteger(bytes: Uint8Array): Integer {
  expectIntact(bytes.length <= MAX_DECIMAL_BYTES, "a number is too large for its column");
  let value = bytes[0] > 0x7f ? -1 : 0;
  for (const byte of bytes) value = value * 256 + byte;
  if (Math.abs(value) < 2 ** 52) return value;
  return canonicalInteger(BigInt.asIntN(8 * bytes.length, BigInt(`0x${bufferOf(bytes).toString("hex")}`)));
}

export function decimalScalar(precision = 0, scale = 0): Scalar {
  const isHeld = [precision, scale].every(Number.isInteger) && precision >= 1;
  if (!isHeld || Math.max(precision, Math.abs(scale)) > MAX_DECIMAL_DIGITS)
    return unreadable(`a decimal of precision ${precision} and scale ${scale}`);
  const max = addExact(powerOfTen(precision), -1);
  function read(raw: Integer | Uint8Array): Value {
    const unscaled = within(typeof raw === "object" ? bigEndianInteger(raw) : exact(raw), -max, max);
    return scale < 0 ? decimal(shiftDigits(unscaled, -scale)) : unscaled;
  }
  const linear = scale < 0 ? undefined : unchangedWithin(-max, max);
  return scalar(numeric, read, { typmod: numericTypmod(precision, scale), linear });
}

/** Rounds half up. */
function microsOf(count: Integer, digits: TimeDigits, losses: Losses): Integer {
  if (digits <= 6) return multiplyExact(exact(count), 10 ** (6 - digits));
  const shifted = BigInt(count) + 500n;
  const rest = ((shifted % 1000n) + 1000n) % 1000n;
  if (rest !== 500n) losses.noteRounding();
  return canonicalInteger((shifted - rest) / 1000n);
}

/** Days from 1970 that are all valid dates. */
const NEAR_DAYS = 2_000_000;

/** Here and in timestamps, the greatest magnitude stands for infinity, as it does in DuckDB. */
export const dateScalar = scalar(
  date,
  (days: number) => (Math.abs(days) === INT4_MAX ? days * Infinity : checkedDate(days + UNIX_EPOCH_DAY)),
  { linear: { min: -NEAR_DAYS, max: NEAR_DAYS, factor: 1, shift: UNIX_EPOCH_DAY } },
);

export const millisecondDateScalar = scalar(date, (count: bigint, losses) =>
  checkedDate(dayOf(microsOf(count, 3, losses)) + UNIX_EPOCH_DAY),
);

export function timestampScalar(digits: TimeDigits, isInUtc: boolean): Scalar {
  function read(count: bigint, losses: Losses): Integer {
    if (count === INT8_MAX || count === -INT8_MAX) return Number(count) * Infinity;
    return checkedTimestamp(addExact(microsOf(count, digits, losses), UNIX_EPOCH));
  }
  const factor = 10 ** (6 - digits);
  const max = 2 ** 52 / factor;
  const linear = digits > 6 ? undefined : { min: -max, max, factor, shift: UNIX_EPOCH };
  return scalar(isInUtc ? timestamptz : timestamp, read, { linear });
}

/** A Julian day, above the nanoseconds of that day. */
export const int96Scalar = scalar(timestamp, (raw: bigint, losses) => {
  const day = Number(raw >> 64n) - JULIAN_DAY_OF_EPOCH;
  return checkedTimestamp(timestampOf(day, microsOf(BigInt.asIntN(64, raw), 9, losses)));
});

export function timeScalar(digits: TimeDigits, isInUtc: boolean): Scalar {
  return scalar(isInUtc ? timetz : time, (count: Integer, losses) => {
    const micros = microsOf(count, digits, losses);
    if (micros < 0 || micros > MICROS_PER_DAY) throw overflow("time out of range");
    return isInUtc ? { time: micros, offset: 0 } : micros;
  });
}

export const durationScalar = (digits: TimeDigits): Scalar =>
  scalar(interval, (count: bigint, losses) => checkedInterval(0, 0, microsOf(count, digits, losses)));

const intervalScalar = (
  read: (parts: DataView, losses: Losses) => Parameters<typeof checkedInterval>,
): Scalar => scalar(interval, (raw: Uint8Array, losses) => checkedInterval(...read(viewOf(raw), losses)));

/** By their widths in bytes. Parquet has that of 12, and Arrow the others. */
export const INTERVAL_SCALARS = {
  4: intervalScalar((parts) => [parts.getInt32(0, true), 0, 0]),
  8: intervalScalar((parts) => [0, parts.getInt32(0, true), parts.getInt32(4, true) * 1000]),
  12: intervalScalar((parts) => [
    parts.getInt32(0, true),
    parts.getInt32(4, true),
    parts.getUint32(8, true) * 1000,
  ]),
  16: intervalScalar((parts, losses) => [
    parts.getInt32(0, true),
    parts.getInt32(4, true),
    microsOf(parts.getBigInt64(8, true), 9, losses),
  ]),
};
