import { expect, test } from "@jest/globals";
import { ByteReader, ByteWriter } from "../format/bytes.js";
import { readColumn, writeNumbers } from "./column-codec.js";
import { valueAt } from "../../sql/data/vector.js";

const scattered = (row) => Math.imul(row + 1, 0x9e3779b1) >>> 8;

/** Each with the most bytes that a row may take. */
const COLUMNS = {
  "one bit": [(row) => scattered(row) % 2, 1 / 8],
  "two bits": [(row) => 70 + (scattered(row) % 4), 1 / 4],
  "four bits and NULLs": [(row) => (row % 5 === 0 ? null : scattered(row) % 16), 5 / 8],
  runs: [(row) => scattered(row >> 8), 1 / 16],
  "a sequence": [(row) => 2 ** 40 - row * 1e9, 1 / 16],
  "timestamps a few seconds apart": [(row) => 8e14 + row * 3e6 + (scattered(row) % 1e6), 4],
  "a sequence with a gap that the sample misses": [(row) => row + (row > 77 ? 2 ** 30 : 0), 4],
  "few integers, far apart": [(row) => (scattered(row) % 4) * 1e12, 1 / 4],
  "few floats": [(row) => [0, -0, NaN, Infinity, 0.1][scattered(row) % 5], 1 / 2],
  "few values in the sample only": [(row) => (row % 128 < 100 ? 1e6 * (row % 2) : scattered(row)), 4],
  "integers whose differences are inexact": [(row) => (row % 2 ? 1 : -1) * (2 ** 53 - 1 - row), 8],
};

test.each(Object.entries(COLUMNS))(
  "%s come back as they were, and take little room",
  (name, [make, maxRowBytes]) => {
    for (const count of [1, 127, 128, 131, 1001, 8192]) {
      const values = Array.from({ length: count }, (_, row) => make(row));
      const present = values.filter((value) => value !== null);
      const nulls =
        present.length < count ? Uint8Array.from(values, (value) => Number(value === null)) : null;
      const bounds = name.includes("floats")
        ? undefined
        : { min: Math.min(...present), max: Math.max(...present) };
      const writer = new ByteWriter(2 ** 17);
      writeNumbers(writer, Float64Array.from(values, Number), nulls, bounds);
      const vector = readColumn(new ByteReader(writer.written), count);
      expect(values.findIndex((value, row) => !Object.is(value, valueAt(vector, row)))).toBe(-1);
      if (count === 8192) expect(writer.length).toBeLessThan(count * maxRowBytes + 128);
    }
  },
);
