import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { rowsOf } from "./batch.js";
import { BatchBuilder } from "./builder.js";

const LENGTH = 40;
const column = (value) => fc.array(fc.option(value), { minLength: LENGTH, maxLength: LENGTH });
const nullsOf = (values) => Uint8Array.from(values, (value) => Number(value === null));
const plain = (values) => ({ kind: "values", values });

function dictionary(values) {
  const entries = [...new Set(values)];
  return { kind: "dictionary", entries, codes: Uint8Array.from(values, (value) => entries.indexOf(value)) };
}

function numbers(values) {
  return {
    kind: "numbers",
    base: 1000,
    data: Uint8Array.from(values, (value) => value - 1000),
    nulls: nullsOf(values),
  };
}

function text(values) {
  const offsets = new Uint32Array(values.length + 1);
  values.forEach((value, row) => (offsets[row + 1] = offsets[row] + Buffer.byteLength(value ?? "")));
  const whole = values.join("");
  return {
    kind: "text",
    bytes: Buffer.from(whole),
    offsets,
    ascii: whole.length === offsets.at(-1),
    nulls: nullsOf(values),
  };
}

const small = column(fc.integer({ min: 1000, max: 1010 }));
const words = column(fc.constantFrom("", "a", "żółw", "😀", "x".repeat(100)));
const batch = fc
  .record({
    columns: fc.tuple(
      fc.oneof(
        small.map(numbers),
        small.map(dictionary),
        column(fc.constantFrom(-0, 1.5, 2n ** 60n)).map(plain),
      ),
      fc.oneof(words.map(text), words.map(dictionary), words.map(plain)),
    ),
    selection: fc.option(fc.array(fc.nat(LENGTH - 1), { minLength: LENGTH, maxLength: LENGTH })),
    offset: fc.nat(5),
    count: fc.nat(LENGTH - 5),
  })
  .map((fields) => ({ ...fields, selection: fields.selection && Int32Array.from(fields.selection) }));

test("joining batches of any shapes keeps every row, in order", () => {
  const property = fc.property(fc.array(batch, { maxLength: 4 }), (batches) => {
    const builder = new BatchBuilder(2);
    for (const part of batches) builder.add(part);
    expect(rowsOf(builder.finish())).toEqual(batches.flatMap(rowsOf));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
