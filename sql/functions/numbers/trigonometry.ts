// Trigonometric and hyperbolic functions. Those in degrees are exact wherever the answer is 0, ½ or 1.
import { float8 } from "../../types/float.js";
import { outOfRange } from "../../types/value-errors.js";
import { pure } from "../declare.js";
import { checkRange } from "./floats.js";

const RADIANS_PER_DEGREE = Math.PI / 180;

/** Sine and cosine from 0 to 90 degrees, each scaled to give exactly ½ at 30 or 60. */
const sineTo30 = (degrees: number): number =>
  Math.sin(degrees * RADIANS_PER_DEGREE) / Math.sin(30 * RADIANS_PER_DEGREE) / 2;
const cosineTo60 = (degrees: number): number =>
  1 - (1 - Math.cos(degrees * RADIANS_PER_DEGREE)) / (1 - Math.cos(60 * RADIANS_PER_DEGREE)) / 2;
const sineTo90 = (degrees: number): number => (degrees <= 30 ? sineTo30(degrees) : cosineTo60(90 - degrees));

function sind(degrees: number): number {
  if (degrees === 0) return degrees;
  const turn = Math.abs(degrees % 360);
  const half = turn > 180 ? 360 - turn : turn;
  return (turn > 180 !== degrees < 0 ? -1 : 1) * sineTo90(half > 90 ? 180 - half : half);
}

function cosd(degrees: number): number {
  const turn = Math.abs(degrees % 360);
  const half = turn > 180 ? 360 - turn : turn;
  return half > 90 ? -sineTo90(half - 90) : sineTo90(90 - half);
}

function asind(value: number): number {
  if (value < 0) return -asind(-value);
  return value <= 0.5
    ? (Math.asin(value) / Math.asin(0.5)) * 30
    : 90 - (Math.acos(value) / Math.acos(0.5)) * 60;
}

const acosd = (value: number): number =>
  value > 0.5 ? (Math.acos(value) / Math.acos(0.5)) * 60 : 90 - asind(value);

const arcInDegrees = (radians: number): number => (radians / Math.atan(1)) * 45;

const FUNCTIONS: Record<string, (value: number) => number> = {
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  cot: (value) => 1 / Math.tan(value),
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  sind,
  cosd,
  tand: (degrees) => sind(degrees) / cosd(degrees) + 0,
  cotd: (degrees) => cosd(degrees) / sind(degrees) + 0,
  asind,
  acosd,
  atand: (value) => arcInDegrees(Math.atan(value)),
  sinh: Math.sinh,
  cosh: Math.cosh,
  tanh: Math.tanh,
  asinh: Math.asinh,
  acosh: Math.acosh,
  atanh: Math.atanh,
};

for (const [name, compute] of Object.entries(FUNCTIONS)) {
  pure(name, [float8], float8, (value) => {
    const result = compute(value);
    if (Number.isNaN(result) && !Number.isNaN(value)) throw outOfRange("input is out of range");
    return result;
  });
}

pure("atan2", [float8, float8], float8, Math.atan2);
pure("atan2d", [float8, float8], float8, (y, x) => arcInDegrees(Math.atan2(y, x)));
pure("pi", [], float8, () => Math.PI);
pure("degrees", [float8], float8, (radians) => checkRange(radians / RADIANS_PER_DEGREE, radians));
pure("radians", [float8], float8, (degrees) => checkRange(degrees * RADIANS_PER_DEGREE, degrees));
