// Importing this declares the bit string types with their casts, operators and functions.
import { folding } from "../aggregates/folding.js";
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { aggregate } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { operator, pure } from "../functions/declare.js";
import { bool } from "../types/boolean.js";
import { checkInt4, int4, int8 } from "../types/integer.js";
import { checkValueLength, invalidParameter, outOfRange } from "../types/value-errors.js";
import { bit, varbit } from "./types.js";

defineComparisons("bit", bool, bit);
defineComparisons("varbit", bool, varbit);
defineCast({ from: bit, to: varbit, context: "implicit" });
defineCast({ from: varbit, to: bit, context: "implicit" });

/** The lowest bits, in two's complement. Without a length, one. */
function bitsOfInteger(value: Integer, length = 1): string {
  const count = Math.max(length, 1);
  checkValueLength(count);
  const low = BigInt.asUintN(64, BigInt(value)).toString(2);
  return low.slice(-count).padStart(count, value < 0 ? "1" : "0");
}

function defineIntegerCasts(type: SqlType<Integer>, width: number): void {
  function integerOfBits(bits: string): Integer {
    if (bits.length > width) throw outOfRange(`${type.displayName} out of range`);
    return canonicalInteger(BigInt.asIntN(width, BigInt(`0b0${bits}`)));
  }
  defineCast({ from: bit, to: type, context: "explicit", run: integerOfBits });
  defineCast({ from: type, to: bit, context: "explicit", run: (value) => bitsOfInteger(value) });
  pure(type.name, [bit], type, integerOfBits);
  pure("bit", [type, int4], bit, bitsOfInteger);
}

defineIntegerCasts(int4, 32);
defineIntegerCasts(int8, 64);

function defineBitwise(
  name: string,
  symbol: string,
  combine: (left: boolean, right: boolean) => boolean,
): void {
  function run(left: string, right: string): string {
    if (left.length !== right.length) {
      const message = `cannot ${name.toUpperCase()} bit strings of different sizes`;
      throw new SqlError(SqlState.stringDataLengthMismatch, message);
    }
    return left.replace(/./g, (digit, index: number) =>
      combine(digit === "1", right[index] === "1") ? "1" : "0",
    );
  }
  operator(symbol, `bit${name}`, [bit, bit], bit, run);
  aggregate({ name: `bit_${name}`, args: [bit], returns: bit, ...folding(run) });
}

defineBitwise("and", "&", (left, right) => left && right);
defineBitwise("or", "|", (left, right) => left || right);
defineBitwise("xor", "#", (left, right) => left !== right);
operator("~", "bitnot", [bit], bit, (bits) => bits.replace(/./g, (digit) => (digit === "1" ? "0" : "1")));

function shiftLeft(bits: string, places: number): string {
  if (places >= 0) return bits.slice(places).padEnd(bits.length, "0");
  return bits.slice(0, places).padStart(bits.length, "0");
}

operator("<<", "bitshiftleft", [bit, int4], bit, shiftLeft);
operator(">>", "bitshiftright", [bit, int4], bit, (bits, places) => shiftLeft(bits, -places));
operator("||", "bitcat", [varbit, varbit], varbit, (left, right) => {
  checkValueLength(left.length + right.length);
  return left + right;
});

pure(["length", "bit_length"], [bit], int4, (bits) => bits.length);
pure("octet_length", [bit], int4, (bits) => Math.ceil(bits.length / 8));
pure("bit_count", [bit], int8, (bits) => bits.replaceAll("0", "").length);
pure("position", [bit, bit], int4, (bits, sought) => (bits === "" ? 0 : bits.indexOf(sought) + 1));

const negativeLength = (): SqlError =>
  new SqlError(SqlState.substringError, "negative substring length not allowed");

function substring(bits: string, start: number, length = Infinity): string {
  if (length < 0) throw negativeLength();
  return bits.slice(Math.max(start - 1, 0), Math.max(start - 1 + length, 0));
}

function overlay(bits: string, replacement: string, start: number, length = replacement.length): string {
  if (start <= 0) throw negativeLength();
  return bits.slice(0, start - 1) + replacement + substring(bits, checkInt4(start + length));
}

pure("substring", [bit, int4], bit, substring);
pure("substring", [bit, int4, int4], bit, substring);
pure("overlay", [bit, bit, int4], bit, overlay);
pure("overlay", [bit, bit, int4, int4], bit, overlay);

function checkedIndex(bits: string, index: number): number {
  if (index >= 0 && index < bits.length) return index;
  throw new SqlError(
    SqlState.arraySubscriptError,
    `bit index ${index} out of valid range (0..${bits.length - 1})`,
  );
}

pure("get_bit", [bit, int4], int4, (bits, index) => Number(bits[checkedIndex(bits, index)]));
pure("set_bit", [bit, int4, int4], bit, (bits, index, digit) => {
  const before = bits.slice(0, checkedIndex(bits, index));
  if (digit !== 0 && digit !== 1) throw invalidParameter("new bit must be 0 or 1");
  return `${before}${digit}${bits.slice(index + 1)}`;
});
