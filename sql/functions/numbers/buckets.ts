// width_bucket: which of `count` equal parts of a range a value is in, with 0 and count + 1 for those outside.
import { SqlError, SqlState } from "../../core/errors.js";
import {
  compareDecimals,
  decimal,
  divideToInteger,
  isFinite,
  multiply,
  subtract,
  type Decimal,
} from "../../numeric/decimal.js";
import { compareFloats, float8 } from "../../types/float.js";
import { checkInt4, int4 } from "../../types/integer.js";
import { numeric } from "../../types/numeric.js";
import { pure } from "../declare.js";

const refuse = (message: string): SqlError =>
  new SqlError(SqlState.invalidArgumentForWidthBucketFunction, message);

/** `asDouble` need only keep NaN and the infinities. `inside` counts from 0, for a value within the range. */
function widthBucket<T>(
  compare: (left: T, right: T) => number,
  asDouble: (value: T) => number,
  inside: (value: T, start: T, end: T, count: number) => number,
): (value: T, start: T, end: T, count: number) => number {
  return (value, start, end, count) => {
    if (count <= 0) throw refuse("count must be greater than zero");
    if (Number.isNaN(asDouble(value)) || Number.isNaN(asDouble(start)) || Number.isNaN(asDouble(end)))
      throw refuse("operand, lower bound, and upper bound cannot be NaN");
    if (!Number.isFinite(asDouble(start)) || !Number.isFinite(asDouble(end)))
      throw refuse("lower and upper bounds must be finite");
    const direction = compare(end, start);
    if (direction === 0) throw refuse("lower bound cannot equal upper bound");
    if (compare(value, start) * direction < 0) return 0;
    if (compare(value, end) * direction >= 0) return checkInt4(count + 1);
    return inside(value, start, end, count) + 1;
  };
}

function floatBucket(value: number, start: number, end: number, count: number): number {
  // Halving everything keeps a range wider than the largest double finite.
  const share = Number.isFinite(end - start)
    ? (value - start) / (end - start)
    : (value / 2 - start / 2) / (end / 2 - start / 2);
  return Math.min(Math.floor(count * share), count - 1);
}

function numericBucket(value: Decimal, start: Decimal, end: Decimal, count: number): number {
  return Number(
    divideToInteger(multiply(subtract(value, start), decimal(count)), subtract(end, start)).unscaled,
  );
}

pure("width_bucket", [float8, float8, float8, int4], int4, widthBucket(compareFloats, Number, floatBucket));
pure(
  "width_bucket",
  [numeric, numeric, numeric, int4],
  int4,
  widthBucket(compareDecimals, (value) => (isFinite(value) ? 0 : Number(value.unscaled)), numericBucket),
);
