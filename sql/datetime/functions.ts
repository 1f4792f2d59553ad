// The current time, values made from their fields, and tests on them.
import { orderingOf } from "../core/comparison.js";
import type { Environment } from "../core/environment.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { addExact, multiplyExact } from "../numeric/exact.js";
import { bool } from "../types/boolean.js";
import { float8, floatOverflow } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { addInterval, addToTime } from "./arithmetic.js";
import { dayOfCivil, daysInMonth, UNIX_EPOCH_DAY } from "./calendar.js";
import { currentTimestamp } from "./clock.js";
import { readOffset } from "./input/date-time.js";
import { Complaints } from "./input/tokens.js";
import {
  checkedDate,
  checkedTimestamp,
  exactOfWhole,
  isInfinite,
  isValidClock,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  overflow,
  roundHalfEven,
  SECONDS_PER_DAY,
  timeOfClock,
  timestampOf,
  type Timestamp,
} from "./instant.js";
import {
  checkedInterval,
  fitsInt4,
  intervalOverflow,
  isInfiniteInterval,
  type Interval,
} from "./interval.js";
import { formatTimestamp } from "./output.js";
import { date, interval, time, timestamp, timestamptz, timetz } from "./types.js";
import { requireZone, sessionZone, UTC } from "./zones.js";
import { FixedZone, type Zone } from "./zones/zone.js";

const clock = { args: [], returns: timestamptz, volatility: "stable" } as const;

for (const name of ["now", "transaction_timestamp"]) {
  scalar({
    ...clock,
    name,
    run() {
      return this.transactionStart;
    },
  });
}

scalar({
  ...clock,
  name: "statement_timestamp",
  run() {
    return this.statementStart;
  },
});

scalar({ ...clock, name: "clock_timestamp", volatility: "volatile", run: currentTimestamp });

scalar({
  name: "timeofday",
  args: [],
  returns: text,
  volatility: "volatile",
  run() {
    return formatTimestamp(currentTimestamp(), { format: "Postgres", order: "MDY" }, sessionZone(this));
  },
});

for (const type of [date, timestamp, timestamptz]) {
  scalar({ name: "isfinite", args: [type], returns: bool, run: (value) => !isInfinite(value) });
}
scalar({ name: "isfinite", args: [interval], returns: bool, run: (value) => !isInfiniteInterval(value) });

/** A negative year is BC. */
function makeDate(year: number, month: number, day: number): number {
  const calendarYear = year < 0 ? year + 1 : year;
  if (year === 0 || month < 1 || month > 12 || day < 1 || day > daysInMonth(calendarYear, month)) {
    throw overflow(`date field value out of range: ${year}-${month}-${day}`);
  }
  return checkedDate(dayOfCivil(calendarYear, month, day));
}

function makeTime(hour: number, minute: number, second: number): number {
  const micros = roundHalfEven(second * MICROS_PER_SECOND);
  if (!isValidClock(hour, minute, micros) || second > 60) {
    throw overflow(`time field value out of range: ${hour}:${minute}:${second}`);
  }
  return timeOfClock(hour, minute, micros);
}

type CivilFields = [year: number, month: number, day: number, hour: number, minute: number, second: number];

function makeTimestamp(...[year, month, day, hour, minute, second]: CivilFields): Timestamp {
  return checkedTimestamp(timestampOf(makeDate(year, month, day), makeTime(hour, minute, second)));
}

/** Here, unlike in AT TIME ZONE, `+02` is east of Greenwich. */
function zoneOfArgument(name: string, environment: Environment): Zone {
  if (/^\d/.test(name)) {
    throw invalidParameter(`invalid input syntax for type numeric time zone: "${name}"`, {
      hint: 'Numeric time zones must have "-" or "+" as first character.',
    });
  }
  if (!/^[+-][\d:]+$/.test(name)) return requireZone(name, environment);
  try {
    return new FixedZone(readOffset(name, new Complaints("time zone", name)));
  } catch {
    throw invalidParameter(`numeric time zone "${name}" out of range`);
  }
}

const civil = {
  args: [int4, int4, int4, int4, int4, float8],
  argNames: ["year", "month", "mday", "hour", "min", "sec"],
} as const;
const zoned = { name: "make_timestamptz", returns: timestamptz, volatility: "stable" } as const;

