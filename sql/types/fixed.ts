// Numeric with a scale that is known when planning, held as the integer number × 10^scale, so that storage
// and generated code treat it as they do any integer. Clients see plain numeric.
//
// NaN is +Infinity, which sorts last and equals itself. Any integer is a valid fixed value of scale 0.
import { COMPARISONS } from "../core/comparison.js";
import { aggregate, scalar, type Comparison, type ScalarFunction } from "../core/function.js";
import { defineTypeConstructor, type SqlType, type Typed, type TypeDeclaration } from "../core/type.js";
import type { Integer, Value } from "../core/value.js";
import { integerOrdering } from "../data/key.js";
import { decimal, isFinite, isNan, NAN, round, unscaledAt, type Decimal } from "../numeric/decimal.js";
import { addExact, multiplyExact, negateExact, shiftDigits, subtractExact } from "../numeric/exact.js";
import { formatScaled, parseDecimal, receiveDecimal, sendDecimal } from "../numeric/formats.js";
import { bool } from "./boolean.js";
import { checkPrecision, numeric, numericModifier, scaleOfTypmod } from "./numeric.js";
import { outOfRange } from "./value-errors.js";

const FIXED_NAN = Infinity;

export function decimalOfFixed(value: Integer, scale: number): Decimal {
  return value === FIXED_NAN ? NAN : decimal(value, scale);
}

/** Rounds to the scale. */
export function fixedOfDecimal(value: Decimal, scale: number): Integer {
  if (isFinite(value)) return unscaledAt(value, scale);
  if (isNan(value)) return FIXED_NAN;
  throw outOfRange("numeric field overflow", {
    detail: `A field with scale ${scale} cannot hold an infinite value.`,
  });
}

export const fixedNumeric = defineTypeConstructor(
  "fixedNumeric",
  (scale: number): TypeDeclaration<Integer> => ({
    oid: numeric.oid,
    arrayOid: numeric.arrayOid,
    name: numeric.name,
    category: "N",
    representation: "integer",
    scale,
    parse: (text) => fixedOfDecimal(parseDecimal(text), scale),
    format: (value) => (value === FIXED_NAN ? "NaN" : formatScaled(value, scale)),
    receive: (bytes) => fixedOfDecimal(receiveDecimal(bytes), scale),
    send: (value) => sendDecimal(decimalOfFixed(value, scale)),
    ordering: integerOrdering,
    modifier: {
      ...numericModifier,
      apply(value, typmod) {
        if (typmod < 0 || value === FIXED_NAN) return value;
        const places = scaleOfTypmod(typmod);
        const rounded = places >= scale ? value : unscaledAt(round(decimal(value, scale), places), scale);
        checkPrecision(rounded, scale, typmod);
        return rounded;
      },
    },
  }),
);

/** The type that a column's values are stored in. */
export function storedType({ type, typmod }: Typed): SqlType {
  if (type !== numeric || typmod < 0 || scaleOfTypmod(typmod) < 0) return type;
  return fixedNumeric(scaleOfTypmod(typmod));
}

/** Gives what turns a value of a column's stored type into one of its declared type. */
export function declaredValue(column: Typed): (stored: Value) => Value {
  const { scale } = storedType(column);
  return (value) => (value === null || scale === undefined ? value : decimalOfFixed(value as Integer, scale));
}

/** The other way round. */
export function storedValue(column: Typed): (declared: Value) => Value {
  const { scale } = storedType(column);
  return (value) => (value === null || scale === undefined ? value : fixedOfDecimal(value as Decimal, scale));
}

/** Stands for every scale in the signatures below. The planner gives each call its actual result type. */
const fixed = fixedNumeric(0);
const scaleOf = (type: SqlType): number => type.scale ?? 0;

export const fixedToNumeric = scalar({
  schema: "internal",
  name: "fixed_to_numeric",
  args: [fixed],
  returns: numeric,
  bind({ argTypes }) {
    const scale = scaleOf(argTypes[0]);
    return { run: (value) => decimalOfFixed(value, scale) };
  },
});

export const numericToFixed = scalar({
  schema: "internal",
  name: "numeric_to_fixed",
  args: [numeric],
  returns: fixed,
  bind({ returnType }) {
    const scale = scaleOf(returnType);
    return { run: (value) => fixedOfDecimal(value, scale) };
  },
});

export const fixedRescale = scalar({
  schema: "internal",
  name: "fixed_rescale",
  args: [fixed],
  returns: fixed,
  bind({ argTypes, returnType }) {
    const places = scaleOf(returnType) - scaleOf(argTypes[0]);
    return { run: (value) => (value === FIXED_NAN ? value : shiftDigits(value, places)) };
  },
});

export const fixedNegate = scalar({
  schema: "internal",
  name: "fixed_negate",
  args: [fixed],
  returns: fixed,
  run: (value) => (value === FIXED_NAN ? value : negateExact(value)),
});

function fixedArithmetic(name: string, operator: "+" | "-" | "*", exact: typeof addExact): ScalarFunction {
  return scalar({
    schema: "internal",
    name,
    args: [fixed, fixed],
    returns: fixed,
    arithmetic: { operator, limit: Number.MAX_SAFE_INTEGER },
    run: (left, right) => (left === FIXED_NAN || right === FIXED_NAN ? FIXED_NAN : exact(left, right)),
  });
}

/** Both sides must have the result's scale. */
export const fixedAdd = fixedArithmetic("fixed_add", "+", addExact);
export const fixedSubtract = fixedArithmetic("fixed_subtract", "-", subtractExact);
/** The result's scale is the sum of the two. */
export const fixedMultiply = fixedArithmetic("fixed_multiply", "*", multiplyExact);

function addToSum(sum: Integer | null, value: Integer | null): Integer | null {
  if (sum === null || value === null) return sum ?? value;
  return sum === FIXED_NAN || value === FIXED_NAN ? FIXED_NAN : addExact(sum, value);
}

/** What every `exactSum` aggregate declares, apart from `finish`. */
export const exactSum = {
  intrinsic: "exactSum",
  start: (): Integer | null => null,
  step: addToSum,
  merge: addToSum,
} as const;

export const fixedSum = aggregate({
  schema: "internal",
  name: "fixed_sum",
  args: [fixed],
  returns: fixed,
  ...exactSum,
  finish: (sum) => sum,
});

function fixedComparison(operator: Comparison): ScalarFunction {
  const { suffix, holds } = COMPARISONS[operator];
  return scalar({
    schema: "internal",
    name: `fixed_${suffix}`,
    comparison: operator,
    args: [fixed, fixed],
    returns: bool,
    run: (left, right) => holds(integerOrdering.compare(left, right)),
  });
}

/** Both sides must have the same scale. */
export const fixedComparisons = Object.fromEntries(
  Object.keys(COMPARISONS).map((operator) => [operator, fixedComparison(operator as Comparison)]),
) as Readonly<Record<Comparison, ScalarFunction>>;
