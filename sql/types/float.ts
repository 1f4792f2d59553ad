// real and double precision. A real is held as the double with the same value, so the two share an ordering,
// in which NaN equals itself and comes after everything else.
import type { Environment } from "../core/environment.js";
import { defineType, type Ordering } from "../core/type.js";
import { trimSpace } from "./characters.js";
import { expectLength, invalidInput, outOfRange } from "./value-errors.js";

export const floatOverflow = (): Error => outOfRange("value out of range: overflow");
export const floatUnderflow = (): Error => outOfRange("value out of range: underflow");

export function compareFloats(left: number, right: number): number {
  if (left < right) return -1;
  if (left > right) return 1;
  return Number(Number.isNaN(left)) - Number(Number.isNaN(right));
}

const keyBytes = Buffer.alloc(8);

const floatOrdering: Ordering<number> = {
  compare: compareFloats,
  encodeKey(value) {
    if (Number.isNaN(value)) return "\xff".repeat(8);
    keyBytes.writeDoubleBE(value + 0); // The sum turns -0 into 0.
    if (value >= 0) keyBytes[0] |= 0x80;
    else for (let index = 0; index < 8; index++) keyBytes[index] ^= 0xff;
    return keyBytes.toString("latin1");
  },
};

/** NaN and the infinities, as floats and numeric spell them. */
export function parseNonFinite(text: string): number | undefined {
  const match = /^([+-]?)(?:(nan)|inf|infinity)$/i.exec(text);
  if (!match) return undefined;
  return match[2] ? NaN : match[1] === "-" ? -Infinity : Infinity;
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function parseFloatingPoint(text: string, typeName: string, narrow: (value: number) => number): number {
  const trimmed = trimSpace(text);
  if (!DECIMAL.test(trimmed)) {
    const special = parseNonFinite(trimmed);
    if (special === undefined) throw invalidInput(typeName, text);
    return special;
  }
  const value = narrow(Number(trimmed));
  if (!Number.isFinite(value) || (value === 0 && /^[^e]*[1-9]/i.test(trimmed)))
    throw outOfRange(`"${trimmed}" is out of range for type ${typeName}`);
  return value;
}

const SMALLEST_NORMAL_REAL = 2 ** -126;

/** The fewest digits that read back as this real, in the form of `toExponential`. */
function shortestReal(value: number): string {
  // Six digits of a normal real are always right, so any shorter form is those without their last zeros.
  for (let decimals = Math.abs(value) < SMALLEST_NORMAL_REAL ? 0 : 5; decimals < 8; decimals++) {
    const candidate = value.toExponential(decimals);
    if (Math.fround(Number(candidate)) === value) return candidate;
  }
  return value.toExponential(8);
}

/** Lays out the result of `toExponential` as C's %g does with that precision. */
function layOut(exponential: string, precision: number): string {
  const [mantissa, exponentText] = exponential.split("e");
  const exponent = Number(exponentText);
  if (exponent >= -4 && exponent < precision) return String(Number(exponential));
  const digits = mantissa.includes(".") ? mantissa.replace(/\.?0*$/, "") : mantissa;
  return `${digits}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** `digits` is how many decimal digits the type always holds: 6 or 15. */
function formatFloat(value: number, digits: number, { settings }: Environment): string {
  if (value === 0) return Object.is(value, -0) ? "-0" : "0";
  if (!Number.isFinite(value)) return String(value);
  if (settings.extraFloatDigits <= 0) {
    const precision = Math.max(1, digits + settings.extraFloatDigits);
    return layOut(value.toExponential(precision - 1), precision);
  }
  if (digits === 6) return layOut(shortestReal(value), digits);
  const magnitude = Math.abs(value);
  return magnitude >= 1e-4 && magnitude < 1e15 ? String(value) : layOut(value.toExponential(), digits);
}

export const float4 = defineType<number>({
  oid: 700,
  arrayOid: 1021,
  name: "float4",
  displayName: "real",
  category: "N",
  length: 4,
  representation: "float",
  parse: (text) => parseFloatingPoint(text, "real", Math.fround),
  format: (value, environment) => formatFloat(value, 6, environment),
  receive: (bytes) => expectLength(bytes, 4).readFloatBE(),
  send(value) {
    const bytes = Buffer.allocUnsafe(4);
    bytes.writeFloatBE(value);
    return bytes;
  },
  ordering: floatOrdering,
});

export const float8 = defineType<number>({
  oid: 701,
  arrayOid: 1022,
  name: "float8",
  displayName: "double precision",
  category: "N",
  preferred: true,
  length: 8,
  representation: "float",
  parse: (text) => parseFloatingPoint(text, "double precision", Number),
  format: (value, environment) => formatFloat(value, 15, environment),
  receive: (bytes) => expectLength(bytes, 8).readDoubleBE(),
  send(value) {
    const bytes = Buffer.allocUnsafe(8);
    bytes.writeDoubleBE(value);
    return bytes;
  },
  ordering: floatOrdering,
});
