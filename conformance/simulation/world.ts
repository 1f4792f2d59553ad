// Virtual time. Everything that the simulated cluster waits for is an event here, and events run one at a time,
// each followed by all the promise callbacks that it set off. So a run depends on nothing but its seed.
//
// The scheduler's time slices use `setImmediate`, `setTimeout` and `performance.now`. A world stands in for them while
// it runs, so it needs a Node process to itself.
import { performance } from "node:perf_hooks";
import { firstWhere } from "../../storage/search.js";
import type { Random } from "./random.js";

export type Cancel = () => void;

interface Event {
  readonly atMs: number;
  run: (() => void) | undefined;
}

/** The share of looks at the clock that find a slice over, so that long work is interrupted at all sorts of points. */
const SLICE_END_CHANCE = 0.2;

export class World {
  nowMs = 0;
  /** Sums up when every event ran. Two runs of a seed must agree on it. */
  digest = 0;
  /** How often each thing of interest happened. */
  readonly counts = new Map<string, number>();
  /** The next to run is last. Of two at one time, the one that was added first runs first. */
  readonly #events: Event[] = [];
  #processorMs = 0;

  constructor(
    readonly random: Random,
    private readonly trace: ((line: string) => void) | undefined,
  ) {}

  after(delayMs: number, run: () => void): Cancel {
    const event: Event = { atMs: this.nowMs + delayMs, run };
    this.#events.splice(
      firstWhere(this.#events, ({ atMs }) => atMs <= event.atMs),
      0,
      event,
    );
    return () => (event.run = undefined);
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Usually up to `usualMs`, and now and then hundreds of times that. */
  latency(usualMs: number): number {
    return usualMs * this.random.fraction() * (this.random.chance(0.02) ? 300 : 1);
  }

  count(what: string, times = 1): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + times);
  }

  log(describe: () => string): void {
    this.trace?.(`${this.nowMs.toFixed(3).padStart(10)}  ${describe()}`);
  }

  /** Runs events until `main` has ended. Throws if that takes longer than `limitMs` of virtual time. */
  async run(main: () => Promise<void>, limitMs: number): Promise<void> {
    const restore = this.#standInForNode();
    let hasEnded = false;
    const ended = main().finally(() => (hasEnded = true));
    ended.catch(() => {}); // It is awaited below.
    try {
      for (await settled(); !hasEnded; await settled()) {
        const event = this.#events.pop();
        if (!event || event.atMs > limitMs) throw new Error("the cluster is stuck");
        this.nowMs = event.atMs;
        this.digest = (Math.imul(this.digest, 31) + event.atMs * 1000) | 0;
        event.run?.();
      }
      await ended;
    } finally {
      restore();
    }
  }

  #standInForNode(): () => void {
    const real = { setImmediate, setTimeout };
    const defer = (run: (...parameters: unknown[]) => void, ...parameters: unknown[]): void =>
      void this.after(this.random.fraction() * 0.05, () => run(...parameters));
    globalThis.setImmediate = defer as unknown as typeof setImmediate;
    globalThis.setTimeout = ((run: () => void, delayMs: number) =>
      void this.after(delayMs, run)) as unknown as typeof setTimeout;
    performance.now = () => (this.#processorMs += this.random.chance(SLICE_END_CHANCE) ? 1000 : 0);
    return () => {
      Object.assign(globalThis, real);
      Reflect.deleteProperty(performance, "now");
    };
  }
}

/** Resolves once no promise callback is left to run. */
const settled = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));
