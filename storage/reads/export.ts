// Reads out every retained version of a range, for a move.
//
// Invariant: each key's versions come out once and from old to new, although folds go on meanwhile. So a window's part of
// the inactive area goes first, fold by fold, until none is left, and its current versions are then taken with no pause.
// The caller keeps garbage from being collected.
import type { Key, KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { BlobStore } from "../blocks/blob-store.js";
import { mayHoldKeys, type InactiveBlock } from "../indexes/inactive-area.js";
import { firstWhere } from "../search.js";
import { mergeParts, type Part } from "../versions/merge.js";
import { Version } from "../versions/version.js";
import { inactiveParts, windowsOf, type View } from "./window.js";

/** The part's row as a version of its own, with its large values loaded. */
export function versionAt(blobs: BlobStore, part: Part, row: number): Version {
  const { source } = part;
  const cells = source.format.columns.map((column) => blobs.inline(source.cellAt(row, column)));
  return new Version(source.keyAt(row), part.stampAt(row), source.operationAt(row), source.format, cells);
}

function versionsIn(view: View, parts: readonly Part[]): Version[] {
  const versions: Version[] = [];
  for (const { part, from, to } of mergeParts(parts)) {
    for (let row = from; row < to; row++)
      if (part.stampAt(row) > view.after) versions.push(versionAt(view.blobs, part, row));
  }
  return versions;
}

/** The blocks with these keys that the first fold after `lastFoldId` to have any filed. */
function nextFold(view: View, start: Key, end: Key, lastFoldId: number): InactiveBlock[] {
  const { inactive } = view.index;
  const found: InactiveBlock[] = [];
  const first = firstWhere(inactive, ({ foldId, filedAt }) => foldId > lastFoldId && filedAt > view.after);
  for (let position = first; position < inactive.length; position++) {
    const block = inactive[position];
    if (found.length > 0 && block.foldId !== found[0].foldId) break;
    if (mayHoldKeys(block, start, end)) found.push(block);
  }
  return found;
}

export function* exportVersions(
  view: View,
  range: KeyRange,
  send: (versions: readonly Version[]) => Task,
): Task {
  for (let start = range.start; start < range.end;) {
    const segmentEnd = view.index.segmentAt(start).end;
    const end = segmentEnd < range.end ? segmentEnd : range.end;
    for (let lastFoldId = 0; ;) {
      const blocks = nextFold(view, start, end, lastFoldId);
      if (blocks.length === 0) break;
      lastFoldId = blocks[0].foldId;
      yield* send(versionsIn(view, inactiveParts(view, blocks, start, end)));
    }
    yield* send(currentVersions(view, start, end));
    start = end;
  }
}

function currentVersions(view: View, start: Key, end: Key): Version[] {
  return [...windowsOf(view, start, end)].flatMap((window) => {
    if (window.segment.lastStamp <= view.after) return [];
    window.inactive = [];
    return versionsIn(view, window.open());
  });
}
