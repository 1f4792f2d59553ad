// What the server's functions tell `spandrel/client`, as JSON.
import type { TypeRecipe } from "../core/type.js";

export interface KeyPart {
  /** Counts from 1. Without it, the column's value is `constant`. */
  readonly parameter?: number;
  readonly constant?: string | null;
  readonly type: TypeRecipe;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** From `spandrel.location_hint`. */
export interface LocationHint {
  /** Whether the statement surely writes and locks nothing, so that it can be sent again. */
  readonly onlyReads: boolean;
  /** The OID to give `spandrel.shard_starts`. Absent with `key` if no key is known, or the role may not see the shards. */
  readonly relation?: number;
  readonly key?: readonly KeyPart[];
}

/** From `spandrel.hierarchy`: a table, and those interleaved in it. */
export interface Hierarchy {
  readonly name: string;
  /** With its schema, and quoted for SQL. */
  readonly relation: string;
  readonly key: readonly { readonly column: string; readonly descending: boolean }[];
  readonly children: readonly Hierarchy[];
}
