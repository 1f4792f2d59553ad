// Adding to and subtracting dates, times and timestamps.
import { addExact, divideTruncating, remainderExact, subtractExact } from "../numeric/exact.js";
import { addMonths, civilOfDay, daysInMonth } from "./calendar.js";
import {
  checkedDate,
  checkedTimestamp,
  dayOf,
  isInfinite,
  MICROS_PER_DAY,
  overflow,
  timeOf,
  timestampOf,
  type Timestamp,
} from "./instant.js";
import {
  checkedInterval,
  fitsInt8,
  infiniteInterval,
  intervalOverflow,
  isInfiniteInterval,
  negateInterval,
  type Interval,
} from "./interval.js";
import type { Zone } from "./zones/zone.js";

export const addDays = (date: number, days: number): number =>
  isInfinite(date) ? date : checkedDate(date + days);

/** Moves the date on the zone's calendar and keeps the time on its clocks. */
function moveDate(timestamp: Timestamp, months: number, days: number, zone: Zone): Timestamp {
  const local = zone.toLocal(timestamp);
  const day = months === 0 ? dayOf(local) : addMonths(dayOf(local), months);
  return zone.fromLocal(timestampOf(day + days, timeOf(local)));
}

/** Months first, then days, then elapsed time. A timestamp without a zone is in UTC. */
export function addInterval(timestamp: Timestamp, interval: Interval, zone: Zone): Timestamp {
  if (isInfiniteInterval(interval)) {
    if (timestamp === -interval.months) throw overflow("timestamp out of range");
    return interval.months;
  }
  if (isInfinite(timestamp)) return timestamp;
  let result = timestamp;
  if (interval.months !== 0) result = moveDate(result, interval.months, 0, zone);
  if (interval.days !== 0) result = moveDate(result, 0, interval.days, zone);
  return checkedTimestamp(addExact(result, interval.micros));
}

export const subtractInterval = (timestamp: Timestamp, interval: Interval, zone: Zone): Timestamp =>
  addInterval(timestamp, negateInterval(interval), zone);

/** Wraps around midnight. */
export function addToTime(time: number, interval: Interval, sign: 1 | -1): number {
  if (isInfiniteInterval(interval)) {
    throw overflow(
      sign > 0 ? "cannot add infinite interval to time" : "cannot subtract infinite interval from time",
    );
  }
  return timeOf(time + sign * timeOf(interval.micros));
}

function infiniteDifference(left: Timestamp, right: Timestamp): Interval {
  if (left === right) throw intervalOverflow();
  return infiniteInterval(left > right ? 1 : -1);
}

export function elapsedBetween(left: Timestamp, right: Timestamp): Interval {
  if (isInfinite(left) || isInfinite(right)) return infiniteDifference(left, right);
  const micros = subtractExact(left, right);
  if (!fitsInt8(micros)) throw intervalOverflow();
  return {
    months: 0,
    days: Number(divideTruncating(micros, MICROS_PER_DAY)),
    micros: remainderExact(micros, MICROS_PER_DAY),
  };
}

/** The difference in calendar terms. A borrowed month has the length of the earlier date's month. */
export function ageBetween(left: Timestamp, right: Timestamp, zone: Zone): Interval {
  if (isInfinite(left) || isInfinite(right)) return infiniteDifference(left, right);
  if (left < right) return negateInterval(ageBetween(right, left, zone));
  const [later, earlier] = [zone.toLocal(left), zone.toLocal(right)];
  const [end, start] = [civilOfDay(dayOf(later)), civilOfDay(dayOf(earlier))];
  const clockDifference = timeOf(later) - timeOf(earlier);
  let months = (end.year - start.year) * 12 + end.month - start.month;
  let days = end.day - start.day + dayOf(clockDifference);
  for (; days < 0; months--) days += daysInMonth(start.year, start.month);
  return checkedInterval(months, days, timeOf(clockDifference));
}
