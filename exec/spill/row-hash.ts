// Hashes of rows' keys, for partitioning. Equal values hash alike whatever kind of vector holds them.
import { orderingOf } from "../../sql/core/comparison.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import { indexesOf } from "../../sql/data/compact.js";
import { hashBytes, mix, viewOfBytes } from "../../sql/data/short-bytes.js";
import {
  valueAt,
  type DictionaryVector,
  type NumberVector,
  type TextVector,
  type Vector,
} from "../../sql/data/vector.js";
import { bytewise } from "../../sql/types/text.js";
import { hashText } from "../codegen/text-table.js";

export interface HashedColumn {
  readonly position: number;
  readonly type: SqlType;
}

const NULL_HASH = 0x5bd1e995;
const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

function hashNumber(seed: number, value: number): number {
  if ((value | 0) === value) return value | 0;
  if (Number.isNaN(value)) return NULL_HASH;
  double[0] = value;
  return mix(mix(seed, halves[0]), halves[1]);
}

function hashValue(seed: number, value: unknown): number {
  if (value === null) return NULL_HASH;
  return typeof value === "number" ? hashNumber(seed, value) : hashText(seed, String(value as string));
}

function mixNumbers(
  hashes: Int32Array,
  { base, data }: NumberVector,
  indexes: Int32Array,
  seed: number,
): void {
  for (let row = 0; row < hashes.length; row++)
    hashes[row] = mix(hashes[row], hashNumber(seed, base + data[indexes[row]]));
}

function mixTexts(
  hashes: Int32Array,
  { bytes, offsets }: TextVector,
  indexes: Int32Array,
  seed: number,
): void {
  const view = viewOfBytes(bytes);
  for (let row = 0; row < hashes.length; row++)
    hashes[row] = mix(hashes[row], hashBytes(seed, view, offsets[indexes[row]], offsets[indexes[row] + 1]));
}

function mixEntries(
  hashes: Int32Array,
  { codes }: DictionaryVector,
  indexes: Int32Array,
  entryHashes: Int32Array,
): void {
  for (let row = 0; row < hashes.length; row++)
    hashes[row] = mix(hashes[row], entryHashes[codes[indexes[row]]]);
}

function mixColumn(
  hashes: Int32Array,
  vector: Vector,
  indexes: Int32Array,
  type: SqlType,
  seed: number,
): void {
  const ordering = type.representation === "integer" ? undefined : orderingOf(type, "=");
  const hashOf = (value: Value): number =>
    hashValue(seed, value !== null && ordering?.hashKey ? ordering.hashKey(value) : value);
  if (vector.kind === "numbers" && !vector.nulls && !ordering) mixNumbers(hashes, vector, indexes, seed);
  else if (vector.kind === "text" && !vector.nulls && bytewise(type) === "whole")
    mixTexts(hashes, vector, indexes, seed);
  else if (vector.kind === "dictionary" && vector.entries.length < hashes.length)
    mixEntries(hashes, vector, indexes, Int32Array.from(vector.entries, hashOf));
  else
    for (let row = 0; row < hashes.length; row++)
      hashes[row] = mix(hashes[row], hashOf(valueAt(vector, indexes[row])));
}

/** Keys that met under one `seed` are spread by another. */
export function hashRows(batch: Batch, keys: readonly HashedColumn[], seed: number): Int32Array {
  const indexes = indexesOf(batch);
  const hashes = new Int32Array(batch.count).fill(mix(NULL_HASH, seed));
  for (const { position, type } of keys) mixColumn(hashes, batch.columns[position], indexes, type, seed);
  for (let row = 0; row < hashes.length; row++) hashes[row] = mix(hashes[row], seed);
  return hashes;
}
