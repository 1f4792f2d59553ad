// Nested columns. A list of scalars is read as an array, and anything deeper as jsonb.
import { makeArray } from "../../sql/arrays/value.js";
import type { Environment } from "../../sql/core/environment.js";
import { checkHeap } from "../../sql/core/heap.js";
import type { Typed } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { writeArray, writeObject } from "../../sql/json/canonical.js";
import { writerFor } from "../../sql/json/from-sql.js";
import { asText } from "../../sql/json/navigate.js";
import { encodeString } from "../../sql/json/parse.js";
import { jsonb } from "../../sql/json/types.js";
import { arrayOf } from "../../sql/types/array.js";
import { declaredValue, storedType } from "../../sql/types/fixed.js";
import type { Scalar } from "./scalars.js";

/**
 * Says how to take a nested value apart. A list is an array, and so is a map, of entries that have the key at 0
 * and the value at 1. A struct has its fields at their positions, and a wrapper its content at 0. Any may be null.
 */
export type Shape =
  | Scalar
  | Readonly<{ kind: "list"; element: Shape }>
  | Readonly<{ kind: "map"; key: Shape; value: Shape }>
  | Readonly<{ kind: "struct"; names: readonly string[]; fields: readonly Shape[] }>
  | Readonly<{ kind: "wrapper"; content: Shape }>;

type Parts = readonly Value[];
type Reader<Result> = (nested: Value) => Result;

const unwrapped = (shape: Shape): Shape => (shape.kind === "wrapper" ? unwrapped(shape.content) : shape);

export function typeOfShape(wrapped: Shape): Typed {
  const shape = unwrapped(wrapped);
  if (shape.kind === "scalar") return { type: shape.type, typmod: shape.typmod };
  const element = shape.kind === "list" ? unwrapped(shape.element) : undefined;
  if (element?.kind === "scalar") return { type: arrayOf(element.type), typmod: element.typmod };
  return { type: jsonb, typmod: -1 };
}

function presentJsonReader(shape: Shape, environment: Environment): Reader<string> {
  switch (shape.kind) {
    case "scalar": {
      const write = writerFor(jsonb, storedType(shape));
      return (value) => write(value, environment);
    }
    case "wrapper": {
      const content = jsonReader(shape.content, environment);
      return (parts) => content((parts as Parts)[0]);
    }
    case "list": {
      const element = jsonReader(shape.element, environment);
      return (list) => writeArray((list as Parts).map(element));
    }
    case "map": {
      const [key, value] = [shape.key, shape.value].map((part) => jsonReader(part, environment));
      return (entries) =>
        writeObject(
          (entries as Parts[]).map((entry) => encodeString(asText(key(entry?.[0] ?? null)) ?? "null")),
          (entries as Parts[]).map((entry) => value(entry?.[1] ?? null)),
        );
    }
    case "struct": {
      const keys = shape.names.map(encodeString);
      const fields = shape.fields.map((field) => jsonReader(field, environment));
      return (parts) =>
        writeObject(
          keys,
          fields.map((field, position) => field((parts as Parts)[position])),
        );
    }
  }
}

const MAX_UNCHECKED_LENGTH = 2 ** 22;
let uncheckedLength = 0;

function jsonReader(shape: Shape, environment: Environment): Reader<string> {
  const read = presentJsonReader(shape, environment);
  return (nested) => {
    const json = nested === null ? "null" : read(nested);
    // A dictionary's one long entry may be written any number of times.
    if ((uncheckedLength += json.length) > MAX_UNCHECKED_LENGTH) {
      uncheckedLength = 0;
      checkHeap();
    }
    return json;
  };
}

function presentReader(shape: Shape, environment: Environment, isElement: boolean): Reader<Value> {
  if (shape.kind === "scalar") return isElement ? declaredValue(shape) : (value) => value;
  if (shape.kind === "wrapper") {
    const content = nestedReader(shape.content, environment, isElement);
    return (parts) => content((parts as Parts)[0]);
  }
  if (shape.kind !== "list" || typeOfShape(shape).type === jsonb)
    return presentJsonReader(shape, environment);
  const element = nestedReader(shape.element, environment, true);
  return (list) => makeArray((list as Parts).map(element));
}

/** From a nested value, whose scalars have been read, to one of `typeOfShape`. */
export function nestedReader(shape: Shape, environment: Environment, isElement = false): Reader<Value> {
  const read = presentReader(shape, environment, isElement);
  return (nested) => (nested === null ? null : read(nested));
}
