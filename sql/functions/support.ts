// The building blocks of PostgreSQL's own aggregates, which users name in CREATE AGGREGATE.
import { addToSpread } from "../aggregates/statistics.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer } from "../core/value.js";
import { decimal, divide } from "../numeric/decimal.js";
import { addExact } from "../numeric/exact.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4, float8 } from "../types/float.js";
import { checkInt8, int2, int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { bpchar, text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { pure } from "./declare.js";

for (const type of [int2, int4, int8, float4, float8, numeric, text, bpchar] as SqlType[]) {
  const { compare } = type.ordering!;
  const prefix = type.length < 0 ? `${type.name}_` : type.name;
  pure(`${prefix}larger`, [type, type], type, (a, b) => (compare(a, b) > 0 ? a : b));
  pure(`${prefix}smaller`, [type, type], type, (a, b) => (compare(a, b) < 0 ? a : b));
  pure(type === numeric ? "numeric_cmp" : `bt${type.name}cmp`, [type, type], int4, (a, b) =>
    Math.sign(compare(a, b)),
  );
}

pure("booland_statefunc", [bool, bool], bool, (a, b) => a && b);
pure("boolor_statefunc", [bool, bool], bool, (a, b) => a || b);

function stateOf<T>({ elements }: SqlArray, length: number): T[] {
  if (elements.length === length && !elements.includes(null)) return elements as T[];
  throw invalidParameter(`expected an array of ${length} numbers`);
}

for (const type of [int2, int4]) {
  scalar({
    name: `${type.name}_sum`,
    args: [int8, type],
    returns: int8,
    strict: false,
    run: (sum, value) => (sum === null || value === null ? (sum ?? value) : checkInt8(addExact(sum, value))),
  });
  pure(`${type.name}_avg_accum`, [arrayOf(int8), type], arrayOf(int8), (state, value) => {
    const [count, sum] = stateOf<Integer>(state, 2);
    return makeArray([addExact(count, 1), addExact(sum, value)]);
  });
}

pure("int8_avg", [arrayOf(int8)], numeric, (state) => {
  const [count, sum] = stateOf<Integer>(state, 2);
  return count === 0 ? null : divide(decimal(sum), decimal(count));
});

for (const type of [float4, float8]) {
  pure(`${type.name}_accum`, [arrayOf(float8), type], arrayOf(float8), (state, value) => {
    const [count, sum, squares] = stateOf<number>(state, 3);
    const spread = { count, sum, squares };
    addToSpread(spread, value);
    return makeArray(Object.values(spread));
  });
}

pure("float8_avg", [arrayOf(float8)], float8, (state) => {
  const [count, sum] = stateOf<number>(state, 3);
  return count === 0 ? null : sum / count;
});
