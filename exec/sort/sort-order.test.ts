import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { batchOf, rowAt } from "../../sql/data/batch.js";
import { valueVector } from "../../sql/data/vector.js";
import { collatedText } from "../../sql/types/collation.js";
import { float8 } from "../../sql/types/float.js";
import { int8 } from "../../sql/types/integer.js";
import { numeric } from "../../sql/types/numeric.js";
import { bpchar, text } from "../../sql/types/text.js";
import { rowComparator } from "./comparator.js";
import { sorted } from "./sort-order.js";

const strings = fc
  .array(fc.constantFrom("a", "abcd", "B", " ", "é", "\uffff", "😀"), { maxLength: 5 })
  .map((parts) => parts.join(""));
const DOMAINS = [
  [int8, fc.integer({ min: -3, max: 3 })],
  [int8, fc.integer()],
  [int8, fc.oneof(fc.maxSafeInteger(), fc.constantFrom(2n ** 60n, -(2n ** 60n)))],
  [int8, fc.maxSafeInteger()],
  [float8, fc.oneof(fc.double(), fc.constantFrom(0, -0, NaN, -Infinity))],
  [
    numeric,
    fc
      .constantFrom("1", "1.0", "-2.5", "NaN", "1e30", "0")
      .map((digits) => numeric.parse(digits, DEFAULT_ENVIRONMENT)),
  ],
  [text, strings],
  [bpchar, strings],
  [collatedText("en", text), strings],
];

function asBytes(values) {
  const parts = values.map((value) => Buffer.from(value ?? ""));
  const offsets = new Uint32Array(parts.length + 1);
  parts.forEach((part, row) => (offsets[row + 1] = offsets[row] + part.length));
  const nulls = Uint8Array.from(values, (value) => Number(value === null));
  return { kind: "text", bytes: Buffer.concat(parts), offsets, ascii: false, nulls };
}

const keyOf = (count) =>
  fc.constantFrom(...DOMAINS).chain(([type, value]) =>
    fc.record({
      type: fc.constant(type),
      values: fc.array(fc.option(value), { minLength: count, maxLength: count }),
      descending: fc.boolean(),
      nullsFirst: fc.boolean(),
      isBytes: fc.boolean(),
    }),
  );

test("rows come in the order that comparing them gives, and ties in their own", () => {
  const tables = fc
    .constantFrom(20, 400)
    .chain((count) => fc.array(keyOf(count), { minLength: 1, maxLength: 3 }));
  const property = fc.property(tables, (columns) => {
    const vectors = columns.map(({ type, values, isBytes }) =>
      isBytes && (type === text || type === bpchar) ? asBytes(values) : valueVector(values),
    );
    const rows = batchOf(vectors, columns[0].values.length);
    const keys = columns.map((column, position) => ({ ...column, position }));
    const compare = rowComparator(keys);
    const whole = columns[0].values.map((_, row) => rowAt(rows, row));
    const expected = [...whole.keys()].sort((left, right) => compare(whole[left], whole[right]));
    const { value } = sorted({ shouldPause: () => false }, rows, keys).next();
    expect(value.selection.join()).toBe(expected.join());
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
