// Operators and functions that look into json and jsonb.
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { scalar, tableFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { floatOfDecimal, integerOfDecimal } from "../functions/casts.js";
import { operator, pure, rememberLast } from "../functions/declare.js";
import { INTEGER_WIDTHS } from "../functions/numbers/integers.js";
import { parseDecimal } from "../numeric/formats.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4, float8 } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { record } from "../types/record.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { canonicalJson } from "./canonical.js";
import {
  asText,
  canonicalMember,
  elementAt,
  elementsOf,
  indexOfStep,
  isScalar,
  kindOf,
  lastMember,
  memberFinder,
  membersOf,
  type JsonKind,
} from "./navigate.js";
import { encodeString } from "./parse.js";
import { json, JSON_TYPES, jsonb } from "./types.js";

type Lookup = (document: string, key: string) => string | null;

function jsonbLookup(): Lookup {
  const finderOf = rememberLast((key: string) => memberFinder(encodeString(key)));
  return (document, key) => finderOf(key)(document);
}

export const jsonbMember: Lookup = (document, key) => canonicalMember(document, encodeString(key));

function followPath(document: string, path: readonly Value[], member: Lookup): string | null {
  let current: string | null = document.trim();
  for (const step of path) {
    if (current === null || typeof step !== "string") return null;
    const index: number | undefined = kindOf(current) === "array" ? indexOfStep(step) : undefined;
    current = index === undefined ? member(current, step) : elementAt(current, index);
  }
  return current;
}

/** Refuses a document of another kind than a function works on. */
export function requireKind(document: string, kind: "object" | "array", functionName: string): string {
  if (kindOf(document) === kind) return document;
  const found = isScalar(document) ? "a scalar" : `an ${kindOf(document)}`;
  throw invalidParameter(`cannot call ${functionName} on ${found}`);
}

function defineAccessors(type: SqlType<string>, givesText: boolean): void {
  const [returns, suffix, arrow] = givesText ? [text, "_text", ">>"] : [type, "", ">"];
  const result = givesText ? asText : (part: string | null) => part;
  const member = type === json ? lastMember : jsonbMember;
  const named = (stem: string): string => `${type.name}_${stem}${suffix}`;

  scalar({
    name: named("object_field"),
    operator: `-${arrow}`,
    args: [type, text],
    returns,
    bind() {
      const lookup = type === json ? lastMember : jsonbLookup();
      return { run: (document, key) => result(lookup(document, key)) };
    },
  });
  // To this operator, a jsonb scalar is an array of itself.
  operator(`-${arrow}`, named("array_element"), [type, int4], returns, (document, index) =>
    result(elementAt(type === jsonb && isScalar(document) ? `[${document}]` : document, index)),
  );
  operator(`#${arrow}`, `${named("extract_path")}_op`, [type, arrayOf(text)], returns, (document, path) =>
    result(followPath(document, path.elements, member)),
  );
  scalar({
    name: named("extract_path"),
    args: [type, text],
    variadic: true,
    returns,
    run: (document, ...path) => result(followPath(document, path, member)),
  });

  const value = { name: "value", type: returns, typmod: -1 };
  tableFunction({
    name: named("array_elements"),
    args: [type],
    returns,
    columns: [value],
    run: (array) =>
      elementsOf(requireKind(array, "array", named("array_elements"))).map((part) => [result(part)]),
  });
  tableFunction({
    name: named("each"),
    args: [type],
    returns: record,
    columns: [{ name: "key", type: text, typmod: -1 }, value],
    run: (object) =>
      membersOf(requireKind(object, "object", named("each"))).map(([key, part]) => [key, result(part)]),
  });
}

for (const type of JSON_TYPES) {
  defineAccessors(type, false);
  defineAccessors(type, true);
  pure(`${type.name}_typeof`, [type], text, kindOf);
  pure(`${type.name}_array_length`, [type], int4, (array) => {
    if (kindOf(array) === "array") return elementsOf(array).length;
    throw invalidParameter(`cannot get array length of a ${isScalar(array) ? "scalar" : "non-array"}`);
  });
  tableFunction({
    name: `${type.name}_object_keys`,
    args: [type],
    returns: text,
    run: (object) => membersOf(requireKind(object, "object", `${type.name}_object_keys`)).map(([key]) => key),
  });
}

function hasKey(document: string, key: Value): boolean {
  if (kindOf(document) === "object") return jsonbMember(document, key as string) !== null;
  return (isScalar(document) ? [document] : elementsOf(document)).includes(encodeString(key as string));
}

defineComparisons("jsonb_", bool, jsonb);
operator("?", "jsonb_exists", [jsonb, text], bool, hasKey);
operator("?|", "jsonb_exists_any", [jsonb, arrayOf(text)], bool, (document, keys) =>
  keys.elements.some((key) => key !== null && hasKey(document, key)),
);
operator("?&", "jsonb_exists_all", [jsonb, arrayOf(text)], bool, (document, keys) =>
  keys.elements.every((key) => key === null || hasKey(document, key)),
);

defineCast({ from: json, to: jsonb, context: "assignment", run: canonicalJson });
defineCast({ from: jsonb, to: json, context: "assignment", run: (value) => value });

function defineScalarCast<T extends NonNullable<Value>>(
  to: SqlType<T>,
  kind: JsonKind,
  convert: (value: string) => T,
): void {
  defineCast({
    from: jsonb,
    to,
    context: "explicit",
    run(value) {
      const found = kindOf(value);
      if (found === kind) return convert(value);
      if (found === "null") return null;
      throw invalidParameter(
        `cannot cast jsonb ${found === "number" ? "numeric" : found} to type ${to.displayName}`,
      );
    },
  });
}

defineScalarCast(bool, "boolean", (value) => value === "true");
defineScalarCast(numeric, "number", parseDecimal);
for (const type of INTEGER_WIDTHS.keys())
  defineScalarCast(type, "number", (value) => integerOfDecimal(parseDecimal(value), type));
for (const type of [float4, float8])
  defineScalarCast(type, "number", (value) => floatOfDecimal(parseDecimal(value), type));
