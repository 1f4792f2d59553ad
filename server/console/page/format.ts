// Numbers, to three digits.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB"];

export const count = (value: number): string => COMPACT.format(value);

export const counted = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms === 0) return "0";
  if (ms < 1) return `${PLAIN.format(ms * 1000)} µs`;
  if (ms < 1000) return `${PLAIN.format(ms)} ms`;
  return ms < 120_000 ? `${PLAIN.format(ms / 1000)} s` : `${PLAIN.format(ms / 60_000)} min`;
}

export function size(bytes: number): string {
  const power = Math.max(
    SIZE_UNITS.findLastIndex((_, unit) => bytes >= 1000 * 1024 ** (unit - 1)),
    0,
  );
  return `${PLAIN.format(bytes / 1024 ** power)} ${SIZE_UNITS[power]}`;
}
