// Functions that only the planner's rules call. They are in the library because shards must find them by name.
import type { SqlArray } from "../arrays/value.js";
import { COMPARISONS, orderingOf } from "../core/comparison.js";
import { scalar, type Comparison, type ScalarFunction } from "../core/function.js";
import type { Integer, Value } from "../core/value.js";
import { dayOf, isInfinite, timeOf } from "../datetime/instant.js";
import { date, timestamp } from "../datetime/types.js";
import {
  compareDecimals,
  decimal,
  divide,
  divideForRounding,
  isFinite,
  isNan,
  MAX_SHORTCUT_PLACES,
  quotientForRounding,
  round,
  truncate,
  unscaledAt,
  type Decimal,
} from "../numeric/decimal.js";
import { addExact, DOUBLE_POWERS } from "../numeric/exact.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { decimalOfFixed, fixedNumeric, fixedOfDecimal } from "../types/fixed.js";
import { float8 } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { floatOfDecimal } from "./casts.js";

function orderingComparison(comparison: Comparison): ScalarFunction {
  const { suffix, holds } = COMPARISONS[comparison];
  return scalar({
    schema: "internal",
    name: `compare_${suffix}`,
    comparison,
    args: [any, any],
    returns: bool,
    bind({ argTypes }) {
      const ordering = orderingOf(argTypes[0], comparison);
      return {
        run: (left: NonNullable<Value>, right: NonNullable<Value>) => holds(ordering.compare(left, right)),
      };
    },
  });
}

/** For any two values that share an ordering. */
export const orderingComparisons = Object.fromEntries(
  Object.keys(COMPARISONS).map((comparison) => [comparison, orderingComparison(comparison as Comparison)]),
) as Readonly<Record<Comparison, ScalarFunction>>;

/** How a value is brought to a coarser type so that a comparison with it keeps its meaning. */
export type Rounding = "floor" | "ceiling" | "exact";

export const ROUNDING_FOR: Readonly<Record<Comparison, Rounding>> = {
  "<": "ceiling",
  ">=": "ceiling",
  "<=": "floor",
  ">": "floor",
  "=": "exact",
  "<>": "exact",
};

/** No fixed value is -Infinity, and none but NaN, which is +Infinity, is as large as this. */
const BELOW_ALL = -Infinity;
const ABOVE_ALL_FINITE = 10n ** 5000n;

function roundToFixed(value: Decimal, scale: number, rounding: Rounding): Integer {
  if (isNan(value)) return Infinity;
  if (!isFinite(value)) return value.unscaled > 0 ? ABOVE_ALL_FINITE : BELOW_ALL;
  const nearest = unscaledAt(value, scale);
  const error = value.scale <= scale ? 0 : compareDecimals(decimal(nearest, scale), value);
  if (error === 0) return nearest;
  if (rounding === "exact") return BELOW_ALL;
  return rounding === "floor" ? addExact(nearest, error > 0 ? -1 : 0) : addExact(nearest, error < 0 ? 1 : 0);
}

function fixedBound(rounding: Rounding): ScalarFunction {
  return scalar({
    schema: "internal",
    name: `fixed_${rounding}`,
    args: [numeric],
    returns: fixedNumeric(0),
    bind: ({ returnType }) => ({ run: (value) => roundToFixed(value, returnType.scale ?? 0, rounding) }),
  });
}

/** A numeric as an operand for comparing with fixed values. `exact` equals none of them if digits would be lost. */
export const fixedBounds = {
  floor: fixedBound("floor"),
  ceiling: fixedBound("ceiling"),
  exact: fixedBound("exact"),
};

export const fixedExactArray = scalar({
  schema: "internal",
  name: "fixed_exact_array",
  args: [arrayOf(numeric)],
  returns: arrayOf(fixedNumeric(0)),
  bind({ returnType }) {
    const scale = returnType.element!.scale ?? 0;
    const convert = (element: Value): Value => element && roundToFixed(element as Decimal, scale, "exact");
    return { run: (array: SqlArray) => ({ ...array, elements: array.elements.map(convert) }) };
  },
});

