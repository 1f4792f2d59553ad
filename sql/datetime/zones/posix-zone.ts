// Zones written as POSIX rules, such as `UTC+3` or `CET-1CEST,M3.5.0,M10.5.0/3`. Their offsets count west.
import { civilOfDay, dayOfCivil, daysInMonth, floorMod, isLeapYear, weekdayOf } from "../calendar.js";
import { SECONDS_PER_DAY } from "../instant.js";
import { FixedZone, Zone } from "./zone.js";

const NAME = String.raw`(<[^>]*>|[^\d,+<-]*)`;
const CLOCK = String.raw`([+-]?\d+(?::\d+){0,2})`;
const CHANGE = String.raw`,(J?\d+|M\d+\.\d+\.\d+)(?:/${CLOCK})?`;
const SPECIFICATION = new RegExp(
  `^${NAME}${CLOCK}(?:(?=[^\\d,+:-])${NAME}${CLOCK}?(?:${CHANGE}${CHANGE})?)?$`,
);

interface Season {
  readonly abbreviation: string;
  readonly offset: number;
}

/** The clock time at which a season ends in a year. */
type Change = (year: number) => number;

/** NaN if it is out of range. */
function secondsOfClock(text: string): number {
  const [hours, minutes = 0, seconds = 0] = text.replace(/^[+-]/, "").split(":").map(Number);
  if (hours >= 7 * 24 || minutes >= 60 || seconds > 60) return NaN;
  const total = hours * 3600 + minutes * 60 + seconds;
  return text.startsWith("-") ? 0 - total : total;
}

function dayOfRule(rule: string, year: number): number {
  const numbers = rule.replace(/^[JM]/, "").split(".").map(Number);
  if (rule.startsWith("M")) {
    const [month, week, weekday] = numbers;
    if (month < 1 || month > 12 || week < 1 || week > 5 || weekday > 6) return NaN;
    const first = dayOfCivil(year, month, 1);
    const passed = floorMod(weekday - weekdayOf(first), 7) + (week - 1) * 7;
    return first + (passed < daysInMonth(year, month) ? passed : passed - 7);
  }
  const [day] = numbers;
  if (day > 365) return NaN;
  const skipped = !rule.startsWith("J") || (isLeapYear(year) && day >= 60) ? 0 : 1;
  return dayOfCivil(year, 1, 1) + day - skipped;
}

function changeOf(rule: string, clock = "2"): Change {
  const seconds = secondsOfClock(clock);
  return (year) => dayOfRule(rule, year) * SECONDS_PER_DAY + seconds;
}

class SeasonalZone extends Zone {
  #year = NaN;
  #summerStart = 0;
  #summerEnd = 0;

  constructor(
    name: string,
    private readonly standard: Season,
    private readonly summer: Season,
    private readonly start: Change,
    private readonly end: Change,
  ) {
    super(name);
  }

  #seasonAt(instant: number): Season {
    const { year } = civilOfDay(Math.floor(instant / SECONDS_PER_DAY));
    if (year !== this.#year) {
      this.#year = year;
      this.#summerStart = this.start(year) - this.standard.offset;
      this.#summerEnd = this.end(year) - this.summer.offset;
    }
    const started = instant >= this.#summerStart;
    const ended = instant >= this.#summerEnd;
    const isSummer = this.#summerStart < this.#summerEnd ? started && !ended : started || !ended;
    return isSummer ? this.summer : this.standard;
  }

  offsetAt(instant: number): number {
    return this.#seasonAt(instant).offset;
  }

  abbreviationAt(instant: number): string {
    return this.#seasonAt(instant).abbreviation;
  }

  override offsetOfAbbreviation(abbreviation: string): number | undefined {
    return [this.standard, this.summer].find((season) => season.abbreviation === abbreviation)?.offset;
  }
}

const unbracketed = (name: string): string => name.replace(/^<(.*)>$/, "$1");

export function parsePosixZone(text: string): Zone | undefined {
  const name = text.toUpperCase();
  const match: (string | undefined)[] | null = SPECIFICATION.exec(name);
  if (!match) return undefined;
  const [, standardName = "", standardWest = "", summerName, summerWest, ...changes] = match;
  const standard = { abbreviation: unbracketed(standardName), offset: 0 - secondsOfClock(standardWest) };
  if (Number.isNaN(standard.offset)) return undefined;
  if (summerName === undefined) return new FixedZone(standard.offset, standard.abbreviation, name);
  const summer = {
    abbreviation: unbracketed(summerName),
    offset: summerWest === undefined ? standard.offset + 3600 : 0 - secondsOfClock(summerWest),
  };
  const start = changeOf(changes[0] ?? "M3.2.0", changes[1]);
  const end = changeOf(changes[2] ?? "M11.1.0", changes[3]);
  if (Number.isNaN(summer.offset + start(2000) + end(2000))) return undefined;
  return new SeasonalZone(name, standard, summer, start, end);
}
