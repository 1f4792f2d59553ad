// How each SQL type is written. A value that the format's own type could not hold exactly is never rounded to fit it.
import type { DataType } from "@uwdata/flechette";
import type { ParquetWriter } from "hyparquet-writer";
import type { Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Integer, Value } from "../../sql/core/value.js";
import { UNIX_EPOCH_DAY } from "../../sql/datetime/calendar.js";
import { isInfinite, overflow, UNIX_EPOCH } from "../../sql/datetime/instant.js";
import type { Interval } from "../../sql/datetime/interval.js";
import { date, time, timestamp, timestamptz } from "../../sql/datetime/types.js";
import { json, jsonb } from "../../sql/json/types.js";
import { isFinite, unscaledAt, type Decimal } from "../../sql/numeric/decimal.js";
import { addExact, shiftDigits } from "../../sql/numeric/exact.js";
import { bool } from "../../sql/types/boolean.js";
import { bytea } from "../../sql/types/bytea.js";
import { float4, float8 } from "../../sql/types/float.js";
import { INT4_MAX, INT8_MAX, int2, int4, int8 } from "../../sql/types/integer.js";
import { bytesOfUuid, uuid } from "../../sql/types/uuid.js";
import { outOfRange } from "../../sql/types/value-errors.js";
import { flechette } from "./libraries.js";

export type SchemaElement = ParquetWriter["schema"][number];
type Arrow = ReturnType<typeof flechette>;

export interface WrittenType {
  readonly parquet: Omit<SchemaElement, "name">;
  arrow(library: Arrow): DataType;
  /** An Arrow type of the same layout that takes what `encode` gives, if `arrow` does not. */
  readonly arrowStorage?: (library: Arrow) => DataType;
  readonly arrowExtension?: string;
  /** Gives what the libraries write without converting it. */
  encode(value: NonNullable<Value>): unknown;
}

const unchanged = (value: unknown): unknown => value;

export function writtenAsText(type: SqlType, environment: Environment): WrittenType {
  return {
    parquet: { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } },
    arrow: (arrow) => arrow.utf8(),
    arrowStorage: (arrow) => arrow.binary(),
    encode: (value) => Buffer.from(type.format(value, environment)),
  };
}

const JSON_TEXT: WrittenType = {
  parquet: { type: "BYTE_ARRAY", converted_type: "JSON", logical_type: { type: "JSON" } },
  arrow: (arrow) => arrow.utf8(),
  arrowStorage: (arrow) => arrow.binary(),
  arrowExtension: "arrow.json",
  encode: (value: string) => Buffer.from(value),
};

function writtenTimestamp(isAdjustedToUTC: boolean): WrittenType {
  return {
    parquet: {
      type: "INT64",
      converted_type: "TIMESTAMP_MICROS",
      logical_type: { type: "TIMESTAMP", unit: "MICROS", isAdjustedToUTC },
    },
    arrow: (arrow) => arrow.timestamp(arrow.TimeUnit.MICROSECOND, isAdjustedToUTC ? "UTC" : undefined),
    encode(value: Integer) {
      if (isInfinite(value)) return value > 0 ? INT8_MAX : -INT8_MAX;
      const micros = BigInt(addExact(value, -UNIX_EPOCH));
      if (micros >= INT8_MAX) throw overflow("timestamp is too late for the file's format");
      return micros;
    },
  };
}

