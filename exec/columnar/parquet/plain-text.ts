// Texts that a page holds one after another, each behind its length. The library would make an object of each, which
// takes as long as all else in a scan, so they are copied straight into a vector.
import type { DataReader } from "hyparquet/src/types.js";
import type { NullFlags, Vector } from "../../../sql/data/vector.js";
import { checkedText } from "../vectors.js";

const LENGTH_BYTES = 4;
const WORD_BYTES = 4;

/** `count` are not NULL. Undefined, with nothing read, unless all are there and are valid text. */
export function readPlainTexts(reader: DataReader, count: number, nulls: NullFlags): Vector | undefined {
  const { view } = reader;
  const offsets = new Uint32Array((nulls?.length ?? count) + 1);
  const pageEnd = view.byteLength;
  let [end, size] = [reader.offset, 0];
  for (let row = 1; row < offsets.length; row++) {
    if (!nulls?.[row - 1]) {
      if (end + LENGTH_BYTES > pageEnd) return undefined;
      const length = view.getUint32(end, true);
      end += LENGTH_BYTES + length;
      size += length;
    }
    offsets[row] = size;
  }
  // A word at a time runs up to three bytes past a text, on both sides.
  if (end + WORD_BYTES > pageEnd) return undefined;
  const bytes = Buffer.allocUnsafeSlow(size + WORD_BYTES);
  const target = new DataView(bytes.buffer);
  for (let row = 1, from = reader.offset; row < offsets.length; row++) {
    if (nulls?.[row - 1]) continue;
    from += LENGTH_BYTES;
    const start = offsets[row - 1];
    const length = offsets[row] - start;
    for (let at = 0; at < length; at += WORD_BYTES)
      target.setInt32(start + at, view.getInt32(from + at, true), true);
    from += length;
  }
  const vector = checkedText(bytes.subarray(0, size), offsets, nulls);
  if (vector) reader.offset = end;
  return vector;
}
