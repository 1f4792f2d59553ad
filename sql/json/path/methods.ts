// The methods of a path, such as `.size()` and `.datetime()`.
import { SqlState } from "../../core/errors.js";
import type { SqlType } from "../../core/type.js";
import type { Integer } from "../../core/value.js";
import { date, time, timestamp, timestamptz, timetz, type TimeWithZone } from "../../datetime/types.js";
import { parseStandardDateTime } from "../../formatting/standard-date.js";
import { integerOfDecimal } from "../../functions/casts.js";
import { abs, ceiling, floor, isFinite, type Decimal } from "../../numeric/decimal.js";
import { decimalOfNumber, formatDecimal, parseDecimal } from "../../numeric/formats.js";
import { bool } from "../../types/boolean.js";
import { float8 } from "../../types/float.js";
import { int4, int8 } from "../../types/integer.js";
import { numericModifier } from "../../types/numeric.js";
import { writeObject } from "../canonical.js";
import { elementsOf, isScalar, membersOf } from "../navigate.js";
import { decodeString, encodeString } from "../parse.js";
import { isDataError } from "../to-sql.js";
import {
  convertDateTime,
  isKind,
  jsonOfItem,
  kindOfItem,
  type DateTimeItem,
  type Item,
  type ItemContext,
} from "./items.js";
import { objectId } from "./object-ids.js";
import { PathError } from "./tree.js";

export interface Call extends ItemContext {
  readonly name: string;
  readonly args: readonly string[];
}

interface Method {
  /** All are optional. */
  readonly parameters?: readonly ("string" | "unsigned" | "signed")[];
  apply(item: Item, call: Call): Item | Item[];
}

export const misapplied = (code: string, name: string, expected: string): PathError =>
  new PathError(code, `jsonpath item method .${name}() can only be applied to ${expected}`);

/** Runs a conversion or a calculation whose failure the path may absorb. */
export function absorbable<T>(compute: () => T, code?: string): T {
  try {
    return compute();
  } catch (error) {
    throw isDataError(error) ? new PathError(code ?? error.code, error.message) : error;
  }
}

const calculating = (compute: (value: Decimal) => Decimal): Method => ({
  apply(item, { name }) {
    if (!isKind(item, "number")) throw misapplied(SqlState.nonNumericSqlJsonItem, name, "a numeric value");
    return formatDecimal(compute(parseDecimal(item)));
  },
});

/** Takes a number or a string. `convert` gets the string's content. */
function converting(convert: (content: string, isNumber: boolean, call: Call) => string): Method {
  return {
    apply(item, call) {
      const code = SqlState.nonNumericSqlJsonItem;
      if (isKind(item, "number")) return absorbable(() => convert(item, true, call), code);
      if (isKind(item, "string")) return absorbable(() => convert(decodeString(item), false, call), code);
      throw misapplied(code, call.name, "a string or numeric value");
    },
  };
}

function finiteNumber(value: Decimal, { name }: Call): string {
  if (isFinite(value)) return formatDecimal(value);
  throw new PathError(
    SqlState.nonNumericSqlJsonItem,
    `NaN or Infinity is not allowed for jsonpath item method .${name}()`,
  );
}

const toInteger = (type: SqlType<Integer>): Method =>
  converting((content, isNumber, { environment }) =>
    String(isNumber ? integerOfDecimal(parseDecimal(content), type) : type.parse(content, environment)),
  );

const toBoolean = converting((content, isNumber, { environment }) =>
  String(isNumber ? int4.parse(content, environment) !== 0 : bool.parse(content, environment)),
);

function toDecimal(item: Item, call: Call): Item | Item[] {
  const typmod = call.args.length > 0 ? numericModifier.parse(call.args.map(Number)) : -1;
  return converting((content) =>
    finiteNumber(numericModifier.apply(parseDecimal(content), typmod, true), call),
  ).apply(item, call);
}

