// Time, as the cluster sees it. It is injected, like the network and the disks, so that a simulation can drive it.
import { currentTimestamp } from "../sql/datetime/clock.js";
import { wait, type Task } from "../sql/tasks/task.js";
import type { Limits } from "../storage/limits.js";

export type CancelTimer = () => void;

/** Thresholds that a test may lower, so that a few rows take the paths of many. */
export interface Tuning {
  readonly storeLimits?: Partial<Limits>;
  readonly firstChunkRows?: number;
  readonly escalationLocks?: number;
}

export interface Runtime {
  readonly tuning?: Tuning;
  /** The wall clock, in microseconds since 2000-01-01 UTC. It may step either way. */
  nowMicros(): number;
  setTimer(delayMs: number, fire: () => void): CancelTimer;
}

export type Log = (message: string) => void;

export const systemRuntime: Runtime = {
  nowMicros: currentTimestamp,
  setTimer(delayMs, fire) {
    const timer = setTimeout(fire, delayMs);
    return () => clearTimeout(timer);
  },
};

/** A promise that is resolved from outside. */
export class Signal<T = void> {
  resolve!: (value: T) => void;
  readonly promise = new Promise<T>((resolve) => (this.resolve = resolve));
}

/** Ends early if `wake` resolves. */
export function* sleep(runtime: Runtime, delayMs: number, wake?: Promise<unknown>): Task {
  const elapsed = new Signal();
  const cancel = runtime.setTimer(delayMs, elapsed.resolve);
  try {
    yield* wait(wake ? Promise.race([elapsed.promise, wake]) : elapsed.promise);
  } finally {
    cancel();
  }
}

export const messageOf = (error: unknown): string => (error as Partial<Error>).message ?? String(error);
