// Versions in memory, by key, each key's in a chain from new to old. A segment's patch is one, and so is a small write set.
import sortedBtree from "sorted-btree";
import { compareKeys, MAX_KEY, type Key } from "../../sql/data/key.js";
import type { Version } from "./version.js";

const BTree = sortedBtree.default;

export class VersionTree {
  count = 0;
  /** Rough sizes, in blocks and on the JavaScript heap. */
  storedBytes = 0;
  memoryBytes = 0;
  readonly #newest = new BTree<Key, Version>(undefined, compareKeys);

  /** Takes the version for its own. Among equal stamps, the one added last is the newest. */
  add(version: Version): void {
    this.#account(version, 1);
    let newer = this.#newest.get(version.key);
    if (!newer || newer.stamp <= version.stamp) {
      version.older = newer;
      this.#newest.set(version.key, version);
      return;
    }
    while (newer.older && newer.older.stamp > version.stamp) newer = newer.older;
    version.older = newer.older;
    newer.older = version;
  }

  /** Removes the newest version of a key. */
  pop(key: Key): void {
    const version = this.#newest.get(key)!;
    this.#account(version, -1);
    if (version.older) this.#newest.set(key, version.older);
    else this.#newest.delete(key);
  }

  /** The key's newest version with a stamp up to `through`. */
  find(key: Key, through: number): Version | undefined {
    return this.count === 0 ? undefined : newestThrough(this.#newest.get(key), through);
  }

  hasKeyIn(start: Key, end: Key): boolean {
    return this.count > 0 && this.keyAfter(start, end, 1) !== undefined;
  }

  /** The `count`th key of the range, if it has that many. */
  keyAfter(start: Key, end: Key, count: number): Key | undefined {
    let seen = 0;
    const found = this.#newest.forRange(start, end, false, (key) =>
      ++seen === count ? { break: key } : undefined,
    );
    return typeof found === "string" ? found : undefined;
  }

  /** The `count`th key of the range from its end, if it has that many. */
  keyBefore(start: Key, end: Key, count: number): Key | undefined {
    let seen = 0;
    for (const [key] of this.#newest.entriesReversed(end, [], true)) {
      if (key < start) break;
      if (++seen === count) return key;
    }
    return undefined;
  }

  /** In a Source's order: for each key, the versions above `after` and up to `through`, and the one before those. */
  collect(start: Key, end: Key, after: number, through: number): Version[] {
    const versions: Version[] = [];
    this.#newest.forRange(start, end, false, (_key, newest) => {
      const first = versions.length;
      for (let version = newestThrough(newest, through); version; version = version.older) {
        versions.push(version);
        if (version.stamp <= after) break;
      }
      for (let low = first, high = versions.length - 1; low < high; low++, high--)
        [versions[low], versions[high]] = [versions[high], versions[low]];
    });
    return versions;
  }

  all(): Version[] {
    return this.collect("", MAX_KEY, -Infinity, Infinity);
  }

  /** Each key's newest version, in key order. */
  newest(): Version[] {
    return this.#newest.valuesArray();
  }

  #account(version: Version, sign: 1 | -1): void {
    const { storedBytes } = version;
    this.count += sign;
    this.storedBytes += sign * storedBytes;
    this.memoryBytes += sign * (storedBytes + version.key.length + version.cells.length * 12 + 180);
  }
}

function newestThrough(newest: Version | undefined, through: number): Version | undefined {
  let version = newest;
  while (version && version.stamp > through) version = version.older;
  return version;
}
