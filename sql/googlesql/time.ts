// GoogleSQL's dates and timestamps as text, and their ranges. They run from year 1 to 9999, and where no zone is given
// it is Los Angeles, whatever the session's is. So every function of them is immutable.
import { civilOfDay, dayOfCivil, daysInMonth } from "../datetime/calendar.js";
import {
  dayOf,
  hourOf,
  MICROS_PER_SECOND,
  microsOfMinute,
  minuteOf,
  overflow,
  timeOf,
  timeOfClock,
  timestampOf,
  type Timestamp,
} from "../datetime/instant.js";
import { UTC, zoneNamed } from "../datetime/zones.js";
import { FixedZone, formatOffset, twoDigits, type Zone } from "../datetime/zones/zone.js";
import { SqlError, SqlState } from "../core/errors.js";
import { rememberLast } from "../functions/declare.js";
import { addExact } from "../numeric/exact.js";
import { invalidParameter } from "../types/value-errors.js";

export const DEFAULT_ZONE = "America/Los_Angeles";
const FIRST_DAY = dayOfCivil(1, 1, 1);
const LAST_DAY = dayOfCivil(9999, 12, 31);

export function inDateRange(day: number): number {
  if (day >= FIRST_DAY && day <= LAST_DAY) return day;
  throw overflow("DATE out of range");
}

export function inTimestampRange(timestamp: Timestamp): Timestamp {
  const day = dayOf(timestamp);
  if (day >= FIRST_DAY && day <= LAST_DAY) return timestamp;
  throw overflow("TIMESTAMP out of range");
}

/** An offset such as `-08:00` counts east, which is the reverse of what it means as a PostgreSQL zone's name. */
export const googleZone = rememberLast((name: string): Zone => {
  if (name === "Z" || name === "z") return UTC;
  const [, sign, hours, minutes = "0"] = /^(?:UTC)?([+-])(\d\d?)(?::?([0-5]\d))?$/.exec(name) ?? [];
  const offset = (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -60 : 60) + 0;
  const zone = sign ? Number(hours) <= 14 && new FixedZone(offset) : zoneNamed(name);
  if (!zone) throw invalidParameter(`time zone "${name}" not recognized`);
  return zone;
});

export const invalidTime = (typeName: string, text: string): SqlError =>
  new SqlError(SqlState.invalidDatetimeFormat, `invalid ${typeName}: "${text}"`);

export function dayOfFields(year: number, month: number, day: number): number | undefined {
  const isValid = month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
  return isValid ? inDateRange(dayOfCivil(year, month, day)) : undefined;
}

/** Digits beyond microseconds are dropped. */
export const microsOfFraction = (digits = ""): number => Number(digits.slice(0, 6).padEnd(6, "0"));

const DATE = /^(\d{4})-(\d\d?)-(\d\d?)$/;
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[ Tt](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)?)? ?([A-Za-z+-]\S*)?$/;

export function parseDate(text: string): number {
  const [, year, month, day] = (DATE.exec(text.trim()) ?? []).map(Number);
  const date = dayOfFields(year, month, day);
  if (date === undefined) throw invalidTime("DATE", text);
  return date;
}

/** A leap second is the start of the next minute. */
export function parseTimestamp(text: string, zoneName = DEFAULT_ZONE): Timestamp {
  const match = TIMESTAMP.exec(text.trim()) ?? [];
  const [year, month, day, hour, minute, second] = [1, 2, 3, 4, 5, 6].map((group) =>
    Number(match[group] ?? 0),
  );
  const date = dayOfFields(year, month, day);
  if (date === undefined || hour > 23 || minute > 59 || second > 60) throw invalidTime("TIMESTAMP", text);
  const micros = second * MICROS_PER_SECOND + (second === 60 ? 0 : microsOfFraction(match[7]));
  return instantAt(date, timeOfClock(hour, minute, micros), googleZone(match[8] ?? zoneName));
}

/** A clock time that is skipped or repeated takes the offset from before the change. */
export function instantAt(day: number, time: number, zone: Zone): Timestamp {
  const local = timestampOf(day, time);
  const earlier = addExact(local, -zone.offsetOf(timestampOf(day - 1, time)) * MICROS_PER_SECOND);
  return inTimestampRange(zone.toLocal(earlier) === local ? earlier : zone.fromLocalUnchecked(local));
}

export function formatDate(date: number): string {
  const { year, month, day } = civilOfDay(date);
  return `${String(year).padStart(4, "0")}-${twoDigits(month)}-${twoDigits(day)}`;
}

/** With no fraction, or one of three or six digits. */
export function formatClock(time: number): string {
  const micros = microsOfMinute(time);
  const fraction = `.${String(micros % MICROS_PER_SECOND).padStart(6, "0")}`.replace(/\.0{6}$|000$/, "");
  return `${twoDigits(hourOf(time))}:${twoDigits(minuteOf(time))}:${twoDigits(Math.floor(micros / MICROS_PER_SECOND))}${fraction}`;
}

export function formatTimestamp(timestamp: Timestamp, zoneName = DEFAULT_ZONE): string {
  const zone = googleZone(zoneName);
  const local = zone.toLocal(inTimestampRange(timestamp));
  return `${formatDate(dayOf(local))} ${formatClock(timeOf(local))}${formatOffset(zone.offsetOf(timestamp))}`;
}
