// GoogleSQL's types, as PostgreSQL's. A STRUCT has no name there, so a type that holds one is given as a sample value.
import type { Node, TypeName } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { truncateName } from "../../../sql/types/text.js";
import { nameNode } from "../nodes.js";
import { arrayType, castNode, googleCall, NULL, stringNode, typeNamed } from "./nodes.js";
import type { Reader } from "./reader.js";

export type WrittenType =
  | Readonly<{ kind: "scalar"; name: TypeName; length?: number }>
  | Readonly<{ kind: "array"; element: WrittenType }>
  | Readonly<{ kind: "struct"; fields: readonly (readonly [name: string, type: WrittenType])[] }>;

const SCALAR_TYPES = new Map([
  ["int64", "int8"],
  ["float64", "float8"],
  ["float32", "float4"],
  ["numeric", "numeric"],
  ["bool", "bool"],
  ["boolean", "bool"],
  ["string", "text"],
  ["bytes", "bytea"],
  ["date", "date"],
  ["timestamp", "timestamptz"],
  ["interval", "interval"],
  ["json", "jsonb"],
  ["uuid", "uuid"],
]);

const MISSING_TYPES = new Set(["tokenlist", "bignumeric", "geography", "datetime", "proto", "enum", "range"]);

export function scalarType(word: string | undefined): TypeName | undefined {
  const name = SCALAR_TYPES.get(word ?? "");
  return name === undefined ? undefined : typeNamed(name);
}

export function readType(reader: Reader): WrittenType {
  return reader.nested(() => {
    const { location } = reader;
    if (reader.accept("array")) {
      reader.expect("<");
      const element = readType(reader);
      reader.expect(">");
      if (element.kind === "array") throw reader.refusal("arrays of arrays are not allowed", location);
      return { kind: "array", element };
    }
    return reader.accept("struct") ? readStructType(reader) : readScalarType(reader);
  });
}

function readStructType(reader: Reader): WrittenType {
  if (reader.accept("<>") || reader.accept("<", ">")) return { kind: "struct", fields: [] };
  reader.expect("<");
  const fields = reader.list(() => {
    const isNamed = reader.atIdentifier() && ["word", "quoted"].includes(reader.token(1).kind);
    return [isNamed ? reader.identifier() : "", readType(reader)] as const;
  });
  reader.expect(">");
  return { kind: "struct", fields };
}

function readScalarType(reader: Reader): WrittenType {
  const { location } = reader;
  const word = reader.peek() ?? "";
  if (MISSING_TYPES.has(word)) throw unsupported(`type ${word.toUpperCase()}`, { location });
  const name = scalarType(word);
  if (!name) {
    // One pair of backquotes may hold the whole of a message's name.
    if (!reader.atIdentifier()) throw reader.syntaxError();
    const words = [reader.anyWord()];
    while (reader.accept(".")) words.push(reader.anyWord());
    const names = words.flatMap((part) => part.toLowerCase().split(".")).map(truncateName);
    return { kind: "scalar", name: { names: names.map(nameNode), typemod: -1, location } };
  }
  reader.position++;
  const isSized = (word === "string" || word === "bytes") && reader.at("(");
  const length = isSized ? reader.parenthesized(() => readLength(reader)) : undefined;
  return { kind: "scalar", name, length };
}

function readLength(reader: Reader): number | undefined {
  if (reader.accept("max")) return undefined;
  const { value, location } = reader.take("integer");
  if (Number(value) < 1 || Number(value) > 10_485_760)
    throw reader.refusal("a length must be from 1 to 10485760, or MAX", location);
  return Number(value);
}

/** An expression of the type, for calls that take a type as an argument. */
export function sampleOf(type: WrittenType): Node {
  if (type.kind === "scalar") return castNode(NULL, type.name);
  if (type.kind === "struct") {
    return googleCall(
      "$struct",
      type.fields.flatMap(([name, field]) => [stringNode(name), sampleOf(field)]),
    );
  }
  const { element } = type;
  return element.kind === "scalar"
    ? castNode(NULL, arrayType(element.name))
    : googleCall("$array", [sampleOf(element)]);
}
