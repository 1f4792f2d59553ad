// Reads a whole patched segment in no order: its block under a mask of superseded rows, and the patch's rows beside it.
// Each patched key finds its row in the block once and remembers it, so this stays cheap while commits keep arriving.
import { Operation } from "../versions/source.js";
import { VersionList } from "../versions/version-list.js";
import { newestThrough } from "../versions/version-map.js";
import type { Version } from "../versions/version.js";
import type { Selection } from "./live-rows.js";
import type { View, Window } from "./window.js";

export function canBeMasked(view: View, window: Window): boolean {
  return window.segment.isPlainAt(view.after) && window.coversSegment && !window.hasPending;
}

function unmaskedRows(mask: Uint8Array, count: number): Int32Array {
  // One more than is needed, so that the loop can write every row and has no branch to mispredict.
  const rows = new Int32Array(count + 1);
  for (let row = 0, at = 0; row < mask.length; row++) {
    rows[at] = row;
    at += 1 - mask[row];
  }
  return rows.subarray(0, count);
}

/** None of the selections is empty. The window may have left its block out. */
export function maskedSelections(view: View, { segment, layers }: Window): Selection[] {
  const block = layers.length > 0 ? view.blobs.load(layers[0].handle, view.owner) : undefined;
  const mask = new Uint8Array(block?.traits.count ?? 0);
  const patched: Version[] = [];
  let count = mask.length;
  for (const newest of segment.patch.newest()) {
    const version = newestThrough(newest, view.through);
    if (!version) continue;
    const row = block ? (newest.blockRow ??= block.find(version.key)) : -1;
    // A run may have inserted a key that the patch had deleted before.
    if (
      row >= 0 &&
      (version.stamp > segment.layerStamp || version.stamp > (layers[0].stamp ?? block!.stampAt(row)))
    ) {
      mask[row] = 1;
      count--;
    }
    if (version.operation !== Operation.delete) patched.push(version);
  }
  const selections: Selection[] = [];
  if (count > 0)
    selections.push({
      source: block!,
      count,
      offset: 0,
      selection: count < mask.length ? unmaskedRows(mask, count) : null,
    });
  if (patched.length > 0)
    selections.push({ source: new VersionList(patched), count: patched.length, offset: 0, selection: null });
  return selections;
}
