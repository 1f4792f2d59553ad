// The settings whose values have a grammar of their own.
import type { Staleness } from "../../exec/engine.js";
import { splitIdentifiers } from "../../sql/catalog/identifiers.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { invalidValue } from "./setting.js";

const DATE_STYLES = new Map(
  Object.entries({ iso: "ISO", sql: "SQL", postgres: "Postgres", german: "German" }),
);
const DATE_ORDERS = new Map(
  Object.entries({
    ymd: "YMD",
    dmy: "DMY",
    euro: "DMY",
    european: "DMY",
    mdy: "MDY",
    us: "MDY",
    noneuro: "MDY",
    noneuropean: "MDY",
  }),
);

export function normalizeDateStyle(value: string, current: string): string {
  const styles = new Set<string>();
  const orders = new Set<string>();
  let [style, order] = current.split(", ");
  for (const word of value.split(",").map((part) => part.trim().toLowerCase())) {
    if (word === "default") [style, order] = DEFAULT_ENVIRONMENT.settings.dateStyle.split(", ");
    else if (DATE_STYLES.has(word)) styles.add(DATE_STYLES.get(word)!);
    else if (DATE_ORDERS.has(word)) orders.add(DATE_ORDERS.get(word)!);
    else throw invalidValue("DateStyle", value);
  }
  if (styles.size > 1 || orders.size > 1) throw invalidValue("DateStyle", value);
  if (styles.has("German")) order = "DMY";
  return `${[...styles][0] ?? style}, ${[...orders][0] ?? order}`;
}

export function parseSearchPath(value: string): string[] {
  const names = splitIdentifiers(value, ",");
  if (!names) throw invalidValue("search_path", value, "Separate schema names with commas.");
  return names;
}

export const STRONG: Staleness = { kind: "strong" };
const MICROS_PER_UNIT = new Map(Object.entries({ s: 1e6, ms: 1e3, us: 1, ns: 1e-3 }));

export function parseStaleness(value: string): Staleness {
  if (/^\s*strong\s*$/i.test(value)) return STRONG;
  const span = /^\s*(exact|max)_staleness\s+(\d{1,15})\s*(s|ms|us|ns)\s*$/.exec(value.toLowerCase());
  if (span) {
    const micros = Math.round(Number(span[2]) * MICROS_PER_UNIT.get(span[3])!);
    return { kind: span[1] === "exact" ? "exactStaleness" : "maxStaleness", micros };
  }
  const instant = /^\s*(min_)?read_timestamp\s+(\d.*)$/i.exec(value);
  const timestamp = instant && timestamptz.parse(instant[2], DEFAULT_ENVIRONMENT);
  if (instant && typeof timestamp === "number") {
    return { kind: instant[1] ? "minReadTimestamp" : "readTimestamp", timestamp };
  }
  throw invalidValue(
    "spandrel.read_staleness",
    value,
    "Use STRONG, EXACT_STALENESS 15s, MAX_STALENESS 15s, READ_TIMESTAMP <time> or MIN_READ_TIMESTAMP <time>.",
  );
}
