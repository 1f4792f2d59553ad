// Finds time zones by name, abbreviation or POSIX rule.
import { LRUCache } from "lru-cache";
import { DEFAULT_ENVIRONMENT, type Environment } from "../core/environment.js";
import { invalidParameter } from "../types/value-errors.js";
import { parseInterval } from "./input/interval.js";
import { isInfinite, MICROS_PER_SECOND, SECONDS_PER_DAY } from "./instant.js";
import type { Interval } from "./interval.js";
import { formatInterval } from "./interval-output.js";
import { CHANGING_ABBREVIATIONS, FIXED_ABBREVIATIONS } from "./zones/abbreviations.js";
import { loadNamedZone } from "./zones/named-zone.js";
import { parsePosixZone } from "./zones/posix-zone.js";
import { FixedZone, Zone } from "./zones/zone.js";

const MAX_NAME_LENGTH = 255;
const MAX_OFFSET_SECONDS = 7 * SECONDS_PER_DAY;

/** UTC needs no data, so a server that uses no other zone never loads any. */
export const UTC: Zone = new FixedZone(0, "UTC", "UTC");

const zonesByName = new LRUCache<string, Zone | false>({ max: 1024 });

function loadZone(name: string): Zone | undefined {
  const universal = /^(etc\/)?(utc|uct|gmt)$/i.exec(name);
  if (!universal) return loadNamedZone(name) ?? parsePosixZone(name);
  const word = universal[2].toUpperCase();
  return new FixedZone(0, word === "GMT" ? word : "UTC", universal[1] ? `Etc/${word}` : word);
}

/** By IANA name or POSIX rule, in any case. */
export function zoneNamed(name: string): Zone | undefined {
  if (name.length > MAX_NAME_LENGTH) return undefined;
  const key = name.toLowerCase();
  let zone = zonesByName.get(key);
  if (zone === undefined) zonesByName.set(key, (zone = loadZone(name) ?? false));
  return zone || undefined;
}

let lastSetting = "UTC";
let lastZone = UTC;

export function sessionZone({ settings }: Environment): Zone {
  if (settings.timeZone !== lastSetting) {
    lastZone = zoneNamed(settings.timeZone) ?? UTC;
    lastSetting = settings.timeZone;
  }
  return lastZone;
}

/** An abbreviation that means whatever it last meant in a zone, or else that zone's offset. */
class ChangingAbbreviation extends Zone {
  constructor(
    abbreviation: string,
    private readonly zone: Zone,
  ) {
    super(abbreviation);
  }

  offsetAt(instant: number): number {
    for (let daysBack = 0; daysBack <= 360; daysBack += 90) {
      const earlier = instant - daysBack * SECONDS_PER_DAY;
      if (this.zone.abbreviationAt(earlier) === this.name) return this.zone.offsetAt(earlier);
    }
    return this.zone.offsetAt(instant);
  }

  abbreviationAt(): string {
    return this.name;
  }

  override offsetForClock(clock: number): number {
    return this.offsetAt(clock - this.zone.offsetForClock(clock));
  }
}

/** The session's own zone has the first say in what an abbreviation means. */
export function zoneAbbreviated(word: string, environment: Environment): Zone | undefined {
  const abbreviation = word.toUpperCase();
  const zoneName = CHANGING_ABBREVIATIONS.get(abbreviation);
  if (zoneName) return new ChangingAbbreviation(abbreviation, zoneNamed(zoneName)!);
  const offset =
    sessionZone(environment).offsetOfAbbreviation(abbreviation) ??
    FIXED_ABBREVIATIONS.get(abbreviation)?.offset;
  return offset === undefined ? undefined : new FixedZone(offset, abbreviation, abbreviation);
}

let lastRequest = { name: "UTC", setting: "UTC", zone: UTC };

/** The zone that an argument names, as in AT TIME ZONE. Row after row, it is usually the same one. */
export function requireZone(name: string, environment: Environment): Zone {
  const setting = environment.settings.timeZone;
  if (name === lastRequest.name && setting === lastRequest.setting) return lastRequest.zone;
  const zone = (name.includes("/") ? undefined : zoneAbbreviated(name, environment)) ?? zoneNamed(name);
  if (!zone) throw invalidParameter(`time zone "${name}" not recognized`);
  lastRequest = { name, setting, zone };
  return zone;
}

export function zoneOfInterval(interval: Interval): Zone {
  if (interval.months === 0 && interval.days === 0) {
    return new FixedZone(Math.trunc(Number(interval.micros) / MICROS_PER_SECOND) + 0);
  }
  const complaint = isInfinite(interval.months) ? "be finite" : "not include months or days";
  throw invalidParameter(`interval time zone "${formatInterval(interval, "postgres")}" must ${complaint}`);
}

/** Hours east as a number, and `INTERVAL '…'`, are also settings. */
function zoneOfSetting(text: string): Zone | undefined {
  const interval = /^interval\s*'(.*)'$/i.exec(text);
  if (interval) return zoneOfInterval(parseInterval(interval[1], DEFAULT_ENVIRONMENT));
  if (!/^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text)) return zoneNamed(text);
  return new FixedZone(Math.trunc(Number(text) * 3600) + 0);
}

/** What SHOW gives after `SET TimeZone`. Refuses a zone that it does not know. */
export function canonicalZoneName(text: string): string {
  const zone = zoneOfSetting(text);
  if (zone && Math.abs(zone.fixedOffset ?? 0) < MAX_OFFSET_SECONDS) return zone.name;
  throw invalidParameter(`invalid value for parameter "TimeZone": "${text}"`);
}
