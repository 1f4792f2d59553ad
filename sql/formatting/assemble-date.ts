// The second half of to_date and to_timestamp: making a day, a time and a zone of the fields that were read.
import type { Environment } from "../core/environment.js";
import {
  civilOfDay,
  dayOfCivil,
  daysInMonth,
  isoYearStart,
  JULIAN_DAY_OF_EPOCH,
  type CivilDate,
} from "../datetime/calendar.js";
import { Complaints } from "../datetime/input/tokens.js";
import { MICROS_PER_SECOND, roundMicros, timeOfClock } from "../datetime/instant.js";
import { fitsInt4 } from "../datetime/interval.js";
import { FixedZone, type Zone } from "../datetime/zones/zone.js";
import type { DateTemplate } from "./date-template.js";
import { badDateText, readDateFields, type DateFields } from "./read-date.js";

function yearOf({ values, yearDigits = 4 }: DateFields): number {
  const era = values.isBc ? -1 : 1;
  const { year = 0 } = values;
  const century = (values.century ?? 0) * era;
  if (century === 0 || (year !== 0 && yearDigits > 2)) return year * era < 0 ? year * era + 1 : year * era;
  if (year === 0) return (century > 0 ? century - 1 : century) * 100 + 1;
  const withinCentury = year % 100 || 100;
  return century > 0 ? (century - 1) * 100 + withinCentury : (century + 1) * 100 - withinCentury + 1;
}

/** The date as far as years, Julian days and ISO weeks give it. */
function baseDate(fields: DateFields): CivilDate {
  const { julian, week, weekday } = fields.values;
  const date = julian ? civilOfDay(julian - JULIAN_DAY_OF_EPOCH) : { year: yearOf(fields), month: 1, day: 1 };
  if (!week || fields.calendar !== "iso") return date;
  const sinceMonday = !weekday ? 0 : weekday > 1 ? weekday - 2 : 6;
  return civilOfDay(isoYearStart(date.year) + (week - 1) * 7 + sinceMonday);
}

function dayOfFields(fields: DateFields, complaints: Complaints): number {
  const { values, calendar } = fields;
  let { year, month, day } = baseDate(fields);
  month = values.month || month;
  day = values.weekOfMonth ? (values.weekOfMonth - 1) * 7 + 1 : values.day || day;
  const dayOfYear = values.week && calendar !== "iso" ? (values.week - 1) * 7 + 1 : values.dayOfYear;
  if (dayOfYear && (month <= 1 || day <= 1)) {
    if (year === 0 && !values.isBc)
      throw badDateText("cannot calculate day of year without year information");
    const date = civilOfDay(
      (calendar === "iso" ? isoYearStart(year) : dayOfCivil(year, 1, 1)) + dayOfYear - 1,
    );
    if (calendar === "iso") ({ year, month, day } = date);
    else if (date.year !== year) throw complaints.fieldOverflow();
    else [month, day] = [month > 1 ? month : date.month, day > 1 ? day : date.day];
  }
  const exists = fitsInt4(year) && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
  if (!exists) throw complaints.fieldOverflow();
  return dayOfCivil(year, month, day);
}

function timeOfFields(
  { values, isTwelveHour, fractionDigits = -1 }: DateFields,
  complaints: Complaints,
): number {
  const { secondOfDay = 0, millis = 0, micros = 0 } = values;
  let hour = values.hour || Math.trunc(secondOfDay / 3600);
  const minute = values.minute || Math.trunc(secondOfDay / 60) % 60;
  const second = values.second || secondOfDay % 60;
  if (isTwelveHour) {
    if (hour < 1 || hour > 12) {
      throw badDateText(`hour "${hour}" is invalid for the 12-hour clock`, {
        hint: "Use the 24-hour clock, or give an hour between 1 and 12.",
      });
    }
    hour = (hour % 12) + (values.isPm ? 12 : 0);
  }
  const fraction = millis * 1000 + micros;
  const isValid = hour < 24 && minute < 60 && second < 60 && fraction < MICROS_PER_SECOND;
  if (!isValid || Math.min(hour, minute, second, fraction) < 0) throw complaints.fieldOverflow();
  return roundMicros(timeOfClock(hour, minute, second * MICROS_PER_SECOND + fraction), fractionDigits) + 0;
}

function zoneOfFields({ values, offsetSign, zone }: DateFields, complaints: Complaints): Zone | undefined {
  if (!offsetSign) return zone;
  const { offsetHours = 0, offsetMinutes = 0 } = values;
  if (offsetHours < 0 || offsetHours > 15 || offsetMinutes < 0 || offsetMinutes >= 60)
    throw complaints.offsetOverflow();
  return new FixedZone(offsetSign * (offsetHours * 3600 + offsetMinutes * 60) + 0);
}

export function readByTemplate(
  text: string,
  template: DateTemplate,
  environment: Environment,
  isStandard = false,
): { day: number; time: number; zone: Zone | undefined } {
  const fields = readDateFields(text, template, environment, isStandard);
  const complaints = new Complaints("timestamp", text);
  return {
    time: timeOfFields(fields, complaints),
    day: dayOfFields(fields, complaints),
    zone: zoneOfFields(fields, complaints),
  };
}
