// GoogleSQL's view of PostgreSQL's types: one integer and one string, and its own names for them in messages.
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { messageOf } from "../../../sql/protobuf/types.js";
import { arrayOf } from "../../../sql/types/array.js";
import { int2, int4, int8 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text, varchar } from "../../../sql/types/text.js";
import type { Expr } from "../../plan/expr.js";
import { plain, relabel } from "../build.js";
import type { Scope } from "../scope.js";
import { coerceImplicitly } from "../typing/coerce.js";

const TYPE_NAMES = new Map(
  Object.entries({
    int2: "INT64",
    int4: "INT64",
    int8: "INT64",
    float4: "FLOAT32",
    float8: "FLOAT64",
    text: "STRING",
    varchar: "STRING",
    unknown: "STRING",
    bytea: "BYTES",
    timestamptz: "TIMESTAMP",
    jsonb: "JSON",
  }),
);

export function typeNameOf(type: SqlType): string {
  if (type.element) return `ARRAY<${typeNameOf(type.element)}>`;
  if (type.fields) return `STRUCT<${type.fields.map((field) => typeNameOf(field.type)).join(", ")}>`;
  return TYPE_NAMES.get(type.name) ?? messageOf(type)?.name ?? type.name.toUpperCase();
}

export const displayName = (name: string): string =>
  name.startsWith("$") ? `operator ${name.slice(1).replaceAll("_", " ")}` : `function ${name.toUpperCase()}`;

function widest(declared: SqlType): SqlType {
  const type = baseType(declared);
  if (type.element) return arrayOf(widest(type.element));
  return type === int2 || type === int4 ? int8 : type === varchar ? text : type;
}

/** As the type that GoogleSQL takes it for, without any modifier. */
export function widened(value: Expr, scope: Scope): Expr {
  const type = widest(value.type);
  return value.type === type && value.typmod < 0
    ? value
    : relabel(coerceImplicitly(value, type, scope), plain(type));
}

/** Where nothing else gives it a type, NULL is an INT64. */
export function withDefaultType(value: Expr, scope: Scope): Expr {
  if (value.type !== unknown) return value;
  return coerceImplicitly(value, value.kind === "Constant" && value.value === null ? int8 : text, scope);
}

/** Where an array must stand, `[]` and NULL are of INT64, and a parameter is of STRING. */
export function asArray(value: Expr, scope: Scope): Expr {
  if (value.type !== unknown) return value.type.base ? widened(value, scope) : value;
  return coerceImplicitly(value, arrayOf(value.kind === "Parameter" ? text : int8), scope);
}
