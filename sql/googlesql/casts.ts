// The conversions that CAST makes in its own way. Between any other two types it does as PostgreSQL does.
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import type { ScalarFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { exactOfWhole } from "../datetime/instant.js";
import { date, interval, timestamptz } from "../datetime/types.js";
import { trimScale } from "../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { decodeUtf8 } from "../types/characters.js";
import { float4, float8 } from "../types/float.js";
import { checkInt8, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { text } from "../types/text.js";
import { invalidInput, outOfRange } from "../types/value-errors.js";
import { dateAt, midnightAt } from "./dates.js";
import { define } from "./declare.js";
import { formatInterval, parseInterval } from "./intervals.js";
import { fitNumeric, numericOfFloat, roundHalfAway } from "./numbers.js";
import { formatDate, formatTimestamp, inDateRange, parseDate, parseTimestamp } from "./time.js";

const casts: ScalarFunction[] = [];

function cast<From, To>(from: SqlType<From>, to: SqlType<To>, run: (value: From) => To): void {
  casts.push(define(`$to_${to.name}`, [from as SqlType], to as SqlType, (value) => run(value as From)!));
}

export const googleCast = (from: SqlType, to: SqlType): ScalarFunction | undefined =>
  casts.find(({ args, returns }) => args[0] === from && returns === to);

export function parseInt64(spelling: string): Integer {
  const [, sign, digits] = /^([-+]?)(\d{1,100}|0x[\da-f]{1,100})$/i.exec(spelling.trim()) ?? [];
  if (!digits) throw invalidInput("INT64", spelling);
  return checkInt8(canonicalInteger(sign === "-" ? -BigInt(digits) : BigInt(digits)));
}

export function int64OfFloat(value: number): Integer {
  if (!Number.isFinite(value)) throw outOfRange(`illegal conversion of ${formatFloat(value)} to INT64`);
  return checkInt8(exactOfWhole(roundHalfAway(value)));
}

export const formatFloat = (value: number, type = float8): string =>
  Number.isFinite(value)
    ? type.format(value, DEFAULT_ENVIRONMENT)
    : String(value).toLowerCase().replace("inity", "");

export function parseBoolean(spelling: string): boolean {
  if (!/^(true|false)$/i.test(spelling)) throw invalidInput("BOOL", spelling);
  return spelling.length === "true".length;
}

cast(text, int8, parseInt64);
cast(text, bool, parseBoolean);
cast(text, numeric, (spelling) => {
  if (/[^-+.\de\s]/i.test(spelling)) throw invalidInput("NUMERIC", spelling);
  return fitNumeric(parseDecimal(spelling));
});
cast(text, bytea, (value) => Buffer.from(value));
cast(text, date, parseDate);
cast(text, timestamptz, parseTimestamp);
cast(text, interval, parseInterval);
cast(bytea, text, decodeUtf8);
cast(float8, text, formatFloat);
cast(float4, text, (value) => formatFloat(value, float4));
cast(numeric, text, (value) => formatDecimal(trimScale(value)));
cast(date, text, (day) => formatDate(inDateRange(day)));
cast(timestamptz, text, formatTimestamp);
cast(interval, text, formatInterval);
cast(date, timestamptz, midnightAt);
cast(timestamptz, date, dateAt);
cast(bool, int8, Number);
cast(int8, bool, (value) => value !== 0);
for (const type of [float4, float8]) {
  cast(type, int8, int64OfFloat);
  cast(type, numeric, numericOfFloat);
}
