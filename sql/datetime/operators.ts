// The arithmetic operators of the date and time types, and the functions and aggregates that add and subtract.
import { defineContinuousPercentile } from "../aggregates/ordered-sets.js";
import type { Environment } from "../core/environment.js";
import { aggregate, scalar, tableFunction, type Volatility } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { addExact } from "../numeric/exact.js";
import { float8 } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import {
  addDays,
  addInterval,
  addToTime,
  ageBetween,
  elapsedBetween,
  subtractInterval,
} from "./arithmetic.js";
import {
  checkedTimestamp,
  dayOf,
  isInfinite,
  midnightOf,
  overflow,
  type Timestamp,
  type TimeWithZone,
} from "./instant.js";
import {
  addIntervals,
  divideInterval,
  isInfiniteInterval,
  justifyDays,
  justifyHours,
  justifyInterval,
  multiplyInterval,
  negateInterval,
  spanOf,
  subtractIntervals,
  ZERO_INTERVAL,
  type Interval,
} from "./interval.js";
import { date, interval, time, timestamp, timestamptz, timetz, utcTimeOf } from "./types.js";
import { requireZone, sessionZone, UTC } from "./zones.js";
import type { Zone } from "./zones/zone.js";

type Defined = NonNullable<Value>;

/** `names` are the function's and, if the operator commutes, that of the one with its arguments swapped. */
function defineOperator<Left extends Defined, Right extends Defined, Result extends Defined>(
  [name, swappedName]: readonly string[],
  [left, operator, right, returns]: readonly [SqlType<Left>, string, SqlType<Right>, SqlType<Result>],
  run: (this: Environment, left: Left, right: Right) => Result,
  volatility: Volatility = "immutable",
): void {
  const common = { operator, volatility, returns: returns as SqlType };
  scalar({ ...common, name, args: [left as SqlType, right as SqlType], run: run as never });
  if (!swappedName) return;
  scalar({
    ...common,
    name: swappedName,
    args: [right as SqlType, left as SqlType],
    run(second, first) {
      return run.call(this, first as Left, second as Right);
    },
  });
}

const atTime = (day: number, micros: number): Timestamp =>
  isInfinite(day) ? day : checkedTimestamp(addExact(midnightOf(day), micros));
const atZonedTime = (day: number, value: TimeWithZone): Timestamp => atTime(day, utcTimeOf(value));

defineOperator(["date_pli", "integer_pl_date"], [date, "+", int4, date], addDays);
defineOperator(["date_mii"], [date, "-", int4, date], (day, days) => addDays(day, -days));
defineOperator(["date_mi"], [date, "-", date, int4], (left, right) => {
  if (isInfinite(left) || isInfinite(right)) throw overflow("cannot subtract infinite dates");
  return left - right;
});
defineOperator(["datetime_pl", "timedate_pl"], [date, "+", time, timestamp], atTime);
defineOperator(["datetimetz_pl", "timetzdate_pl"], [date, "+", timetz, timestamptz], atZonedTime);
defineOperator(["date_pl_interval", "interval_pl_date"], [date, "+", interval, timestamp], (day, span) =>
  addInterval(midnightOf(day), span, UTC),
);
defineOperator(["date_mi_interval"], [date, "-", interval, timestamp], (day, span) =>
  subtractInterval(midnightOf(day), span, UTC),
);

scalar({ name: "timestamp", args: [date, time], returns: timestamp, run: atTime });
scalar({ name: "timestamptz", args: [date, timetz], returns: timestamptz, run: atZonedTime });
scalar({
  name: "timestamptz",
  args: [date, time],
  returns: timestamptz,
  volatility: "stable",
  run(day, micros) {
    return sessionZone(this).fromLocal(atTime(day, micros));
  },
});

defineOperator(["time_pl_interval", "interval_pl_time"], [time, "+", interval, time], (micros, span) =>
  addToTime(micros, span, 1),
);
defineOperator(["time_mi_interval"], [time, "-", interval, time], (micros, span) =>
  addToTime(micros, span, -1),
);
defineOperator(["time_mi_time"], [time, "-", time, interval], (left, right) => ({
  months: 0,
  days: 0,
  micros: left - right,
}));
defineOperator(
  ["timetz_pl_interval", "interval_pl_timetz"],
  [timetz, "+", interval, timetz],
  (value, span) => ({
    time: addToTime(value.time, span, 1),
    offset: value.offset,
  }),
);
defineOperator(["timetz_mi_interval"], [timetz, "-", interval, timetz], (value, span) => ({
  time: addToTime(value.time, span, -1),
  offset: value.offset,
}));

