// The six date and time types. `instant.ts` and `interval.ts` say what their values are.
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { defineType, type Modifier } from "../core/type.js";
import type { Integer } from "../core/value.js";
import { encodeIntegerKey, integerOrdering } from "../data/key.js";

import { INT4_MAX, INT8_MAX, INT8_MIN, receiveInt8, sendInt4, sendInt8 } from "../types/integer.js";
import { expectLength, invalidParameter } from "../types/value-errors.js";
import { UNIX_EPOCH_DAY } from "./calendar.js";
import { readDateTime, type DateTimeInput } from "./input/date-time.js";
import { parseInterval } from "./input/interval.js";
import { endOfIsoTime, ISO_DATE_LENGTH, readIsoDate, readIsoOffset, readIsoTime } from "./input/iso.js";
import { Complaints } from "./input/tokens.js";
import {
  checkedDate,
  checkedTimestamp,
  dayOf,
  isInfinite,
  isValidDate,
  isValidTimestamp,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  overflow,
  roundMicros,
  SECONDS_PER_DAY,
  timestampOf,
  UNIX_EPOCH,
  type Timestamp,
  type TimeWithZone,
} from "./instant.js";
import { checkedSecondDigits, intervalModifier } from "./interval-modifier.js";
import { formatInterval } from "./interval-output.js";
import { extremeSign, infiniteInterval, spanOf, type Interval } from "./interval.js";
import { dateStyleOf, formatDate, formatTime, formatTimestamp } from "./output.js";
import { sessionZone } from "./zones.js";
import { formatOffset } from "./zones/zone.js";

export { parseInterval, type Interval, type Timestamp, type TimeWithZone };

const counted = {
  category: "D",
  representation: "integer",
  textIo: "stable",
  ordering: integerOrdering,
} as const;

function precisionModifier<T>(
  name: string,
  zone: string,
  round: (value: T, digits: number) => T,
): Modifier<T> {
  return {
    parse(numbers) {
      if (numbers.length !== 1) throw invalidParameter("invalid type modifier");
      return checkedSecondDigits(name.toUpperCase(), numbers[0]);
    },
    format: (typmod) => `${name}(${typmod}) ${zone} time zone`,
    apply: round,
  };
}

function specialValue(special: NonNullable<DateTimeInput["special"]>, epoch: number): number {
  return special === "epoch" ? epoch : special === "infinity" ? Infinity : -Infinity;
}

/** On the wire, the infinities are the extreme integers. */
const clampToInt4 = (value: number): number => Math.max(-INT4_MAX - 1, Math.min(INT4_MAX, value));
const sendMicros = (value: Integer): Buffer =>
  sendInt8(isInfinite(value) ? (value > 0 ? INT8_MAX : INT8_MIN) : value);

export const date = defineType<number>({
  ...counted,
  oid: 1082,
  arrayOid: 1182,
  name: "date",
  length: 4,
  parse(text, environment) {
    const quick = text.length === ISO_DATE_LENGTH ? readIsoDate(text) : NaN;
    if (!Number.isNaN(quick)) return quick;
    const { special, day } = readDateTime(text, "date", environment);
    if (special) return specialValue(special, UNIX_EPOCH_DAY);
    if (!isValidDate(day!)) throw overflow(`date out of range: "${text}"`);
    return day!;
  },
  format: (value, environment) => formatDate(value, dateStyleOf(environment)),
  receive(bytes) {
    const value = expectLength(bytes, 4).readInt32BE();
    return Math.abs(value + 0.5) > INT4_MAX ? value * Infinity : checkedDate(value);
  },
  send: (value) => sendInt4(clampToInt4(value)),
});

function receiveTime(bytes: Buffer): number {
  const value = receiveInt8(bytes);
  if (value < 0 || value > MICROS_PER_DAY) throw overflow("time out of range");
  return Number(value);
}

function parseTimeWithZone(text: string, typeName: string, environment: Environment): TimeWithZone {
  const input = readDateTime(text, typeName, environment, { timeOnly: true });
  if (input.zone && !input.zoneIsOffset && input.zone.fixedOffset === undefined && input.day === undefined) {
    throw new Complaints(typeName, text).badFormat();
  }
  const here = sessionZone(environment);
  const day = input.day ?? dayOf(here.toLocal(environment.transactionStart));
  const clock = day * SECONDS_PER_DAY + Math.floor(input.time / MICROS_PER_SECOND);
  return { time: input.time, offset: (input.zone ?? here).offsetForClock(clock) };
}

export const time = defineType<number>({
  ...counted,
  oid: 1083,
  arrayOid: 1183,
  name: "time",
  displayName: "time without time zone",
  length: 8,
  parse: (text, environment) => parseTimeWithZone(text, "time", environment).time,
  format: formatTime,
  receive: receiveTime,
  send: sendInt8,
  modifier: precisionModifier<number>("time", "without", roundMicros),
});

const MAX_OFFSET = 16 * 3600;

/** A POSIX zone can be further from UTC than the formats of timetz allow. Such a value must not be stored, as it could not be read. */
function checkOffset(value: TimeWithZone): TimeWithZone {
  if (Math.abs(value.offset) < MAX_OFFSET) return value;
  throw new SqlError(SqlState.invalidTimeZoneDisplacementValue, "time zone displacement out of range");
}

