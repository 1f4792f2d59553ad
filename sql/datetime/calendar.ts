// The proleptic Gregorian calendar. A day is counted from 2000-01-01, and the year before 1 is 0 (1 BC).

export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

export const DAYS_PER_400_YEARS = 146_097;
export const JULIAN_DAY_OF_EPOCH = 2_451_545;
export const UNIX_EPOCH_DAY = -10_957;

/** Counting years from March puts the leap day last. 2000-03-01 begins a 400-year cycle. */
const FIRST_OF_MARCH = 60;

export const MONTH_NAMES: readonly string[] =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAY_NAMES: readonly string[] =
  "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** The remainder that is never negative. */
export const floorMod = (value: number, divisor: number): number =>
  value - Math.floor(value / divisor) * divisor;

export const isLeapYear = (year: number): boolean => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

export function daysInMonth(year: number, month: number): number {
  if (month === 2) return isLeapYear(year) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

export function dayOfCivil(year: number, month: number, day: number): number {
  const years = (month > 2 ? year : year - 1) - 2000;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  const monthsFromMarch = month > 2 ? month - 3 : month + 9;
  return FIRST_OF_MARCH + years * 365 + leapDays + (((153 * monthsFromMarch + 2) / 5) | 0) + day - 1;
}

export function civilOfDay(days: number): CivilDate {
  const cycle = Math.floor((days - FIRST_OF_MARCH) / DAYS_PER_400_YEARS);
  const dayOfCycle = (days - FIRST_OF_MARCH - cycle * DAYS_PER_400_YEARS) | 0;
  const leapDays = ((dayOfCycle / 1460) | 0) - ((dayOfCycle / 36_524) | 0) + ((dayOfCycle / 146_096) | 0);
  const yearOfCycle = ((dayOfCycle - leapDays) / 365) | 0;
  const dayFromMarch = dayOfCycle - (365 * yearOfCycle + (yearOfCycle >> 2) - ((yearOfCycle / 100) | 0));
  const monthsFromMarch = ((5 * dayFromMarch + 2) / 153) | 0;
  return {
    year: (2000 + cycle * 400 + yearOfCycle + (monthsFromMarch < 10 ? 0 : 1)) | 0,
    month: monthsFromMarch < 10 ? monthsFromMarch + 3 : monthsFromMarch - 9,
    day: dayFromMarch - (((153 * monthsFromMarch + 2) / 5) | 0) + 1,
  };
}

/** Keeps the day of the month, or takes the last day of a month that is too short. */
export function addMonths(days: number, months: number): number {
  const date = civilOfDay(days);
  const count = date.year * 12 + date.month - 1 + months;
  const year = Math.floor(count / 12);
  const month = count - year * 12 + 1;
  return dayOfCivil(year, month, Math.min(date.day, daysInMonth(year, month)));
}

/** Sunday is 0. */
export const weekdayOf = (days: number): number => floorMod(days + 6, 7);
/** Monday is 1, and Sunday 7. */
export const isoWeekdayOf = (days: number): number => weekdayOf(days) || 7;
export const mondayOf = (days: number): number => days - isoWeekdayOf(days) + 1;
export const dayOfYear = (days: number): number => days - dayOfCivil(civilOfDay(days).year, 1, 1) + 1;

/** An ISO week belongs to the year that has its Thursday. */
export const isoYearOf = (days: number): number => civilOfDay(mondayOf(days) + 3).year;
export const isoYearStart = (year: number): number => mondayOf(dayOfCivil(year, 1, 4));
export const isoDayOfYear = (days: number): number => days - isoYearStart(isoYearOf(days)) + 1;
export const isoWeekOf = (days: number): number => Math.ceil(isoDayOfYear(days) / 7);

/** The year as people write it, without its era. */
export const yearOfEra = (year: number): number => (year > 0 ? year : 1 - year);

/** Which century or other period of `size` years a year is in. What comes before the first is -1, not 0. */
export const periodOfYear = (year: number, size: number): number =>
  year > 0 ? Math.ceil(year / size) : -Math.ceil((1 - year) / size);
