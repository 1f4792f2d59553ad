// How the rows of one index are stored. A table's rows are those of its primary index.
// This is all that storage and the cluster know of a table.
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";

export interface StoredColumn {
  /** Never reused within an index, so blocks written under an older layout stay readable. */
  readonly id: number;
  /** `numeric(p, s)` is stored as the fixed-scale type; see `storedType`. */
  readonly type: SqlType;
  /** What rows that were stored before the column was added hold. */
  readonly missing: Value;
}

export interface KeyColumn {
  /** In `IndexLayout.columns`. */
  readonly position: number;
  readonly descending: boolean;
  /** In key order, whatever the direction. */
  readonly nullsFirst: boolean;
}

export interface IndexLayout {
  /** Names the stored rows, cluster-wide, and is never reused. TRUNCATE and table rewrites take a new one. */
  readonly id: number;
  /** Names the shard boundaries. Interleaved tables and indexes share their root table's. */
  readonly keyspace: number;
  /** For messages. */
  readonly name: string;
  readonly columns: readonly StoredColumn[];
  /** Fixed for an `id`. A secondary index's key ends with the rest of the primary key. */
  readonly key: readonly KeyColumn[];
  /**
   * In a unique secondary index, the key stops after `length` columns unless one of them is a distinct NULL.
   * Uniqueness is then the same question as for a primary key: whether that one key exists.
   */
  readonly unique?: { readonly length: number; readonly nullsDistinct: boolean };
  /** A GIN index: a row of the table has an entry for each of its terms, which are the first column. */
  readonly inverted?: true;
  /** How many leading key columns are the sharding key. No shard boundary falls between rows that agree on them. */
  readonly shardingKeyLength: number;
}
