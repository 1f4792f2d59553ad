// Remembers which rows a stream has given, so that they can be told among those of another run, in any order.
import { hash } from "node:crypto";

/** 32 MB of fingerprints. Past that only their sum is kept, and they must come first again. */
const MAX_REMEMBERED_ROWS = 2 ** 22;

export const fingerprintOf = (texts: readonly (string | null)[]): bigint =>
  hash("sha256", JSON.stringify(texts), "buffer").readBigUInt64BE();

/** Crosses off the given rows, as another run meets them. */
export interface Checklist {
  /** Whether this is one of them that had not been met yet. */
  crossOff(fingerprint: bigint): boolean;
  isComplete(): boolean;
}

function checklistInAnyOrder(sorted: BigUint64Array): Checklist {
  /** At the first of each run of equal fingerprints, how many of them have been met. */
  const met = new Uint32Array(sorted.length);
  let left = sorted.length;
  return {
    crossOff(fingerprint) {
      if (left === 0) return false;
      let first = 0;
      for (let end = sorted.length; first < end;) {
        const middle = (first + end) >>> 1;
        if (sorted[middle] < fingerprint) first = middle + 1;
        else end = middle;
      }
      if (sorted[first + met[first]] !== fingerprint) return false;
      met[first]++;
      left--;
      return true;
    },
    isComplete: () => left === 0,
  };
}

function checklistOfFirst(count: number, sum: bigint): Checklist {
  return {
    crossOff(fingerprint) {
      if (count === 0) return false;
      count--;
      sum -= fingerprint;
      return true;
    },
    isComplete: () => count === 0 && sum === 0n,
  };
}

export class GivenRows {
  #fingerprints: BigUint64Array | undefined = new BigUint64Array(64);
  #count = 0;
  #sum = 0n;

  constructor(private readonly maxRemembered = MAX_REMEMBERED_ROWS) {}

  add(fingerprint: bigint): void {
    if (this.#count === this.maxRemembered) this.#fingerprints = undefined;
    if (this.#count === this.#fingerprints?.length) {
      const longer = new BigUint64Array(2 * this.#count);
      longer.set(this.#fingerprints);
      this.#fingerprints = longer;
    }
    if (this.#fingerprints) this.#fingerprints[this.#count] = fingerprint;
    this.#count++;
    this.#sum += fingerprint;
  }

  /** Of those so far. */
  checklist(): Checklist {
    if (!this.#fingerprints) return checklistOfFirst(this.#count, this.#sum);
    return checklistInAnyOrder(this.#fingerprints.subarray(0, this.#count).sort());
  }
}
