// Comparing as GoogleSQL does: NaN is neither equal to, above nor below anything, though it wins MIN and MAX alike,
// and two STRUCTs are equal as the AND of their fields' equalities is.
import { orderingOf } from "../core/comparison.js";
import { scalar, type Comparison, type ScalarFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { float8 } from "../types/float.js";
import { anyelement } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { define, inGoogleSql } from "./declare.js";

export const isFloat = (type: SqlType): boolean => type.representation === "float";

export function equalityOf(type: SqlType): (left: Value, right: Value) => boolean | null {
  const fields = type.fields?.map((field) => equalityOf(field.type));
  const { compare } = orderingOf(type, "=");
  return (left, right) => {
    if (left === null || right === null) return null;
    if (!fields) return isFloat(type) ? left === right : compare(left, right) === 0;
    const tests = fields.map((equal, index) => equal((left as Row)[index], (right as Row)[index]));
    return tests.includes(false) ? false : tests.includes(null) ? null : true;
  };
}

/** Gives the greater of two values if `sign` is 1, and the lesser if -1. It passes over NULL. */
export function extremeOf(type: SqlType, sign: number): (best: Value, value: Value) => Value {
  const { compare } = orderingOf(type);
  return (best, value) => {
    if (value === null || Number.isNaN(best)) return best;
    return best === null || Number.isNaN(value) || sign * compare(value, best) > 0 ? value : best;
  };
}

export const FLOAT_COMPARISONS: Readonly<Record<Comparison, ScalarFunction>> = {
  "=": define("$equal", [float8, float8], bool, (left, right) => left === right),
  "<>": define("$not_equal", [float8, float8], bool, (left, right) => left !== right),
  "<": define("$less", [float8, float8], bool, (left, right) => left < right),
  "<=": define("$less_or_equal", [float8, float8], bool, (left, right) => left <= right),
  ">": define("$greater", [float8, float8], bool, (left, right) => left > right),
  ">=": define("$greater_or_equal", [float8, float8], bool, (left, right) => left >= right),
};

export const structEqual = scalar({
  schema: "internal",
  name: "struct_equal",
  args: [record, record],
  returns: bool,
  bind: ({ argTypes }) => ({ run: equalityOf(argTypes[0]) }),
});

/** Sorted by before the float itself, it puts NaN before every number. */
export const isNumber = define("$is_number", [float8], bool, (value) => !Number.isNaN(value));

for (const [name, sign] of Object.entries({ $least: -1, $greatest: 1 })) {
  scalar({
    ...inGoogleSql,
    name,
    args: [anyelement],
    variadic: true,
    returns: anyelement,
    bind({ returnType }) {
      const better = extremeOf(returnType, sign);
      return { run: (...values: Value[]) => values.reduce(better) };
    },
  });
}
