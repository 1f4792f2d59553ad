// Functions that change how another runs. Each takes that one's signature as its first argument, so SQL must not be
// able to name them.
import { folding } from "../aggregates/folding.js";
import { orderingOf } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import {
  aggregate,
  functionWithSignature,
  scalar,
  type AggregateFunction,
  type CallSite,
  type ScalarFunction,
  type Volatility,
} from "../core/function.js";
import type { Value } from "../core/value.js";
import { float8 } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { any, anyelement } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { inGoogleSql } from "./declare.js";

/** The site as the wrapped function sees it. */
const after = (count: number, { argTypes, returnType, constants }: CallSite): CallSite => ({
  argTypes: argTypes.slice(count),
  returnType,
  constants: constants.slice(count),
});

/** Class 22 is that of errors about values. A limit, a cancel or a missing privilege is never hidden. */
export function unlessInvalid<Result>(compute: () => Result): Result | null {
  try {
    return compute();
  } catch (error) {
    if (error instanceof SqlError && error.code.startsWith("22")) return null;
    throw error;
  }
}

function safely(volatility: Volatility): ScalarFunction {
  return scalar({
    schema: "internal",
    name: `safely_${volatility}`,
    args: [text, any],
    variadic: true,
    strict: false,
    returns: any,
    volatility,
    bind(site) {
      const fn = functionWithSignature(site.constants[0] as string) as ScalarFunction;
      const { run } = fn.bind(after(1, site));
      return {
        run(_signature, ...values: Value[]) {
          return fn.strict && values.includes(null) ? null : unlessInvalid(() => run.apply(this, values));
        },
      };
    },
  });
}

/** `SAFE.f(…)`, by the volatility of `f`. */
export const SAFELY = {
  immutable: safely("immutable"),
  stable: safely("stable"),
  volatile: safely("volatile"),
};

interface Extreme {
  key: Value;
  state: unknown;
}

/** `f(… HAVING MAX key)`. After the signature come 1 for MAX or -1 for MIN, the key, and the arguments of `f`. */
export const havingExtreme = aggregate({
  schema: "internal",
  name: "having_extreme",
  args: [text, int4, any],
  variadic: true,
  strict: false,
  returns: any,
  bind(site) {
    const fn = functionWithSignature(site.constants[0] as string) as AggregateFunction;
    const inner = fn.bind(after(3, site));
    const { compare } = orderingOf(site.argTypes[2]);
    return {
      start: (): Extreme => ({ key: null, state: inner.start() }),
      step(extreme: Extreme, _signature, sign, key: Value, ...values: Value[]) {
        if (key === null) return extreme;
        const order = extreme.key === null ? 1 : sign! * compare(key, extreme.key);
        if (order > 0) Object.assign(extreme, { key, state: inner.start() });
        if (order >= 0 && !(fn.strict && values.includes(null)))
          extreme.state = inner.step.call(this, extreme.state, ...values);
        return extreme;
      },
      finish({ state }: Extreme) {
        return inner.finish.call(this, state);
      },
    };
  },
});

aggregate({ ...inGoogleSql, name: "$float_min", args: [float8], returns: float8, ...folding(Math.min) });

scalar({
  ...inGoogleSql,
  name: "$raise",
  args: [text, anyelement],
  returns: anyelement,
  strict: false,
  volatility: "stable",
  run(message) {
    throw new SqlError(SqlState.dataException, message ?? "ERROR() was called with NULL");
  },
});
