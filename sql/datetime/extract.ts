// extract and date_part, which differ only in giving numeric or float8.
import { scalar, type ScalarFunction, type Volatility } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Value } from "../core/value.js";
import { add, decimal, divide, type Decimal } from "../numeric/decimal.js";
import { addExact, multiplyExact } from "../numeric/exact.js";
import { decimalToNumber } from "../numeric/formats.js";
import { float8 } from "../types/float.js";
import { int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { text } from "../types/text.js";
import { bindByUnit, mapUnits, type ByUnit, type UnitAction } from "./by-unit.js";
import {
  civilOfDay,
  dayOfYear,
  isoWeekdayOf,
  isoWeekOf,
  isoYearOf,
  JULIAN_DAY_OF_EPOCH,
  periodOfYear,
  UNIX_EPOCH_DAY,
  weekdayOf,
} from "./calendar.js";
import {
  dayOf,
  hourOf,
  isInfinite,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  microsOfMinute,
  midnightOf,
  minuteOf,
  SECONDS_PER_DAY,
  timeOf,
  UNIX_EPOCH,
  type Timestamp,
  type TimeWithZone,
} from "./instant.js";
import { fieldsOfInterval } from "./interval-output.js";
import { DAYS_PER_MONTH, isInfiniteInterval, splitHours, type Interval } from "./interval.js";
import { date, interval, time, timestamp, timestamptz, timetz, utcTimeOf } from "./types.js";
import { unitNamed, type Unit } from "./units.js";
import { sessionZone } from "./zones.js";

type Fields<Input> = ByUnit<UnitAction<Input, Decimal | null>>;

const FIELDS_OF_DAY: ByUnit<(day: number) => number> = {
  day: (day) => civilOfDay(day).day,
  month: (day) => civilOfDay(day).month,
  quarter: (day) => Math.ceil(civilOfDay(day).month / 3),
  week: isoWeekOf,
  year: (day) => periodOfYear(civilOfDay(day).year, 1),
  decade: (day) => Math.floor(civilOfDay(day).year / 10),
  century: (day) => periodOfYear(civilOfDay(day).year, 100),
  millennium: (day) => periodOfYear(civilOfDay(day).year, 1000),
  isoyear: (day) => periodOfYear(isoYearOf(day), 1),
  dow: weekdayOf,
  isodow: isoWeekdayOf,
  doy: dayOfYear,
  julian: (day) => day + JULIAN_DAY_OF_EPOCH,
  epoch: (day) => (day - UNIX_EPOCH_DAY) * SECONDS_PER_DAY,
};

const FIELDS_OF_CLOCK: ByUnit<(time: number) => Decimal> = {
  microsecond: (micros) => decimal(microsOfMinute(micros) + 0),
  millisecond: (micros) => decimal(microsOfMinute(micros) + 0, 3),
  second: (micros) => decimal(microsOfMinute(micros) + 0, 6),
  minute: (micros) => decimal(minuteOf(micros) | 0),
  hour: (micros) => decimal(hourOf(micros) | 0),
};

const FIELDS_OF_OFFSET: ByUnit<(offset: number) => number> = {
  timezone: (offset) => offset,
  timezone_hour: (offset) => (offset / 3600) | 0,
  timezone_minute: (offset) => ((offset / 60) % 60) | 0,
};

/** Of an infinite value these fields are infinite too. The others, which go round, are NULL. */
const GROWING: readonly Unit[] = ["year", "decade", "century", "millennium", "isoyear", "julian", "epoch"];

function allowingInfinity(fields: Fields<Timestamp>): Fields<Timestamp> {
  return mapUnits(fields, (read, unit) => {
    const grows = GROWING.includes(unit);
    return (value, environment) =>
      !isInfinite(value) ? read(value, environment) : grows ? decimal(value) : null;
  });
}

const epochOf = (value: Timestamp): Decimal => decimal(addExact(value, -UNIX_EPOCH), 6);

const FIELDS_OF_LOCAL: Fields<Timestamp> = {
  ...mapUnits(FIELDS_OF_DAY, (read) => (local: Timestamp) => decimal(read(dayOf(local)))),
  ...mapUnits(FIELDS_OF_CLOCK, (read) => (local: Timestamp) => read(timeOf(local))),
  julian: (local) =>
    add(decimal(dayOf(local) + JULIAN_DAY_OF_EPOCH), divide(decimal(timeOf(local)), decimal(MICROS_PER_DAY))),
  epoch: epochOf,
};

const FIELDS_OF_INSTANT: Fields<Timestamp> = {
  ...mapUnits(FIELDS_OF_LOCAL, (read): UnitAction<Timestamp, Decimal | null> => {
    return (value, environment) => read(sessionZone(environment).toLocal(value), environment);
  }),
  ...mapUnits(FIELDS_OF_OFFSET, (read): UnitAction<Timestamp, Decimal> => {
    return (value, environment) => decimal(read(sessionZone(environment).offsetOf(value)));
  }),
  epoch: epochOf,
};

const SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY;
const wholeUnits = (count: number, size: number): Decimal => decimal((count / size) | 0);

const FIELDS_OF_FINITE_INTERVAL: ByUnit<(value: Interval) => Decimal> = {
  ...mapUnits(FIELDS_OF_CLOCK, (read) => (value: Interval) => read(splitHours(value.micros).rest)),
  hour: (value) => decimal(splitHours(value.micros).hours),
  day: (value) => decimal(value.days),
  week: (value) => wholeUnits(value.days, 7),
  month: (value) => decimal((value.months % 12) | 0),
  quarter: ({ months }) => decimal((months < 0 ? -1 : 1) * (Math.floor((Math.abs(months) % 12) / 3) + 1)),
  year: (value) => wholeUnits(value.months, 12),
  decade: (value) => wholeUnits(value.months, 120),
  century: (value) => wholeUnits(value.months, 1200),
  millennium: (value) => wholeUnits(value.months, 12_000),
  epoch(value) {
    const { years, months, days } = fieldsOfInterval(value);
    const seconds = years * SECONDS_PER_YEAR + (months * DAYS_PER_MONTH + days) * SECONDS_PER_DAY;
    return decimal(addExact(multiplyExact(seconds, MICROS_PER_SECOND), value.micros), 6);
  },
};

const FIELDS_OF_INTERVAL: Fields<Interval> = mapUnits(FIELDS_OF_FINITE_INTERVAL, (read, unit) => {
  const grows = GROWING.includes(unit) || unit === "hour" || unit === "day";
  return (value) => (!isInfiniteInterval(value) ? read(value) : grows ? decimal(value.months) : null);
});

/** By `extract` function, its twin that gives an int8, or an infinity. It serves the units of `isWholeUnit`. */
export const wholeExtractions = new Map<ScalarFunction, ScalarFunction>();

export function isWholeUnit(name: string): boolean {
  const unit = unitNamed(name);
  return unit !== undefined && !["millisecond", "second", "julian", "epoch"].includes(unit);
}

export const wholeToNumeric = scalar({
  schema: "internal",
  name: "whole_to_numeric",
  args: [int8],
  returns: numeric,
  run: (value) => decimal(value),
});

function defineExtraction<Input extends NonNullable<Value>>(
  type: SqlType<Input>,
  fields: Fields<Input>,
  {
    volatility = "immutable",
    floatFields = fields,
  }: { volatility?: Volatility; floatFields?: Fields<Input> } = {},
): void {
  const asFloats = mapUnits(floatFields, (read): UnitAction<Input, number | null> => (value, environment) => {
    const field = read(value, environment);
    return field && decimalToNumber(field);
  });
  const common = { args: [text, type as SqlType], volatility } as const;
  const extract = scalar({
    ...common,
    name: "extract",
    returns: numeric,
    bind: bindByUnit(fields as Fields<Value>),
  });
  const asIntegers = mapUnits(
    fields as Fields<Value>,
    (read): UnitAction<Value, Integer | null> =>
      (value, environment) =>
        read(value, environment)?.unscaled ?? null,
  );
  wholeExtractions.set(
    extract,
    scalar({
      ...common,
      schema: "internal",
      name: "extract_whole",
      returns: int8,
      bind: bindByUnit(asIntegers),
    }),
  );
  scalar({
    ...common,
    name: "date_part",
    returns: float8,
    bind: bindByUnit(asFloats as ByUnit<UnitAction<Value, number | null>>),
  });
}

const FIELDS_OF_TIMESTAMP = allowingInfinity(FIELDS_OF_LOCAL);

defineExtraction(timestamp, FIELDS_OF_TIMESTAMP);
defineExtraction(timestamptz, allowingInfinity(FIELDS_OF_INSTANT), { volatility: "stable" });
defineExtraction(interval, FIELDS_OF_INTERVAL);
defineExtraction(time, { ...FIELDS_OF_CLOCK, epoch: (micros) => decimal(micros, 6) });

defineExtraction<TimeWithZone>(timetz, {
  ...mapUnits(FIELDS_OF_CLOCK, (read) => (value: TimeWithZone) => read(value.time)),
  ...mapUnits(FIELDS_OF_OFFSET, (read) => (value: TimeWithZone) => decimal(read(value.offset))),
  epoch: (value) => decimal(utcTimeOf(value), 6),
});

// date_part treats a date as a timestamp, so it alone accepts the fields of a time.
defineExtraction<number>(
  date,
  allowingInfinity(mapUnits(FIELDS_OF_DAY, (read) => (day) => decimal(read(day as number)))),
  {
    floatFields: mapUnits(
      FIELDS_OF_TIMESTAMP,
      (read) => (day, environment) => read(midnightOf(day), environment),
    ),
  },
);