const ISO_DATE = String.raw`\s*\d{1,7}-\d\d?-\d\d?`;
const ISO_TIME = String.raw`(?:[01]?\d|2[0-3]):\d\d?:[0-5]?\d(?:\.\d{1,6})?`;
const ISO_ZONE = String.raw`\s*(?:[+-]\d\d?(?::\d\d)?|Z)`;
const ISO_FORMS = new Map<SqlType, RegExp>([
  [date, new RegExp(`^${ISO_DATE}\\s*$`)],
  [time, new RegExp(`^${ISO_TIME}\\s*$`)],
  [timetz, new RegExp(`^${ISO_TIME}${ISO_ZONE}\\s*$`)],
  [timestamp, new RegExp(`^${ISO_DATE}[ T]${ISO_TIME}\\s*$`)],
  [timestamptz, new RegExp(`^${ISO_DATE}[ T](${ISO_TIME}${ISO_ZONE})\\s*$`)],
]);

function unrecognized(text: string, { name }: Call): PathError {
  return new PathError(
    SqlState.invalidArgumentForSqlJsonDatetimeFunction,
    `${name} format is not recognized: "${text}"`,
  );
}

function parseIso(text: string, call: Call): DateTimeItem {
  for (const [type, form] of ISO_FORMS) {
    const match = form.exec(text);
    if (!match) continue;
    const code = SqlState.invalidArgumentForSqlJsonDatetimeFunction;
    const value = absorbable(() => type.parse(text, call.environment), code);
    const zoned: TimeWithZone | undefined = match[1] ? timetz.parse(match[1], call.environment) : undefined;
    return { type, value, offset: zoned?.offset };
  }
  throw unrecognized(text, call);
}

function dateTimeText(item: Item, { name }: Call): string {
  if (!isKind(item, "string"))
    throw misapplied(SqlState.invalidArgumentForSqlJsonDatetimeFunction, name, "a string");
  return decodeString(item);
}

function toAnyDateTime(item: Item, call: Call): Item {
  const text = dateTimeText(item, call);
  if (call.args.length === 0) return parseIso(text, call);
  return absorbable(() => parseStandardDateTime(text, decodeString(call.args[0]), call.environment));
}

const toDateTime = (type: SqlType): Method => ({
  parameters: type.modifier ? ["unsigned"] : [],
  apply(item, call) {
    const text = dateTimeText(item, call);
    const converted = convertDateTime(parseIso(text, call), type, call);
    if (!converted) throw unrecognized(text, call);
    if (call.args.length === 0) return converted;
    const typmod = type.modifier!.parse([Number(call.args[0])]);
    return { ...converted, value: type.modifier!.apply(converted.value, typmod, true) };
  },
});

function keyValuePairs(item: Item, { name, document }: Call): Item[] {
  if (!isKind(item, "object")) throw misapplied(SqlState.sqlJsonObjectNotFound, name, "an object");
  const id = String(objectId(document, item));
  return membersOf(item).map(([key, value]) =>
    writeObject(['"id"', '"key"', '"value"'], [id, encodeString(key), value]),
  );
}

function toText(item: Item, { name, environment }: Call): Item {
  const json = jsonOfItem(item, environment);
  if (json === "null" || !isScalar(json))
    throw misapplied(SqlState.nonNumericSqlJsonItem, name, "a boolean, string, numeric, or datetime value");
  return isKind(json, "string") ? json : `"${json}"`;
}

/** `size` depends on the path's mode, so evaluation handles what is not an array. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ["type", { apply: (item) => `"${typeof item === "string" ? kindOfItem(item) : item.type.displayName}"` }],
  ["size", { apply: (item) => String(isKind(item, "array") ? elementsOf(item).length : 1) }],
  ["abs", calculating(abs)],
  ["floor", calculating(floor)],
  ["ceiling", calculating(ceiling)],
  [
    "double",
    converting((content, isNumber, call) => {
      const value = float8.parse(content, call.environment);
      return isNumber ? content : finiteNumber(decimalOfNumber(value), call);
    }),
  ],
  ["integer", toInteger(int4)],
  ["bigint", toInteger(int8)],
  ["number", { apply: toDecimal }],
  ["decimal", { parameters: ["signed", "signed"], apply: toDecimal }],
  ["boolean", { apply: (item, call) => (isKind(item, "boolean") ? item : toBoolean.apply(item, call)) }],
  ["string", { apply: toText }],
  ["keyvalue", { apply: keyValuePairs }],
  ["datetime", { parameters: ["string"], apply: toAnyDateTime }],
  ["date", toDateTime(date)],
  ["time", toDateTime(time)],
  ["time_tz", toDateTime(timetz)],
  ["timestamp", toDateTime(timestamp)],
  ["timestamp_tz", toDateTime(timestamptz)],
]);
