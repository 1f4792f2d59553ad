import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { civilOfDay, dayOfCivil, UNIX_EPOCH_DAY, weekdayOf } from "./calendar.js";
import { dayOf, MICROS_PER_DAY, timeOf, timestampOf } from "./instant.js";
import { timestamptz } from "./types.js";
import { zoneNamed } from "./zones.js";

const seeded = { seed: 1, numRuns: 500 };

test("the calendar agrees with JavaScript's, before the year 1 too", () => {
  const property = fc.property(fc.integer({ min: -2_400_000, max: 90_000_000 }), (days) => {
    const date = new Date((days - UNIX_EPOCH_DAY) * 86_400_000);
    const { year, month, day } = civilOfDay(days);
    expect([year, month - 1, day, weekdayOf(days)]).toEqual([
      date.getUTCFullYear(),
      date.getUTCMonth(),
      date.getUTCDate(),
      date.getUTCDay(),
    ]);
    expect(dayOfCivil(year, month, day)).toBe(days);
  });
  fc.assert(property, seeded);
});

test("a timestamp splits exactly on both sides of the change from number to bigint", () => {
  for (const day of [-104_250, -104_249, -1, 0, 104_248, 104_249, 104_250, 100_000_000]) {
    for (const time of [0, 1, MICROS_PER_DAY - 1]) {
      const timestamp = timestampOf(day, time);
      expect([dayOf(timestamp), timeOf(timestamp)]).toEqual([day, time]);
      expect(typeof timestamp === "number").toBe(Number.isSafeInteger(Number(timestamp)));
    }
  }
});

test("the fast path for ISO input gives what the general reader gives", () => {
  const environment = {
    ...DEFAULT_ENVIRONMENT,
    settings: { ...DEFAULT_ENVIRONMENT.settings, timeZone: "Europe/Lisbon" },
  };
  const dates = fc.date({ min: new Date("0001-01-02"), max: new Date("9999-12-30"), noInvalidDate: true });
  const property = fc.property(dates, fc.constantFrom("", "Z", "-08", "+05:45", "123"), (date, ending) => {
    const text = date.toISOString().replace("Z", ending);
    expect(timestamptz.parse(text, environment)).toBe(timestamptz.parse(` ${text}`, environment));
  });
  fc.assert(property, seeded);
});

test("an offset changes at the very second, also far in the future", () => {
  const zone = zoneNamed("europe/paris")!;
  for (const year of [2031, 2431, 20_031]) {
    const change = dayOfCivil(year, 3, 30) * 86_400 + 3600;
    expect([zone.offsetAt(change - 1), zone.offsetAt(change)]).toEqual([3600, 7200]);
    expect([zone.abbreviationAt(change - 1), zone.abbreviationAt(change)]).toEqual(["CET", "CEST"]);
  }
});

test("a POSIX rule gives the offsets of the zone that it describes", () => {
  const [rule, named] = [zoneNamed("AEST-10AEDT,M10.1.0,M4.1.0/3")!, zoneNamed("Australia/Sydney")!];
  const start = dayOfCivil(2020, 1, 1) * 86_400;
  const hours = Array.from({ length: 2 * 366 * 24 }, (_, hour) => start + hour * 3600);
  expect(hours.filter((instant) => rule.offsetAt(instant) !== named.offsetAt(instant))).toEqual([]);
});
