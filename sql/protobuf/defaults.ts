// A field's `[default = …]`, in the form that its declaration keeps.
import { isUtf8 } from "node:buffer";
import type { Field } from "protobufjs";
import { unsupported } from "../core/errors.js";
import { isAscii, utf8Bytes } from "../types/characters.js";
import { invalidProto } from "./rules.js";
import type { Declaration, FieldKind } from "./schema.js";

/** The parser rounds integers to doubles, so the digits of a large one are found in the text. */
function exactInteger(rounded: number, source: string): bigint {
  if (Number.isSafeInteger(rounded)) return BigInt(rounded);
  const written = [...source.matchAll(/\bdefault\s*=\s*(-?)([1-9]\d{0,30}|0x[\da-fA-F]{1,30})\b/g)].map(
    ([, sign, digits]) => (sign ? -BigInt(digits) : BigInt(digits)),
  );
  const [value, other] = new Set(written.filter((candidate) => Number(candidate) === rounded));
  if (value !== undefined && other === undefined) return value;
  throw unsupported(`a default near ${rounded} that is octal, or close to another`);
}

/** Undefined if it is no value of that kind. */
function spelling(given: unknown, kind: FieldKind, source: string): string | undefined {
  if (kind === "bool") return typeof given === "boolean" ? String(Number(given)) : undefined;
  if (kind === "string" || kind === "bytes") {
    if (typeof given !== "string") return undefined;
    // The parser gives an escaped byte as the character with that number.
    const isEscaped =
      !isAscii(given) &&
      !/[^\0-\xff]/.test(given) &&
      (kind === "bytes" || isUtf8(Buffer.from(given, "latin1")));
    return isEscaped ? given : utf8Bytes(given);
  }
  if (typeof given !== "number" || kind === "message") return undefined;
  if (kind === "double" || kind === "float") return Object.is(given, -0) ? "-0" : String(given);
  const value = exactInteger(given, source);
  const bits = kind.endsWith("32") ? 32 : 64;
  const fitted = /^(uint|fixed)/.test(kind) ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value);
  return fitted === value ? String(value) : undefined;
}

/** `type` is its enum, if it has one. */
export function defaultOf(
  field: Field,
  kind: FieldKind,
  type: Declaration | undefined,
  source: string,
): string | undefined {
  const given: unknown = field.getOption("default");
  if (given === undefined && (type?.kind !== "enum" || field.repeated)) return undefined;
  const text =
    type?.kind === "enum"
      ? type.values.find(({ name }) => given === undefined || name === given)?.number.toString()
      : spelling(given, kind, source);
  if (text === undefined || field.repeated)
    throw invalidProto(`field ${field.fullName.slice(1)} cannot have this default`);
  return text === (kind === "string" || kind === "bytes" ? "" : "0") ? undefined : text;
}
