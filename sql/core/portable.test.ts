import { expect, test } from "@jest/globals";
import "../library.js";
import { arrayOf } from "../types/array.js";
import { fixedNumeric } from "../types/fixed.js";
import { int4 } from "../types/integer.js";
import { SqlError } from "./errors.js";
import { operatorsNamed } from "./function.js";
import { pack, unpack } from "./portable.js";

test("types and functions come back as the same objects", () => {
  const things = [int4, arrayOf(int4), fixedNumeric(2), operatorsNamed("+")[0]];
  unpack(pack(things)).forEach((thing, index) => expect(thing).toBe(things[index]));
});

test("values that MessagePack would change come back exactly", () => {
  const values = [
    -0,
    0,
    NaN,
    -Infinity,
    2 ** 53 - 1,
    2n ** 53n,
    -(10n ** 40n),
    "\x00\xff😀",
    { elements: [null, -0] },
  ];
  expect(unpack(pack(values))).toEqual(values);
});

test("an error keeps its code and fields", () => {
  const error = unpack(pack(new SqlError("22012", "division by zero", { hint: "Do not." })));
  expect(error).toBeInstanceOf(SqlError);
  expect([error.code, error.message, error.fields]).toEqual([
    "22012",
    "division by zero",
    { hint: "Do not." },
  ]);
});
