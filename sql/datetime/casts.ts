// Casts among the date and time types, the functions named after them, and AT TIME ZONE.
import { defineExtremes } from "../aggregates/general.js";
import { defineCast, findCast, type CastContext } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import type { Environment } from "../core/environment.js";
import { scalar, type ScalarFunction, type Volatility } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { text } from "../types/text.js";
import { floorMod } from "./calendar.js";
import {
  checkedTimestamp,
  dayOf,
  isInfinite,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  midnightOf,
  overflow,
  timeOf,
  timestampOf,
  type Timestamp,
  type TimeWithZone,
} from "./instant.js";
import { isInfiniteInterval } from "./interval.js";
import { date, interval, time, timestamp, timestamptz, timetz, utcTimeOf } from "./types.js";
import { requireZone, sessionZone, zoneOfInterval } from "./zones.js";
import type { Zone } from "./zones/zone.js";

for (const type of [date, time, timetz, timestamp, timestamptz, interval] as SqlType[]) {
  defineComparisons(`${type.name}_`, bool, type);
  defineExtremes(type);
}

function defineConversion<From extends NonNullable<Value>, To extends NonNullable<Value>>(
  from: SqlType<From>,
  to: SqlType<To>,
  context: CastContext,
  volatility: Volatility,
  run: (this: Environment, value: From) => To | null,
): void {
  defineCast({ from, to, context, volatility, run });
  scalar({ name: to.name, args: [from as SqlType], returns: to as SqlType, volatility, run: run as never });
}

const dateOf = (local: Timestamp): number => (isInfinite(local) ? local : dayOf(local));
const clockOf = (local: Timestamp): number | null => (isInfinite(local) ? null : timeOf(local));

defineConversion(date, timestamp, "implicit", "immutable", midnightOf);
defineConversion(timestamp, date, "assignment", "immutable", dateOf);
defineConversion(timestamp, time, "assignment", "immutable", clockOf);
defineConversion(timetz, time, "assignment", "immutable", (value) => value.time);
defineConversion(time, interval, "implicit", "immutable", (micros) => ({ months: 0, days: 0, micros }));

defineConversion(interval, time, "assignment", "immutable", (value) => {
  if (isInfiniteInterval(value)) throw overflow("cannot convert infinite interval to time");
  return timeOf(value.micros);
});

defineConversion(date, timestamptz, "implicit", "stable", function (value) {
  return sessionZone(this).fromLocal(midnightOf(value));
});

defineConversion(timestamp, timestamptz, "implicit", "stable", function (value) {
  return sessionZone(this).fromLocal(value);
});

defineConversion(timestamptz, timestamp, "assignment", "stable", function (value) {
  return checkedTimestamp(sessionZone(this).toLocal(value));
});

defineConversion(timestamptz, date, "assignment", "stable", function (value) {
  return dateOf(sessionZone(this).toLocal(value));
});

defineConversion(timestamptz, time, "assignment", "stable", function (value) {
  return clockOf(sessionZone(this).toLocal(value));
});

defineConversion(timestamptz, timetz, "assignment", "stable", function (value) {
  const zone = sessionZone(this);
  return isInfinite(value) ? null : { time: timeOf(zone.toLocal(value)), offset: zone.offsetOf(value) };
});

defineConversion(time, timetz, "implicit", "stable", function (value) {
  const zone = sessionZone(this);
  const today = midnightOf(dayOf(zone.toLocal(this.transactionStart)));
  return {
    time: value,
    offset: zone.offsetForClock(Math.floor((Number(today) + value) / MICROS_PER_SECOND)),
  };
});

/** By cast, a twin for an operand of a comparison, where a value past the range of timestamps is still in order. */
export const uncheckedCasts = new Map<ScalarFunction | undefined, ScalarFunction>();

for (const [from, to] of [
  [date, timestamp],
  [date, timestamptz],
  [timestamp, timestamptz],
] as const) {
  const twin = scalar({
    schema: "internal",
    name: `unchecked_${to.name}`,
    args: [from],
    returns: to,
    volatility: to === timestamp ? "immutable" : "stable",
    run(value) {
      if (isInfinite(value)) return value;
      const local = from === date ? timestampOf(Number(value), 0) : value;
      return to === timestamp ? local : sessionZone(this).fromLocalUnchecked(local);
    },
  });
  uncheckedCasts.set(findCast(from, to)?.fn, twin);
}

/** AT TIME ZONE with a name or an interval, and AT LOCAL. */
function defineZoneChange<From extends NonNullable<Value>>(
  from: SqlType<From>,
  returns: SqlType,
  volatility: Volatility,
  change: (zone: Zone, value: From, environment: Environment) => NonNullable<Value>,
): void {
  const value = from as SqlType;
  const name = "timezone";
  scalar({
    name,
    args: [text, value],
    returns,
    volatility,
    run(zone, moment) {
      return change(requireZone(zone, this), moment as From, this);
    },
  });
  scalar({
    name,
    args: [interval, value],
    returns,
    run(offset, moment) {
      return change(zoneOfInterval(offset), moment as From, this);
    },
  });
  scalar({
    name,
    args: [value],
    returns,
    volatility: "stable",
    run(moment) {
      return change(sessionZone(this), moment as From, this);
    },
  });
}

defineZoneChange(timestamp, timestamptz, "immutable", (zone, local) => zone.fromLocal(local));
defineZoneChange(timestamptz, timestamp, "immutable", (zone, instant) =>
  checkedTimestamp(zone.toLocal(instant)),
);
defineZoneChange(timetz, timetz, "stable", (zone, value, environment): TimeWithZone => {
  const offset = zone.offsetOf(environment.transactionStart);
  return { time: floorMod(utcTimeOf(value) + offset * MICROS_PER_SECOND, MICROS_PER_DAY), offset };
});
