// An aggregate's states over the rows from each position up to a fixed end, for a frame that slides. With them a row is
// stepped twice and merged a few times, however many frames it is in. Only one stretch's states are kept at a time.

const STRETCH_ROWS = 1024;

/** Gives the state over the row at `position` and then the rows that `later` has. */
export type Prepend = (position: number, later: unknown) => unknown;

export class SuffixStates {
  /** The state after each stretch, from the last stretch to the first. */
  readonly #tails: unknown[];
  #stretch = -1;
  #states: unknown[] = [];

  constructor(
    start: number,
    readonly end: number,
    empty: unknown,
    readonly prepend: Prepend,
  ) {
    this.#tails = [empty];
    while (end - this.#tails.length * STRETCH_ROWS > start) {
      this.#load(this.#tails.length - 1, start);
      this.#tails.push(this.#states[STRETCH_ROWS - 1]);
    }
  }

  /** Positions must be below `end`, and never go back. */
  from(position: number): unknown {
    const distance = this.end - 1 - position;
    const stretch = Math.floor(distance / STRETCH_ROWS);
    if (stretch !== this.#stretch) this.#load(stretch, position);
    return this.#states[distance % STRETCH_ROWS];
  }

  #load(stretch: number, least: number): void {
    const end = this.end - stretch * STRETCH_ROWS;
    let state = this.#tails[stretch];
    this.#states = [];
    for (let position = end - 1; position >= Math.max(least, end - STRETCH_ROWS); position--)
      this.#states.push((state = this.prepend(position, state)));
    this.#stretch = stretch;
  }
}
