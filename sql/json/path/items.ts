// What a path yields: jsonb values, as their text, and the dates and times that its methods make of strings.
import { findCast } from "../../core/cast.js";
import type { Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import type { SqlType } from "../../core/type.js";
import type { Value } from "../../core/value.js";
import { timestampOf } from "../../datetime/instant.js";
import { formatTimestamp, JSON_DATE_STYLE } from "../../datetime/output.js";
import {
  date,
  time,
  timestamp,
  timestamptz,
  timetz,
  type Timestamp,
  type TimeWithZone,
} from "../../datetime/types.js";
import { FixedZone, formatOffset } from "../../datetime/zones/zone.js";
import { compareDecimals } from "../../numeric/decimal.js";
import { parseDecimal } from "../../numeric/formats.js";
import { compareText } from "../../types/text.js";
import { writerFor } from "../from-sql.js";
import { kindOf, type JsonKind } from "../navigate.js";
import { decodeString } from "../parse.js";
import { json } from "../types.js";

export interface DateTimeItem {
  readonly type: SqlType;
  readonly value: NonNullable<Value>;
  /** Of a timestamptz, in seconds east: it prints in the zone that it was written in. */
  readonly offset?: number;
}

export type Item = string | DateTimeItem;

export interface ItemContext {
  readonly environment: Environment;
  /** Whether the result may depend on the session's time zone. */
  readonly usesTimeZone: boolean;
  readonly document: string;
}

export const DATE_TIME_TYPES: readonly SqlType[] = [date, time, timetz, timestamp, timestamptz];

export const kindOfItem = (item: Item): JsonKind | "datetime" =>
  typeof item === "string" ? kindOf(item) : "datetime";

/** A string type of its own, so that failing `isKind` does not tell the compiler that an item is no string. */
type OfKind<Kind> = string & { readonly kind?: Kind; readonly checked: true };
export const isKind = <Kind extends JsonKind>(item: Item, kind: Kind): item is OfKind<Kind> =>
  kindOfItem(item) === kind;

export function jsonOfItem(item: Item, environment: Environment): string {
  if (typeof item === "string") return item;
  if (item.type === timetz) {
    const { time: clock, offset } = item.value as TimeWithZone;
    return `"${time.format(clock, environment)}${formatOffset(offset, ":", true)}"`;
  }
  if (item.type !== timestamptz || item.offset === undefined)
    return writerFor(json, item.type)(item.value, environment);
  return `"${formatTimestamp(item.value as Timestamp, JSON_DATE_STYLE, new FixedZone(item.offset, "", ""))}"`;
}

const isZoned = (type: SqlType): boolean => type === timetz || type === timestamptz;
const isTimeOfDay = (type: SqlType): boolean => type === time || type === timetz;

/** Undefined if there is no such conversion. */
export function convertDateTime(
  item: DateTimeItem,
  to: SqlType,
  context: ItemContext,
): DateTimeItem | undefined {
  const from = item.type;
  if (from === to) return item;
  // A date beyond the range of timestamps can still be compared with one.
  if (from === date && to === timestamp) return { type: to, value: timestampOf(item.value as number, 0) };
  const cast = findCast(from, to)?.fn;
  if (!cast) return undefined;
  if (isZoned(from) !== isZoned(to) && !context.usesTimeZone) {
    const message = `cannot convert value from ${from.name} to ${to.name} without time zone usage`;
    throw new SqlError(SqlState.featureNotSupported, message, {
      hint: "Use *_tz() function for time zone support.",
    });
  }
  const { run } = cast.bind({ argTypes: [from], returnType: to, constants: [undefined] });
  return { type: to, value: run.call(context.environment, item.value)! };
}

function compareDateTimes(left: DateTimeItem, right: DateTimeItem, context: ItemContext): number | undefined {
  if (isTimeOfDay(left.type) !== isTimeOfDay(right.type)) return undefined;
  const common = DATE_TIME_TYPES.findLast((type) => type === left.type || type === right.type)!;
  const [a, b] = [left, right].map((item) => convertDateTime(item, common, context)!.value);
  return common.ordering!.compare(a, b);
}

/** For two items of one kind. Undefined if they have no order. */
export function compareItems(left: Item, right: Item, context: ItemContext): number | undefined {
  if (typeof left !== "string" || typeof right !== "string")
    return compareDateTimes(left as DateTimeItem, right as DateTimeItem, context);
  switch (kindOf(left)) {
    case "number":
      return compareDecimals(parseDecimal(left), parseDecimal(right));
    case "string":
      return compareText(decodeString(left), decodeString(right));
    case "boolean":
    case "null":
      return compareText(left, right);
    default:
      return undefined;
  }
}
