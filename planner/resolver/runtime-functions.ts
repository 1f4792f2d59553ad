// Internal functions for the syntax that has neither a plan node nor a function that SQL could name.
import { orderingOf } from "../../sql/core/comparison.js";
import { SqlError } from "../../sql/core/errors.js";
import {
  aggregate,
  functionWithSignature,
  scalar,
  tableFunction,
  type ScalarFunction,
} from "../../sql/core/function.js";
import type { Row, Value } from "../../sql/core/value.js";
import { makeArray, type SqlArray } from "../../sql/types/array.js";
import { bool } from "../../sql/types/boolean.js";
import { any, anyelement } from "../../sql/types/pseudo.js";
import { record } from "../../sql/types/record.js";
import { text } from "../../sql/types/text.js";
import type { Expr } from "../plan/expr.js";
import { call, constant } from "./build.js";

const internal = { schema: "internal", strict: false } as const;

function extreme(name: string, sign: number): ScalarFunction {
  return scalar({
    ...internal,
    name,
    args: [anyelement],
    variadic: true,
    returns: anyelement,
    bind({ returnType }) {
      const ordering = orderingOf(returnType);
      const better = (best: Value, value: Value): Value =>
        best === null || (value !== null && sign * ordering.compare(value, best) > 0) ? value : best;
      return { run: (...values: Value[]) => values.reduce(better) };
    },
  });
}

export const greatest = extreme("greatest", 1);
export const least = extreme("least", -1);

export const allFieldsNull = scalar({
  ...internal,
  name: "all_fields_null",
  args: [record],
  returns: bool,
  run: (row) => row === null || row.every((field) => field === null),
});

export const noFieldNull = scalar({
  ...internal,
  name: "no_field_null",
  args: [record],
  returns: bool,
  run: (row) => row !== null && !row.includes(null),
});

/** Gives the value unless the condition is false. The rest are the error's SQLSTATE, message, schema, type and constraint. */
export const requireThat = scalar({
  ...internal,
  name: "require",
  args: [anyelement, bool, text, text, text, text, text],
  returns: anyelement,
  run(value, condition, code, message, schema, dataType, constraint) {
    if (condition !== false) return value;
    throw new SqlError(code!, message!, {
      schema: schema ?? undefined,
      dataType: dataType ?? undefined,
      constraint: constraint ?? undefined,
    });
  },
});

/** `f(…, VARIADIC array)`. The arguments are f's signature, its fixed arguments, and the array. */
function spreading(volatility: "immutable" | "stable", needsSession: boolean): ScalarFunction {
  return scalar({
    ...internal,
    name: `spread_${needsSession ? "in_session" : volatility}`,
    args: [text, any],
    variadic: true,
    returns: any,
    volatility,
    needsSession,
    bind({ argTypes, returnType, constants }) {
      const fn = functionWithSignature(constants[0] as string) as ScalarFunction;
      const fixedTypes = argTypes.slice(1, -1);
      const element = argTypes.at(-1)!.element!;
      return {
        run(_signature, ...given: Value[]) {
          const array = given.pop() as SqlArray | null;
          if (array === null && fn.name !== "format") return null; // format alone takes a NULL array for an empty one.
          const elements = array?.elements ?? [];
          const values = [...given, ...elements];
          if (fn.strict && values.includes(null)) return null;
          const site = {
            argTypes: [...fixedTypes, ...elements.map(() => element)],
            returnType,
            constants: [],
          };
          return fn.bind(site).run.apply(this, values);
        },
      };
    },
  });
}

const [spreadImmutable, spreadStable, spreadInSession] = [
  spreading("immutable", false),
  spreading("stable", false),
  spreading("stable", true),
];

export function spreadVariadic(fn: ScalarFunction): ScalarFunction {
  if (fn.needsSession) return spreadInSession;
  return fn.volatility === "immutable" ? spreadImmutable : spreadStable;
}

/** Lets a value stand in FROM beside set-returning functions. */
export const singleRow = tableFunction({
  ...internal,
  name: "single_row",
  args: [anyelement],
  returns: anyelement,
  run: (value) => [value],
});

/** Gathers a group's arguments as an array of rows. */
export const collectRows = aggregate({
  ...internal,
  name: "collect_rows",
  args: [any],
  variadic: true,
  returns: any,
  start: (): Row[] => [],
  step(rows: Row[], ...row: Value[]) {
    rows.push(row);
    return rows;
  },
  merge: (rows, others) => rows.concat(others),
  finish: (rows) => makeArray([...rows]),
});

/** `value`, or the error if `condition` is false. */
export function demanding(value: Expr, condition: Expr, code: string, message: string): Expr {
  const details = [code, message, null, null, null].map((detail) => constant(text, detail));
  return call(requireThat, [value, condition, ...details], value.type);
}
