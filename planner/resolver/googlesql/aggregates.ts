// GoogleSQL's aggregates, as PostgreSQL's with other types. IGNORE NULLS, HAVING MAX and LIMIT arrive as named arguments.
import { unsupported } from "../../../sql/core/errors.js";
import { flattenRows } from "../../../sql/googlesql/arrays.js";
import { isFloat } from "../../../sql/googlesql/comparisons.js";
import { fittedNumeric } from "../../../sql/googlesql/numbers.js";
import { havingExtreme } from "../../../sql/googlesql/wrappers.js";
import { bool } from "../../../sql/types/boolean.js";
import { bytea } from "../../../sql/types/bytea.js";
import { float4, float8 } from "../../../sql/types/float.js";
import { int4, int8 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { text } from "../../../sql/types/text.js";
import { castNode, typeNamed } from "../../parser/googlesql/nodes.js";
import { nameNode } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, choose, constant, plain } from "../build.js";
import { finishCall } from "../expressions/calls.js";
import { makeRow } from "../expressions/rows.js";
import { coerce, coerceArgument, coerceImplicitly, settle } from "../typing/coerce.js";
import { arrayTypeFor } from "./arrays.js";
import {
  argumentsOf,
  findFunction,
  invoke,
  noSignature,
  plainCall,
  respell,
  type FormCall,
} from "./forms.js";
import { asArray, widened, withDefaultType } from "./types.js";

interface AggregateCall extends FormCall {
  readonly options: ReadonlyMap<string, Expr>;
}

type AggregateForm = (site: AggregateCall, value: Expr) => Expr;

/** The library's aggregate of that name, with the call's modifiers. */
function aggregated(site: AggregateCall, name: string, ...args: Expr[]): Expr {
  const { options, syntax, uses, scope } = site;
  const inner = findFunction(site, name, args);
  if (!inner) throw noSignature(site);
  const key = options.get("$having_max") ?? options.get("$having_min");
  const sign = constant(int4, options.has("$having_max") ? 1 : -1);
  const bound = key
    ? {
        ...inner,
        fn: havingExtreme,
        args: [constant(text, inner.fn.signature), sign, settle(key, scope), ...inner.args],
      }
    : inner;
  return finishCall({ ...syntax, funcname: [nameNode(site.name)] }, bound, uses, scope);
}

function asPostgres(name: string): AggregateForm {
  return (site, value) => {
    if (site.options.size === 0) respell(site.scope, site.syntax, plainCall(site.syntax, name));
    return aggregated(site, name, value);
  };
}

function asFloat(site: AggregateCall, value: Expr): Expr {
  if (value.type.category !== "N") throw noSignature(site);
  return coerceImplicitly(value, float8, site.scope);
}

const sum: AggregateForm = (site, value) => {
  const total = aggregated(site, "sum", isFloat(value.type) ? asFloat(site, value) : value);
  if (value.type === numeric) return call(fittedNumeric, [total]);
  if (site.options.size === 0 && value.type !== float4) {
    const plainSum = plainCall(site.syntax, "sum");
    respell(
      site.scope,
      site.syntax,
      total.type === numeric ? castNode(plainSum, typeNamed("int8")) : plainSum,
    );
  }
  return total.type === numeric ? coerce(total, plain(int8), "explicit", site.scope) : total;
};

const average: AggregateForm = (site, value) => {
  if (value.type === numeric) return call(fittedNumeric, [aggregated(site, "avg", value)]);
  return aggregated(site, "avg", value.type.category === "N" ? asFloat(site, value) : value);
};

const minimum: AggregateForm = (site, value) =>
  isFloat(value.type)
    ? coerce(aggregated(site, "$float_min", asFloat(site, value)), plain(value.type), "explicit", site.scope)
    : ofBooleans("bool_and", "min")(site, value);

const ofBooleans =
  (name: string, otherwise: string): AggregateForm =>
  (site, value) =>
    asPostgres(value.type === bool ? name : otherwise)(site, value);

function collected(site: AggregateCall, value: Expr, ignoresNulls: boolean): Expr {
  const all = aggregated(site, "array_agg", value);
  const kept = ignoresNulls ? invoke(site, "$without_nulls", [all]) : all;
  const limit = site.options.get("$limit");
  return limit ? invoke(site, "$prefix", [kept, limit]) : kept;
}

const stringAggregate: AggregateForm = (site, value) => {
  const delimiter =
    site.args.at(1) ?? (value.type === bytea ? constant(bytea, Buffer.from(",")) : constant(text, ","));
  if (!site.options.has("$limit")) return aggregated(site, "string_agg", value, delimiter);
  return invoke(site, "array_to_string", [collected(site, widened(value, site.scope), true), delimiter]);
};

const statistic: AggregateForm = (site, value) => aggregated(site, site.name, asFloat(site, value));

const FORMS = new Map<string, AggregateForm>([
  ["sum", sum],
  ["avg", average],
  ["min", minimum],
  ["max", ofBooleans("bool_or", "max")],
  ["logical_and", asPostgres("bool_and")],
  ["logical_or", asPostgres("bool_or")],
  ["string_agg", stringAggregate],
  [
    "countif",
    (site, test) => {
      const counted = choose(
        coerceArgument(test, bool, "COUNTIF", site.scope),
        constant(bool, true),
        constant(bool, null),
      );
      return aggregated(site, "count", counted);
    },
  ],
  [
    "array_agg",
    (site, value) => {
      arrayTypeFor(value.type, site.syntax.location);
      return collected(site, value, site.options.has("$ignore_nulls"));
    },
  ],
  [
    "array_concat_agg",
    (site, value) => {
      if (!value.type.element || site.options.has("$limit")) throw noSignature(site);
      return call(flattenRows, [aggregated(site, "array_agg", makeRow([value]))], value.type);
    },
  ],
  ...["count", "any_value", "bit_and", "bit_or", "bit_xor"].map((name) => [name, asPostgres(name)] as const),
  ...["stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"].map(
    (name) => [name, statistic] as const,
  ),
]);

const TAKE_BOOLEANS = new Set(["countif", "logical_and", "logical_or"]);

/** Undefined unless it is a call of one of GoogleSQL's aggregates, with an argument. */
export function aggregateForm(given: FormCall): Expr | undefined {
  const { name, argNames, syntax, scope } = given;
  const form = FORMS.get(name);
  if (!form || syntax.agg_star) return undefined;
  const count = given.args.length - argNames.length;
  const options = new Map(argNames.map((option, index) => [option, given.args[count + index]]));
  const site = {
    ...given,
    args: given.args.slice(0, count),
    argNames: argNames.filter((option) => !option.startsWith("$")),
    options,
  };
  if (!name.endsWith("_agg") && options.has("$limit"))
    throw unsupported(`LIMIT in ${name.toUpperCase()}`, { location: syntax.location });
  const [value] = argumentsOf(site, 1, name === "string_agg" ? 2 : 1);
  if (name === "array_concat_agg") return form(site, asArray(value, scope));
  if (TAKE_BOOLEANS.has(name)) return form(site, value);
  return form(site, settle(name === "string_agg" ? value : withDefaultType(value, scope), scope));
}
