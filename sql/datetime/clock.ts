import { UNIX_EPOCH } from "./instant.js";

/** `Date.now()` follows the system's clock but counts milliseconds, and `performance.now()` is the reverse. */
let originMs = performance.timeOrigin;

const COMPARISON_INTERVAL_MS = 1;
const MAX_DRIFT_MS = 1;
let comparedAtMs = -Infinity;

/** The time of day, as a timestamptz. */
export function currentTimestamp(): number {
  const elapsedMs = performance.now();
  if (elapsedMs - comparedAtMs > COMPARISON_INTERVAL_MS) {
    comparedAtMs = elapsedMs;
    // The thread may be held up between the two readings, so the second only bounds the drift.
    const wallMs = Date.now();
    const aheadMs = originMs + elapsedMs - (wallMs + 1);
    const behindMs = wallMs - (originMs + performance.now());
    if (aheadMs > MAX_DRIFT_MS) originMs -= aheadMs;
    if (behindMs > MAX_DRIFT_MS) originMs += behindMs;
  }
  return Math.floor((originMs + elapsedMs) * 1000) + UNIX_EPOCH;
}