/** The cast of `fixedToNumeric`'s result. */
export const fixedToFloat = scalar({
  schema: "internal",
  name: "float8",
  args: [fixedNumeric(0)],
  returns: float8,
  bind({ argTypes: [{ scale = 0 }] }) {
    const divisor = DOUBLE_POWERS.at(scale);
    return {
      run: (value) =>
        divisor && typeof value === "number" && value !== Infinity
          ? value / divisor
          : floatOfDecimal(decimalOfFixed(value, scale), float8),
    };
  },
});

/** Shows a numeric with so many decimal places. */
export const withScale = scalar({
  schema: "internal",
  name: "with_scale",
  args: [numeric, int4],
  returns: numeric,
  run: (value, scale) => round(value, scale),
});

/** For a quotient that is about to be rounded to so many places. */
export const shortQuotient = scalar({
  schema: "internal",
  name: "short_quotient",
  args: [numeric, numeric, int4],
  returns: numeric,
  run: divideForRounding,
});

function fixedQuotient(
  name: string,
  toWhole: (quotient: number) => number,
  toScale: (quotient: Decimal, scale: number) => Integer,
): ScalarFunction {
  return scalar({
    schema: "internal",
    name: `quotient_${name}`,
    args: [fixedNumeric(0), fixedNumeric(0)],
    returns: fixedNumeric(0),
    bind({ argTypes: [{ scale: leftScale = 0 }, { scale: rightScale = 0 }], returnType: { scale = 0 } }) {
      const shift = scale + rightScale - leftScale;
      const factor = (scale <= MAX_SHORTCUT_PLACES && DOUBLE_POWERS.at(Math.abs(shift))) || NaN;
      const [leftFactor, rightFactor] = shift > 0 ? [factor, 1] : [1, factor];
      const exactly = (left: Integer, right: Integer): Integer =>
        toScale(divide(decimalOfFixed(left, leftScale), decimalOfFixed(right, rightScale)), scale);
      return {
        run(left, right) {
          if (typeof left !== "number" || typeof right !== "number") return exactly(left, right);
          const quotient = quotientForRounding(left * leftFactor, right * rightFactor);
          return Number.isNaN(quotient) ? exactly(left, right) : toWhole(quotient) + 0;
        },
      };
    },
  });
}

/** The numeric quotient of two fixed values, brought to the scale of the call's type. */
export const fixedQuotients = {
  nearest: fixedQuotient(
    "nearest",
    (value) => Math.sign(value) * Math.round(Math.abs(value)),
    fixedOfDecimal,
  ),
  truncated: fixedQuotient("truncated", Math.trunc, (value, scale) =>
    fixedOfDecimal(truncate(value, scale), scale),
  ),
  floor: fixedQuotient("floor", Math.floor, (value, scale) => roundToFixed(value, scale, "floor")),
  ceiling: fixedQuotient("ceiling", Math.ceil, (value, scale) => roundToFixed(value, scale, "ceiling")),
};

/** What every text that matches a LIKE pattern starts with. */
export const literalPrefix = (pattern: string): string => pattern.split(/[%_\\]/, 1)[0];

export const likePrefix = scalar({
  schema: "internal",
  name: "like_prefix",
  args: [text],
  returns: text,
  run: literalPrefix,
});

function dateBound(name: string, roundsUp: boolean): ScalarFunction {
  return scalar({
    schema: "internal",
    name,
    args: [timestamp],
    returns: date,
    run: (value) => (isInfinite(value) ? value : dayOf(value) + Number(roundsUp && timeOf(value) > 0)),
  });
}

export const dateBounds = { floor: dateBound("date_floor", false), ceiling: dateBound("date_ceiling", true) };
