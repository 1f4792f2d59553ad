// money: a whole number of cents, read and written as in the C locale.

import { folding } from "../aggregates/folding.js";
import { defineExtremes } from "../aggregates/general.js";
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { unsupported } from "../core/errors.js";
import { aggregate } from "../core/function.js";
import { defineType, type SqlType } from "../core/type.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { operator } from "../functions/declare.js";
import { decimal, isFinite, unscaledAt } from "../numeric/decimal.js";
import { parseDecimal } from "../numeric/formats.js";
import { bool } from "./boolean.js";
import { float4, float8 } from "./float.js";
import { checkInt8, int2, int4, int8, INT8_MAX, INT8_MIN } from "./integer.js";
import { numeric } from "./numeric.js";
import { divisionByZero, invalidInput, outOfRange } from "./value-errors.js";

const SPELLING = /^\s*(?:\$\s*)?([-+(]?)\s*(?:\$\s*)?([\d,]*(?:\.\d*)?)([\s)$+-]*)$/;

function checked(cents: bigint): Integer {
  if (cents > INT8_MAX || cents < INT8_MIN) throw outOfRange("money out of range");
  return canonicalInteger(cents);
}

function parse(text: string): Integer {
  const [, before, digits, after] = SPELLING.exec(text) ?? [];
  if (digits === undefined) throw invalidInput("money", text);
  const isNegative = before === "-" || before === "(" || after.includes("-");
  return checked(
    BigInt(unscaledAt(parseDecimal(`${isNegative ? "-" : ""}0${digits.replaceAll(",", "")}`), 2)),
  );
}

function format(cents: Integer): string {
  const size = BigInt(cents < 0 ? -cents : cents);
  return `${cents < 0 ? "-" : ""}$${(size / 100n).toLocaleString("en-US")}.${String(size % 100n).padStart(2, "0")}`;
}

const { ordering, receive, send } = int8;

export const money = defineType<Integer>({
  oid: 790,
  arrayOid: 791,
  name: "money",
  category: "N",
  length: 8,
  representation: "integer",
  ordering,
  parse,
  format,
  receive,
  send,
});

defineComparisons("cash_", bool, money);
defineExtremes(money);

defineCast({ from: money, to: numeric, context: "assignment", run: (cents) => decimal(cents, 2) });
defineCast({
  from: numeric,
  to: money,
  context: "assignment",
  run(value) {
    if (!isFinite(value)) throw unsupported("converting NaN or infinity to money");
    return checkInt8(unscaledAt(value, 2));
  },
});
for (const from of [int4, int8] as SqlType<Integer>[])
  defineCast({ from, to: money, context: "assignment", run: (units) => checked(BigInt(units) * 100n) });

const add = (left: Integer, right: Integer): Integer => checked(BigInt(left) + BigInt(right));

function divisor<Value extends Integer>(value: Value): Value {
  if (value === 0) throw divisionByZero();
  return value;
}

/** Halves go to the even neighbour. */
function rounded(cents: number): Integer {
  if (!Number.isFinite(cents)) throw outOfRange("money out of range");
  return checked(BigInt(Math.abs(cents % 1) === 0.5 ? 2 * Math.round(cents / 2) : Math.round(cents)));
}

operator("+", "cash_pl", [money, money], money, add);
operator("-", "cash_mi", [money, money], money, (left, right) => add(left, -right));
operator(
  "/",
  "cash_div_cash",
  [money, money],
  float8,
  (left, right) => Number(left) / Number(divisor(right)),
);
aggregate({ name: "sum", args: [money], returns: money, ...folding(add) });

for (const type of [int2, int4, int8, float4, float8] as SqlType<Integer>[]) {
  const isExact = type.representation === "integer";
  const times = (cents: Integer, factor: Integer): Integer =>
    isExact ? checked(BigInt(cents) * BigInt(factor)) : rounded(Number(cents) * Number(factor));
  operator("*", `cash_mul_${type.name}`, [money, type], money, times);
  operator("*", `${type.name}_mul_cash`, [type, money], money, (factor, cents) => times(cents, factor));
  operator("/", `cash_div_${type.name}`, [money, type], money, (cents, by) =>
    isExact ? checked(BigInt(cents) / BigInt(divisor(by))) : rounded(Number(cents) / Number(divisor(by))),
  );
}
