// Turns a SQL value of any type into JSON.
import { findCast } from "../core/cast.js";
import type { Environment } from "../core/environment.js";
import { baseType, type SqlType } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { formatDate, formatTimestamp, JSON_DATE_STYLE } from "../datetime/output.js";
import { date, timestamp, timestamptz, type Timestamp } from "../datetime/types.js";
import { sessionZone } from "../datetime/zones.js";
import { concatenate, joinTexts } from "../functions/strings/building.js";
import { messageAsJson } from "../protobuf/functions.js";
import { messageOf } from "../protobuf/types.js";
import type { SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4, float8 } from "../types/float.js";
import { int2, int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { invalidParameter } from "../types/value-errors.js";
import { canonicalJson, keyOrder } from "./canonical.js";
import { asText } from "./navigate.js";
import { encodeString } from "./parse.js";
import { json, jsonb } from "./types.js";

/** Gives `null` for NULL. */
export type JsonWriter = (value: Value, environment: Environment) => string;

const NUMBER_OIDS = new Set([int2, int4, int8, float4, float8, numeric].map((type) => type.oid));

/** How json is spaced, which differs from function to function. */
export interface Spacing {
  readonly colon: string;
  readonly comma: string;
}

const TIGHT: Spacing = { colon: ":", comma: "," };
const CANONICAL_SPACING: Spacing = { colon: ": ", comma: ", " };

/** Writes objects whose keys are known beforehand, from the values at their positions in a row. */
export function objectWriter(
  target: SqlType,
  fields: readonly Readonly<{ name: string; type: SqlType; position: number }>[],
  spacing: Spacing,
): (row: Row, environment: Environment) => string {
  const keys = fields.map(({ name }) => encodeString(name));
  const { colon, comma } = target === jsonb ? CANONICAL_SPACING : spacing;
  const members = (target === jsonb ? keyOrder(keys) : [...keys.keys()]).map((index, place) => ({
    prefix: (place === 0 ? "" : comma) + keys[index] + colon,
    position: fields[index].position,
    write: writerFor(target, fields[index].type),
  }));
  return (row, environment) => {
    let written = "{";
    for (const { prefix, position, write } of members)
      written = concatenate(written + prefix, write(row[position] ?? null, environment));
    return `${written}}`;
  };
}

function presentWriter(
  target: SqlType,
  type: SqlType,
  comma: string,
): (value: never, environment: Environment) => string {
  if (target === jsonb && (type === json || type.representation === "float")) {
    const write = presentWriter(json, type, comma);
    return (value, environment) => canonicalJson(write(value, environment));
  }
  if (type === json || type === jsonb || type === bool) return (value: string | boolean) => String(value);
  if (type === date) return (value: number) => `"${formatDate(value, JSON_DATE_STYLE)}"`;
  if (type === timestamp) return (value: Timestamp) => `"${formatTimestamp(value, JSON_DATE_STYLE)}"`;
  if (type === timestamptz)
    return (value: Timestamp, environment) =>
      `"${formatTimestamp(value, JSON_DATE_STYLE, sessionZone(environment))}"`;
  if (NUMBER_OIDS.has(type.oid)) {
    return (value, environment) => {
      const digits = type.format(value, environment);
      return digits.endsWith("N") || digits.endsWith("y") ? `"${digits}"` : digits; // NaN and Infinity are not JSON.
    };
  }
  if (type.element) {
    const write = writerFor(target, type.element);
    const [outer, inner] =
      target === jsonb ? [CANONICAL_SPACING.comma, CANONICAL_SPACING.comma] : [comma, TIGHT.comma];
    return (array: SqlArray, environment) =>
      writeNested(array, (value) => write(value, environment), outer, inner);
  }
  if (type.fields)
    return objectWriter(
      target,
      type.fields.map((field, position) => ({ ...field, position })),
      { ...TIGHT, comma },
    );
  const message = messageOf(type);
  if (message) return (bytes: string) => messageAsJson(message, bytes, target);
  const cast = type.extension === undefined ? undefined : findCast(type, target)?.fn;
  if (cast) {
    const { run } = cast.bind({ argTypes: [type], returnType: target, constants: [] });
    return (value, environment) => run.call(environment, value) as string;
  }
  return (value, environment) => encodeString(type.format(value, environment));
}

function writeNested(
  { dimensions, elements }: SqlArray,
  write: (value: Value) => string,
  outerComma: string,
  innerComma: string,
): string {
  let parts = elements.map(write);
  for (const extent of dimensions.slice(1).reverse()) {
    const inner = parts;
    parts = Array.from(
      { length: inner.length / extent },
      (_, index) => `[${joinTexts(inner.slice(index * extent, (index + 1) * extent), innerComma)}]`,
    );
  }
  return `[${joinTexts(parts, outerComma)}]`;
}

/** For json or jsonb, whichever `target` is. In json, `comma` goes between the outermost elements or fields. */
export function writerFor(target: SqlType, type: SqlType, comma = TIGHT.comma): JsonWriter {
  const write = presentWriter(target, baseType(type), comma);
  return (value, environment) => (value === null ? "null" : write(value as never, environment));
}

export function isStructured(type: SqlType): boolean {
  return Boolean(baseType(type).element ?? baseType(type).fields);
}

/** Gives the text that a value stands for as an object's key. */
export function keyWriter(type: SqlType): (value: NonNullable<Value>, environment: Environment) => string {
  const base = baseType(type);
  if (isStructured(base) || base === json || base === jsonb) {
    return () => {
      throw invalidParameter("key value must be scalar, not array, composite, or json");
    };
  }
  if (base.representation === "text") return base.format;
  const write = writerFor(json, base);
  return (value, environment) => asText(write(value, environment))!;
}
