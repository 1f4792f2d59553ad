// FORMAT_DATE, PARSE_TIMESTAMP and their kin, whose elements are strftime's.
import * as calendar from "../datetime/calendar.js";
import {
  dayOf,
  hourOf,
  MICROS_PER_SECOND,
  microsOfMinute,
  minuteOf,
  timeOf,
  timeOfClock,
  timestampOf,
  UNIX_EPOCH,
  type Timestamp,
} from "../datetime/instant.js";
import { date, timestamptz } from "../datetime/types.js";
import { UTC } from "../datetime/zones.js";
import { formatOffset, type Zone } from "../datetime/zones/zone.js";
import { addExact, multiplyExact } from "../numeric/exact.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { sinceUnixEpoch, weekOfYear } from "./dates.js";
import { define } from "./declare.js";
import {
  dayOfFields,
  DEFAULT_ZONE,
  googleZone,
  inDateRange,
  instantAt,
  inTimestampRange,
  invalidTime,
  microsOfFraction,
} from "./time.js";

const { MONTH_NAMES, WEEKDAY_NAMES, weekdayOf } = calendar;
const ELEMENT = /%(E(?:\d{1,2}|\*)S|E4Y|Ez|[EO]?.)/gsu;
const CLOCK_ELEMENT = /^([cHIklMpPrRsSTXzZ]|E.*[Sz])$/;
const SHORTHANDS = new Map([
  ["c", "%a %b %e %H:%M:%S %Y"],
  ["D", "%m/%d/%y"],
  ["x", "%m/%d/%y"],
  ["F", "%Y-%m-%d"],
  ["R", "%H:%M"],
  ["r", "%I:%M:%S %p"],
  ["T", "%H:%M:%S"],
  ["X", "%H:%M:%S"],
  ["n", "\n"],
  ["t", "\t"],
  ["h", "%b"],
]);

/** Without shorthands, and without the modifiers that ask for a locale's own digits. */
function spelledOut(format: string, hasClock: boolean): string {
  return format.replace(ELEMENT, (written, given: string) => {
    const element = /^[EO][^z]$/.test(given) ? given[1] : given;
    if (!hasClock && CLOCK_ELEMENT.test(element)) return `%${written}`;
    return SHORTHANDS.get(element) ?? `%${element}`;
  });
}

interface Moment extends calendar.CivilDate {
  readonly date: number;
  readonly time: number;
}

const twelveHour = ({ time }: Moment): number => hourOf(time) % 12 || 12;
const secondOf = ({ time }: Moment): number => Math.floor(microsOfMinute(time) / MICROS_PER_SECOND);

/** The elements that are numbers. A width below zero is padded with spaces. */
const NUMBERS = new Map<
  string,
  readonly [width: number, min: number, max: number, value: (moment: Moment) => number]
>([
  ["C", [2, 0, 99, ({ year }) => Math.floor(year / 100)]],
  ["d", [2, 1, 31, ({ day }) => day]],
  ["e", [-2, 1, 31, ({ day }) => day]],
  ["G", [1, 0, 9999, (moment) => calendar.isoYearOf(moment.date)]],
  ["g", [2, 0, 99, (moment) => calendar.isoYearOf(moment.date) % 100]],
  ["H", [2, 0, 23, ({ time }) => hourOf(time)]],
  ["k", [-2, 0, 23, ({ time }) => hourOf(time)]],
  ["I", [2, 1, 12, twelveHour]],
  ["l", [-2, 1, 12, twelveHour]],
  ["j", [3, 1, 366, (moment) => calendar.dayOfYear(moment.date)]],
  ["M", [2, 0, 59, ({ time }) => minuteOf(time)]],
  ["m", [2, 1, 12, ({ month }) => month]],
  ["Q", [1, 1, 4, ({ month }) => Math.ceil(month / 3)]],
  ["S", [2, 0, 60, secondOf]],
  ["U", [2, 0, 53, (moment) => weekOfYear(moment.date, 0)]],
  ["W", [2, 0, 53, (moment) => weekOfYear(moment.date, 1)]],
  ["V", [2, 1, 53, (moment) => calendar.isoWeekOf(moment.date)]],
  ["u", [1, 1, 7, (moment) => calendar.isoWeekdayOf(moment.date)]],
  ["w", [1, 0, 6, (moment) => weekdayOf(moment.date)]],
  ["Y", [1, 0, 9999, ({ year }) => year]],
  ["E4Y", [4, 0, 9999, ({ year }) => year]],
  ["y", [2, 0, 99, ({ year }) => year % 100]],
]);

