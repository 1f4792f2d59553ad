// What a backup consists of: a head, then rows if it is full or versions if it is incremental, and then an end.
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import type { Integer } from "../../sql/core/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import type { RowVersion } from "../../storage/store.js";
import type { Shard } from "../shards/shard-map.js";

export interface CatalogStep {
  readonly timestamp: number;
  readonly changes: readonly CatalogChange[];
}

export interface SequencePosition {
  readonly lastValue: Integer;
  readonly isCalled: boolean;
}

/** Counters are not transactional, so they are read after the snapshot, and are at or past all that it holds. */
export interface Head {
  readonly kind: "head";
  readonly timestamp: number;
  /** The timestamp of the backup that this one adds to. */
  readonly since: number | undefined;
  /** A full backup has one step, which makes the whole catalog. */
  readonly catalog: readonly CatalogStep[];
  readonly sequences: readonly (readonly [counterId: number, position: SequencePosition])[];
  readonly nextId: number;
  readonly nextHiddenKey: number;
  readonly shards: readonly (readonly [keyspace: number, shards: readonly Shard[]])[];
}

export type BackupRecord =
  | Head
  /** An index's records follow each other, in key order. */
  | Readonly<{ kind: "rows"; index: IndexLayout; batches: readonly Batch[] }>
  /** A key's versions come from old to new, also across records. */
  | Readonly<{ kind: "versions"; index: IndexLayout; versions: readonly RowVersion[] }>
  | Readonly<{ kind: "end" }>;
