import { expect, test } from "@jest/globals";
import { BUCKET_COUNT, bucketEndMicros, bucketOf, percentileMicros } from "./latencies.js";

test("buckets follow each other without a gap, and the last takes all that is longer", () => {
  for (let bucket = 0; bucket < BUCKET_COUNT - 1; bucket++) {
    const end = bucketEndMicros(bucket);
    expect([bucketOf(end - 0.5), bucketOf(end)]).toEqual([bucket, bucket + 1]);
  }
  expect(bucketOf(1e15)).toBe(BUCKET_COUNT - 1);
});

test("a percentile is within an eighth", () => {
  const counts = new Float64Array(BUCKET_COUNT);
  expect(percentileMicros(counts, 0.5)).toBeUndefined();
  for (let micros = 1; micros <= 10_000; micros++) counts[bucketOf(micros)]++;
  for (const share of [0.01, 0.5, 0.99])
    expect(Math.abs(percentileMicros(counts, share) / (share * 10_000) - 1)).toBeLessThan(1 / 8);
});