function writeSeconds(moment: Moment, digits: string): string {
  const all = String(moment.time % MICROS_PER_SECOND).padStart(6, "0");
  const fraction =
    digits === "*" ? all.replace(/0+$/, "") : all.padEnd(Number(digits), "0").slice(0, Number(digits));
  return String(secondOf(moment)).padStart(2, "0") + (fraction && `.${fraction}`);
}

function write(format: string, timestamp: Timestamp, zone: Zone, hasClock: boolean): string {
  const local = zone.toLocal(timestamp);
  const moment: Moment = { ...calendar.civilOfDay(dayOf(local)), date: dayOf(local), time: timeOf(local) };
  const offset = zone.offsetOf(timestamp);
  return spelledOut(format, hasClock).replace(ELEMENT, (written, element: string) => {
    const [width, , , value] = NUMBERS.get(element) ?? [];
    if (value) return String(value(moment)).padStart(Math.abs(width!), width! < 0 ? " " : "0");
    if (/^E.+S$/.test(element)) return writeSeconds(moment, element.slice(1, -1));
    const length = element === "a" || element === "b" ? 3 : Infinity;
    switch (element) {
      case "A":
      case "a":
        return WEEKDAY_NAMES[weekdayOf(moment.date)].slice(0, length);
      case "B":
      case "b":
        return MONTH_NAMES[moment.month - 1].slice(0, length);
      case "p":
        return hourOf(moment.time) < 12 ? "AM" : "PM";
      case "P":
        return hourOf(moment.time) < 12 ? "am" : "pm";
      case "s":
        return String(sinceUnixEpoch(timestamp, MICROS_PER_SECOND));
      case "z":
      case "Ez":
        return formatOffset(offset - (offset % 60), element === "z" ? "" : ":", true);
      case "Z":
        return offset === 0 ? "UTC" : `UTC${formatOffset(offset, "").replace(/(?<=[-+])0/, "")}`;
      default:
        return element === "%" ? "%" : written;
    }
  });
}

const namesPattern = (names: readonly string[]): RegExp =>
  new RegExp(names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|"), "iy");
const WORDS = new Map([
  ["A", namesPattern(WEEKDAY_NAMES)],
  ["B", namesPattern(MONTH_NAMES)],
  ["P", /[ap]m/iy],
  ["Z", /[\w/+:-]+/y],
  ["EZ", /z|[-+]\d\d?(:?\d\d)?/iy],
  ["S", /-?\d{1,12}/y],
]);
/** Elements that set the same field as another. */
const SYNONYMS = new Map(
  Object.entries({ e: "d", k: "H", l: "I", E4Y: "Y", b: "B", a: "A", P: "p", z: "Z", Ez: "Z" }),
);

function patternFor(element: string): RegExp {
  const max = NUMBERS.get(element)?.[2];
  if (max !== undefined) return new RegExp(`\\d{1,${String(max).length}}`, "y");
  const pattern = /^E.+S$/.test(element)
    ? /\d\d?(\.\d*)?/y
    : WORDS.get(element === "z" ? "EZ" : element.toUpperCase());
  if (!pattern) throw invalidParameter(`invalid format element %${element}`);
  return pattern;
}

/** What each element read. Undefined if the text does not fit. */
function readElements(format: string, input: string): Map<string, string> | undefined {
  const found = new Map<string, string>();
  let at = 0;
  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const piece = pattern.exec(input)?.[0];
    at += piece?.length ?? 0;
    return piece;
  }
  for (const [index, piece] of format.split(ELEMENT).entries()) {
    if (index % 2 === 0 || piece === "%") {
      for (const character of piece) {
        if (/\s/.test(character)) take(/\s*/y);
        else if (input.startsWith(character, at)) at += character.length;
        else return undefined;
      }
      continue;
    }
    if (NUMBERS.get(piece)?.[0] === -2) take(/ /y);
    const value = take(patternFor(piece));
    const [, min = 0, max] = NUMBERS.get(piece) ?? [];
    if (value === undefined || (max !== undefined && (Number(value) < min || Number(value) > max)))
      return undefined;
    found.set(/^E.+S$/.test(piece) ? "S" : (SYNONYMS.get(piece) ?? piece), value);
  }
  return at === input.length ? found : undefined;
}

