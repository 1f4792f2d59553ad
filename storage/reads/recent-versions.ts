// Finds the keys of a patch that have changed lately, for a reader that comes back often, at no cost to writers.
//
// A segment lists the versions that it has been given since the last checkpoint, nearly in order of their stamps.
// Readers index that list by the highest stamp so far.
import type { Key } from "../../sql/data/key.js";
import type { Segment } from "../indexes/segment.js";
import { firstWhere } from "../search.js";
import type { Version } from "../versions/version.js";

interface StampIndex {
  /** How long the list was when it was first read. */
  readonly start: number;
  /** At n, no version but those of the list from `start + n` on has a higher stamp. */
  readonly highest: number[];
}

const indexes = new WeakMap<readonly Version[], StampIndex>();

/** At least one version of each key whose patch has any above `after`. */
function candidates({ patch, unsaved, lastStamp }: Segment, after: number): Iterable<Version> {
  let index = indexes.get(unsaved);
  if (!index) indexes.set(unsaved, (index = { start: unsaved.length, highest: [lastStamp] }));
  const { start, highest } = index;
  if (highest[0] > after) return patch.newest();
  for (let known = highest.length - 1; start + known < unsaved.length; known++)
    highest.push(Math.max(highest[known], unsaved[start + known].stamp));
  return unsaved.slice(start + firstWhere(highest, (stamp) => stamp > after) - 1);
}

/** In order. */
export function keysPatchedAfter(segment: Segment, after: number): Key[] {
  const keys = new Set<Key>();
  for (const { key, stamp } of candidates(segment, after)) if (stamp > after) keys.add(key);
  return [...keys].sort();
}
