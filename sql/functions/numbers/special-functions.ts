// The error and gamma functions, which JavaScript's Math lacks. They are good to about 14 digits.
import { float8, floatOverflow } from "../../types/float.js";
import { pure } from "../declare.js";
import { checkRange } from "./floats.js";

const SQRT_PI = Math.sqrt(Math.PI);
/** Below this the series converges quickly, and above it the continued fraction does. */
const SERIES_LIMIT = 1;

function erfSeries(x: number): number {
  let sum = x;
  for (let term = x, n = 3; Math.abs(term) > Math.abs(sum) * 1e-17; n += 2) {
    term *= (2 * x * x) / n;
    sum += term;
  }
  return (2 / SQRT_PI) * Math.exp(-x * x) * sum;
}

function erfc(x: number): number {
  if (x <= -SERIES_LIMIT) return 2 - erfc(-x);
  if (x < SERIES_LIMIT) return 1 - erfSeries(x);
  let fraction = x;
  for (let n = 250; n > 0; n--) fraction = x + n / 2 / fraction;
  return Math.exp(-x * x) / SQRT_PI / fraction;
}

const erf = (x: number): number =>
  Math.abs(x) < SERIES_LIMIT ? erfSeries(x) : Math.sign(x) * (1 - erfc(Math.abs(x)));

/** B(2n) / (2n (2n - 1)), for Stirling's series, which is exact to a double from STIRLING_START on. */
const STIRLING_TERMS = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156];
const STIRLING_START = 12;
const MAX_FINITE_GAMMA = 171.7;

const stirlingCorrection = (x: number): number =>
  STIRLING_TERMS.reduceRight((sum, term) => sum / (x * x) + term, 0) / x;

const sinePi = (x: number): number => Math.sin(Math.PI * (x % 2));

function gamma(x: number): number {
  if (x > MAX_FINITE_GAMMA || (x <= 0 && Math.floor(x) === x)) return Infinity;
  if (x < 0) return Math.PI / sinePi(x) / gamma(1 - x);
  if (Number.isInteger(x)) return x === 1 ? 1 : (x - 1) * gamma(x - 1);
  if (x < STIRLING_START) return gamma(x + 1) / x;
  const halfPower = x ** (x / 2 - 0.25);
  return Math.sqrt(2 * Math.PI) * halfPower * Math.exp(-x) * Math.exp(stirlingCorrection(x)) * halfPower;
}

function logGamma(x: number): number {
  if (Math.abs(x) === Infinity) return Infinity;
  if (x < 0 && !Number.isInteger(x)) return Math.log(Math.PI / Math.abs(sinePi(x))) - logGamma(1 - x);
  if (x < STIRLING_START) return Math.log(gamma(x));
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + stirlingCorrection(x);
}

pure("erf", [float8], float8, erf);
pure("erfc", [float8], float8, erfc);
pure("gamma", [float8], float8, (x) => {
  if (x === -Infinity) throw floatOverflow();
  return checkRange(gamma(x), x);
});
pure("lgamma", [float8], float8, (x) => {
  const result = logGamma(x);
  if (result === Infinity && Number.isFinite(x)) throw floatOverflow();
  return result;
});