export const utcTimeOf = (value: TimeWithZone): number => value.time - value.offset * MICROS_PER_SECOND;
const timeWithZoneKey = (value: TimeWithZone): string =>
  encodeIntegerKey(utcTimeOf(value)) + encodeIntegerKey(0 - value.offset);

export const timetz = defineType<TimeWithZone>({
  oid: 1266,
  arrayOid: 1270,
  name: "timetz",
  displayName: "time with time zone",
  category: "D",
  length: 12,
  representation: "object",
  textIo: "stable",
  parse: (text, environment) => checkOffset(parseTimeWithZone(text, "time with time zone", environment)),
  format: (value) => formatTime(value.time) + formatOffset(value.offset),
  receive(bytes) {
    const offset = 0 - expectLength(bytes, 12).readInt32BE(8);
    return checkOffset({ time: receiveTime(bytes.subarray(0, 8)), offset });
  },
  send: (value) => Buffer.concat([sendInt8(value.time), sendInt4(-checkOffset(value).offset)]),
  ordering: {
    compare: (left, right) => Math.sign(utcTimeOf(left) - utcTimeOf(right) || right.offset - left.offset),
    encodeKey: timeWithZoneKey,
    hashKey: timeWithZoneKey,
  },
  modifier: precisionModifier<TimeWithZone>("time", "with", (value, digits) => ({
    time: roundMicros(value.time, digits),
    offset: value.offset,
  })),
});

function parseIsoTimestamp(
  text: string,
  isInstant: boolean,
  environment: Environment,
): Timestamp | undefined {
  const day = readIsoDate(text);
  const end = endOfIsoTime(text);
  const clock = readIsoTime(text, end);
  const offset = end === text.length ? 0 : readIsoOffset(text, end);
  if (Number.isNaN(day + clock + offset)) return undefined;
  if (!isInstant) return timestampOf(day, clock);
  if (end === text.length) return sessionZone(environment).fromLocal(timestampOf(day, clock));
  return timestampOf(day, clock - offset * MICROS_PER_SECOND);
}

function parseTimestamp(text: string, isInstant: boolean, environment: Environment): Timestamp {
  const quick = parseIsoTimestamp(text, isInstant, environment);
  if (quick !== undefined) return quick;
  const input = readDateTime(text, isInstant ? "timestamp with time zone" : "timestamp", environment);
  if (input.special) return specialValue(input.special, UNIX_EPOCH);
  const local = timestampOf(input.day!, input.time);
  const value = isInstant ? (input.zone ?? sessionZone(environment)).fromLocalUnchecked(local) : local;
  if (!isValidTimestamp(value)) throw overflow(`timestamp out of range: "${text}"`);
  return value;
}

function receiveTimestamp(bytes: Buffer): Timestamp {
  const value = receiveInt8(bytes);
  return value === INT8_MAX ? Infinity : value === INT8_MIN ? -Infinity : checkedTimestamp(value);
}

const roundTimestamp = (value: Timestamp, digits: number): Timestamp =>
  checkedTimestamp(roundMicros(value, digits));

export const timestamp = defineType<Timestamp>({
  ...counted,
  oid: 1114,
  arrayOid: 1115,
  name: "timestamp",
  displayName: "timestamp without time zone",
  length: 8,
  parse: (text, environment) => parseTimestamp(text, false, environment),
  format: (value, environment) => formatTimestamp(value, dateStyleOf(environment)),
  receive: receiveTimestamp,
  send: sendMicros,
  modifier: precisionModifier("timestamp", "without", roundTimestamp),
});

export const timestamptz = defineType<Timestamp>({
  ...counted,
  oid: 1184,
  arrayOid: 1185,
  name: "timestamptz",
  displayName: "timestamp with time zone",
  preferred: true,
  length: 8,
  parse: (text, environment) => parseTimestamp(text, true, environment),
  format: (value, environment) => formatTimestamp(value, dateStyleOf(environment), sessionZone(environment)),
  receive: receiveTimestamp,
  send: sendMicros,
  modifier: precisionModifier("timestamp", "with", roundTimestamp),
});

export const interval = defineType<Interval>({
  oid: 1186,
  arrayOid: 1187,
  name: "interval",
  category: "T",
  preferred: true,
  length: 16,
  representation: "object",
  textIo: "stable",
  parse: parseInterval,
  format: (value, environment) => formatInterval(value, environment.settings.intervalStyle),
  receive(bytes) {
    const months = expectLength(bytes, 16).readInt32BE(12);
    const value = { months, days: bytes.readInt32BE(8), micros: receiveInt8(bytes.subarray(0, 8)) };
    return extremeSign(value) === 0 ? value : infiniteInterval(months);
  },
  send: ({ months, days, micros }) =>
    Buffer.concat([sendMicros(micros), sendInt4(clampToInt4(days)), sendInt4(clampToInt4(months))]),
  ordering: {
    compare: (left, right) => integerOrdering.compare(spanOf(left), spanOf(right)),
    encodeKey: (value) => encodeIntegerKey(spanOf(value)),
    hashKey: spanOf,
  },
  modifier: intervalModifier,
});
