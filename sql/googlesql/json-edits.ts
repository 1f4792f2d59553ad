// JSON_SET and its kin. An edit whose path does not fit the document is passed over.
import { SqlError, SqlState } from "../core/errors.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { canonicalJson, writeArray, writeObject } from "../json/canonical.js";
import { elementsOf, kindOf, membersOf } from "../json/navigate.js";
import { checkJsonDepth, encodeString } from "../json/parse.js";
import { jsonb } from "../json/types.js";
import { bool } from "../types/boolean.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { define } from "./declare.js";
import { defineOverValues, parsePath, type JsonPath } from "./json.js";

const MAX_PADDED_LENGTH = 1_000_000;

/** Undefined is a value that is missing, or that is to be removed. */
type Edit = (old: string | undefined) => string | undefined;

function objectOf(members: Iterable<readonly [string, string | undefined]>): string {
  const kept = [...members].filter(([, value]) => value !== undefined);
  return writeObject(
    kept.map(([key]) => encodeString(key)),
    kept.map(([, value]) => value!),
  );
}

function padded(elements: readonly string[], length: number): string[] {
  if (length > MAX_PADDED_LENGTH)
    throw new SqlError(SqlState.programLimitExceeded, "JSON array index is too large");
  return Array.from({ length: Math.max(length, elements.length) }, (_, index) => elements[index] ?? "null");
}

/** Makes the objects and arrays on the way, in place of what is missing or null, if the edit leaves a value. */
function edited(json: string | undefined, path: JsonPath, edit: Edit): string | undefined {
  checkJsonDepth(path.length);
  if (path.length === 0) return edit(json);
  const [step, ...rest] = path;
  const isAbsent = json === undefined || json === "null";
  if (!isAbsent && kindOf(json) !== (typeof step === "string" ? "object" : "array")) return json;
  if (typeof step === "string") {
    const members = new Map<string, string | undefined>(isAbsent ? [] : membersOf(json));
    const value = edited(members.get(step), rest, edit);
    return value === members.get(step) ? json : objectOf(members.set(step, value));
  }
  const elements = isAbsent ? [] : elementsOf(json);
  const value = edited(elements.at(step), rest, edit);
  if (value === elements.at(step)) return json;
  return writeArray(
    value === undefined ? elements.toSpliced(step, 1) : padded(elements, step + 1).with(step, value),
  );
}

/** After the document and an option come pairs of a path and a value. */
function defineEdit(
  name: string,
  apply: (json: string, path: JsonPath, value: string, option: boolean, type: SqlType) => string | undefined,
): void {
  defineOverValues(name, [jsonb, bool, any], jsonb, (values, jsonOf, types) => {
    if (values.length % 2 !== 0) throw invalidParameter("each JSONPath needs a value");
    let [json] = values as (string | null)[];
    for (let index = 2; index < values.length && json !== null && values[1] !== null; index += 2) {
      const path: Value = values[index];
      if (path === null) continue;
      if (typeof path !== "string") throw invalidParameter("a JSONPath must be a STRING");
      json = apply(
        json,
        parsePath(path),
        canonicalJson(jsonOf(index + 1)),
        values[1] as boolean,
        types[index + 1],
      )!;
    }
    return json;
  });
}

const itemsOf = (value: string, spreads: boolean, type: SqlType): string[] =>
  spreads && type.element && value !== "null" ? elementsOf(value) : [value];

function withItems(old: string | undefined, items: readonly string[], index?: number): string | undefined {
  if (old === undefined || (old !== "null" && kindOf(old) !== "array")) return old;
  const elements = padded(old === "null" ? [] : elementsOf(old), index ?? 0);
  return writeArray([...elements.slice(0, index), ...items, ...elements.slice(index ?? elements.length)]);
}

defineEdit("$json_set", (json, path, value, creates) =>
  edited(json, path, (old) => (creates || old !== undefined ? value : old)),
);
defineEdit("$json_array_append", (json, path, ...value) =>
  edited(json, path, (old) => withItems(old, itemsOf(...value))),
);
defineEdit("$json_array_insert", (json, path, ...value) => {
  const index = path.at(-1);
  return typeof index === "number"
    ? edited(json, path.slice(0, -1), (old) => withItems(old, itemsOf(...value), index))
    : json;
});

define(
  "json_remove",
  [jsonb, text],
  jsonb,
  (json, ...paths) =>
    paths.reduce((rest, path) => {
      if (parsePath(path).length === 0) throw invalidParameter("cannot remove the whole document");
      return edited(rest, parsePath(path), () => undefined)!;
    }, json),
  { variadic: true },
);

function stripped(json: string, inArrays: boolean, removesEmpty: boolean): string | undefined {
  const strip: Edit = (value) => stripped(value!, inArrays, removesEmpty);
  if (kindOf(json) === "object") {
    const object = objectOf(membersOf(json).map(([key, value]) => [key, strip(value)]));
    return removesEmpty && object === "{}" ? undefined : object;
  }
  if (kindOf(json) !== "array") return json === "null" ? undefined : json;
  const elements = elementsOf(json).flatMap(
    (value) => strip(value) ?? (inArrays ? [] : value === "null" ? value : "{}"),
  );
  return removesEmpty && inArrays && elements.length === 0 ? undefined : writeArray(elements);
}

define(
  "json_strip_nulls",
  [jsonb, text, bool, bool],
  jsonb,
  (json, path, inArrays, removesEmpty) =>
    edited(json, parsePath(path), (old) => old && (stripped(old, inArrays, removesEmpty) ?? "null"))!,
  { argNames: ["json", "json_path", "include_arrays", "remove_empty"], defaults: ["$", true, false] },
);
