import { UNIX_EPOCH } from "./instant.js";

/** `Date.now()` follows the system's clock but counts milliseconds, and `performance.now()` is the reverse. */
let originMs = performance.timeOrigin;

const COMPARISON_INTERVAL_MS = 1;
let comparedAtMs = -Infinity;

/** The time of day, as a timestamptz. */
export function currentTimestamp(): number {
  const elapsedMs = performance.now();
  if (elapsedMs - comparedAtMs > COMPARISON_INTERVAL_MS) {
    comparedAtMs = elapsedMs;
    const driftMs = Date.now() - (originMs + elapsedMs);
    if (Math.abs(driftMs) > 50) originMs += driftMs;
  }
  return Math.floor((originMs + elapsedMs) * 1000) + UNIX_EPOCH;
}