function dateOfElements(found: ReadonlyMap<string, string>): number | undefined {
  const number = (element: string): number | undefined =>
    found.has(element) ? Number(found.get(element)) : undefined;
  function named(element: string, names: readonly string[]): number | undefined {
    const start = found.get(element)?.toLowerCase();
    return start === undefined ? undefined : names.findIndex((name) => name.toLowerCase().startsWith(start));
  }
  const short = number("y") ?? number("g");
  const century = number("C") ?? (short === undefined ? undefined : short < 69 ? 20 : 19);
  const year = number("Y") ?? number("G") ?? (century === undefined ? 1970 : century * 100 + (short ?? 0));
  const weekday = number("u") ?? number("w") ?? named("A", WEEKDAY_NAMES);
  const newYear = calendar.dayOfCivil(year, 1, 1);
  const weekStart = (first: number): number => newYear + calendar.floorMod(first - weekdayOf(newYear), 7);
  const inWeek = (start: number, week: number): number =>
    start + 7 * (week - 1) + calendar.floorMod((weekday ?? weekdayOf(start)) - weekdayOf(start), 7);
  if (found.has("V") || found.has("G")) return inWeek(calendar.isoYearStart(year), number("V") ?? 1);
  if (!found.has("d") && (found.has("U") || found.has("W")))
    return inWeek(weekStart(found.has("U") ? 0 : 1), number("U") ?? number("W")!);
  if (found.has("j"))
    return number("j")! <= 365 || calendar.isLeapYear(year) ? newYear + number("j")! - 1 : undefined;
  const month = number("m") ?? (named("B", MONTH_NAMES) ?? 3 * ((number("Q") ?? 1) - 1)) + 1;
  return dayOfFields(year, month, number("d") ?? 1);
}

function read(format: string, input: string, zoneName: string, typeName: "DATE" | "TIMESTAMP"): Timestamp {
  const found = readElements(spelledOut(format, typeName === "TIMESTAMP").trim(), input.trim());
  const day = found && dateOfElements(found);
  const [seconds, fraction] = (found?.get("S") ?? "0").split(".");
  if (!found || day === undefined || Number(seconds) > 60)
    throw invalidTime(`${typeName} for the format "${format}"`, input);
  if (found.has("s"))
    return inTimestampRange(addExact(multiplyExact(Number(found.get("s")), MICROS_PER_SECOND), UNIX_EPOCH));
  const afternoon = found.get("p")?.toLowerCase() === "pm" ? 12 : 0;
  const hour = found.has("I") ? (Number(found.get("I")) % 12) + afternoon : Number(found.get("H") ?? 0);
  const micros = Number(seconds) * MICROS_PER_SECOND + microsOfFraction(fraction);
  return instantAt(
    inDateRange(day),
    timeOfClock(hour, Number(found.get("M") ?? 0), micros),
    googleZone(found.get("Z") ?? zoneName),
  );
}

const inDefaultZone = { defaults: [DEFAULT_ZONE] };
define("format_date", [text, date], text, (format, day) =>
  write(format, timestampOf(inDateRange(day), 0), UTC, false),
);
define(
  "format_timestamp",
  [text, timestamptz, text],
  text,
  (format, timestamp, zone) => write(format, inTimestampRange(timestamp), googleZone(zone), true),
  inDefaultZone,
);
define("parse_date", [text, text], date, (format, input) => dayOf(read(format, input, "UTC", "DATE")));
define(
  "parse_timestamp",
  [text, text, text],
  timestamptz,
  (format, input, zone) => read(format, input, zone, "TIMESTAMP"),
  inDefaultZone,
);
