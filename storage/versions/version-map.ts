// Versions in memory, by key, each key's in a chain from new to old. A segment's patch is one, and so is a small write set.
// Most are only ever asked for single keys, so the keys are put in order only when a range is first wanted.
import { MAX_KEY, type Key } from "../../sql/data/key.js";
import { firstWhere } from "../search.js";
import type { Version } from "./version.js";

/** Up to this many new keys are put in their places one by one. */
const FEW_KEYS = 8;

export function newestThrough(newest: Version | undefined, through: number): Version | undefined {
  let version = newest;
  while (version && version.stamp > through) version = version.older;
  return version;
}

export class VersionMap {
  count = 0;
  /** Rough sizes, in blocks and on the JavaScript heap. */
  storedBytes = 0;
  memoryBytes = 0;
  #byKey: Map<Key, Version> | undefined = undefined;
  /** Those of the last keys, while each came above all before it. Such rows are seldom asked for, so they are not yet in `#byKey`. */
  #appended: Version[] = [];
  /** Every key once: the first `#sortedCount` in order, and the rest as they came. */
  readonly #keys: Key[] = [];
  #sortedCount = 0;

  get keyCount(): number {
    return this.#keys.length;
  }

  get #newest(): Map<Key, Version> {
    const byKey = (this.#byKey ??= new Map<Key, Version>());
    if (this.#appended.length > 0) {
      for (const version of this.#appended) byKey.set(version.key, version);
      this.#appended = [];
    }
    return byKey;
  }

  #isAboveAll(key: Key): boolean {
    const { length } = this.#keys;
    return length === 0 || (this.#sortedCount === length && key > this.#keys[length - 1]);
  }

  /** Takes the version for its own. Among equal stamps, the one added last is the newest. */
  add(version: Version): void {
    this.#account(version, 1);
    if (this.#isAboveAll(version.key)) {
      version.older = version.blockRow = undefined;
      this.#sortedCount = this.#keys.push(version.key);
      this.#appended.push(version);
      return;
    }
    let newer = this.#newest.get(version.key);
    if (!newer || newer.stamp <= version.stamp) {
      if (!newer) this.#keys.push(version.key);
      version.older = newer;
      version.blockRow = newer?.blockRow;
      this.#newest.set(version.key, version);
      return;
    }
    while (newer.older && newer.older.stamp > version.stamp) newer = newer.older;
    version.older = newer.older;
    newer.older = version;
  }

  /** Removes the newest version of each key, as often as it is listed. */
  pop(keys: readonly Key[]): void {
    for (const key of keys) {
      const version = this.#newest.get(key)!;
      this.#account(version, -1);
      if (version.older) this.#newest.set(key, version.older);
      else this.#newest.delete(key);
    }
    while (this.#keys.length > this.#sortedCount && !this.#newest.has(this.#keys[this.#keys.length - 1]))
      this.#keys.pop();
    if (this.#keys.length === this.#newest.size) return;
    this.#keys.length = this.#sortedCount = 0;
    for (const key of this.#newest.keys()) this.#keys.push(key);
  }

  /** The key's newest version with a stamp up to `through`. */
  find(key: Key, through: number): Version | undefined {
    return this.#isAboveAll(key) ? undefined : newestThrough(this.#newest.get(key), through);
  }

  hasKeyIn(start: Key, end: Key): boolean {
    return this.count > 0 && this.keyAfter(start, end, 1) !== undefined;
  }

  countKeysIn(start: Key, end: Key): number {
    return this.#seek(end) - this.#seek(start);
  }

  /** The `count`th key of the range, if it has that many. */
  keyAfter(start: Key, end: Key, count: number): Key | undefined {
    const key: Key | undefined = this.#keys[this.#seek(start) + count - 1];
    return key !== undefined && key < end ? key : undefined;
  }

  /** The `count`th key of the range from its end, if it has that many. */
  keyBefore(start: Key, end: Key, count: number): Key | undefined {
    const position = this.#seek(end) - count;
    return position >= 0 && this.#keys[position] >= start ? this.#keys[position] : undefined;
  }

  /** In a Source's order: for each key, the versions above `after` and up to `through`, and the one before those. */
  collect(start: Key, end: Key, after: number, through: number): Version[] {
    const versions: Version[] = [];
    const stop = this.#seek(end);
    if (this.#byKey === undefined)
      return this.#appended.slice(this.#seek(start), stop).filter(({ stamp }) => stamp <= through);
    for (let position = this.#seek(start); position < stop; position++) {
      const first = versions.length;
      for (let version = this.find(this.#keys[position], through); version; version = version.older) {
        versions.push(version);
        if (version.stamp <= after) break;
      }
      for (let low = first, high = versions.length - 1; low < high; low++, high--)
        [versions[low], versions[high]] = [versions[high], versions[low]];
    }
    return versions;
  }

  all(): Version[] {
    return this.collect("", MAX_KEY, -Infinity, Infinity);
  }

  /** Each key's newest version, in no order. */
  newest(): Iterable<Version> {
    return this.#byKey === undefined ? this.#appended : this.#newest.values();
  }

  /** The position of the first key that is not below `key`, once they are all in order. */
  #seek(key: Key): number {
    if (this.#sortedCount < this.#keys.length) this.#sort();
    return firstWhere(this.#keys, (each) => each >= key);
  }

  #sort(): void {
    const keys = this.#keys;
    if (keys.length - this.#sortedCount > FEW_KEYS) keys.sort();
    else
      for (const key of keys.splice(this.#sortedCount))
        keys.splice(
          firstWhere(keys, (each) => each > key),
          0,
          key,
        );
    this.#sortedCount = keys.length;
  }

  #account(version: Version, sign: 1 | -1): void {
    const { storedBytes } = version;
    this.count += sign;
    this.storedBytes += sign * storedBytes;
    this.memoryBytes += sign * (storedBytes + version.key.length + version.cells.length * 12 + 180);
  }
}
