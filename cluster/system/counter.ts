// Numbers that never repeat. The log holds a limit well ahead of those handed out, and a restart goes on from there.
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { SystemLog } from "./system-log.js";

export class Counter {
  #next: number;
  #durableLimit: number;
  #extension: Promise<void> | undefined;

  constructor(
    private readonly log: SystemLog,
    private readonly name: string,
    first: number,
    private readonly stride: number,
  ) {
    this.#next = this.#durableLimit = log.get<number>("setting", name) ?? first;
  }

  /** Returns once so many numbers, a stride at most, are left to `take`. */
  *reserve(count = 1): Task {
    while (this.#next + count > this.#durableLimit) yield* waitUninterruptibly(this.#extend());
  }

  /** The first of `count` consecutive numbers. Without `reserve`, it relies on half a stride outlasting a sync. */
  take(count: number): number {
    const first = this.#next;
    if (first + count > this.#durableLimit)
      throw new Error(`the ${this.name} counter could not be logged in time`);
    this.#next += count;
    // A failure shows itself when the numbers that are left run out.
    if (this.#durableLimit - this.#next < this.stride / 2) this.#extend().catch(() => undefined);
    return first;
  }

  /** Gives out no number below this one from now on. */
  *skipTo(number: number): Task {
    this.#next = Math.max(this.#next, number);
    yield* this.reserve();
  }

  #extend(): Promise<void> {
    this.#extension ??= this.#logLimit(this.#next + this.stride).finally(() => (this.#extension = undefined));
    return this.#extension;
  }

  async #logLimit(limit: number): Promise<void> {
    await this.log.append([["setting", this.name, limit]]);
    this.#durableLimit = limit;
  }
}
