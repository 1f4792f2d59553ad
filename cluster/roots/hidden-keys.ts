// A root's stock of hidden keys. They are taken without waiting, so it always has a second range in hand.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { RootService } from "./root-service.js";

const RANGE_KEYS = 2 ** 26;

export class HiddenKeys {
  #next = 0;
  #end = 0;
  /** The first key of a whole range. */
  #spare: number | undefined;
  #isRefilling = false;

  take(count: number): number {
    if (this.#next + count > this.#end) {
      if (this.#spare === undefined)
        throw new SqlError(SqlState.systemError, "could not get keys for new rows from the gateway in time");
      [this.#next, this.#end, this.#spare] = [this.#spare, this.#spare + RANGE_KEYS, undefined];
    }
    this.#next += count;
    return this.#next - count;
  }

  *refill(service: RootService): Task {
    if (this.#spare !== undefined || this.#isRefilling) return;
    this.#isRefilling = true;
    try {
      this.#spare = yield* service.leaseHiddenKeys({ count: RANGE_KEYS });
    } finally {
      this.#isRefilling = false;
    }
  }
}
