import { UNIX_EPOCH } from "./instant.js";

/** `Date.now()` follows the system's clock but counts milliseconds, and `performance.now()` is the reverse. */
let originMs = performance.timeOrigin;

/** The time of day, as a timestamptz. */
export function currentTimestamp(): number {
  const elapsedMs = performance.now();
  const driftMs = Date.now() - (originMs + elapsedMs);
  if (Math.abs(driftMs) > 50) originMs += driftMs;
  return Math.floor((originMs + elapsedMs) * 1000) + UNIX_EPOCH;
}
