// Estimates for the planner. Blocks keep them by themselves, so no query needs ANALYZE.
import type { Value } from "../core/value.js";
import type { Key } from "../data/key.js";

export interface ColumnStatistics {
  readonly distinct: number;
  readonly nulls: number;
  /** In the stored type. Null if unknown. */
  readonly min: Value;
  readonly max: Value;
}

/** A key, perhaps cut short, and about how many rows there are from it up to the next mark. */
export interface KeyMark {
  readonly key: Key;
  readonly rows: number;
}

export interface IndexStatistics {
  readonly rows: number;
  readonly bytes: number;
  /** By `StoredColumn.id`. A column may be missing. */
  readonly columns: ReadonlyMap<number, ColumnStatistics>;
  /** In key order, at most a few hundred. Each store's part ends with a mark of no rows, just above its last key. */
  readonly keySample?: readonly KeyMark[];
}

export interface Statistics {
  /** By `IndexLayout.id`. The same object is returned until the index has changed enough to plan anew. */
  ofIndex(id: number): IndexStatistics | undefined;
}
