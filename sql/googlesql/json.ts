// GoogleSQL's JSON is jsonb. Its functions also take JSON in a STRING, and give such text without spaces.
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Row, Value } from "../core/value.js";
import { dayOf, timeOf, type Timestamp } from "../datetime/instant.js";
import { formatInterval } from "../datetime/interval-output.js";
import { interval, timestamptz, type Interval } from "../datetime/types.js";
import { rememberLast } from "../functions/declare.js";
import { canonicalJson } from "../json/canonical.js";
import { testFor } from "../json/containment.js";
import { asText, elementAt, elementsOf, isScalar, kindOf, lastMember, membersOf } from "../json/navigate.js";
import { decodeString, encodeString, MAX_JSON_DEPTH, parseJson, type JsonBuilder } from "../json/parse.js";
import { jsonb } from "../json/types.js";
import { isWhole, round, trimScale } from "../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../numeric/formats.js";
import { messageAsJson } from "../protobuf/functions.js";
import { messageOf } from "../protobuf/types.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { float4, float8 } from "../types/float.js";
import { checkInt8, int8 } from "../types/integer.js";
import { numeric, type Decimal } from "../types/numeric.js";
import { any } from "../types/pseudo.js";
import { compareText, text } from "../types/text.js";
import { invalidParameter, outOfRange } from "../types/value-errors.js";
import { parseBoolean } from "./casts.js";
import { define, inGoogleSql } from "./declare.js";
import { formatClock, formatDate, inTimestampRange } from "./time.js";
import { unlessInvalid } from "./wrappers.js";

export type JsonPath = readonly (string | number)[];

