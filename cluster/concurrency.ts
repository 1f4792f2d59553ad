// Tasks side by side, one at a time, and again and again.
import { Interrupter, runTaskAsync } from "../sql/tasks/scheduler.js";
import { wait, waitUninterruptibly, type Task } from "../sql/tasks/task.js";
import { Unavailable } from "./errors.js";
import { Signal, sleep, type Runtime } from "./runtime.js";

function valuesOf<T>(outcomes: readonly PromiseSettledResult<T>[]): T[] {
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

/** Starts the tasks in order, and ends only when all have, even if one fails. An interruption is passed on to them. */
export function* inParallel<T>(tasks: readonly Task<T>[]): Task<T[]> {
  if (tasks.length === 1) return [yield* tasks[0]];
  if (tasks.length === 0) return [];
  const interrupters = tasks.map(() => new Interrupter());
  const all = Promise.allSettled(tasks.map((task, n) => runTaskAsync(task, interrupters[n])));
  let outcomes: PromiseSettledResult<T>[];
  try {
    outcomes = yield* wait(all);
  } catch (interruption) {
    for (const interrupter of interrupters) interrupter.interrupt(interruption as Error);
    yield* waitUninterruptibly(all);
    throw interruption;
  }
  return valuesOf(outcomes);
}

/** Shields a task from cancels and timeouts. */
export function* uninterruptibly<T>(task: Task<T>): Task<T> {
  let step = task.next();
  while (!step.done) {
    const waiting = step.value;
    try {
      waiting.outcome = yield* waitUninterruptibly(waiting.promise ?? new Promise(setImmediate));
    } catch (error) {
      waiting.failed = true;
      waiting.outcome = error;
    }
    step = task.next();
  }
  return step.value;
}

/** For a request that is pointless once its node has gone. */
export function* unlessUnavailable<T>(request: Task<T>): Task<T | undefined> {
  try {
    return yield* request;
  } catch (error) {
    if (error instanceof Unavailable) return undefined;
    throw error;
  }
}

export class Mutex {
  #released: Signal | undefined;

  *run<T>(task: Task<T>): Task<T> {
    while (this.#released) yield* wait(this.#released.promise);
    const released = (this.#released = new Signal());
    try {
      return yield* task;
    } finally {
      this.#released = undefined;
      released.resolve();
    }
  }
}

class Stopped extends Error {}

/** Work that no client waits for. All of it can be stopped at once. */
export class Background {
  readonly #running = new Map<Interrupter, Promise<void>>();
  #isStopped = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly onError: (error: unknown) => void,
  ) {}

  start(task: Task<unknown>): void {
    if (this.#isStopped) return;
    const interrupter = new Interrupter();
    const ended = runTaskAsync(task, interrupter).then(undefined, (error: unknown) => this.#report(error));
    this.#running.set(
      interrupter,
      ended.then(() => void this.#running.delete(interrupter)),
    );
  }

  /** A round that fails does not end the series. */
  repeat(intervalMs: number, round: () => Task): void {
    this.start(this.#rounds(intervalMs, round));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const interrupter of this.#running.keys()) interrupter.interrupt(new Stopped());
    await Promise.all(this.#running.values());
  }

  *#rounds(intervalMs: number, round: () => Task): Task {
    while (!this.#isStopped) {
      yield* sleep(this.runtime, intervalMs);
      try {
        yield* round();
      } catch (error) {
        this.#report(error);
      }
    }
  }

  #report(error: unknown): void {
    if (!this.#isStopped) this.onError(error);
  }
}