defineOperator(["interval_pl"], [interval, "+", interval, interval], addIntervals);
defineOperator(["interval_mi"], [interval, "-", interval, interval], subtractIntervals);
defineOperator(["interval_mul", "mul_d_interval"], [interval, "*", float8, interval], multiplyInterval);
defineOperator(["interval_div"], [interval, "/", float8, interval], divideInterval);
scalar({ name: "interval_um", operator: "-", args: [interval], returns: interval, run: negateInterval });
scalar({ name: "justify_hours", args: [interval], returns: interval, run: justifyHours });
scalar({ name: "justify_days", args: [interval], returns: interval, run: justifyDays });
scalar({ name: "justify_interval", args: [interval], returns: interval, run: justifyInterval });

function* series(start: Timestamp, stop: Timestamp, step: Interval, zone: Zone): Iterable<Timestamp> {
  const direction = spanOf(step);
  if (direction === 0) throw invalidParameter("step size cannot equal zero");
  if (isInfiniteInterval(step)) throw invalidParameter("step size cannot be infinite");
  for (
    let value = start;
    direction > 0 ? value <= stop : value >= stop;
    value = addInterval(value, step, zone)
  ) {
    yield value;
  }
}

function defineTimestampArithmetic(
  type: SqlType<Timestamp>,
  volatility: Volatility,
  zoneOf: (environment: Environment) => Zone,
): void {
  function add(this: Environment, value: Timestamp, span: Interval): Timestamp {
    return addInterval(value, span, zoneOf(this));
  }
  function subtract(this: Environment, value: Timestamp, span: Interval): Timestamp {
    return subtractInterval(value, span, zoneOf(this));
  }
  const { name } = type;
  defineOperator(
    [`${name}_pl_interval`, `interval_pl_${name}`],
    [type, "+", interval, type],
    add,
    volatility,
  );
  defineOperator([`${name}_mi_interval`], [type, "-", interval, type], subtract, volatility);
  defineOperator([`${name}_mi`], [type, "-", type, interval], elapsedBetween);
  scalar({
    name: "age",
    args: [type, type],
    returns: interval,
    run(left, right) {
      return ageBetween(left, right, zoneOf(this));
    },
  });
  scalar({
    name: "age",
    args: [type],
    returns: interval,
    volatility: "stable",
    run(value) {
      const today = midnightOf(dayOf(sessionZone(this).toLocal(this.transactionStart)));
      return ageBetween(zoneOf(this).fromLocal(today), value, zoneOf(this));
    },
  });
  tableFunction({
    name: "generate_series",
    args: [type, type, interval],
    returns: type,
    volatility,
    run(start, stop, step) {
      return series(start, stop, step, zoneOf(this));
    },
  });
}

defineTimestampArithmetic(timestamp, "immutable", () => UTC);
defineTimestampArithmetic(timestamptz, "stable", sessionZone);

tableFunction({
  name: "generate_series",
  args: [timestamptz, timestamptz, interval, text],
  returns: timestamptz,
  run(start, stop, step, zone) {
    return series(start, stop, step, requireZone(zone, this));
  },
});

for (const [name, move] of [
  ["date_add", addInterval],
  ["date_subtract", subtractInterval],
] as const) {
  function run(this: Environment, value: Timestamp, span: Interval, zone?: string): Timestamp {
    return move(value, span, zone === undefined ? sessionZone(this) : requireZone(zone, this));
  }
  scalar({ name, args: [timestamptz, interval], returns: timestamptz, volatility: "stable", run });
  scalar({ name, args: [timestamptz, interval, text], returns: timestamptz, run });
}

interface IntervalTotal {
  readonly count: number;
  readonly sum: Interval;
}

const totalling = {
  args: [interval],
  returns: interval,
  start: (): IntervalTotal => ({ count: 0, sum: ZERO_INTERVAL }),
  step: ({ count, sum }: IntervalTotal, value: Interval) => ({
    count: count + 1,
    sum: addIntervals(sum, value),
  }),
  merge: (total: IntervalTotal, other: IntervalTotal) => ({
    count: total.count + other.count,
    sum: addIntervals(total.sum, other.sum),
  }),
} as const;

aggregate({ ...totalling, name: "sum", finish: ({ count, sum }) => (count === 0 ? null : sum) });
aggregate({
  ...totalling,
  name: "avg",
  finish: ({ count, sum }) => (count === 0 ? null : divideInterval(sum, count)),
});

defineContinuousPercentile(interval, (low, high, share) =>
  addIntervals(low, multiplyInterval(subtractIntervals(high, low), share)),
);
