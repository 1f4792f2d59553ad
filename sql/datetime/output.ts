// Dates and times as text, in each DateStyle.
import type { Environment } from "../core/environment.js";
import { addExact } from "../numeric/exact.js";
import { civilOfDay, MONTH_NAMES, WEEKDAY_NAMES, weekdayOf, yearOfEra, type CivilDate } from "./calendar.js";
import {
  dayOf,
  hourOf,
  isInfinite,
  MICROS_PER_SECOND,
  microsOfMinute,
  minuteOf,
  secondsOf,
  timeOf,
  type Timestamp,
} from "./instant.js";
import { formatOffset, twoDigits, type Zone } from "./zones/zone.js";

export interface DateStyle {
  /** `JSON` is ISO 8601 in full, which no setting selects. */
  readonly format: "ISO" | "SQL" | "Postgres" | "German" | "JSON";
  readonly order: "MDY" | "DMY" | "YMD";
}

export const JSON_DATE_STYLE: DateStyle = { format: "JSON", order: "YMD" };

let lastSetting = "ISO, MDY";
let lastStyle: DateStyle = { format: "ISO", order: "MDY" };

export function dateStyleOf({ settings }: Environment): DateStyle {
  if (settings.dateStyle !== lastSetting) {
    const [format, order] = settings.dateStyle.split(", ");
    lastStyle = { format, order } as DateStyle;
    lastSetting = settings.dateStyle;
  }
  return lastStyle;
}

const PAIRS = Array.from({ length: 100 }, (_, value) => twoDigits(value));

export const formatInfinity = (value: number): string => (value > 0 ? "infinity" : "-infinity");
const formatYear = (year: number): string =>
  year >= 1000 ? `${year}` : `${yearOfEra(year)}`.padStart(4, "0");
const formatEra = (year: number): string => (year > 0 ? "" : " BC");

/** The point and digits after a whole number of seconds, or nothing. */
export function formatFraction(micros: number): string {
  let digits = micros % MICROS_PER_SECOND;
  if (digits === 0) return "";
  let width = 6;
  for (; digits % 10 === 0; width--) digits /= 10;
  return `.${String(digits).padStart(width, "0")}`;
}

/** `:mm:ss`, and any fraction. */
export function formatAfterHour(time: number): string {
  const micros = microsOfMinute(time);
  return `:${PAIRS[minuteOf(time)]}:${PAIRS[Math.floor(micros / MICROS_PER_SECOND)]}${formatFraction(micros)}`;
}

export const formatTime = (time: number): string => PAIRS[hourOf(time)] + formatAfterHour(time);

function formatCivil({ year, month, day }: CivilDate, { format, order }: DateStyle): string {
  if (format === "ISO" || format === "JSON") return `${formatYear(year)}-${PAIRS[month]}-${PAIRS[day]}`;
  const parts =
    format === "German" || order === "DMY" ? [PAIRS[day], PAIRS[month]] : [PAIRS[month], PAIRS[day]];
  return [...parts, formatYear(year)].join(format === "SQL" ? "/" : format === "German" ? "." : "-");
}

export function formatDate(days: number, style: DateStyle): string {
  if (isInfinite(days)) return formatInfinity(days);
  const date = civilOfDay(days);
  return formatCivil(date, style) + formatEra(date.year);
}

function formatLocal(local: Timestamp, style: DateStyle, zoneText: string): string {
  const days = dayOf(local);
  const date = civilOfDay(days);
  const time = formatTime(timeOf(local));
  const ending = zoneText + formatEra(date.year);
  if (style.format !== "Postgres") {
    return formatCivil(date, style) + (style.format === "JSON" ? "T" : " ") + time + ending;
  }
  const month = MONTH_NAMES[date.month - 1].slice(0, 3);
  const monthAndDay = style.order === "DMY" ? `${PAIRS[date.day]} ${month}` : `${month} ${PAIRS[date.day]}`;
  return `${WEEKDAY_NAMES[weekdayOf(days)].slice(0, 3)} ${monthAndDay} ${time} ${formatYear(date.year)}${ending}`;
}

/** With a zone, the timestamp is an instant, shown as clocks there show it. */
export function formatTimestamp(timestamp: Timestamp, style: DateStyle, zone?: Zone): string {
  if (isInfinite(timestamp)) return formatInfinity(timestamp);
  if (!zone) return formatLocal(timestamp, style, "");
  const offset = zone.offsetOf(timestamp);
  const zoneText =
    style.format === "ISO" || style.format === "JSON"
      ? formatOffset(offset, ":", style.format === "JSON")
      : ` ${zone.abbreviationAt(secondsOf(timestamp))}`;
  return formatLocal(addExact(timestamp, offset * MICROS_PER_SECOND), style, zoneText);
}
