import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { compareKeys } from "../data/key.js";
import { citext } from "../extensions/citext.js";
import { jsonb } from "../json/types.js";
import { bool } from "./boolean.js";
import { bytea } from "./bytea.js";
import { fixedNumeric } from "./fixed.js";
import { float4, float8 } from "./float.js";
import { int2, int4, int8 } from "./integer.js";
import { numeric } from "./numeric.js";
import { bpchar, text } from "./text.js";
import { uuid } from "./uuid.js";

const texts = fc.string({ unit: fc.constantFrom("a", "A", " ", "\x01", "é", "ｚ", "😀"), maxLength: 4 });
const decimals = fc
  .tuple(
    fc.oneof(fc.bigInt(-20n, 20n), fc.bigInt(-(10n ** 25n), 10n ** 25n)),
    fc.integer({ min: -9, max: 3 }),
  )
  .map(([digits, exponent]) => `${digits}e${exponent}`);

/** Each type with inputs for it. */
const SAMPLES = [
  [bool, fc.constantFrom("yes", "0", " TRUE ")],
  [int2, fc.integer({ min: -32768, max: 32767 }).map(String)],
  [int4, fc.integer().map(String)],
  [int8, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String)],
  [float4, fc.float().map(String)],
  [float8, fc.oneof(fc.double().map(String), fc.constantFrom("0", "-0", "nan"))],
  [numeric, fc.oneof(decimals, fc.constantFrom("1.0", "1.00", "0.0", "NaN", "inf", "-inf"))],
  [fixedNumeric(3), fc.oneof(decimals, fc.constant("NaN"))],
  [text, texts],
  [bpchar, texts],
  [citext, texts],
  [
    bytea,
    fc.array(fc.constantFrom("00", "01", "ff"), { maxLength: 3 }).map((bytes) => `\\x${bytes.join("")}`),
  ],
  [uuid, fc.uuid()],
  [
    jsonb,
    fc.oneof(fc.json({ maxDepth: 2, stringUnit: "grapheme-ascii" }), fc.constantFrom("[1]", "[1.0]", "[]")),
  ],
];

describe.each(SAMPLES.map(([type, inputs]) => [type.name, type, inputs]))("%s", (_, type, inputs) => {
  const values = inputs.map((input) => type.parse(input, DEFAULT_ENVIRONMENT));
  const settings = { seed: 1, numRuns: 200 };

  test("a value comes back the same from its text and from its bytes", () => {
    fc.assert(
      fc.property(values, (value) => {
        expect(type.parse(type.format(value, DEFAULT_ENVIRONMENT), DEFAULT_ENVIRONMENT)).toEqual(value);
        expect(type.receive(type.send(value))).toEqual(value);
      }),
      settings,
    );
  });

  test("keys and hash keys agree with the comparison, and no key is a prefix of another", () => {
    const { compare, encodeKey, hashKey = (value) => value } = type.ordering;
    fc.assert(
      fc.property(values, values, (left, right) => {
        const order = Math.sign(compare(left, right)) + 0;
        expect(compareKeys(encodeKey(left), encodeKey(right))).toBe(order);
        expect(encodeKey(left).startsWith(encodeKey(right))).toBe(order === 0);
        expect(new Set([hashKey(left), hashKey(right)]).size === 1).toBe(order === 0);
      }),
      settings,
    );
  });
});

test("numeric's binary format is PostgreSQL's", () => {
  const sent = (input) => numeric.send(numeric.parse(input, DEFAULT_ENVIRONMENT)).toString("hex");
  expect(sent("-12345.678")).toBe("0003" + "0001" + "4000" + "0003" + "0001" + "0929" + "1a7c");
  expect(sent("0.00001")).toBe("0001" + "fffe" + "0000" + "0005" + "03e8");
  expect(sent("0.00")).toBe("0000" + "0000" + "0000" + "0002");
});

test("binary input that is cut short, or is no text, is refused", () => {
  expect(() => int4.receive(Buffer.of(1))).toThrow("insufficient data");
  expect(() => numeric.receive(Buffer.of(0, 9, 0, 0, 0, 0, 0, 0))).toThrow("insufficient data");
  expect(() => text.receive(Buffer.of(97, 0))).toThrow('invalid byte sequence for encoding "UTF8": 0x00');
});

test("JSON nested too deeply is refused", () => {
  expect(() => jsonb.parse("[".repeat(100_000), DEFAULT_ENVIRONMENT)).toThrow("stack depth limit exceeded");
});
