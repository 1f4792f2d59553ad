// Counts durations in buckets whose bounds are a quarter of a power of two apart, so that any percentile is known to
// within an eighth, and adding one takes a few instructions.

const STEPS = 4;
const MAX_MICROS = 2 ** 31 - 1;
export const BUCKET_COUNT = 30 * STEPS;

/** The power of two, and then the two bits below the highest. */
export function bucketOf(micros: number): number {
  const whole = micros < MAX_MICROS ? micros | 0 : MAX_MICROS;
  if (whole < STEPS) return whole;
  const shift = 29 - Math.clz32(whole);
  return shift * STEPS + (whole >> shift);
}

/** The least duration that is beyond the bucket. */
export function bucketEndMicros(bucket: number): number {
  if (bucket < STEPS) return bucket + 1;
  return ((bucket % STEPS) + STEPS + 1) * 2 ** (Math.floor(bucket / STEPS) - 1);
}

export const totalOf = (counts: Float64Array): number => counts.reduce((sum, count) => sum + count, 0);

/** Undefined if nothing was counted. */
export function percentileMicros(counts: Float64Array, share: number): number | undefined {
  let left = totalOf(counts) * share;
  const bucket = counts.findIndex((count) => count > 0 && (left -= count) <= 0);
  return bucket < 0 ? undefined : (bucketEndMicros(bucket - 1) + bucketEndMicros(bucket)) / 2;
}
