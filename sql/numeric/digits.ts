// Integers and scaled integers as decimal text.
import type { Integer } from "../core/value.js";
import { absExact, DOUBLE_POWERS } from "./exact.js";

/** By length, and then by value. */
const PADDED_DIGITS = [0, 1, 2, 3].map((length) =>
  Array.from({ length: 10 ** length }, (_, value) => String(value).padStart(length, "0")),
);
const UNPADDED_DIGITS = Array.from({ length: 1000 }, (_, value) => String(value));

/** `String` goes through a cache of V8's that keeps its results alive, and takes several times as long on a miss. */
function digitsOf(magnitude: number): string {
  if (magnitude < 1000) return UNPADDED_DIGITS[magnitude];
  const thousands = Math.floor(magnitude / 1000);
  return digitsOf(thousands) + PADDED_DIGITS[3][magnitude - thousands * 1000];
}

/** Below this, a quotient's rounding cannot change its floor. */
const MAX_TABLED = 2 ** 48;

export function formatScaled(unscaled: Integer, scale: number): string {
  if (typeof unscaled === "number" && scale < PADDED_DIGITS.length && Math.abs(unscaled) < MAX_TABLED) {
    const magnitude = Math.abs(unscaled);
    const whole = Math.floor(magnitude / DOUBLE_POWERS[scale]);
    const signed = unscaled < 0 ? `-${digitsOf(whole)}` : digitsOf(whole);
    return scale === 0
      ? signed
      : `${signed}.${PADDED_DIGITS[scale][magnitude - whole * DOUBLE_POWERS[scale]]}`;
  }
  if (scale === 0) return String(unscaled);
  const digits = String(absExact(unscaled)).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${unscaled < 0 ? "-" : ""}${digits.slice(0, point)}.${digits.slice(point)}`;
}