scalar({
  name: "make_date",
  args: [int4, int4, int4],
  argNames: ["year", "month", "day"],
  returns: date,
  run: makeDate,
});
scalar({
  name: "make_time",
  args: [int4, int4, float8],
  argNames: ["hour", "min", "sec"],
  returns: time,
  run: makeTime,
});
scalar({ ...civil, name: "make_timestamp", returns: timestamp, run: makeTimestamp });

scalar({
  ...civil,
  ...zoned,
  run(...fields) {
    return sessionZone(this).fromLocal(makeTimestamp(...fields));
  },
});

scalar({
  ...zoned,
  args: [...civil.args, text],
  argNames: [...civil.argNames, "timezone"],
  run(year, month, day, hour, minute, second, zone) {
    return zoneOfArgument(zone, this).fromLocal(makeTimestamp(year, month, day, hour, minute, second));
  },
});

scalar({
  name: "make_interval",
  args: [int4, int4, int4, int4, int4, int4, float8],
  argNames: ["years", "months", "weeks", "days", "hours", "mins", "secs"],
  defaults: [0, 0, 0, 0, 0, 0, 0],
  returns: interval,
  run(years, months, weeks, days, hours, minutes, seconds) {
    if (!Number.isFinite(seconds) || !fitsInt4(years * 12) || !fitsInt4(weeks * 7)) throw intervalOverflow();
    const micros = roundHalfEven(seconds * MICROS_PER_SECOND);
    if (!Number.isFinite(micros)) throw floatOverflow();
    const elapsed = addExact(multiplyExact(hours * 60 + minutes, MICROS_PER_MINUTE), exactOfWhole(micros));
    return checkedInterval(years * 12 + months, weeks * 7 + days, elapsed);
  },
});

scalar({
  name: "to_timestamp",
  args: [float8],
  returns: timestamptz,
  run(seconds) {
    if (Number.isNaN(seconds)) throw overflow("timestamp cannot be NaN");
    if (!Number.isFinite(seconds)) return seconds;
    if (Math.abs(seconds) > 1e14) throw overflow(`timestamp out of range: "${seconds}"`);
    const sinceEpoch = seconds + UNIX_EPOCH_DAY * SECONDS_PER_DAY;
    return checkedTimestamp(exactOfWhole(roundHalfEven(sinceEpoch * MICROS_PER_SECOND)));
  },
});

type Period = readonly [start: Value, end: Value];

/** Periods are half open, may be given backwards, and may have one end unknown. */
function overlap(type: SqlType, ...periods: [Period, Period]): boolean | null {
  const ordering = orderingOf(type);
  const [left, right] = periods.map(([start, end]) =>
    start === null || (end !== null && ordering.compare(start, end) > 0) ? [end, start] : [start, end],
  );
  if (left[0] === null || right[0] === null) return null;
  const order = ordering.compare(left[0], right[0]);
  const [earlier, later] = order < 0 ? [left, right] : [right, left];
  if (earlier[1] === null) return null;
  if (order !== 0 && ordering.compare(later[0]!, earlier[1]) < 0) return true;
  return later[1] === null ? null : order === 0;
}

/** With `add`, either period may give its length in place of its end. */
function defineOverlaps<Point extends NonNullable<Value>>(
  pointType: SqlType<Point>,
  add?: (start: Point, length: Interval, environment: Environment) => Point,
): void {
  const type = pointType as SqlType;
  const endTypes: SqlType[] = add ? [type, interval] : [type];
  function periodOf(start: Value, end: Value, endType: SqlType, environment: Environment): Period {
    if (endType === type) return [start, end];
    return [
      start,
      start === null || end === null ? null : add!(start as Point, end as Interval, environment),
    ];
  }
  for (const [first, second] of endTypes.flatMap((left) => endTypes.map((right) => [left, right]))) {
    scalar({
      name: "overlaps",
      args: [type, first, type, second],
      returns: bool,
      strict: false,
      volatility: type === timestamptz && (first !== type || second !== type) ? "stable" : "immutable",
      run(start, end, otherStart, otherEnd) {
        return overlap(type, periodOf(start, end, first, this), periodOf(otherStart, otherEnd, second, this));
      },
    });
  }
}

defineOverlaps(timetz);
defineOverlaps(time, (start, length) => addToTime(start, length, 1));
defineOverlaps(timestamp, (start, length) => addInterval(start, length, UTC));
defineOverlaps(timestamptz, (start, length, environment) =>
  addInterval(start, length, sessionZone(environment)),
);
