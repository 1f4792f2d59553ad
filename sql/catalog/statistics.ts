// Estimates for the planner. Blocks keep them by themselves, so no query needs ANALYZE.
import type { Value } from "../core/value.js";

export interface ColumnStatistics {
  readonly distinct: number;
  readonly nulls: number;
  /** In the stored type. Null if unknown. */
  readonly min: Value;
  readonly max: Value;
}

export interface IndexStatistics {
  readonly rows: number;
  readonly bytes: number;
  /** By `StoredColumn.id`. A column may be missing. */
  readonly columns: ReadonlyMap<number, ColumnStatistics>;
}

export interface Statistics {
  /** By `IndexLayout.id`. The same object is returned until the index has changed enough to plan anew. */
  ofIndex(id: number): IndexStatistics | undefined;
}
