// The IANA zones, from the data that Node carries for `Intl`.
//
// Asking `Intl` takes microseconds, so each answer is kept for a period of about six days, which is
// shorter than any offset has lasted: a period has one offset, or one change.
import { dayOfCivil, DAYS_PER_400_YEARS, floorMod, UNIX_EPOCH_DAY } from "../calendar.js";
import { SECONDS_PER_DAY } from "../instant.js";
import { ABBREVIATIONS_BY_LONG_NAME } from "./abbreviations.js";
import { formatOffset, Zone } from "./zone.js";

const PERIOD_SECONDS = 2 ** 19;
const startOf = (year: number, month = 1): number => dayOfCivil(year, month, 1) * SECONDS_PER_DAY;
/** No zone changed before the first, and after the second all repeat with the calendar. */
const HISTORY_START = startOf(1800);
const HISTORY_END = startOf(2100);
const CYCLE_SECONDS = DAYS_PER_400_YEARS * SECONDS_PER_DAY;
/** `Intl` has no names for times before 1970, so those borrow the name of an equal offset at one of these. */
const NAMING_SAMPLES = [2025, 2012, 2000, 1985, 1972].flatMap((year) => [startOf(year), startOf(year, 7)]);

interface Period {
  readonly before: number;
  readonly changeAt: number;
  readonly after: number;
  abbreviations?: Map<number, string>;
}

function withinHistory(instant: number): number {
  if (instant < HISTORY_START) return HISTORY_START;
  return instant < HISTORY_END ? instant : HISTORY_END + floorMod(instant - HISTORY_END, CYCLE_SECONDS);
}

function zoneNameAt(format: Intl.DateTimeFormat, instant: number): string {
  const text = format.format((instant + -UNIX_EPOCH_DAY * SECONDS_PER_DAY) * 1000);
  return text.slice(text.indexOf(" ") + 1);
}

function zoneNameFormat(timeZone: string, timeZoneName: "long" | "longOffset"): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName });
}

class NamedZone extends Zone {
  readonly #periods = new Map<number, Period>();
  #longNames: Intl.DateTimeFormat | undefined;

  constructor(
    name: string,
    private readonly offsets: Intl.DateTimeFormat,
  ) {
    super(name, name.startsWith("Etc/") ? NamedZone.#lookUpOffset(offsets, 0) : undefined);
  }

  static #lookUpOffset(format: Intl.DateTimeFormat, instant: number): number {
    const text = zoneNameAt(format, instant);
    const [hours, minutes = 0, seconds = 0] = text.slice("GMT+".length).split(":").map(Number);
    const total = hours * 3600 + minutes * 60 + seconds;
    return text["GMT".length] === "+" ? total : 0 - total;
  }

  #periodOf(instant: number): Period {
    const index = Math.floor(instant / PERIOD_SECONDS) | 0;
    let period = this.#periods.get(index);
    if (!period) this.#periods.set(index, (period = this.#survey(index * PERIOD_SECONDS)));
    return period;
  }

  #survey(start: number): Period {
    let changeAt = start + PERIOD_SECONDS;
    const before = NamedZone.#lookUpOffset(this.offsets, start);
    const after = NamedZone.#lookUpOffset(this.offsets, changeAt);
    for (let step = PERIOD_SECONDS / 2; step >= 1 && before !== after; step /= 2) {
      if (NamedZone.#lookUpOffset(this.offsets, changeAt - step) === after) changeAt -= step;
    }
    return { before, changeAt, after, abbreviations: undefined };
  }

  offsetAt(instant: number): number {
    const equivalent = withinHistory(instant);
    const period = this.#periodOf(equivalent);
    return equivalent < period.changeAt ? period.before : period.after;
  }

  abbreviationAt(instant: number): string {
    const equivalent = withinHistory(instant);
    const offset = this.offsetAt(equivalent);
    const known = (this.#periodOf(equivalent).abbreviations ??= new Map<number, string>());
    if (!known.has(offset)) known.set(offset, this.#deriveAbbreviation(equivalent, offset));
    return known.get(offset)!;
  }

  #deriveAbbreviation(instant: number, offset: number): string {
    if (offset % 900 !== 0 && offset === this.offsetAt(HISTORY_START)) return "LMT";
    this.#longNames ??= zoneNameFormat(this.name, "long");
    for (const sample of [instant, ...NAMING_SAMPLES]) {
      if (this.offsetAt(sample) !== offset) continue;
      const abbreviation = ABBREVIATIONS_BY_LONG_NAME.get(zoneNameAt(this.#longNames, sample));
      if (abbreviation) return abbreviation;
    }
    return formatOffset(offset, "");
  }

  override offsetOfAbbreviation(abbreviation: string): number | undefined {
    const samples = [NAMING_SAMPLES[0], NAMING_SAMPLES[1], HISTORY_START];
    const instant = samples.find((sample) => this.abbreviationAt(sample) === abbreviation);
    return instant === undefined ? undefined : this.offsetAt(instant);
  }
}

/** `Intl` also takes Java's three-letter names, such as BST for Dhaka, and these are the only real ones. */
const SHORT_NAMES = /^(?:CET|EET|MET|WET|EST|MST|HST|PRC|ROC|ROK|GB|NZ)$/i;

/** `Intl` replaces an alias by its zone, where PostgreSQL keeps the alias and mends its case. */
function inProperCase(alias: string, resolved: string): string {
  if (alias.toLowerCase() === resolved.toLowerCase()) return resolved;
  if (/^[A-Z].*[a-z]/.test(alias)) return alias;
  return alias
    .toLowerCase()
    .replace(
      /(?<![a-z])(?:(?:us|gb|nz|utc|uct|gmt|prc|ro[ck]|[cemw]et|[cehmp][sd]t)(?![a-z])|[a-z])/g,
      (start) => start.toUpperCase(),
    );
}

export function loadNamedZone(name: string): Zone | undefined {
  if (!/^[a-z]/i.test(name) || (name.length <= 3 && !SHORT_NAMES.test(name))) return undefined;
  try {
    const offsets = zoneNameFormat(name, "longOffset");
    return new NamedZone(inProperCase(name, offsets.resolvedOptions().timeZone), offsets);
  } catch {
    // The only way to ask `Intl` whether it has a zone.
    return undefined;
  }
}
