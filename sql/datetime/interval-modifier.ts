// An interval's typmod holds a mask of its fields, as in DAY TO SECOND, above its digits after the seconds.
import type { Modifier } from "../core/type.js";
import { remainderExact, subtractExact } from "../numeric/exact.js";
import { invalidParameter } from "../types/value-errors.js";
import { MAX_SECOND_DIGITS, MICROS_PER_HOUR, MICROS_PER_MINUTE, roundMicros } from "./instant.js";
import { checkedInterval, isInfiniteInterval, type Interval } from "./interval.js";

export type IntervalField = "year" | "month" | "day" | "hour" | "minute" | "second";

const ALL_FIELDS = 0x7fff;
const ALL_DIGITS = 0xffff;
/** The bits that PostgreSQL's grammar uses. A range of fields stays within one group. */
const FIELD_GROUPS: readonly (readonly [IntervalField, number])[][] = [
  [
    ["year", 1 << 2],
    ["month", 1 << 1],
  ],
  [
    ["day", 1 << 3],
    ["hour", 1 << 10],
    ["minute", 1 << 11],
    ["second", 1 << 12],
  ],
];

const rangesByMask = new Map<number, { first: IntervalField; last: IntervalField }>();
for (const group of FIELD_GROUPS) {
  for (const [start, [first]] of group.entries()) {
    let mask = 0;
    for (const [last, bit] of group.slice(start)) rangesByMask.set((mask |= bit), { first, last });
  }
}

/** Undefined when the typmod names no fields. */
export const fieldRangeOf = (typmod: number): { first: IntervalField; last: IntervalField } | undefined =>
  rangesByMask.get(typmod >> 16);

export function checkedSecondDigits(typeName: string, digits: number): number {
  if (digits < 0) throw invalidParameter(`${typeName}(${digits}) precision must not be negative`);
  return Math.min(digits, MAX_SECOND_DIGITS);
}

function dropFieldsAfter(last: IntervalField, { months, days, micros }: Interval): Interval {
  switch (last) {
    case "year":
      return { months: months - (months % 12), days: 0, micros: 0 };
    case "month":
      return { months, days: 0, micros: 0 };
    case "day":
      return { months, days, micros: 0 };
    case "hour":
      return { months, days, micros: subtractExact(micros, remainderExact(micros, MICROS_PER_HOUR)) };
    case "minute":
      return { months, days, micros: subtractExact(micros, remainderExact(micros, MICROS_PER_MINUTE)) };
    case "second":
      return { months, days, micros };
  }
}

export const intervalModifier: Modifier<Interval> = {
  parse(numbers) {
    const [mask, digits] = numbers;
    if (numbers.length > 2 || (mask !== ALL_FIELDS && !rangesByMask.has(mask))) {
      throw invalidParameter("invalid INTERVAL type modifier");
    }
    if (numbers.length === 2) return (mask << 16) | checkedSecondDigits("INTERVAL", digits);
    return mask === ALL_FIELDS ? -1 : (mask << 16) | ALL_DIGITS;
  },
  format(typmod) {
    const range = fieldRangeOf(typmod);
    const fields = !range
      ? ""
      : range.first === range.last
        ? ` ${range.last}`
        : ` ${range.first} to ${range.last}`;
    const digits = typmod & ALL_DIGITS;
    return `interval${fields}${digits === ALL_DIGITS ? "" : `(${digits})`}`;
  },
  apply(interval, typmod) {
    if (typmod < 0 || isInfiniteInterval(interval)) return interval;
    const { months, days, micros } = dropFieldsAfter(fieldRangeOf(typmod)?.last ?? "second", interval);
    return checkedInterval(months, days, roundMicros(micros, typmod & ALL_DIGITS));
  },
};
