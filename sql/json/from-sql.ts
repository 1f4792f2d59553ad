// Turns a SQL value of any type into JSON.
import type { Environment } from "../core/environment.js";
import type { SqlType } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { formatDate, formatTimestamp, JSON_DATE_STYLE } from "../datetime/output.js";
import { date, timestamp, timestamptz, type Timestamp } from "../datetime/types.js";
import { sessionZone } from "../datetime/zones.js";
import { joinTexts } from "../functions/strings/building.js";
import type { SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4, float8 } from "../types/float.js";
import { int2, int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { invalidParameter } from "../types/value-errors.js";
import { canonicalJson } from "./canonical.js";
import { asText } from "./navigate.js";
import { encodeString } from "./parse.js";
import { json, jsonb } from "./types.js";

/** Gives `null` for NULL. */
export type JsonWriter = (value: Value, environment: Environment) => string;

export const baseTypeOf = (type: SqlType): SqlType => (type.base ? baseTypeOf(type.base.type) : type);

const NUMBER_OIDS = new Set([int2, int4, int8, float4, float8, numeric].map((type) => type.oid));

/** `separator` goes between the outermost elements or fields. */
function presentWriter(type: SqlType, separator: string): (value: never, environment: Environment) => string {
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
    const write = jsonWriter(type.element);
    return (array: SqlArray, environment) =>
      writeNested(array, (value) => write(value, environment), separator);
  }
  if (type.fields) {
    const fields = type.fields.map((field) => ({
      key: `${encodeString(field.name)}:`,
      write: jsonWriter(field.type),
    }));
    return (row: Row, environment) =>
      `{${joinTexts(
        fields.map(({ key, write }, index) => key + write(row[index] ?? null, environment)),
        separator,
      )}}`;
  }
  return (value, environment) => encodeString(type.format(value, environment));
}

function writeNested(
  { dimensions, elements }: SqlArray,
  write: (value: Value) => string,
  separator: string,
): string {
  let parts = elements.map(write);
  for (const extent of dimensions.slice(1).reverse()) {
    const inner = parts;
    parts = Array.from(
      { length: inner.length / extent },
      (_, index) => `[${joinTexts(inner.slice(index * extent, (index + 1) * extent), ",")}]`,
    );
  }
  return `[${joinTexts(parts, separator)}]`;
}

export function jsonWriter(type: SqlType, separator = ","): JsonWriter {
  const write = presentWriter(baseTypeOf(type), separator);
  return (value, environment) => (value === null ? "null" : write(value as never, environment));
}

export function isStructured(type: SqlType): boolean {
  return Boolean(baseTypeOf(type).element ?? baseTypeOf(type).fields);
}

/** For json or jsonb, whichever `target` is. */
export function writerFor(target: SqlType, type: SqlType): JsonWriter {
  const write = jsonWriter(type);
  const base = baseTypeOf(type);
  const alreadyCanonical = !isStructured(base) && base !== json && base.representation !== "float";
  return target === json || alreadyCanonical
    ? write
    : (value, environment) => canonicalJson(write(value, environment));
}

/** Gives the text that a value stands for as an object's key. */
export function keyWriter(type: SqlType): (value: NonNullable<Value>, environment: Environment) => string {
  const base = baseTypeOf(type);
  if (isStructured(base) || base === json || base === jsonb) {
    return () => {
      throw invalidParameter("key value must be scalar, not array, composite, or json");
    };
  }
  if (base.representation === "text") return base.format;
  const write = jsonWriter(base);
  return (value, environment) => asText(write(value, environment))!;
}
