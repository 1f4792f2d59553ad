// Work that can be suspended. Nothing in a statement is `async`: it is a generator that runs
// synchronously until it must wait or its time slice ends, and then yields a Wait to the scheduler.
//
// A Task yields only what `wait` and `pause` yield, and is resumed with nothing. So a loop over a stream
// may pass a Wait on with a plain `yield`, and an interruption arrives as an ordinary exception.

export class Wait {
  failed = false;
  /** The promise's value, or the error to throw. */
  outcome: unknown;

  constructor(
    /** Without one, the task only lets others have their turn. */
    readonly promise: PromiseLike<unknown> | undefined,
    readonly interruptible: boolean,
  ) {}
}

export type Task<T = void> = Generator<Wait, T, void>;

/** A task that has already ended. A hot function that seldom waits gives one, to save making a generator. */
class Finished<T> implements Task<T>, IteratorReturnResult<T> {
  readonly done = true;

  constructor(readonly value: T) {}

  next(): this {
    return this;
  }

  return(): this {
    return this;
  }

  throw(error: unknown): never {
    throw error;
  }

  [Symbol.iterator](): this {
    return this;
  }
}

export const finished = <T>(value: T): Task<T> => new Finished(value);
export const FINISHED: Task = finished(undefined);

function* suspend<T>(promise: PromiseLike<T> | undefined, interruptible: boolean): Task<T> {
  const waiting = new Wait(promise, interruptible);
  yield waiting;
  if (waiting.failed) throw waiting.outcome;
  return waiting.outcome as T;
}

/** Like `await`. A cancel or a timeout abandons the promise and throws here, so clean up in `finally`. */
export const wait = <T>(promise: PromiseLike<T>): Task<T> => suspend(promise, true);

/** For what must not be abandoned half-way, such as a commit. */
export const waitUninterruptibly = <T>(promise: PromiseLike<T>): Task<T> => suspend(promise, false);

/** Long loops do `if (sliceIsOver()) yield* pause()`, which is also where a cancel or a timeout is thrown. */
export const pause = (): Task => suspend<void>(undefined, true);
