// Reads a whole patched segment in no order: its block under a mask of superseded rows, and the patch's rows beside it.
// Each patched key finds its row in the block once and remembers it, so this stays cheap while commits keep arriving.
import { selectionAround } from "../../sql/data/holes.js";
import { Operation } from "../versions/source.js";
import { VersionList } from "../versions/version-list.js";
import { newestThrough } from "../versions/version-map.js";
import type { Version } from "../versions/version.js";
import type { Selection } from "./live-rows.js";
import type { View, Window } from "./window.js";

export function canBeMasked(view: View, window: Window): boolean {
  return window.segment.isPlainAt(view.after) && window.coversSegment && !window.hasPending;
}

/** None of the selections is empty. The window may have left its block out. */
export function maskedSelections(view: View, { segment, layers }: Window): Selection[] {
  const block = layers.length > 0 ? view.blobs.load(layers[0].handle, view.owner) : undefined;
  const masked: number[] = [];
  const patched: Version[] = [];
  for (const newest of segment.patch.newest()) {
    const version = newestThrough(newest, view.through);
    if (!version) continue;
    const row = block ? (newest.blockRow ??= block.find(version.key)) : -1;
    // A run may have inserted a key that the patch had deleted before.
    if (
      row >= 0 &&
      (version.stamp > segment.layerStamp || version.stamp > (layers[0].stamp ?? block!.stampAt(row)))
    )
      masked.push(row);
    if (version.operation !== Operation.delete) patched.push(version);
  }
  const selections: Selection[] = [];
  const length = block?.traits.count ?? 0;
  const count = length - masked.length;
  if (count > 0)
    selections.push({
      source: block!,
      count,
      offset: 0,
      selection: count < length ? selectionAround(new Int32Array(masked).sort(), length) : null,
    });
  if (patched.length > 0)
    selections.push({ source: new VersionList(patched), count: patched.length, offset: 0, selection: null });
  return selections;
}
