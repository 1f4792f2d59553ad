/** A small seeded generator (xorshift with a multiplied output), so that a scale factor always gives the same data. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  }

  /** From `low` to `high`, both included. */
  int(low: number, high: number): number {
    let state = this.#state;
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    this.#state = state;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b) >>> 0;
    return low + Math.floor((mixed / 2 ** 32) * (high - low + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.int(0, items.length - 1)];
  }

  /** Different items, in random order. */
  sample<Item>(items: readonly Item[], count: number): Item[] {
    const chosen = new Set<Item>();
    while (chosen.size < count) chosen.add(this.pick(items));
    return [...chosen];
  }
}