const STEP = /\.(?:"((?:[^"\\]|\\.)*)"|([^."'[\]*]+))|\[\s*(\d+)\s*\]|\['((?:[^'\\]|\\.)*)'\]/suy;

export const parsePath = rememberLast((path: string): JsonPath => {
  const steps: (string | number)[] = [];
  for (STEP.lastIndex = 1; STEP.lastIndex < path.length || path[0] !== "$";) {
    const match = path[0] === "$" && (STEP.exec(path) as (string | undefined)[] | null);
    if (!match) throw invalidParameter(`invalid JSONPath "${path}"`);
    const [, quoted, bare, index, legacy] = match;
    steps.push(index ? Number(index) : (bare ?? (quoted ?? legacy)!.replace(/\\(.)/gs, "$1")));
  }
  return steps;
});

function stepInto(json: string | null, step: string | number): string | null {
  if (json === null || kindOf(json) !== (typeof step === "string" ? "object" : "array")) return null;
  return typeof step === "string" ? lastMember(json, step) : step < 0 ? null : elementAt(json, step);
}

const COMPACT: JsonBuilder<string> = {
  literal: (written) => written,
  number: (written) => written,
  string: (written) => written,
  array: (items) => `[${items.join(",")}]`,
  object: (keys, values) => `{${keys.map((key, index) => `${key}:${values[index]}`).join(",")}}`,
};
const SORTED: JsonBuilder<string> = {
  ...COMPACT,
  object(keys, values) {
    const order = [...keys.keys()].sort((a, b) => compareText(decodeString(keys[a]), decodeString(keys[b])));
    return COMPACT.object(
      order.map((index) => keys[index]),
      order.map((index) => values[index]),
    );
  },
};

define("$member", [jsonb, text], jsonb, stepInto);
define("$member", [jsonb, int8], jsonb, (json, index) => stepInto(json, Number(index)));

for (const type of [text, jsonb]) {
  function find(json: string, path: string): string | null {
    const steps = parsePath(path);
    return steps.reduce(stepInto, type === text ? unlessInvalid(() => parseJson(json, COMPACT)) : json);
  }
  function findElements(json: string, path: string): string[] | undefined {
    const found = find(json, path);
    return found !== null && kindOf(found) === "array" ? elementsOf(found) : undefined;
  }
  const whole = { defaults: ["$"] };
  define("json_query json_extract", [type, text], type, (json, path) => {
    const found = find(json, path);
    return type === text && found === "null" ? null : found;
  });
  define(
    "json_value json_extract_scalar",
    [type, text],
    text,
    (json, path) => {
      const found = find(json, path);
      return found !== null && isScalar(found) ? asText(found) : null;
    },
    whole,
  );
  define(
    "json_query_array json_extract_array",
    [type, text],
    arrayOf(type),
    (json, path) => {
      const elements = findElements(json, path);
      return elements ? makeArray(elements) : null;
    },
    whole,
  );
  define(
    "json_value_array json_extract_string_array",
    [type, text],
    arrayOf(text),
    (json, path) => {
      const elements = findElements(json, path);
      return elements?.every(isScalar) ? makeArray(elements.map(asText)) : null;
    },
    whole,
  );
}

function checkNumberMode(mode: string): void {
  if (mode !== "exact" && mode !== "round")
    throw invalidParameter("wide_number_mode must be 'exact' or 'round'");
}

const withNumberMode = (mode: string): { argNames: string[]; defaults: string[] } => ({
  argNames: ["json", "wide_number_mode"],
  defaults: [mode],
});

/** jsonb keeps every digit, so no number is too wide for it. */
define(
  "parse_json",
  [text, text],
  jsonb,
  (json, mode) => {
    checkNumberMode(mode);
    return canonicalJson(json);
  },
  withNumberMode("exact"),
);
define("json_type", [jsonb], text, kindOf);
define("json_contains", [jsonb, jsonb], bool, (json, part) => testFor(part)(json));

function expectKind(json: string, kind: string): string {
  if (kindOf(json) !== kind)
    throw invalidParameter(`the JSON value is not ${kind === "array" ? "an" : "a"} ${kind}`);
  return json;
}

function floatOf(json: string, mode: string, narrow: (value: number) => number): number {
  checkNumberMode(mode);
  const value = narrow(Number(expectKind(json, "number")));
  const isInexact = /^-?\d+$/.test(json) && Number.isFinite(value) && BigInt(json) !== BigInt(value);
  if (!Number.isFinite(value) || (mode === "exact" && isInexact))
    throw outOfRange(`JSON number ${json} does not fit the type`);
  return value;
}

function integerOf(json: string): Integer {
  const value = parseDecimal(expectKind(json, "number"));
  if (!isWhole(value)) throw invalidParameter("the JSON number is not an integer");
  return checkInt8(trimScale(value).unscaled);
}

function defineConversion(name: string, type: SqlType, convert: (json: string, mode: string) => Value): void {
  const each = (json: string, mode: string): SqlArray =>
    makeArray(elementsOf(expectKind(json, "array")).map((element) => convert(element, mode)));
  const [args, options] =
    type.representation === "float" ? [[jsonb, text], withNumberMode("round")] : [[jsonb], {}];
  define(name, args, type, convert, options);
  define(`${name}_array`, args, arrayOf(type), each, options);
}

defineConversion("bool", bool, (json) => expectKind(json, "boolean") === "true");
defineConversion("string", text, (json) => decodeString(expectKind(json, "string")));
defineConversion("int64", int8, integerOf);
defineConversion("float64", float8, (json, mode) => floatOf(json, mode, Number));
defineConversion("float32", float4, (json, mode) => floatOf(json, mode, Math.fround));

/** `convert` is given a string's content, or a number or boolean as it is written. */
function defineLax(name: string, type: SqlType, convert: (spelling: string, kind: string) => Value): void {
  define(`lax_${name}`, [jsonb], type, (json) =>
    isScalar(json) && json !== "null" ? unlessInvalid(() => convert(asText(json)!, kindOf(json))) : null,
  );
}

defineLax("string", text, (spelling) => spelling);
defineLax("bool", bool, (spelling, kind) =>
  kind === "number" ? Number(spelling) !== 0 : parseBoolean(spelling),
);
defineLax("float64", float8, (spelling) => float8.parse(spelling, DEFAULT_ENVIRONMENT));
defineLax("int64", int8, (spelling, kind) => {
  if (kind === "boolean") return Number(spelling === "true");
  return /\d/.test(spelling) ? checkInt8(round(parseDecimal(spelling)).unscaled) : null;
});

/** Compact, with a STRUCT's fields in their order. */
export function toJson(value: Value, type: SqlType): string {
  if (value === null) return "null";
  if (type.element)
    return COMPACT.array((value as SqlArray).elements.map((element) => toJson(element, type.element!)));
  if (type.fields) {
    const values = type.fields.map((field, index) => toJson((value as Row)[index], field.type));
    return COMPACT.object(
      type.fields.map(({ name }) => encodeString(name)),
      values,
    );
  }
  if (type === jsonb || type.name === "json") return parseJson(value as string, SORTED);
  const message = messageOf(type);
  if (message) return parseJson(messageAsJson(message, value as string, jsonb), SORTED);
  if (type === bool) return value ? "true" : "false";
  if (type === bytea) return encodeString((value as Buffer).toString("base64"));
  if (type === interval) return encodeString(formatInterval(value as Interval, "iso_8601"));
  if (type === timestamptz) {
    const timestamp = inTimestampRange(value as Timestamp);
    return encodeString(`${formatDate(dayOf(timestamp))}T${formatClock(timeOf(timestamp))}Z`);
  }
  const spelling =
    type === numeric ? formatDecimal(trimScale(value as Decimal)) : type.format(value, DEFAULT_ENVIRONMENT);
  return type.category === "N" && /\d/.test(spelling) ? spelling : encodeString(spelling);
}

/** Takes values of any type, and NULL. `jsonOf` gives one of them as JSON. */
export function defineOverValues(
  name: string,
  args: readonly SqlType[],
  returns: SqlType,
  run: (values: readonly Value[], jsonOf: (index: number) => string, types: readonly SqlType[]) => Value,
): void {
  scalar({
    ...inGoogleSql,
    name,
    args,
    returns,
    strict: false,
    variadic: args.length > 0 && !name.startsWith("to_"),
    bind: ({ argTypes }) => ({
      run: (...values: Value[]) => run(values, (index) => toJson(values[index], argTypes[index]), argTypes),
    }),
  });
}

defineOverValues("to_json", [any], jsonb, (_, jsonOf) => canonicalJson(jsonOf(0)));
defineOverValues("to_json_string", [any], text, (_, jsonOf) => jsonOf(0));

/** Of a repeated key the first counts. */
function objectOf(keys: readonly Value[], values: readonly string[]): string {
  if (keys.length !== values.length) throw invalidParameter("JSON_OBJECT needs as many values as keys");
  if (keys.some((key) => typeof key !== "string"))
    throw invalidParameter("a JSON key must be a STRING, and not NULL");
  return canonicalJson(COMPACT.object((keys as string[]).map(encodeString).reverse(), values.toReversed()));
}

for (const args of [[], [any]]) {
  defineOverValues("json_array", args, jsonb, (values, jsonOf) =>
    canonicalJson(COMPACT.array([...values.keys()].map(jsonOf))),
  );
  defineOverValues("json_object", args, jsonb, (values, jsonOf, types) => {
    if (types.length === 2 && types[0].element && types[1].element) {
      if (values.includes(null)) throw invalidParameter("the arrays of JSON_OBJECT must not be NULL");
      return objectOf((values[0] as SqlArray).elements, elementsOf(jsonOf(1)));
    }
    const positions = [...values.keys()];
    return objectOf(
      values.filter((_, index) => index % 2 === 0),
      positions.filter((index) => index % 2 === 1).map(jsonOf),
    );
  });
}

function keysOf(json: string, depth: number, mode: string, prefix = "", inArray = false): string[] {
  if (kindOf(json) === "array" && (mode === "lax recursive" || (mode === "lax" && !inArray)))
    return elementsOf(json).flatMap((element) => keysOf(element, depth, mode, prefix, true));
  if (kindOf(json) !== "object" || depth === 0) return [];
  return membersOf(json).flatMap(([key, value]) => {
    const path = prefix + (/^\w+$/.test(key) ? key : encodeString(key));
    return [path, ...keysOf(value, depth - 1, mode, `${path}.`)];
  });
}

define(
  "json_keys",
  [jsonb, int8, text],
  arrayOf(text),
  (json, depth, mode) => {
    if (depth <= 0) throw invalidParameter("max_depth must be positive");
    if (!["strict", "lax", "lax recursive"].includes(mode))
      throw invalidParameter(`invalid JSON mode "${mode}"`);
    return makeArray([...new Set(keysOf(json, Number(depth), mode))].sort(compareText));
  },
  { argNames: ["json", "max_depth", "mode"], defaults: [MAX_JSON_DEPTH, "strict"] },
);
