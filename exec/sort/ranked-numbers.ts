// Numbers that are put in order only as far as is needed to tell which one has a place: a median costs no sort.
import quickselect from "quickselect";
import type { Ranked } from "../../sql/core/function.js";

export class RankedNumbers implements Ranked<number> {
  /** The places whose numbers are final, between two that lie just outside. Nothing need cross one again. */
  readonly #settled: number[];

  /** It reorders `numbers`, of which none may be NaN. */
  constructor(
    readonly numbers: number[],
    readonly descending: boolean,
  ) {
    this.#settled = [-1, numbers.length];
  }

  get length(): number {
    return this.numbers.length;
  }

  at(place: number): number {
    const settled = this.#settled;
    const wanted = this.descending ? this.length - 1 - place : place;
    const next = settled.findIndex((each) => each >= wanted);
    if (settled[next] !== wanted) {
      quickselect(this.numbers, wanted, settled[next - 1] + 1, settled[next] - 1);
      settled.splice(next, 0, wanted);
    }
    return this.numbers[wanted];
  }
}
