// A fold rewrites a segment as tidy blocks with an empty patch, and files what is no longer current in the inactive area.
//
// It works from what the segment held when it began, and commits go on meanwhile. Versions that arrive are carried over to
// the new segments; if anything else has happened to the segment, the work is dropped. It never runs during a checkpoint.
import type { Task } from "../../sql/tasks/task.js";
import { BlockWriter } from "../blocks/block-writer.js";
import type { BlobStore, BlockPurpose } from "../blocks/blob-store.js";
import { versionAt } from "../reads/export.js";
import { latestView, layerParts } from "../reads/window.js";
import { deadSpans, liveSpans, mergeParts, Span, wholePart, type Part } from "../versions/merge.js";
import { Operation, type Traits } from "../versions/source.js";
import { VersionList } from "../versions/version-list.js";
import { isTidy, type Layer, type Segment, type SegmentShape } from "./segment.js";
import type { StoredIndex } from "./stored-index.js";

/** A neighbour with no more than this share of a block is folded in too, so that deletions leave no trail of slivers. */
const SLIVER = 1 / 8;

/** Every version in the segment's layers and patch. */
function partsOf(blobs: BlobStore, index: StoredIndex, { start, end, layers, patch }: Segment): Part[] {
  const parts = layerParts(latestView(blobs, index), layers, start, end);
  for (const { source } of parts) source.loadWhole();
  if (patch.count > 0) parts.push(wholePart(new VersionList(patch.all(), blobs.limits.largeValueBytes)));
  return parts;
}

/**
 * A run over a large index may have only a few rows in each segment. They move to the patch, so that
 * they rewrite no block. False if the segment is not like that.
 */
export function absorbThinLayers(blobs: BlobStore, index: StoredIndex, segment: Segment): boolean {
  const [base, ...others] = segment.layers;
  if (others.length === 0) return false;
  const { foldVersions, blockBytes } = blobs.limits;
  const shape = {
    start: segment.start,
    end: segment.end,
    layers: [base],
    foldedThrough: segment.foldedThrough,
  };
  if (!isTidy(shape)) return false;
  const parts = layerParts(latestView(blobs, index), others, segment.start, segment.end);
  let versions = segment.patch.count;
  let bytes = segment.patch.storedBytes;
  for (const { source, from, to } of parts) {
    versions += to - from;
    bytes += (to - from) * source.traits.rowBytes;
  }
  if (versions >= foldVersions || bytes >= blockBytes / 8) return false;
  const absorbed = segment.patch.all();
  for (const part of parts)
    for (let row = part.from; row < part.to; row++) absorbed.push(versionAt(blobs, part, row));
  index.replace([segment], [shape], absorbed);
  return true;
}

function withSlivers(blobs: BlobStore, index: StoredIndex, segment: Segment): Segment[] {
  const { blockRows, blockBytes } = blobs.limits;
  const isSliver = (neighbour: Segment | undefined): boolean =>
    neighbour !== undefined &&
    neighbour.isTidy &&
    neighbour.patch.count <= blockRows * SLIVER &&
    neighbour.size.rows <= blockRows * SLIVER &&
    neighbour.size.bytes <= blockBytes * SLIVER;
  const position = index.positionOf(segment.start);
  const first = isSliver(index.segments[position - 1]) ? position - 1 : position;
  const last = isSliver(index.segments[position + 1]) ? position + 1 : position;
  return index.segments.slice(first, last + 1);
}

/** The layers whose rows are all dead, which can be filed as they are, and the spans of other dead rows. */
function sortOutDead(
  layers: readonly Layer[],
  dead: readonly Span[],
): { whole: Layer[]; rest: readonly Span[] } {
  const deadRows = new Map<Traits, number>();
  for (const { part, from, to } of dead)
    deadRows.set(part.source.traits, (deadRows.get(part.source.traits) ?? 0) + to - from);
  const whole = layers.filter(({ handle }) => deadRows.get(handle.descriptor) === handle.descriptor.count);
  if (whole.length === 0) return { whole, rest: dead };
  const isFiledWhole = (span: Span): boolean =>
    whole.some(({ handle }) => handle.descriptor === span.part.source.traits);
  const rest: Span[] = [];
  let isSameKey = false;
  for (const span of dead) {
    if (!isFiledWhole(span)) {
      if (isSameKey) rest[rest.length - 1].superseded = true;
      rest.push(new Span(span.part, span.from, span.to, false));
      isSameKey = true;
    }
    isSameKey &&= span.superseded;
  }
  return { whole, rest };
}

/** False if the work was dropped. */
export function* fold(blobs: BlobStore, index: StoredIndex, segment: Segment): Task<boolean> {
  const segments = withSlivers(blobs, index, segment);
  const start = segments[0].start;
  const end = segments[segments.length - 1].end;
  const before = segments.map(({ layers, unsaved }) => ({ layers, versions: unsaved.length }));
  const foldedThrough = Math.max(...segments.map(({ lastStamp }) => lastStamp));
  // Rows that are only ever added, as to a journal, must not fill the cache.
  const isInUse = segment.layers.some(({ handle }) => handle.block !== undefined);
  const spans = segments.flatMap((each) => mergeParts(partsOf(blobs, index, each), true));
  yield* blobs.pace();

  const live = liveSpans(spans);
  const layers = new Map(before.flatMap((each) => each.layers).map((layer) => [layer.handle, layer]));
  const { whole, rest } = sortOutDead([...layers.values()], deadSpans(spans));
  for (const span of live) span.operation = Operation.insert;
  const current = yield* writeBlocks(blobs, live, isInUse ? "inUse" : "unread");
  const inactive = yield* writeBlocks(blobs, rest, "inactive");

  if (segments.some((each, position) => each.isRetired || each.layers !== before[position].layers))
    return false;
  const starts = [start, ...current.slice(1).map(({ handle }) => handle.descriptor.firstKey)];
  const shapes = starts.map((from, position): SegmentShape => ({
    start: from,
    end: starts[position + 1] ?? end,
    layers: current.slice(position, position + 1),
    foldedThrough,
  }));
  index.file([...whole, ...inactive], { start, end });
  index.replace(
    segments,
    shapes,
    segments.flatMap(({ unsaved }, position) => unsaved.slice(before[position].versions)),
  );
  for (const handle of layers.keys()) if (handle.descriptor.lastKey < end) blobs.cache.evict(handle);
  blobs.counters.folds++;
  return true;
}

function* writeBlocks(blobs: BlobStore, spans: readonly Span[], purpose: BlockPurpose): Task<Layer[]> {
  const writer = new BlockWriter(blobs, purpose);
  yield* writer.add(spans);
  return (yield* writer.finish()).map((handle) => ({ handle, stamp: undefined }));
}
