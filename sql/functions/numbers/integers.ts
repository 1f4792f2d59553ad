// Arithmetic on smallint, integer and bigint. A result has the wider operand's type, and never wraps.
import { scalar } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import { canonicalInteger, type Integer } from "../../core/value.js";
import {
  absExact,
  addExact,
  divideTruncating,
  greatestCommonDivisor,
  leastCommonMultiple,
  multiplyExact,
  negateExact,
  remainderExact,
  subtractExact,
} from "../../numeric/exact.js";
import {
  checkInt2,
  checkInt4,
  checkInt8,
  int2,
  INT2_MAX,
  int4,
  INT4_MAX,
  int8,
} from "../../types/integer.js";
import { text } from "../../types/text.js";
import { divisionByZero } from "../../types/value-errors.js";
import { operator, pure } from "../declare.js";
import { widthPairs } from "./width-pairs.js";

interface Width {
  /** Results of at most this size need no check. */
  readonly limit: number;
  readonly check: (value: Integer) => Integer;
}

export const INTEGER_WIDTHS: ReadonlyMap<SqlType<Integer>, Width> = new Map<SqlType<Integer>, Width>([
  [int2, { limit: INT2_MAX, check: checkInt2 }],
  [int4, { limit: INT4_MAX, check: checkInt4 }],
  [int8, { limit: Number.MAX_SAFE_INTEGER, check: checkInt8 }],
]);

const ARITHMETIC = [
  ["+", "pl", addExact],
  ["-", "mi", subtractExact],
  ["*", "mul", multiplyExact],
] as const;

for (const { prefix, left, right, wider } of widthPairs([...INTEGER_WIDTHS.keys()])) {
  const { limit, check } = INTEGER_WIDTHS.get(wider)!;
  for (const [symbol, suffix, exact] of ARITHMETIC) {
    scalar({
      name: prefix + suffix,
      operator: symbol,
      arithmetic: { operator: symbol, limit },
      args: [left, right],
      returns: wider,
      run: (a, b) => check(exact(a, b)),
    });
  }
  operator("/", `${prefix}div`, [left, right], wider, (dividend, divisor) => {
    if (divisor === 0) throw divisionByZero();
    return divisor === -1 ? check(negateExact(dividend)) : divideTruncating(dividend, divisor);
  });
}

function modulo(dividend: Integer, divisor: Integer): Integer {
  if (divisor === 0) throw divisionByZero();
  return remainderExact(dividend, divisor);
}

const fits32Bits = (value: Integer): value is number => typeof value === "number" && (value | 0) === value;

/** For integers of any width. */
export const bitwise = {
  and: (a: Integer, b: Integer): Integer =>
    fits32Bits(a) && fits32Bits(b) ? a & b : canonicalInteger(BigInt(a) & BigInt(b)),
  or: (a: Integer, b: Integer): Integer =>
    fits32Bits(a) && fits32Bits(b) ? a | b : canonicalInteger(BigInt(a) | BigInt(b)),
  xor: (a: Integer, b: Integer): Integer =>
    fits32Bits(a) && fits32Bits(b) ? a ^ b : canonicalInteger(BigInt(a) ^ BigInt(b)),
};

for (const [type, { check }] of INTEGER_WIDTHS) {
  const abs = (value: Integer): Integer => check(absExact(value));
  operator("+", `${type.name}up`, [type], type, (value) => value);
  operator("-", `${type.name}um`, [type], type, (value) => check(negateExact(value)));
  operator("@", `${type.name}abs`, [type], type, abs);
  pure("abs", [type], type, abs);
  operator("%", `${type.name}mod`, [type, type], type, modulo);
  pure("mod", [type, type], type, modulo);
  operator("&", `${type.name}and`, [type, type], type, bitwise.and);
  operator("|", `${type.name}or`, [type, type], type, bitwise.or);
  operator("#", `${type.name}xor`, [type, type], type, bitwise.xor);
  operator("~", `${type.name}not`, [type], type, (value) => subtractExact(-1, value));
  if (type === int2) continue;

  pure(`${type.name}inc`, [type], type, (value) => check(addExact(value, 1)));
  pure("gcd", [type, type], type, (a, b) => check(greatestCommonDivisor(a, b)));
  pure("lcm", [type, type], type, (a, b) => check(leastCommonMultiple(a, b)));
  for (const [name, radix] of Object.entries({ to_bin: 2, to_oct: 8, to_hex: 16 }))
    pure(name, [type], text, (value) => BigInt.asUintN(type.length * 8, BigInt(value)).toString(radix));
}

// Shifts wrap, and take their distance modulo the width of a machine word, as C's do.
operator("<<", "int2shl", [int2, int4], int2, (value, distance) => ((value << distance) << 16) >> 16);
operator(">>", "int2shr", [int2, int4], int2, (value, distance) => value >> distance);
operator("<<", "int4shl", [int4, int4], int4, (value, distance) => value << distance);
operator(">>", "int4shr", [int4, int4], int4, (value, distance) => value >> distance);
operator("<<", "int8shl", [int8, int4], int8, (value, distance) =>
  canonicalInteger(BigInt.asIntN(64, BigInt(value) << BigInt(distance & 63))),
);
operator(">>", "int8shr", [int8, int4], int8, (value, distance) =>
  canonicalInteger(BigInt(value) >> BigInt(distance & 63)),
);
