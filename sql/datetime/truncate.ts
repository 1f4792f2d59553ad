// date_trunc and date_bin.
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import { remainderExact, subtractExact } from "../numeric/exact.js";
import { text } from "../types/text.js";
import { bindByUnit, chooseByUnit, mapUnits, type ByUnit, type UnitAction } from "./by-unit.js";
import { civilOfDay, dayOfCivil, floorMod, mondayOf } from "./calendar.js";
import {
  checkedTimestamp,
  dayOf,
  isInfinite,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  overflow,
  timeOf,
  timestampOf,
  type Timestamp,
} from "./instant.js";
import { fitsInt8, intervalOverflow, isInfiniteInterval, spanOf, type Interval } from "./interval.js";
import { interval, timestamp, timestamptz } from "./types.js";
import { requireZone, sessionZone, UTC } from "./zones.js";
import type { Zone } from "./zones/zone.js";

const MICROS_IN: ByUnit<number> = {
  microsecond: 1,
  millisecond: 1000,
  second: MICROS_PER_SECOND,
  minute: MICROS_PER_MINUTE,
  hour: MICROS_PER_HOUR,
};

const MONTHS_IN: ByUnit<number> = {
  month: 1,
  quarter: 3,
  year: 12,
  decade: 120,
  century: 1200,
  millennium: 12_000,
};

/** Decades begin with years that end in 0, but centuries and millennia with those that end in 1. */
function startOfMonths(size: number): (day: number) => number {
  const firstYear = size >= 1200 ? 1 : 0;
  return (day) => {
    const { year, month } = civilOfDay(day);
    const passed = (year - firstYear) * 12 + month - 1;
    const start = passed - floorMod(passed, size);
    return dayOfCivil(firstYear + Math.floor(start / 12), floorMod(start, 12) + 1, 1);
  };
}

const FIRST_DAY_OF: ByUnit<(day: number) => number> = {
  day: (day) => day,
  week: mondayOf,
  ...mapUnits(MONTHS_IN, startOfMonths),
};

/** Within a day the offset stays as it is. A day or longer starts at midnight on the zone's clocks. */
const TRUNCATIONS: ByUnit<(value: Timestamp, zone: Zone) => Timestamp> = {
  ...mapUnits(
    MICROS_IN,
    (size) => (value: Timestamp, zone: Zone) =>
      isInfinite(value) ? value : subtractExact(value, floorMod(timeOf(zone.toLocal(value)), size)),
  ),
  ...mapUnits(
    FIRST_DAY_OF,
    (firstDay) => (value: Timestamp, zone: Zone) =>
      isInfinite(value) ? value : zone.fromLocal(timestampOf(firstDay(dayOf(zone.toLocal(value))), 0)),
  ),
};

scalar({
  name: "date_trunc",
  args: [text, timestamp],
  returns: timestamp,
  bind: bindByUnit(mapUnits(TRUNCATIONS, (truncate) => (value: Timestamp) => truncate(value, UTC))),
});

scalar({
  name: "date_trunc",
  args: [text, timestamptz],
  returns: timestamptz,
  volatility: "stable",
  bind: bindByUnit(
    mapUnits(TRUNCATIONS, (truncate): UnitAction<Timestamp, Timestamp> => {
      return (value, environment) => truncate(value, sessionZone(environment));
    }),
  ),
});

scalar({
  name: "date_trunc",
  args: [text, timestamptz, text],
  returns: timestamptz,
  run(unit, value, zone) {
    return chooseByUnit(TRUNCATIONS, unit, timestamptz)(value, requireZone(zone, this));
  },
});

const INTERVAL_TRUNCATIONS: ByUnit<(value: Interval) => Interval> = {
  ...mapUnits(MICROS_IN, (size) => ({ months, days, micros }: Interval) => ({
    months,
    days,
    micros: subtractExact(micros, remainderExact(micros, size)),
  })),
  day: ({ months, days }) => ({ months, days, micros: 0 }),
  ...mapUnits(MONTHS_IN, (size) => ({ months }: Interval) => ({
    months: months - (months % size),
    days: 0,
    micros: 0,
  })),
};

scalar({
  name: "date_trunc",
  args: [text, interval],
  returns: interval,
  bind: bindByUnit(
    mapUnits(
      INTERVAL_TRUNCATIONS,
      (truncate) => (value: Interval) => (isInfiniteInterval(value) ? value : truncate(value)),
    ),
  ),
});

function bin(stride: Interval, value: Timestamp, origin: Timestamp): Timestamp {
  if (isInfinite(value)) return value;
  if (isInfinite(origin)) throw overflow("origin out of range");
  if (isInfiniteInterval(stride)) throw overflow("timestamps cannot be binned into infinite intervals");
  if (stride.months !== 0) {
    const message = "timestamps cannot be binned into intervals containing months or years";
    throw new SqlError(SqlState.featureNotSupported, message);
  }
  const width = spanOf(stride);
  const elapsed = subtractExact(value, origin);
  if (!fitsInt8(width) || !fitsInt8(elapsed)) throw intervalOverflow();
  if (width <= 0) throw overflow("stride must be greater than zero");
  const excess = remainderExact(elapsed, width);
  return checkedTimestamp(subtractExact(subtractExact(value, excess), excess < 0 ? width : 0));
}

for (const type of [timestamp, timestamptz]) {
  scalar({ name: "date_bin", args: [interval, type, type], returns: type, run: bin });
}
