// Dates and timestamps in the ISO style, straight to bytes. Each function writes nothing, and gives false, for a
// value outside the years 1 to 9999 or in another style, which is left to the type's own output function.
import type { Environment } from "../../sql/core/environment.js";
import { civilOfDay, dayOfCivil } from "../../sql/datetime/calendar.js";
import { dayOf, MICROS_PER_DAY, MICROS_PER_SECOND } from "../../sql/datetime/instant.js";
import { dateStyleOf } from "../../sql/datetime/output.js";
import { sessionZone } from "../../sql/datetime/zones.js";
import { formatOffset } from "../../sql/datetime/zones/zone.js";
import type { ByteWriter } from "./byte-writer.js";

const FIRST_DAY = dayOfCivil(1, 1, 1);
const LAST_DAY = dayOfCivil(9999, 12, 31);
const [ZERO, HYPHEN, SPACE, COLON, POINT] = Buffer.from("0- :.");

function setPair(bytes: Buffer, at: number, value: number): void {
  const tens = (value / 10) | 0;
  bytes[at] = ZERO + tens;
  bytes[at + 1] = ZERO + value - tens * 10;
}

/** Neighbouring rows are often of one day. */
let lastDays = 0;
let lastDate = civilOfDay(lastDays);

export function writeIsoDate(output: ByteWriter, days: number, environment: Environment): boolean {
  if (days < FIRST_DAY || days > LAST_DAY || dateStyleOf(environment).format !== "ISO") return false;
  if (days !== lastDays) lastDate = civilOfDay((lastDays = days));
  const { year, month, day } = lastDate;
  output.reserve(10);
  const { bytes, length: at } = output;
  setPair(bytes, at, (year / 100) | 0);
  setPair(bytes, at + 2, year % 100);
  bytes[at + 4] = bytes[at + 7] = HYPHEN;
  setPair(bytes, at + 5, month);
  setPair(bytes, at + 8, day);
  output.length += 10;
  return true;
}

export function writeIsoTimestamp(output: ByteWriter, micros: number, environment: Environment): boolean {
  const days = dayOf(micros);
  if (!Number.isSafeInteger(micros) || !writeIsoDate(output, days, environment)) return false;
  const time = micros - days * MICROS_PER_DAY;
  const seconds = (time / MICROS_PER_SECOND) | 0;
  const fraction = (time - seconds * MICROS_PER_SECOND) | 0;
  output.reserve(16);
  const { bytes, length: at } = output;
  bytes[at] = SPACE;
  setPair(bytes, at + 1, (seconds / 3600) | 0);
  bytes[at + 3] = bytes[at + 6] = COLON;
  setPair(bytes, at + 4, ((seconds / 60) | 0) % 60);
  setPair(bytes, at + 7, seconds % 60);
  output.length += 9;
  if (fraction === 0) return true;
  bytes[at + 9] = POINT;
  setPair(bytes, at + 10, (fraction / 10_000) | 0);
  setPair(bytes, at + 12, ((fraction / 100) | 0) % 100);
  setPair(bytes, at + 14, fraction % 100);
  output.length += 7;
  while (bytes[output.length - 1] === ZERO) output.length--;
  return true;
}

let lastOffset = 0;
let lastOffsetText = Buffer.from(formatOffset(0));

export function writeIsoInstant(output: ByteWriter, micros: number, environment: Environment): boolean {
  if (!Number.isSafeInteger(micros)) return false;
  const offset = sessionZone(environment).offsetOf(micros);
  if (!writeIsoTimestamp(output, micros + offset * MICROS_PER_SECOND, environment)) return false;
  if (offset !== lastOffset) [lastOffset, lastOffsetText] = [offset, Buffer.from(formatOffset(offset))];
  output.append(lastOffsetText);
  return true;
}
