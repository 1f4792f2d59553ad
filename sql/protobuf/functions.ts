// What the resolver makes of field paths, assignments to fields, and casts. Each takes its message from its call site.
import type { CastContext } from "../core/cast.js";
import { scalar, type ScalarFunction, type Volatility } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Value } from "../core/value.js";
import { canonicalJson } from "../json/canonical.js";
import { json, jsonb } from "../json/types.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { int2, int4, int8 } from "../types/integer.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { outOfRange } from "../types/value-errors.js";
import { bytesOf, fromJson, fromWire, toJson } from "./formats.js";
import type { Message } from "./message.js";
import { fieldReader, hasField } from "./read-fields.js";
import { isProtoEnum, messageOf } from "./types.js";
import { withFields } from "./write-fields.js";

const INTERNAL = { schema: "internal", returns: any } as const;

/** The field is given by its exact name, as a constant. */
export const messageField = scalar({
  ...INTERNAL,
  name: "message_field",
  args: [any, text],
  bind: ({ argTypes, constants }) => ({
    run: fieldReader(messageOf(argTypes[0])!.fieldNamed(constants[1] as string)!) as (bytes: Value) => Value,
  }),
});

export const messageHasField = scalar({
  ...INTERNAL,
  name: "message_has_field",
  args: [any, text],
  returns: bool,
  bind({ argTypes, constants }) {
    const { number } = messageOf(argTypes[0])!.fieldNamed(constants[1] as string)!;
    return { run: (bytes) => hasField(bytes as string, number) };
  },
});

/** A message, which is empty if NULL, and then each field's name and value. */
export const messageWithFields = scalar({
  ...INTERNAL,
  name: "message_with_fields",
  args: [any],
  variadic: true,
  strict: false,
  bind({ returnType, constants }) {
    const message = messageOf(returnType)!;
    const isName = (_: unknown, position: number): boolean => position % 2 === 1;
    const fields = constants.filter(isName).map((name) => message.fieldNamed(name as string)!);
    return {
      run: (bytes, ...rest: Value[]) =>
        withFields(message, (bytes as string | null) ?? "", fields, rest.filter(isName)),
    };
  },
});

export function messageAsJson(message: Message, bytes: string, target: SqlType): string {
  return target === jsonb ? canonicalJson(toJson(message, bytes, true)) : toJson(message, bytes);
}

function conversion<From>(
  name: string,
  volatility: Volatility,
  convert: (message: Message, value: From, to: SqlType) => Value,
): ScalarFunction {
  return scalar({
    ...INTERNAL,
    name,
    args: [any],
    volatility,
    bind({ argTypes, returnType }) {
      const message = messageOf(returnType) ?? messageOf(argTypes[0])!;
      return { run: (value) => convert(message, value as From, returnType) };
    },
  });
}

const fromBytea = conversion("message_from_bytea", "immutable", (message, bytes: Buffer) =>
  fromWire(message, bytesOf(bytes)),
);
const toBytea = conversion("message_to_bytea", "immutable", (_, bytes: string) =>
  Buffer.from(bytes, "latin1"),
);
const fromOtherVersion = conversion("message_from_version", "immutable", fromWire);
const fromJsonText = conversion("message_from_json", "stable", fromJson);
const toJsonText = conversion("message_to_json", "stable", messageAsJson);

const enumNumber = scalar({
  ...INTERNAL,
  name: "enum_number",
  args: [any],
  run(value) {
    const number = value as Integer;
    if (number >= -(2 ** 31) && number < 2 ** 31) return number;
    throw outOfRange(`${number} is out of range for an enum`);
  },
});

/** The casts that every message and every enum of a .proto has. The call must be given the type `to`. */
export function protoCast(
  from: SqlType,
  to: SqlType,
): { fn: ScalarFunction; context: CastContext } | undefined {
  const isAmong = (type: SqlType, ...types: SqlType[]): boolean => types.includes(type);
  if (isProtoEnum(from) && isAmong(to, int4, int8)) return { fn: enumNumber, context: "explicit" };
  if (isProtoEnum(to) && isAmong(from, int2, int4, int8)) return { fn: enumNumber, context: "assignment" };
  // A parameter or a variable may have been read before its bundle was replaced.
  if (from.oid === to.oid && messageOf(to)) return { fn: fromOtherVersion, context: "implicit" };
  if (from === bytea && messageOf(to)) return { fn: fromBytea, context: "assignment" };
  if (to === bytea && messageOf(from)) return { fn: toBytea, context: "assignment" };
  if (isAmong(from, json, jsonb) && messageOf(to)) return { fn: fromJsonText, context: "assignment" };
  return isAmong(to, json, jsonb) && messageOf(from) ? { fn: toJsonText, context: "assignment" } : undefined;
}
