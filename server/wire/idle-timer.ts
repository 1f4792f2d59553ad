// Limits how long a connection is idle. Setting and clearing a timer around every statement would cost a fiftieth of a
// short one, so one timer is left running, and looks at the deadline of the moment when it fires.
import { performance } from "node:perf_hooks";

export class IdleTimer {
  /** Infinity while the connection is not idle. */
  #deadline = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #firesAt = Infinity;

  constructor(readonly onTimeout: () => void) {}

  /** Does nothing if it has been started since the last `pause`. */
  start(timeoutMs: number): void {
    if (this.#deadline !== Infinity) return;
    this.#deadline = performance.now() + timeoutMs;
    if (this.#deadline < this.#firesAt) this.#fireIn(timeoutMs);
  }

  pause(): void {
    this.#deadline = Infinity;
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #fireIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#firesAt = this.#deadline;
    this.#timer = setTimeout(() => this.#fire(), delayMs);
  }

  #fire(): void {
    this.#firesAt = Infinity;
    const leftMs = this.#deadline - performance.now();
    if (leftMs <= 0) this.onTimeout();
    else if (leftMs < Infinity) this.#fireIn(leftMs);
  }
}
