import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { valueVector } from "../../sql/data/vector.js";
import { date, timestamp, timestamptz } from "../../sql/datetime/types.js";
import { fixedNumeric } from "../../sql/types/fixed.js";
import { float8 } from "../../sql/types/float.js";
import { int8 } from "../../sql/types/integer.js";
import { ByteWriter } from "./byte-writer.js";
import { textEncoder, writeText } from "./value-writer.js";

const whole = fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.integer({ min: -1200, max: 1200 }));
const instant = fc.oneof(
  whole,
  fc.tuple(fc.integer(), fc.constantFrom(1e3, 1e5, 1e6)).map(([count, unit]) => count * unit),
  fc.constantFrom(Infinity, -Infinity, Number.MAX_SAFE_INTEGER),
);
const settings = fc.record({
  timeZone: fc.constantFrom("UTC", "America/St_Johns", "Asia/Kathmandu"),
  dateStyle: fc.constantFrom("ISO, MDY", "ISO, DMY", "German, DMY"),
});

test.each([
  ["int8", int8, whole],
  ["float8", float8, fc.oneof(fc.double(), fc.constant(-0))],
  ...[0, 2, 18].map((scale) => [
    `numeric of scale ${scale}`,
    fixedNumeric(scale),
    fc.oneof(whole, fc.constant(Infinity)),
  ]),
  ["date", date, fc.oneof(fc.integer({ min: -800_000, max: 3_000_000 }), fc.constant(-Infinity))],
  ["timestamp", timestamp, instant],
  ["timestamptz", timestamptz, instant],
])("%s is written as its output function gives it", (_name, type, values) => {
  const property = fc.property(values, settings, (value, chosen) => {
    const environment = { ...DEFAULT_ENVIRONMENT, settings: { ...DEFAULT_ENVIRONMENT.settings, ...chosen } };
    for (const vector of [
      valueVector([value]),
      { kind: "numbers", data: Float64Array.of(value), base: 0, nulls: null },
    ]) {
      const output = new ByteWriter(1);
      writeText(output, textEncoder(type), vector, 0, environment);
      expect(output.bytes.toString("utf8", 0, output.length)).toBe(type.format(value, environment));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});
