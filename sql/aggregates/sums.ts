// sum and avg, which are exact for integers and numeric, and the boolean and bitwise aggregates.
import { aggregate, type Accumulator } from "../core/function.js";
import { addDoubles, addReals } from "../functions/numbers/floats.js";
import { bitwise, INTEGER_WIDTHS } from "../functions/numbers/integers.js";
import { add, decimal, divide, ZERO } from "../numeric/decimal.js";
import { addExact } from "../numeric/exact.js";
import { bool } from "../types/boolean.js";
import { exactSum } from "../types/fixed.js";
import { float4, float8 } from "../types/float.js";
import { checkInt8, int2, int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { folding } from "./folding.js";

for (const type of [int2, int4])
  aggregate({
    name: "sum",
    args: [type],
    returns: int8,
    ...exactSum,
    finish: (sum) => sum && checkInt8(sum),
  });
aggregate({
  name: "sum",
  args: [int8],
  returns: numeric,
  ...exactSum,
  finish: (sum) => (sum === null ? null : decimal(sum)),
});
aggregate({ name: "sum", args: [numeric], returns: numeric, ...folding(add) });
aggregate({ name: "sum", args: [float4], returns: float4, ...folding(addReals) });
export const floatSum = aggregate({ name: "sum", args: [float8], returns: float8, ...folding(addDoubles) });

function averaging<T, Result>(
  zero: T,
  plus: (sum: T, value: T) => T,
  mean: (sum: T, count: number) => Result,
): Accumulator<[T], { sum: T; count: number }, Result> {
  return {
    start: () => ({ sum: zero, count: 0 }),
    step(state, value) {
      state.sum = plus(state.sum, value);
      state.count++;
      return state;
    },
    merge: (state, other) => ({ sum: plus(state.sum, other.sum), count: state.count + other.count }),
    finish: ({ sum, count }) => (count === 0 ? null : mean(sum, count)),
  };
}

const integerAverage = averaging(0, addExact, (sum, count) => divide(decimal(sum), decimal(count)));
const numericAverage = averaging(ZERO, add, (sum, count) => divide(sum, decimal(count)));
const floatAverage = averaging(0, addDoubles, (sum, count) => sum / count);

aggregate({ name: "avg", args: [numeric], returns: numeric, ...numericAverage });
for (const type of [float4, float8])
  aggregate({ name: "avg", args: [type], returns: float8, ...floatAverage });

for (const type of INTEGER_WIDTHS.keys()) {
  aggregate({ name: "avg", args: [type], returns: numeric, ...integerAverage });
  for (const [name, combine] of Object.entries(bitwise))
    aggregate({ name: `bit_${name}`, args: [type], returns: type, ...folding(combine) });
}

for (const name of ["bool_and", "every"])
  aggregate({ name, args: [bool], returns: bool, ...folding<boolean>((all, value) => all && value) });
aggregate({
  name: "bool_or",
  args: [bool],
  returns: bool,
  ...folding<boolean>((some, value) => some || value),
});
