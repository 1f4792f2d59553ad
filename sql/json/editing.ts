// Operators and functions that make a changed copy of a document. Only the containers along a path are rewritten.
import { checkedElementCount } from "../arrays/value.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import type { Value } from "../core/value.js";
import { operator, pure } from "../functions/declare.js";
import { TextBuilder } from "../functions/strings/building.js";
import { arrayOf, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { int4 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { CANONICAL, canonicalString, writeArray, writeObject } from "./canonical.js";
import {
  elementsOf,
  indexOfStep,
  isScalar,
  kindOf,
  membersOf,
  partsOf,
  withMemberChanged,
} from "./navigate.js";
import { checkJsonDepth, encodeString, parseJson, type JsonBuilder } from "./parse.js";
import { json, JSON_TYPES, jsonb } from "./types.js";

const textArray = arrayOf(text);

const asElements = (value: string): string[] => (kindOf(value) === "array" ? elementsOf(value) : [value]);

operator("||", "jsonb_concat", [jsonb, jsonb], jsonb, (left, right) => {
  if (kindOf(left) !== "object" || kindOf(right) !== "object")
    return writeArray(asElements(left).concat(asElements(right)));
  const [first, second] = [partsOf(left), partsOf(right)];
  return writeObject(first.keys.concat(second.keys), first.values.concat(second.values));
});

export function checkDimensions(array: SqlArray, max: number): readonly Value[] {
  if (array.dimensions.length <= max) return array.elements;
  throw new SqlError(SqlState.arraySubscriptError, "wrong number of array subscripts");
}

function withoutKeys(document: string, keys: readonly Value[]): string {
  if (isScalar(document)) throw invalidParameter("cannot delete from scalar");
  if (keys.length === 1 && keys[0] !== null && kindOf(document) === "object")
    return withMemberChanged(document, encodeString(keys[0] as string), () => undefined) ?? document;
  const removed = new Set(keys.flatMap((key) => (key === null ? [] : encodeString(key as string))));
  if (kindOf(document) === "array")
    return writeArray(elementsOf(document).filter((element) => !removed.has(element)));
  const parts = partsOf(document);
  const isKept = (_: string, position: number): boolean => !removed.has(parts.keys[position]);
  return writeObject(parts.keys.filter(isKept), parts.values.filter(isKept));
}

operator("-", "jsonb_delete", [jsonb, text], jsonb, (document, key) => withoutKeys(document, [key]));
operator("-", "jsonb_delete", [jsonb, textArray], jsonb, (document, keys) =>
  withoutKeys(document, checkDimensions(keys, 1)),
);
operator("-", "jsonb_delete", [jsonb, int4], jsonb, (array, index) => {
  if (isScalar(array)) throw invalidParameter("cannot delete from scalar");
  if (kindOf(array) === "object") throw invalidParameter("cannot delete from object using integer index");
  return editPath(array, [String(index)], 0, { action: "delete", value: "" });
});

/** What to do at the end of a path. `assign` is for subscripts: it makes whatever is missing on the way. */
interface Edit {
  readonly action: "delete" | "replace" | "set" | "insertBefore" | "insertAfter" | "assign";
  readonly value: string;
}

function editPath(document: string, path: readonly Value[], level: number, edit: Edit): string {
  checkJsonDepth(level);
  if (path[level] === null)
    throw new SqlError(SqlState.nullValueNotAllowed, `path element at position ${level + 1} is null`);
  if (kindOf(document) === "object") return editObject(document, path, level, edit);
  if (kindOf(document) === "array") return editArray(document, path, level, edit);
  if (edit.action !== "assign") return document;
  throw invalidParameter("cannot replace existing key", {
    detail: "The path assumes key is a composite object, but it is a scalar value.",
  });
}

/** What goes where a step of the path finds nothing. */
function created(path: readonly Value[], level: number, edit: Edit): string | undefined {
  if (level === path.length - 1)
    return edit.action === "delete" || edit.action === "replace" ? undefined : edit.value;
  if (edit.action !== "assign") return undefined;
  return editPath(indexOfStep(path[level + 1] as string) === undefined ? "{}" : "[]", path, level + 1, edit);
}

function editObject(object: string, path: readonly Value[], level: number, edit: Edit): string {
  const key = encodeString(path[level] as string);
  const changed = withMemberChanged(object, key, (old) => {
    if (level < path.length - 1) return editPath(old, path, level + 1, edit);
    if (edit.action === "insertBefore" || edit.action === "insertAfter") {
      throw invalidParameter("cannot replace existing key", {
        hint: "Try using the function jsonb_set to replace key value.",
      });
    }
    return edit.action === "delete" ? undefined : edit.value;
  });
  if (changed !== undefined) return changed;
  const value = created(path, level, edit);
  if (value === undefined) return object;
  const { keys, values } = partsOf(object);
  return writeObject([...keys, key], [...values, value]);
}

function editArray(array: string, path: readonly Value[], level: number, edit: Edit): string {
  const given = indexOfStep(path[level] as string);
  if (given === undefined) {
    const message = `path element at position ${level + 1} is not an integer: "${path[level] as string}"`;
    throw new SqlError(SqlState.invalidTextRepresentation, message);
  }
  const elements = elementsOf(array);
  const index = given < 0 ? given + elements.length : given;
  if (index < 0 && edit.action === "assign")
    throw invalidParameter(`path element at position ${level + 1} is out of range: ${given}`);
  if (index < 0 || index >= elements.length) {
    const value = created(path, level, edit);
    if (value === undefined) return array;
    if (edit.action === "assign") checkedElementCount([index + 1], [0]);
    while (edit.action === "assign" && elements.length < index) elements.push("null");
    elements.splice(Math.max(index, 0), 0, value);
  } else if (level < path.length - 1) elements[index] = editPath(elements[index], path, level + 1, edit);
  else if (edit.action === "delete") elements.splice(index, 1);
  else if (edit.action === "insertBefore") elements.splice(index, 0, edit.value);
  else if (edit.action === "insertAfter") elements.splice(index + 1, 0, edit.value);
  else elements[index] = edit.value;
  return writeArray(elements);
}

function edited(document: string, path: SqlArray, action: Edit["action"], value = ""): string {
  const steps = checkDimensions(path, 1);
  if (isScalar(document))
    throw invalidParameter(`cannot ${action === "delete" ? "delete" : "set"} path in scalar`);
  const nothingToChange = document.length === 2 && (action === "delete" || action === "replace");
  return steps.length === 0 || nothingToChange ? document : editPath(document, steps, 0, { action, value });
}

const set = (document: string, path: SqlArray, value: string, creates: boolean): string =>
  edited(document, path, creates ? "set" : "replace", value);

const EDIT_PARAMETERS = ["jsonb_in", "path", "replacement"];

operator("#-", "jsonb_delete_path", [jsonb, textArray], jsonb, (document, path) =>
  edited(document, path, "delete"),
);
scalar({
  name: "jsonb_set",
  args: [jsonb, textArray, jsonb, bool],
  argNames: [...EDIT_PARAMETERS, "create_if_missing"],
  defaults: [true],
  returns: jsonb,
  run: set,
});
scalar({
  name: "jsonb_insert",
  args: [jsonb, textArray, jsonb, bool],
  argNames: [...EDIT_PARAMETERS, "insert_after"],
  defaults: [false],
  returns: jsonb,
  run: (document, path, value, after) =>
    edited(document, path, after ? "insertAfter" : "insertBefore", value),
});
scalar({
  name: "jsonb_set_lax",
  args: [jsonb, textArray, jsonb, bool, text],
  argNames: [...EDIT_PARAMETERS, "create_if_missing", "null_value_treatment"],
  defaults: [true, "use_json_null"],
  returns: jsonb,
  strict: false,
  run(document, path, value, creates, treatment) {
    if (document === null || path === null || creates === null) return null;
    if (treatment === "use_json_null" || (treatment !== null && value !== null))
      return set(document, path, value ?? "null", creates);
    if (treatment === "delete_key") return edited(document, path, "delete");
    if (treatment === "return_target") return document;
    if (treatment === "raise_exception")
      throw new SqlError(SqlState.nullValueNotAllowed, "JSON value must not be null");
    throw invalidParameter(
      'null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"',
    );
  },
});

/** `SET document[subscript]… = value`. The last argument is the empty container that stands in for a NULL document. */
export const jsonbAssign = scalar({
  schema: "internal",
  name: "jsonb_assign",
  args: [jsonb, textArray, jsonb, jsonb],
  strict: false,
  returns: jsonb,
  run(document, path, value, empty) {
    if (path!.elements.includes(null))
      throw new SqlError(SqlState.nullValueNotAllowed, "jsonb subscript in assignment must not be null");
    return editPath(document ?? empty!, path!.elements, 0, { action: "assign", value: value ?? "null" });
  },
});

/** Writes json without any space. */
const COMPACT: JsonBuilder<string> = {
  literal: (written) => written,
  number: (written) => written,
  string: canonicalString,
  array: (items) => `[${items.join()}]`,
  object: (keys, values) =>
    `{${keys.map((key, index) => `${canonicalString(key)}:${values[index]}`).join()}}`,
};

for (const type of JSON_TYPES) {
  const writer = type === json ? COMPACT : CANONICAL;
  const present = (value: string): boolean => value !== "null";
  const stripping = (inArrays: boolean): JsonBuilder<string> => ({
    ...writer,
    array: (items) => writer.array(inArrays ? items.filter(present) : items),
    object: (keys, values) =>
      writer.object(
        keys.filter((_, index) => present(values[index])),
        values.filter(present),
      ),
  });
  scalar({
    name: `${type.name}_strip_nulls`,
    args: [type, bool],
    argNames: ["target", "strip_in_arrays"],
    defaults: [false],
    returns: type,
    run: (document, inArrays) => parseJson(document, stripping(inArrays)),
  });
}

pure("jsonb_pretty", [jsonb], text, (document) => {
  const result = new TextBuilder();
  function write(value: string, indent: string): void {
    if (isScalar(value)) return result.add(value);
    const inner = `${indent}    `;
    const parts =
      kindOf(value) === "object"
        ? membersOf(value)
        : elementsOf(value).map((part) => [undefined, part] as const);
    result.add(value[0]);
    for (const [index, [key, part]] of parts.entries()) {
      result.add(`${index > 0 ? "," : ""}\n${inner}${key === undefined ? "" : `${encodeString(key)}: `}`);
      write(part, inner);
    }
    result.add(`\n${indent}${value.at(-1)}`);
  }
  write(document, "");
  return result.finish();
});
