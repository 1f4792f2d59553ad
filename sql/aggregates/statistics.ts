// Variance, covariance and linear regression.
import { aggregate } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer } from "../core/value.js";
import { checkOverflow } from "../functions/numbers/floats.js";
import { INTEGER_WIDTHS } from "../functions/numbers/integers.js";
import { decimal, divide, isFinite, NAN, ZERO, type Decimal } from "../numeric/decimal.js";
import { addExact, multiplyExact, shiftDigits, subtractExact } from "../numeric/exact.js";
import { squareRoot } from "../numeric/transcendental.js";
import { float4, float8 } from "../types/float.js";
import { int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { counting } from "./general.js";

/** `squares` is the sum of squared distances from the mean, which rounds far less than a sum of squares would. */
interface Spread {
  count: number;
  sum: number;
  squares: number;
}

const noSpread = (): Spread => ({ count: 0, sum: 0, squares: 0 });

/** Youngs and Cramer's update. Gives `count` times the value's distance from the new mean. */
export function addToSpread(spread: Spread, value: number): number {
  const count = ++spread.count;
  spread.sum = checkOverflow(spread.sum + value, spread.sum, value);
  const distance = value * count - spread.sum;
  if (!Number.isFinite(spread.sum)) spread.squares = NaN;
  else if (count > 1)
    spread.squares = checkOverflow(spread.squares + (distance * distance) / (count * (count - 1)), 0);
  return distance;
}

/** What the gap between two parts' means adds to their joint sum of products. */
function crossTerm(x: Spread, otherX: Spread, y: Spread, otherY: Spread): number {
  if (x.count === 0 || otherX.count === 0) return 0;
  const gapX = x.sum / x.count - otherX.sum / otherX.count;
  const gapY = y.sum / y.count - otherY.sum / otherY.count;
  return Number.isFinite(gapX + gapY)
    ? (x.count * otherX.count * gapX * gapY) / (x.count + otherX.count)
    : NaN;
}

function mergeSpreads(spread: Spread, other: Spread): Spread {
  return {
    count: spread.count + other.count,
    sum: checkOverflow(spread.sum + other.sum, spread.sum, other.sum),
    squares: checkOverflow(spread.squares + other.squares + crossTerm(spread, other, spread, other), 0),
  };
}

/** Plain integers, since a square may have more digits than numeric allows. */
interface ExactSums {
  readonly count: number;
  /** Of `sum`. That of `squares` is twice this. */
  readonly scale: number;
  readonly sum: Integer;
  readonly squares: Integer;
  readonly finite: boolean;
}

const NO_SUMS: ExactSums = { count: 0, scale: 0, sum: 0, squares: 0, finite: true };

function sumsOf(value: Decimal): ExactSums {
  if (!isFinite(value)) return { ...NO_SUMS, count: 1, finite: false };
  const { unscaled, scale } = value;
  return { count: 1, scale, sum: unscaled, squares: multiplyExact(unscaled, unscaled), finite: true };
}

function addSums(a: ExactSums, b: ExactSums): ExactSums {
  const scale = Math.max(a.scale, b.scale);
  return {
    count: a.count + b.count,
    scale,
    sum: addExact(shiftDigits(a.sum, scale - a.scale), shiftDigits(b.sum, scale - b.scale)),
    squares: addExact(
      shiftDigits(a.squares, 2 * (scale - a.scale)),
      shiftDigits(b.squares, 2 * (scale - b.scale)),
    ),
    finite: a.finite && b.finite,
  };
}

function exactVariance({ count, scale, sum, squares, finite }: ExactSums, lostDegrees: number): Decimal {
  if (!finite) return NAN;
  const numerator = subtractExact(multiplyExact(count, squares), multiplyExact(sum, sum));
  if (numerator === 0) return ZERO;
  return divide(decimal(numerator, 2 * scale), decimal(multiplyExact(count, count - lostDegrees)));
}

const VARIANCES = [
  { name: "var_pop", lostDegrees: 0, root: false },
  { name: "var_samp", lostDegrees: 1, root: false },
  { name: "variance", lostDegrees: 1, root: false },
  { name: "stddev_pop", lostDegrees: 0, root: true },
  { name: "stddev_samp", lostDegrees: 1, root: true },
  { name: "stddev", lostDegrees: 1, root: true },
];

for (const { name, lostDegrees, root } of VARIANCES) {
  for (const type of [float4, float8]) {
    aggregate({
      name,
      args: [type],
      returns: float8,
      start: noSpread,
      step(spread, value) {
        addToSpread(spread, value);
        return spread;
      },
      merge: mergeSpreads,
      finish({ count, squares }) {
        if (count <= lostDegrees) return null;
        return root ? Math.sqrt(squares / (count - lostDegrees)) : squares / (count - lostDegrees);
      },
    });
  }
  for (const type of [...INTEGER_WIDTHS.keys(), numeric] as SqlType<Integer | Decimal>[]) {
    aggregate({
      name,
      args: [type],
      returns: numeric,
      start: () => NO_SUMS,
      step: (sums, value) => addSums(sums, sumsOf(typeof value === "object" ? value : decimal(value))),
      merge: addSums,
      finish(sums) {
        if (sums.count <= lostDegrees) return null;
        const variance = exactVariance(sums, lostDegrees);
        return root && isFinite(variance) ? squareRoot(variance, variance.scale) : variance;
      },
    });
  }
}

interface JointSpread {
  readonly x: Spread;
  readonly y: Spread;
  products: number;
}

const jointAccumulator = {
  start: (): JointSpread => ({ x: noSpread(), y: noSpread(), products: 0 }),
  step(state: JointSpread, y: number, x: number): JointSpread {
    const product = addToSpread(state.x, x) * addToSpread(state.y, y);
    const { count } = state.x;
    if (Number.isNaN(state.x.squares + state.y.squares)) state.products = NaN;
    else if (count > 1) state.products += product / (count * (count - 1));
    return state;
  },
  merge: (state: JointSpread, other: JointSpread): JointSpread => ({
    x: mergeSpreads(state.x, other.x),
    y: mergeSpreads(state.y, other.y),
    products: state.products + other.products + crossTerm(state.x, other.x, state.y, other.y),
  }),
};

const JOINT_RESULTS: Record<string, (state: JointSpread) => number | null> = {
  regr_sxx: ({ x }) => x.squares,
  regr_syy: ({ y }) => y.squares,
  regr_sxy: ({ products }) => products,
  regr_avgx: ({ x }) => x.sum / x.count,
  regr_avgy: ({ y }) => y.sum / y.count,
  covar_pop: ({ x, products }) => products / x.count,
  covar_samp: ({ x, products }) => (x.count < 2 ? null : products / (x.count - 1)),
  corr: ({ x, y, products }) =>
    x.squares === 0 || y.squares === 0 ? null : products / Math.sqrt(x.squares * y.squares),
  regr_slope: ({ x, products }) => (x.squares === 0 ? null : products / x.squares),
  regr_intercept: ({ x, y, products }) =>
    x.squares === 0 ? null : (y.sum - (x.sum * products) / x.squares) / x.count,
  regr_r2({ x, y, products }) {
    if (x.squares === 0) return null;
    return y.squares === 0 ? 1 : (products * products) / (x.squares * y.squares);
  },
};

aggregate({ name: "regr_count", args: [float8, float8], returns: int8, ...counting, intrinsic: undefined });
for (const [name, result] of Object.entries(JOINT_RESULTS)) {
  aggregate({
    name,
    args: [float8, float8],
    returns: float8,
    ...jointAccumulator,
    finish: (state) => (state.x.count === 0 ? null : result(state)),
  });
}
