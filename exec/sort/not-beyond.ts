// A quick first test of rows against a Top's threshold, on the first key as it is stored. It may let too many pass.
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import { allocateSelection, trimSelection } from "../../sql/data/selection.js";
import type { NumberVector, TextVector } from "../../sql/data/vector.js";
import { trimPadding, unpaddedEnd } from "../../sql/types/characters.js";
import { bytewise } from "../../sql/types/text.js";
import type { OrderedColumn } from "./comparator.js";

export function rowsNotBeyond(
  batch: Batch,
  { position, type, descending }: OrderedColumn,
  limit: Value,
): Batch {
  const vector = batch.columns[position];
  const sign = descending ? -1 : 1;
  if (vector.kind === "numbers" && typeof limit === "number")
    return numbersNotBeyond(batch, vector, limit, sign);
  const comparison = bytewise(type);
  if (vector.kind !== "text" || typeof limit !== "string" || !comparison) return batch;
  const isPadded = comparison === "unpadded";
  return textsNotBeyond(batch, vector, Buffer.from(isPadded ? trimPadding(limit) : limit), sign, isPadded);
}

function selected({ columns }: Batch, selection: Int32Array, count: number): Batch {
  trimSelection(selection, count);
  return { columns, count, offset: 0, selection };
}

/** Lets NULL and NaN pass, as well as every row when the limit is NaN. */
function numbersNotBeyond(
  batch: Batch,
  { data, base, nulls }: NumberVector,
  limit: number,
  sign: number,
): Batch {
  const { selection: given, offset } = batch;
  const selection = allocateSelection(batch.count);
  const signedLimit = sign * limit;
  let count = 0;
  for (let at = offset, end = offset + batch.count; at < end; at++) {
    const index = given === null ? at : given[at];
    if (!(sign * (base + data[index]) > signedLimit) || (nulls !== null && nulls[index] !== 0))
      selection[count++] = index;
  }
  return selected(batch, selection, count);
}

function textsNotBeyond(
  batch: Batch,
  { bytes, offsets, nulls }: TextVector,
  limit: Buffer,
  sign: number,
  isPadded: boolean,
): Batch {
  const { selection: given, offset } = batch;
  const selection = allocateSelection(batch.count);
  let count = 0;
  for (let at = offset, end = offset + batch.count; at < end; at++) {
    const index = given === null ? at : given[at];
    const start = offsets[index];
    const length = (isPadded ? unpaddedEnd(bytes, start, offsets[index + 1]) : offsets[index + 1]) - start;
    const shared = Math.min(length, limit.length);
    let same = 0;
    while (same < shared && bytes[start + same] === limit[same]) same++;
    const order = same < shared ? bytes[start + same] - limit[same] : length - limit.length;
    if (sign * order <= 0 || (nulls !== null && nulls[index] !== 0)) selection[count++] = index;
  }
  return selected(batch, selection, count);
}
