// Intervals as text, in each IntervalStyle.
import { absExact } from "../numeric/exact.js";
import { MICROS_PER_SECOND, microsOfMinute, minuteOf } from "./instant.js";
import { isInfiniteInterval, splitHours, type Interval } from "./interval.js";
import { formatAfterHour, formatFraction, formatInfinity } from "./output.js";
import { twoDigits } from "./zones/zone.js";

/** Each field has the sign of the part that it comes from. */
export interface IntervalFields {
  readonly years: number;
  readonly months: number;
  readonly days: number;
  readonly hours: number;
  readonly minutes: number;
  /** Within the minute. */
  readonly micros: number;
}

export function fieldsOfInterval({ months, days, micros }: Interval): IntervalFields {
  const { hours, rest } = splitHours(micros);
  return {
    years: (months / 12) | 0,
    months: (months % 12) | 0,
    days,
    hours,
    minutes: minuteOf(rest) | 0,
    micros: microsOfMinute(rest) | 0,
  };
}

function formatSeconds(micros: number): string {
  const size = Math.abs(micros);
  return `${micros < 0 ? "-" : ""}${Math.floor(size / MICROS_PER_SECOND)}${formatFraction(size)}`;
}

function unsignedClock({ micros }: Interval, formatHours: (hours: number) => string): string {
  const { hours, rest } = splitHours(absExact(micros));
  return formatHours(hours) + formatAfterHour(rest);
}

const counted = (count: number, unit: string): string => `${count} ${unit}${count === 1 ? "" : "s"}`;

/** A positive field that follows a negative one shows its sign. */
function formatPostgres(interval: Interval): string {
  const { years, months, days } = fieldsOfInterval(interval);
  const parts: string[] = [];
  let plus = "";
  for (const [count, unit] of [
    [years, "year"],
    [months, "mon"],
    [days, "day"],
  ] as const) {
    if (count === 0) continue;
    parts.push((count > 0 ? plus : "") + counted(count, unit));
    plus = count < 0 ? "+" : "";
  }
  if (interval.micros !== 0 || parts.length === 0) {
    parts.push((interval.micros < 0 ? "-" : plus) + unsignedClock(interval, twoDigits));
  }
  return parts.join(" ");
}

/** If the first field is negative, all are negated and `ago` follows. */
function formatVerbose(interval: Interval): string {
  const { years, months, days, hours, minutes, micros } = fieldsOfInterval(interval);
  const sign = Math.sign(years || months || days || hours || minutes || micros);
  if (sign === 0) return "@ 0";
  const units = ["year", "mon", "day", "hour", "min"];
  const parts = [years, months, days, hours, minutes].flatMap((count, index) =>
    count === 0 ? [] : counted(count * sign, units[index]),
  );
  if (micros !== 0) {
    parts.push(`${formatSeconds(micros * sign)} ${Math.abs(micros) === MICROS_PER_SECOND ? "sec" : "secs"}`);
  }
  return `@ ${parts.join(" ")}${sign < 0 ? " ago" : ""}`;
}

/** The standard has year-month and day-time intervals of one sign. Others show a sign on each of three parts. */
function formatSqlStandard(interval: Interval): string {
  const { months, days, micros } = interval;
  const yearsAndMonths = `${Math.floor(Math.abs(months) / 12)}-${Math.abs(months) % 12}`;
  const clock = unsignedClock(interval, String);
  const parts = [months, days, micros];
  const isNegative = parts.some((part) => part < 0);
  const isPositive = parts.some((part) => part > 0);
  if (!isNegative && !isPositive) return "0";
  if ((isNegative && isPositive) || (months !== 0 && (days !== 0 || micros !== 0))) {
    const texts = [yearsAndMonths, Math.abs(days), clock];
    return parts.map((part, index) => `${part < 0 ? "-" : "+"}${texts[index]}`).join(" ");
  }
  const sign = isNegative ? "-" : "";
  if (months !== 0) return sign + yearsAndMonths;
  return days === 0 ? sign + clock : `${days} ${clock}`;
}

function formatIso(interval: Interval): string {
  const { years, months, days, hours, minutes, micros } = fieldsOfInterval(interval);
  const part = (count: number, designator: string): string => (count === 0 ? "" : `${count}${designator}`);
  const date = part(years, "Y") + part(months, "M") + part(days, "D");
  const time = part(hours, "H") + part(minutes, "M") + (micros === 0 ? "" : `${formatSeconds(micros)}S`);
  if (time === "") return date === "" ? "PT0S" : `P${date}`;
  return `P${date}T${time}`;
}

export function formatInterval(interval: Interval, style: string): string {
  if (isInfiniteInterval(interval)) return formatInfinity(interval.months);
  if (style === "postgres") return formatPostgres(interval);
  if (style === "postgres_verbose") return formatVerbose(interval);
  return style === "sql_standard" ? formatSqlStandard(interval) : formatIso(interval);
}