export const WRITTEN_TYPES = new Map<SqlType, WrittenType>([
  [bool, { parquet: { type: "BOOLEAN" }, arrow: (arrow) => arrow.bool(), encode: unchanged }],
  [
    int2,
    {
      // The library writes the newer annotation in a form that others refuse.
      parquet: { type: "INT32", converted_type: "INT_16" },
      arrow: (arrow) => arrow.int16(),
      encode: unchanged,
    },
  ],
  [int4, { parquet: { type: "INT32" }, arrow: (arrow) => arrow.int32(), encode: unchanged }],
  [
    int8,
    {
      parquet: { type: "INT64" },
      arrow: (arrow) => arrow.int64(),
      encode: (value: Integer) => BigInt(value),
    },
  ],
  [float4, { parquet: { type: "FLOAT" }, arrow: (arrow) => arrow.float32(), encode: unchanged }],
  [float8, { parquet: { type: "DOUBLE" }, arrow: (arrow) => arrow.float64(), encode: unchanged }],
  [bytea, { parquet: { type: "BYTE_ARRAY" }, arrow: (arrow) => arrow.binary(), encode: unchanged }],
  [json, JSON_TEXT],
  [jsonb, JSON_TEXT],
  [
    uuid,
    {
      parquet: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } },
      arrow: (arrow) => arrow.fixedSizeBinary(16),
      arrowExtension: "arrow.uuid",
      encode: bytesOfUuid,
    },
  ],
  [
    date,
    {
      parquet: { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } },
      arrow: (arrow) => arrow.dateDay(),
      arrowStorage: (arrow) => arrow.int32(),
      encode: (day: number) => (isInfinite(day) ? Math.sign(day) * INT4_MAX : day - UNIX_EPOCH_DAY),
    },
  ],
  [
    time,
    {
      parquet: { type: "INT64", logical_type: { type: "TIME", unit: "MICROS", isAdjustedToUTC: false } },
      arrow: (arrow) => arrow.timeMicrosecond(),
      encode: (micros: number) => BigInt(micros),
    },
  ],
  [timestamp, writtenTimestamp(false)],
  [timestamptz, writtenTimestamp(true)],
]);

/** The most that other programs read exactly. */
export const MAX_DECIMAL_PRECISION = 38;
const MAX_INT64_PRECISION = 18;

/** For values of `type`, which is numeric or its fixed-scale form, that have no more digits than this. */
export function writtenDecimal(type: SqlType, precision: number, scale: number): WrittenType {
  const storage: WrittenType["parquet"] =
    precision <= MAX_INT64_PRECISION ? { type: "INT64" } : { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16 };
  const digits = { precision, scale };
  function unscaled(value: Integer | Decimal): Integer | undefined {
    if (typeof value === "object") return isFinite(value) ? unscaledAt(value, scale) : undefined;
    return isInfinite(value) ? undefined : shiftDigits(value, scale - (type.scale ?? 0));
  }
  return {
    parquet: {
      ...storage,
      ...digits,
      converted_type: "DECIMAL",
      logical_type: { type: "DECIMAL", ...digits },
    },
    arrow: (arrow) => arrow.decimal(precision, scale),
    encode(value: Integer | Decimal) {
      const whole = unscaled(value);
      if (whole !== undefined) return BigInt(whole);
      throw outOfRange("a decimal in the file cannot be NaN", { hint: "Cast the column to text." });
    },
  };
}

export interface WrittenInterval extends WrittenType {
  holds(interval: Interval): boolean;
}

const MAX_PARQUET_INTERVAL_MICROS = INT4_MAX * 1000;

export const WRITTEN_INTERVALS = {
  parquet: writtenInterval(
    ({ months, days, micros }) =>
      Math.min(months, days, Number(micros)) >= 0 &&
      micros <= MAX_PARQUET_INTERVAL_MICROS &&
      Number(micros) % 1000 === 0,
    ({ months, days, micros }) => new Uint8Array(Int32Array.of(months, days, Number(micros) / 1000).buffer),
  ),
  arrow: writtenInterval(
    ({ micros }) => micros < INT8_MAX / 1000n && micros > -INT8_MAX / 1000n,
    ({ months, days, micros }) => [months, days, BigInt(micros) * 1000n],
  ),
};

function writtenInterval(
  holds: WrittenInterval["holds"],
  encode: (interval: Interval) => unknown,
): WrittenInterval {
  return {
    parquet: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, converted_type: "INTERVAL" },
    arrow: (arrow) => arrow.interval(arrow.IntervalUnit.MONTH_DAY_NANO),
    holds,
    encode,
  };
}
