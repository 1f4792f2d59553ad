/** The one source of chance in a seeded test, so that its seed replays it. It is the generator known as Mulberry32. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** From 0 up to but not including 1. */
  fraction(): number {
    const state = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  int(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)];
  }

  /** Up to `count` of the items, in any order. */
  some<T>(items: readonly T[], count: number): T[] {
    const left = [...items];
    return Array.from(
      { length: Math.min(count, items.length) },
      () => left.splice(this.int(0, left.length - 1), 1)[0],
    );
  }

  times<T>(min: number, max: number, make: (position: number) => T): T[] {
    return Array.from({ length: this.int(min, max) }, (_, position) => make(position));
  }

  /** Calls one of the choices, each as often as its weight says. */
  weighted<T>(choices: readonly (readonly [weight: number, make: () => T])[]): T {
    let rest = this.fraction() * choices.reduce((total, [weight]) => total + weight, 0);
    const [, make] = choices.find(([weight]) => (rest -= weight) < 0)!;
    return make();
  }
}

/** 1 to `count`, or only the seed in the variable SEED. SEEDS gives another count. */
export function seeds(count: number): number[] {
  if (process.env.SEED) return [Number(process.env.SEED)];
  return Array.from({ length: Number(process.env.SEEDS ?? count) }, (_, position) => position + 1);
}
