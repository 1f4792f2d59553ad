// Each shortcut against the plain meaning of its test, on every kind of stored array.
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { indexesOf } from "../../sql/data/compact.js";
import { valueAt } from "../../sql/data/vector.js";
import { compileLike } from "../../sql/functions/strings/like.js";
import { BytePattern, inLowerCase } from "./byte-pattern.js";
import { selectRange } from "./kernels.js";
import { keySetOf } from "./key-set.js";
import { MemberShortcut } from "./shortcuts.js";

const SETTINGS = { seed: 7, numRuns: 400 };
const ELEMENT_LIMITS = [
  [Uint8Array, 255],
  [Uint16Array, 600],
  [Uint16Array, 65_535],
  [Int32Array, 2 ** 31 - 1],
  [Float64Array, 2 ** 31 - 1],
];

const numberVectors = fc.constantFrom(...ELEMENT_LIMITS).chain(([type, max]) =>
  fc
    .record({
      elements: fc.array(fc.integer({ min: 0, max }), { minLength: 1, maxLength: 700, size: "max" }),
      base: fc.constantFrom(0, -40, 2 ** 31 - 9, -(2 ** 40)),
      isSorted: fc.boolean(),
      nullEvery: fc.constantFrom(0, 0, 3),
    })
    .map(({ elements, base, isSorted, nullEvery }) => ({
      kind: "numbers",
      data: isSorted ? type.from(elements).sort() : type.from(elements),
      base: type === Float64Array ? 0 : base,
      nulls: nullEvery ? Uint8Array.from(elements, (_, row) => Number(row % nullEvery === 0)) : null,
    })),
);

/** All of the rows, a stretch of them, or every so many. */
function rowsOf(vector, length, way) {
  if (way === 0) return { columns: [vector], count: length, offset: 0, selection: null };
  if (way === 1)
    return { columns: [vector], count: length - (length >> 2), offset: length >> 2, selection: null };
  const selection = Int32Array.from({ length: Math.ceil(length / way) }, (_, row) => row * way);
  return { columns: [vector], count: selection.length, offset: 0, selection };
}

const ways = fc.integer({ min: 0, max: 6 });

function selected(rows, select) {
  const passed = new Int32Array(rows.count);
  return [...passed.subarray(0, select(passed))];
}

test("a range keeps the elements within it", () => {
  const ends = fc.oneof(
    fc.integer({ min: -5, max: 700 }),
    fc.constantFrom(-Infinity, Infinity, 2 ** 31, -(2 ** 45)),
  );
  const property = fc.property(numberVectors, ways, ends, ends, ({ data }, way, low, high) => {
    const rows = rowsOf(undefined, data.length, way);
    expect(selected(rows, (passed) => selectRange(data, rows, passed, low, high))).toEqual(
      [...indexesOf(rows)].filter((row) => data[row] >= low && data[row] <= high),
    );
  });
  fc.assert(property, SETTINGS);
});

test("a key set keeps every row that has one of its keys, and an exact one no other", () => {
  const picks = fc.array(fc.tuple(fc.nat(), fc.integer({ min: -1, max: 1 })), {
    minLength: 1,
    maxLength: 12,
  });
  const property = fc.property(numberVectors, ways, picks, (vector, way, near) => {
    const { data, base } = vector;
    const keys = near.map(([row, step]) => base + data[row % data.length] + step);
    const set = keySetOf(Float64Array.from(keys));
    const rows = rowsOf(vector, data.length, way);
    const kept = selected(rows, (passed) => new MemberShortcut(set).select(vector, rows, passed));
    const isMember = (row) => keys.includes(valueAt(vector, row));
    expect(set.scale === 1 ? kept : kept.filter(isMember)).toEqual([...indexesOf(rows)].filter(isMember));
  });
  fc.assert(property, SETTINGS);
});

function textVector(texts) {
  const offsets = new Uint32Array(texts.length + 1);
  texts.forEach((text, row) => (offsets[row + 1] = offsets[row] + Buffer.byteLength(text)));
  return { kind: "text", bytes: Buffer.from(texts.join("")), offsets, ascii: false, nulls: null };
}

const textsOf = (letters, maxLength) =>
  fc.string({ unit: fc.constantFrom(...letters), maxLength, size: "max" });

test("a pattern on bytes agrees with LIKE", () => {
  const letters = ["a", "a", "a", "b", "é"];
  const texts = fc.array(textsOf(letters, 40), { minLength: 1, maxLength: 40, size: "max" });
  const pieces = fc.array(fc.oneof(fc.constant(""), textsOf(letters, 9)), { minLength: 1, maxLength: 4 });
  const property = fc.property(texts, pieces, ways, fc.boolean(), (values, literals, way, wanted) => {
    const vector = textVector(values);
    const rows = rowsOf(vector, values.length, way);
    const matches = compileLike(literals.join("%"));
    expect(selected(rows, (passed) => BytePattern.of(literals).select(vector, rows, passed, wanted))).toEqual(
      [...indexesOf(rows)].filter((row) => matches(values[row]) === wanted),
    );
  });
  fc.assert(property, { ...SETTINGS, numRuns: 1500 });
});

test("every ASCII character gets its lower case", () => {
  const all = String.fromCharCode(...Array.from({ length: 127 }, (_, code) => code + 1));
  expect(inLowerCase(textVector([all])).bytes.toString("latin1", 0, all.length)).toBe(all.toLowerCase());
});
