// Hashes of rows' keys, for partitioning. Equal values hash alike whatever kind of vector holds them.
import { orderingOf } from "../../sql/core/comparison.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import { indexesOf } from "../../sql/data/compact.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { mix } from "../codegen/text-table.js";

export interface HashedColumn {
  readonly position: number;
  readonly type: SqlType;
}

const NULL_HASH = 0x5bd1e995;
const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

function mixNumber(hash: number, value: number): number {
  if ((value | 0) === value) return mix(hash, value);
  if (Number.isNaN(value)) return mix(hash, NULL_HASH);
  double[0] = value;
  return mix(mix(hash, halves[0]), halves[1]);
}

function mixValue(hash: number, value: unknown): number {
  if (value === null) return mix(hash, NULL_HASH);
  if (typeof value === "number") return mixNumber(hash, value);
  const text = typeof value === "string" ? value : String(value as bigint | boolean);
  let mixed = hash;
  for (let at = 0; at < text.length; at++) mixed = mix(mixed, text.charCodeAt(at));
  return mix(mixed, text.length);
}

function mixColumn(hashes: Int32Array, vector: Vector, indexes: Int32Array, type: SqlType): void {
  const ordering = type.representation === "integer" ? undefined : orderingOf(type, "=");
  const keyOf = (value: Value): unknown =>
    value !== null && ordering?.hashKey ? ordering.hashKey(value) : value;
  if (vector.kind === "numbers" && !vector.nulls && !ordering) {
    const { base, data } = vector;
    for (let row = 0; row < hashes.length; row++)
      hashes[row] = mixNumber(hashes[row], base + data[indexes[row]]);
  } else if (vector.kind === "text" && vector.ascii && !vector.nulls && !ordering?.hashKey) {
    const { bytes, offsets } = vector;
    for (let row = 0; row < hashes.length; row++) {
      const [start, end] = [offsets[indexes[row]], offsets[indexes[row] + 1]];
      let hash = hashes[row];
      for (let at = start; at < end; at++) hash = mix(hash, bytes[at]);
      hashes[row] = mix(hash, end - start);
    }
  } else {
    for (let row = 0; row < hashes.length; row++)
      hashes[row] = mixValue(hashes[row], keyOf(valueAt(vector, indexes[row])));
  }
}

/** Keys that met under one `seed` are spread by another. */
export function hashRows(batch: Batch, keys: readonly HashedColumn[], seed: number): Int32Array {
  const indexes = indexesOf(batch);
  const hashes = new Int32Array(batch.count).fill(mix(NULL_HASH, seed));
  for (const { position, type } of keys) mixColumn(hashes, batch.columns[position], indexes, type);
  for (let row = 0; row < hashes.length; row++) hashes[row] = mix(hashes[row], seed);
  return hashes;
}
