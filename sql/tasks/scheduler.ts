// Runs tasks in time slices. This one mechanism gives synchronous point queries, fairness between
// connections, cancel and statement_timeout.
import { performance } from "node:perf_hooks";
import type { Task, Wait } from "./task.js";

const SLICE_MS = 1;
/** A slice that ends this much too late owes the others time. */
const OVERRUN_MS = 2;
const MAX_OWED_MS = 20;

/** When the running slice ends. Reading the clock is put off until a task first asks, since most never do. */
let sliceEnd: number | undefined;

/** Costs a clock reading: ask once per batch, not once per row. */
export function sliceIsOver(): boolean {
  const now = performance.now();
  sliceEnd ??= now + SLICE_MS;
  return now >= sliceEnd;
}

/** Lets another party stop the task that was started with it. */
export class Interrupter {
  /** Thrown at the task's next interruptible wait, once. */
  pending: Error | undefined;
  onInterrupt: (() => void) | undefined;

  interrupt(error: Error): void {
    this.pending ??= error;
    this.onInterrupt?.();
  }
}

let sliceCount = 0;

/** Changes whenever any task runs. */
export const slicesRun = (): number => sliceCount;

function runSlice<T>(task: Task<T>, start?: number): IteratorResult<Wait, T> {
  sliceEnd = start === undefined ? undefined : start + SLICE_MS;
  sliceCount = (sliceCount + 1) | 0;
  return task.next();
}

/**
 * Calls back once the other tasks have had their turn. A step that could not be cut short owes them as much time as it took
 * too long, for as long as they have work: a transaction of ten round trips would otherwise wait for ten such steps.
 */
function afterOthers(callback: () => void): void {
  const now = performance.now();
  const owedMs = now - (sliceEnd ?? now);
  if (owedMs < OVERRUN_MS) return void setImmediate(callback);
  const deadline = now + Math.min(owedMs, MAX_OWED_MS);
  let seen = sliceCount;
  function look(): void {
    if (seen === sliceCount || performance.now() >= deadline) return callback();
    seen = sliceCount;
    setTimeout(look, 1);
  }
  // The second turn of the event loop is sure to follow a look at the sockets.
  setImmediate(setImmediate, look);
}

/** Gives the result itself if the task never waits, and otherwise a promise of it. */
export function runTask<T>(task: Task<T>, interrupter?: Interrupter): T | Promise<T> {
  const step = runSlice(task);
  return step.done ? step.value : resumeUntilDone(task, step.value, interrupter);
}

/** For callers that want a promise either way. */
export async function runTaskAsync<T>(task: Task<T>, interrupter?: Interrupter): Promise<T> {
  return runTask(task, interrupter);
}

function resumeUntilDone<T>(task: Task<T>, first: Wait, interrupter: Interrupter | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    let current: Wait | undefined;

    function resume(waiting: Wait, failed: boolean, outcome: unknown): void {
      if (current !== waiting) return; // It was abandoned.
      current = undefined;
      if (interrupter) interrupter.onInterrupt = undefined;
      waiting.failed = failed;
      waiting.outcome = outcome;
      try {
        // A task that has waited once may well ask, and its first step must count.
        const step = runSlice(task, performance.now());
        if (step.done) resolve(step.value);
        else park(step.value);
      } catch (error) {
        reject(error);
      }
    }

    function park(waiting: Wait): void {
      current = waiting;
      if (interrupter && waiting.interruptible) {
        interrupter.onInterrupt = () => queueMicrotask(() => deliverInterruption(waiting, interrupter));
        if (interrupter.pending) interrupter.onInterrupt();
      }
      if (!waiting.promise) afterOthers(() => resume(waiting, false, undefined));
      else {
        waiting.promise.then(
          (value) => resume(waiting, false, value),
          (error: unknown) => resume(waiting, true, error),
        );
      }
    }

    function deliverInterruption(waiting: Wait, source: Interrupter): void {
      const error = source.pending;
      if (current !== waiting || !error) return;
      source.pending = undefined;
      resume(waiting, true, error);
    }

    park(first);
  });
}
