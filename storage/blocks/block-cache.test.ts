import { expect, test } from "@jest/globals";
import { BlockCache, CacheEntry } from "./block-cache.js";

class Entry extends CacheEntry {
  drop() {}
}

const entries = (count) => Array.from({ length: count }, () => new Entry());

/** Gives the number of hits. */
function scan(cache, columns) {
  let hits = 0;
  for (const entry of columns) {
    if (!entry.queue) cache.offer(entry, 10);
    else {
      entry.lastUse = cache.now;
      hits++;
    }
  }
  return hits;
}

test("a repeated scan that is larger than the cache keeps hitting the part that fits", () => {
  const cache = new BlockCache(800);
  const table = entries(200);
  expect(Array.from({ length: 10 }, () => scan(cache, table))).toEqual([0, ...new Array(9).fill(70)]);
  expect(cache.bytes).toBeLessThanOrEqual(800);
});

test("one large scan displaces nothing, and a set that is read again and again does", () => {
  const cache = new BlockCache(800);
  const [first, second] = [entries(60), entries(60)];
  scan(cache, first);
  scan(cache, entries(500));
  expect(scan(cache, first)).toBe(60);
  for (let round = 0; round < 5; round++) scan(cache, second);
  expect(scan(cache, second)).toBeGreaterThan(50);
});
