// The last few minutes of throughput and latency, so that a page has plots from the moment that it opens.
import { percentileMicros, totalOf } from "../monitoring/latencies.js";
import type { Monitor } from "../monitoring/monitor.js";
import type { Sample } from "./api.js";

const INTERVAL_MS = 1000;
const KEPT_SAMPLES = 300;

interface Totals {
  readonly atMs: number;
  readonly latencies: Float64Array;
  readonly errors: number;
}

const totalsOf = ({ latencies, errors }: Monitor): Totals => ({
  atMs: performance.timeOrigin + performance.now(),
  latencies: latencies.slice(),
  errors: [...errors.values()].reduce((sum, count) => sum + count, 0),
});

function sampleBetween(before: Totals, after: Totals): Sample {
  const seconds = (after.atMs - before.atMs) / 1000;
  const latencies = after.latencies.map((count, bucket) => count - before.latencies[bucket]);
  const [medianMs, p99Ms] = [0.5, 0.99]
    .map((share) => percentileMicros(latencies, share))
    .map((micros) => micros && micros / 1000);
  return {
    atMs: Math.round(after.atMs),
    statementsPerSecond: Math.round(totalOf(latencies) / seconds),
    errorsPerSecond: Math.round((after.errors - before.errors) / seconds),
    medianMs,
    p99Ms,
  };
}

export class History {
  readonly samples: Sample[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(monitor: Monitor) {
    let before = totalsOf(monitor);
    this.#timer = setInterval(() => {
      const after = totalsOf(monitor);
      if (this.samples.push(sampleBetween(before, after)) > KEPT_SAMPLES) this.samples.shift();
      before = after;
    }, INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
