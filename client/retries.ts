import { setTimeout as delay } from "node:timers/promises";

const FIRST_PAUSE_MS = 2;
const MAX_PAUSE_MS = 500;

/** Pauses between the attempts at one thing. They grow, and are random so that rivals do not meet again. */
export class Retries {
  #deadline: number | undefined;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(
    private readonly timeoutMs: number,
    private readonly signal?: AbortSignal,
  ) {}

  /** Throws the attempt's error if the time is up. */
  async pauseAfter(error: unknown): Promise<void> {
    const now = performance.now();
    this.#deadline ??= now + this.timeoutMs;
    if (now >= this.#deadline) throw error;
    await delay(Math.random() * this.#pauseMs);
    this.signal?.throwIfAborted();
    this.#pauseMs = Math.min(this.#pauseMs * 2, MAX_PAUSE_MS);
  }

  noteProgress(): void {
    this.#deadline = undefined;
    this.#pauseMs = FIRST_PAUSE_MS;
  }
}
