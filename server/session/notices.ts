// A running statement's notices are held back, so that a rerun does not repeat them. But whoever watches a long
// statement's progress must see it, so none is held for long. One that has been sent comes again in a rerun.
import type { Notice } from "../../sql/core/environment.js";

const MAX_HELD_NOTICES = 1000;
const MAX_HELD_MS = 50;

export interface NoticeSink {
  /** Follows the output so far, and goes out with it. */
  notice(notice: Notice): void;
  /** These go out at once. */
  sendNotices(notices: readonly Notice[]): void;
  sendOutput(): void;
}

export class Notices {
  #isHolding = false;
  #held: Notice[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly client: NoticeSink) {}

  add(notice: Notice): void {
    if (!this.#isHolding) {
      this.client.notice(notice);
      this.#timer ??= setTimeout(() => this.#sendOutput(), MAX_HELD_MS).unref();
    } else if (this.#held.push(notice) >= MAX_HELD_NOTICES) this.sendHeld();
    else this.#timer ??= setTimeout(() => this.sendHeld(), MAX_HELD_MS);
  }

  hold(): void {
    this.#isHolding = true;
    this.#stopTimer();
  }

  dropHeld(): void {
    this.#take();
  }

  release(): void {
    this.#isHolding = false;
    if (this.#held.length > 0) for (const notice of this.#take()) this.client.notice(notice);
  }

  sendHeld(): void {
    if (this.#held.length > 0) this.client.sendNotices(this.#take());
  }

  /** For those that come among a statement's later rows. */
  #sendOutput(): void {
    this.#stopTimer();
    this.client.sendOutput();
  }

  #take(): Notice[] {
    this.#stopTimer();
    return this.#held.splice(0);
  }

  #stopTimer(): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
