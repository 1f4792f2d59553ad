// What a fuzzer has done and is doing, in memory that another thread can read even while the fuzzer hangs.
import type { Outcome } from "./fuzzer.js";

const COUNTERS = { accepted: 0, refused: 1, failed: 2, inputBytes: 3 } as const;
const COUNTER_BYTES = 16;
const MAX_INPUT_BYTES = 1500;

export class Progress {
  readonly #counters: Uint32Array;
  readonly #input: Buffer;

  constructor(readonly memory = new SharedArrayBuffer(COUNTER_BYTES + MAX_INPUT_BYTES)) {
    this.#counters = new Uint32Array(memory, 0, COUNTER_BYTES / 4);
    this.#input = Buffer.from(memory, COUNTER_BYTES);
  }

  get input(): string {
    return this.#input.toString("utf8", 0, this.#counters[COUNTERS.inputBytes]);
  }

  set input(text: string) {
    this.#counters[COUNTERS.inputBytes] = this.#input.write(text);
  }

  get accepted(): number {
    return this.#counters[COUNTERS.accepted];
  }

  get cases(): number {
    return this.accepted + this.#counters[COUNTERS.refused] + this.#counters[COUNTERS.failed];
  }

  count(outcome: Outcome | "failed"): void {
    this.#counters[COUNTERS[outcome]]++;
  }
}
