// generate_series for numbers.
import { tableFunction } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import type { Integer } from "../../core/value.js";
import { add, compareDecimals, isFinite, isNan, ONE, signOf, type Decimal } from "../../numeric/decimal.js";
import { addExact } from "../../numeric/exact.js";
import { int4, int8 } from "../../types/integer.js";
import { numeric } from "../../types/numeric.js";
import { invalidParameter } from "../../types/value-errors.js";

const zeroStep = (): Error => invalidParameter("step size cannot equal zero");

/** V8 inlines this iterator into the loop that drains it, which it cannot do for a generator. */
class IntegerSeries implements IterableIterator<Integer> {
  #next: Integer;

  constructor(
    start: Integer,
    readonly stop: Integer,
    readonly step: Integer,
  ) {
    if (step === 0) throw zeroStep();
    this.#next = start;
  }

  next(): IteratorResult<Integer> {
    const value = this.#next;
    this.#next = addExact(value, this.step);
    return { value, done: this.step > 0 ? value > this.stop : value < this.stop } as IteratorResult<Integer>;
  }

  [Symbol.iterator](): this {
    return this;
  }
}

const integerSeries = (start: Integer, stop: Integer, step: Integer = 1): IntegerSeries =>
  new IntegerSeries(start, stop, step);

for (const type of [int4, int8] as SqlType<Integer>[]) {
  tableFunction({ name: "generate_series", args: [type, type], returns: type, run: integerSeries });
  tableFunction({ name: "generate_series", args: [type, type, type], returns: type, run: integerSeries });
}

function* numericSeries(start: Decimal, stop: Decimal, step = ONE): Iterable<Decimal> {
  for (const [role, value] of Object.entries({ "start value": start, "stop value": stop, "step size": step }))
    if (!isFinite(value)) throw invalidParameter(`${role} cannot be ${isNan(value) ? "NaN" : "infinity"}`);
  if (step.unscaled === 0) throw zeroStep();
  for (let value = start; compareDecimals(value, stop) * signOf(step) <= 0; value = add(value, step))
    yield value;
}

tableFunction({ name: "generate_series", args: [numeric, numeric], returns: numeric, run: numericSeries });
tableFunction({
  name: "generate_series",
  args: [numeric, numeric, numeric],
  returns: numeric,
  run: numericSeries,
});
