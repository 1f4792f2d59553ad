// GoogleSQL's INTERVAL, which is PostgreSQL's with another spelling. Added to a timestamp, its day is 24 hours.
import type { Integer } from "../core/value.js";
import { addInterval, subtractInterval } from "../datetime/arithmetic.js";
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { MICROS_PER_DAY, type Timestamp } from "../datetime/instant.js";
import { checkedInterval, intervalOverflow, splitHours, type Interval } from "../datetime/interval.js";
import { date, interval, parseInterval as parsePostgresInterval, timestamptz } from "../datetime/types.js";
import { UTC } from "../datetime/zones.js";
import { addExact, subtractExact } from "../numeric/exact.js";
import { int8 } from "../types/integer.js";
import { text } from "../types/text.js";
import { CLOCK_FIELDS, microsIn, MONTHS_IN, unsupportedPart } from "./dates.js";
import { define } from "./declare.js";
import { formatClock, inDateRange, inTimestampRange, invalidTime, microsOfFraction } from "./time.js";

const FIELDS = ["year", "month", "day", "hour", "minute", "second"];
const MAX_MONTHS = 120_000;
const MAX_DAYS = 3_660_000;

function intervalOf(amounts: readonly (readonly [count: Integer, part: string])[]): Interval {
  let [months, days, micros]: [number, number, Integer] = [0, 0, 0];
  for (const [count, part] of amounts) {
    if (MONTHS_IN.has(part)) months += Number(count) * MONTHS_IN.get(part)!;
    else if (part === "day" || part === "week") days += Number(count) * (part === "week" ? 7 : 1);
    else micros = addExact(micros, microsIn(count, part, "INTERVAL"));
  }
  const fits =
    Math.abs(months) <= MAX_MONTHS &&
    Math.max(Math.abs(days), Math.abs(Number(micros)) / MICROS_PER_DAY) <= MAX_DAYS;
  if (!fits) throw intervalOverflow();
  return checkedInterval(months, days, micros);
}

/** Such as `1-2 3 4:5:6.7`, of which `from` and `to` say which fields are there. A sign covers its group. */
function parseFields(spelling: string, from: string, to: string): Interval {
  const parts = FIELDS.slice(FIELDS.indexOf(from), FIELDS.indexOf(to) + 1);
  if (!FIELDS.includes(from) || parts.length === 0) return unsupportedPart(`${from} to ${to}`, "INTERVAL");
  const separatorOf = (part: string): string =>
    part === "month" ? "-" : part === "day" || part === "hour" ? " " : ":";
  const pattern = parts.map((part, index) => {
    const separator = index === 0 ? "" : separatorOf(part);
    return `${separator}(${separator.trim() === "" ? "[-+]?" : ""})(\\d{1,15})`;
  });
  const match = new RegExp(`^${pattern.join("")}${to === "second" ? "(?:\\.(\\d{1,9}))?" : ""}$`).exec(
    spelling.trim(),
  );
  if (!match) throw invalidTime("INTERVAL", spelling);
  let sign = 1;
  const amounts = parts.map((part, index): [number, string] => {
    if (index === 0 || separatorOf(part) === " ") sign = match[2 * index + 1] === "-" ? -1 : 1;
    return [sign * Number(match[2 * index + 2]) + 0, part];
  });
  return intervalOf([...amounts, [sign * microsOfFraction(match[2 * parts.length + 1]) + 0, "microsecond"]]);
}

/** The canonical form or a part of it, or ISO 8601's. */
export function parseInterval(spelling: string): Interval {
  if (spelling.startsWith("P")) return parsePostgresInterval(spelling, DEFAULT_ENVIRONMENT);
  const groups = spelling.trim().split(" ");
  const colons = spelling.split(":").length - 1;
  const hasYears = /\d-/.test(groups[0]);
  const last = colons > 0 ? 3 + colons : hasYears ? groups.length : -1;
  const first = hasYears ? 0 : 4 - groups.length;
  if (!FIELDS[first] || !FIELDS[last]) throw invalidTime("INTERVAL", spelling);
  return parseFields(spelling, FIELDS[first], FIELDS[last]);
}

export function formatInterval({ months, days, micros }: Interval): string {
  if (!Number.isFinite(months)) throw intervalOverflow();
  const { hours, rest } = splitHours(micros);
  const [, minutes, seconds] = formatClock(Math.abs(rest))
    .split(":")
    .map((field) => field.replace(/^0/, ""));
  const years = `${months < 0 ? "-" : ""}${Math.floor(Math.abs(months) / 12)}-${Math.abs(months) % 12}`;
  return `${years} ${days} ${micros < 0 ? "-" : ""}${Math.abs(hours)}:${minutes}:${seconds}`;
}

define("interval", [int8, text], interval, (count, part) => intervalOf([[count, part]]));
define("interval", [text, text], interval, (spelling, part) =>
  FIELDS.includes(part) || !/^[-+]?\d{1,15}$/.test(spelling)
    ? parseFields(spelling, part, part)
    : intervalOf([[Number(spelling), part]]),
);
define("interval", [text, text, text], interval, parseFields);
define(
  "make_interval",
  FIELDS.map(() => int8),
  interval,
  (...counts) => intervalOf(counts.map((count, index) => [count, FIELDS[index]])),
  {
    argNames: FIELDS,
    defaults: FIELDS.map(() => 0),
  },
);

define("extract", [text, interval], int8, (part, { months, days, micros }) => {
  if (!Number.isFinite(months)) throw intervalOverflow();
  const { hours, rest } = splitHours(micros);
  if (part === "year") return Math.trunc(months / 12) + 0;
  if (part === "month") return (months % 12) + 0;
  if (part === "day") return days;
  return part === "hour" ? hours : (CLOCK_FIELDS.get(part) ?? unsupportedPart(part, "INTERVAL"))(rest) + 0;
});

const plus = (timestamp: Timestamp, span: Interval): Timestamp =>
  inTimestampRange(addInterval(timestamp, span, UTC));
define("$add", [timestamptz, interval], timestamptz, plus);
define("$add", [interval, timestamptz], timestamptz, (span, timestamp) => plus(timestamp, span));
define("$subtract", [timestamptz, interval], timestamptz, (timestamp, span) =>
  inTimestampRange(subtractInterval(timestamp, span, UTC)),
);
define("$subtract", [timestamptz, timestamptz], interval, (end, start) =>
  checkedInterval(0, 0, subtractExact(inTimestampRange(end), inTimestampRange(start))),
);
define("$subtract", [date, date], interval, (end, start) =>
  checkedInterval(0, inDateRange(end) - inDateRange(start), 0),
);
define("$add", [date, int8], date, (day, count) => inDateRange(day + Number(count)));
define("$add", [int8, date], date, (count, day) => inDateRange(day + Number(count)));
define("$subtract", [date, int8], date, (day, count) => inDateRange(day - Number(count)));
