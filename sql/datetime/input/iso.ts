// The fast path for what programs write: `2024-02-29`, then perhaps `13:45:00.25`, then perhaps `Z` or `+02:00`.
// Anything else, and anything invalid, gives NaN, and the general reader has the last word.
import { dayOfCivil, daysInMonth } from "../calendar.js";
import { MICROS_PER_SECOND, timeOfClock } from "../instant.js";

export const ISO_DATE_LENGTH = 10;
const [PLUS, MINUS, POINT, COLON, SPACE, LETTER_T, LETTER_Z] = Buffer.from("+-.: TZ");

function digitAt(text: string, index: number): number {
  const digit = text.charCodeAt(index) - 48;
  return digit >= 0 && digit <= 9 ? digit : NaN;
}

const pairAt = (text: string, index: number): number => digitAt(text, index) * 10 + digitAt(text, index + 1);

/** Reads the first ten characters. */
export function readIsoDate(text: string): number {
  if (text.length < ISO_DATE_LENGTH || text.charCodeAt(4) !== MINUS || text.charCodeAt(7) !== MINUS)
    return NaN;
  const year = pairAt(text, 0) * 100 + pairAt(text, 2);
  const month = pairAt(text, 5);
  const day = pairAt(text, 8);
  if (!(year >= 1 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month))) return NaN;
  return dayOfCivil(year, month, day);
}

const CLOCK_END = 19;

/** Where the fraction of a second that follows the clock ends, and an offset may begin. */
export function endOfIsoTime(text: string): number {
  if (text.length <= CLOCK_END || text.charCodeAt(CLOCK_END) !== POINT)
    return Math.min(text.length, CLOCK_END);
  let end = CLOCK_END + 1;
  while (end < text.length && digitAt(text, end) >= 0) end++;
  return end;
}

/** Reads from the end of the date to `end`. */
export function readIsoTime(text: string, end: number): number {
  if (end === ISO_DATE_LENGTH) return 0;
  if (end < CLOCK_END || end > CLOCK_END + 7) return NaN;
  const separator = text.charCodeAt(ISO_DATE_LENGTH);
  if (separator !== SPACE && separator !== LETTER_T) return NaN;
  if (text.charCodeAt(13) !== COLON || text.charCodeAt(16) !== COLON) return NaN;
  const hour = pairAt(text, 11);
  const minute = pairAt(text, 14);
  const second = pairAt(text, 17);
  if (!(hour < 24 && minute < 60 && second < 60)) return NaN;
  let micros = second * MICROS_PER_SECOND;
  for (let index = CLOCK_END + 1, unit = 100_000; index < end; index++, unit /= 10) {
    micros += digitAt(text, index) * unit;
  }
  return timeOfClock(hour, minute, micros);
}

/** Reads from `start` to the end of the text, as seconds east. */
export function readIsoOffset(text: string, start: number): number {
  const length = text.length - start;
  const sign = text.charCodeAt(start);
  if (length === 1 && sign === LETTER_Z) return 0;
  if (sign !== PLUS && sign !== MINUS) return NaN;
  if (length !== 3 && (length !== 6 || text.charCodeAt(start + 3) !== COLON)) return NaN;
  const hours = pairAt(text, start + 1);
  const minutes = length === 3 ? 0 : pairAt(text, start + 4);
  if (!(hours <= 15 && minutes < 60)) return NaN;
  return sign === PLUS ? hours * 3600 + minutes * 60 : 0 - hours * 3600 - minutes * 60;
}
