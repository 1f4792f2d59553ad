// Sums up an index from its blocks' descriptors, and turns the summaries of several stores into the planner's statistics.
import type { ColumnStatistics, IndexStatistics } from "../../sql/catalog/statistics.js";
import { compareKeys } from "../../sql/data/key.js";
import { ColumnEncoder, type LargeValueSink } from "../blocks/column-encoder.js";
import { ByteWriter } from "../format/bytes.js";
import type { Segment } from "../indexes/segment.js";
import type { StoredIndex } from "../indexes/stored-index.js";
import type { View } from "../reads/window.js";
import type { ColumnSummary, IndexSummary } from "../store.js";
import { Span, wholePart } from "../versions/merge.js";
import { Operation } from "../versions/source.js";
import { VersionList } from "../versions/version-list.js";
import { sampleKeys } from "./key-sample.js";
import { estimateDistinct, mergeSketch, newSketch } from "./sketch.js";

/** A patch that is smaller than this share of its segment says nothing new. */
const TELLING_PATCH = 1 / 8;
/** An estimate this close to the number of rows is within the sketch's error of a unique column. */
const NEARLY_UNIQUE = 0.85;
/** How far a small table may grow or shrink unnoticed. One that is filled and emptied again and again earns the most. */
const MIN_SLACK_ROWS = 8;
const MAX_SLACK_ROWS = 256;

const KEEP_INLINE: LargeValueSink = {
  largeValueBytes: Infinity,
  keep: () => {
    throw new Error("a patch holds no large value");
  },
};

function mergeColumns(columns: readonly ColumnSummary[]): ColumnSummary[] {
  const merged = new Map<number, { -readonly [Field in keyof ColumnSummary]: ColumnSummary[Field] }>();
  for (const { id, nulls, min, max, sketch } of columns) {
    let total = merged.get(id);
    if (!total) merged.set(id, (total = { id, nulls: 0, min, max, sketch: newSketch() }));
    total.nulls += nulls;
    total.min = Math.min(total.min, min);
    total.max = Math.max(total.max, max);
    mergeSketch(total.sketch, sketch);
  }
  return [...merged.values()];
}

function summarizePatch({ patch, size }: Segment): ColumnSummary[] {
  if (patch.count < size.rows * TELLING_PATCH) return [];
  const versions = [...patch.newest()].filter(({ operation }) => operation !== Operation.delete);
  if (versions.length === 0) return [];
  const list = new VersionList(versions);
  const spans = [new Span(wholePart(list), 0, versions.length, false)];
  return list.format.columns.map((column) => {
    const encoder = new ColumnEncoder(column, spans, versions.length, KEEP_INLINE);
    encoder.write(new ByteWriter());
    return encoder.summary;
  });
}

function summarize(view: View): IndexSummary {
  let rows = 0;
  let bytes = 0;
  const columns: ColumnSummary[] = [];
  for (const segment of view.index.segments) {
    rows += segment.size.rows;
    bytes += segment.size.bytes;
    for (const { descriptor } of segment.ownBlocks())
      if (descriptor.deletes === 0) columns.push(...descriptor.summary.all());
    columns.push(...summarizePatch(segment));
  }
  return {
    rows: Math.max(0, rows),
    bytes: Math.ceil(bytes),
    columns: mergeColumns(columns),
    keySample: sampleKeys(view, rows),
  };
}

const summaries = new WeakMap<
  StoredIndex,
  { summary: IndexSummary; rowsAdded: number; versionsAdded: number }
>();

/** A new one makes plans stale. So updates alone bring one ever more rarely, which spares a small, busy table. */
export function summaryOf(view: View): IndexSummary {
  const { index } = view;
  const { rowsAdded, versionsAdded } = index;
  const known = summaries.get(index);
  if (known) {
    const { rows } = known.summary;
    const slack = Math.min((known.versionsAdded - rows) / 4, MAX_SLACK_ROWS);
    const hasResized = Math.abs(rowsAdded - known.rowsAdded) > rows / 4 + Math.max(slack, MIN_SLACK_ROWS);
    const wasRewritten =
      versionsAdded - known.versionsAdded > Math.max(rows / 2, known.versionsAdded - rows, 64);
    if (!hasResized && !wasRewritten) return known.summary;
  }
  const summary = summarize(view);
  summaries.set(index, { summary, rowsAdded, versionsAdded });
  return summary;
}

function statisticsOf({ nulls, min, max, sketch }: ColumnSummary, rows: number): ColumnStatistics {
  const values = Math.max(0, rows - nulls);
  const estimate = estimateDistinct(sketch);
  const hasBounds = min <= max && Math.max(-min, max) <= Number.MAX_SAFE_INTEGER;
  return {
    distinct: estimate >= values * NEARLY_UNIQUE ? values : estimate,
    nulls: Math.min(nulls, rows),
    min: hasBounds ? min : null,
    max: hasBounds ? max : null,
  };
}

export function combineSummaries(parts: readonly IndexSummary[]): IndexStatistics {
  const rows = parts.reduce((sum, part) => sum + part.rows, 0);
  const columns = mergeColumns(parts.flatMap((part) => part.columns));
  return {
    rows,
    bytes: parts.reduce((sum, part) => sum + part.bytes, 0),
    columns: new Map(columns.map((column) => [column.id, statisticsOf(column, rows)])),
    keySample: parts.flatMap((part) => part.keySample).sort((a, b) => compareKeys(a.key, b.key)),
  };
}
