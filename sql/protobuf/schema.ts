// What a .proto declares, as plain data. It is part of the catalog's stored format.
import { createHash } from "node:crypto";

export const WireType = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 } as const;

export const WIRE_TYPES = {
  double: WireType.fixed64,
  float: WireType.fixed32,
  int32: WireType.varint,
  int64: WireType.varint,
  uint32: WireType.varint,
  uint64: WireType.varint,
  sint32: WireType.varint,
  sint64: WireType.varint,
  fixed32: WireType.fixed32,
  fixed64: WireType.fixed64,
  sfixed32: WireType.fixed32,
  sfixed64: WireType.fixed64,
  bool: WireType.varint,
  string: WireType.delimited,
  bytes: WireType.delimited,
  enum: WireType.varint,
  message: WireType.delimited,
} as const;

export type FieldKind = keyof typeof WIRE_TYPES;

export interface FieldDeclaration {
  readonly name: string;
  readonly jsonName?: string;
  readonly number: number;
  readonly kind: FieldKind;
  /** The full name of its enum or message. A map is a repeated message, as on the wire. */
  readonly typeName?: string;
  /** An `implicit` field does not record whether it was set. */
  readonly label: "implicit" | "optional" | "required" | "repeated";
  readonly packed?: boolean;
  readonly oneof?: string;
  /** A number's digits, 1 for true, or the bytes of a string, one per character. Absent for zero and empty. */
  readonly default?: string;
}

/** Both ends are included. */
export type NumberRange = readonly [first: number, last: number];

export interface MessageDeclaration {
  readonly kind: "message";
  /** With its package and the messages around it: `ads.Campaign.Budget`. */
  readonly name: string;
  readonly fields: readonly FieldDeclaration[];
  readonly reserved: readonly NumberRange[];
  readonly isMapEntry?: boolean;
}

export interface EnumDeclaration {
  readonly kind: "enum";
  readonly name: string;
  readonly values: readonly { readonly name: string; readonly number: number }[];
  readonly reserved: readonly NumberRange[];
}

export type Declaration = MessageDeclaration | EnumDeclaration;
/** By full name. */
export type Declarations = ReadonlyMap<string, Declaration>;

/** A message, and then all that it can hold. */
export type Schema = readonly Declaration[];

export function schemaOf(root: MessageDeclaration, declarations: Declarations): Schema {
  const reached = new Set<Declaration>([root]);
  for (const declaration of reached) {
    if (declaration.kind !== "message") continue;
    for (const { typeName } of declaration.fields) if (typeName) reached.add(declarations.get(typeName)!);
  }
  return [...reached];
}

export const isWithin = (ranges: readonly NumberRange[], number: number): boolean =>
  ranges.some(([first, last]) => number >= first && number <= last);

export const MAX_FIELD_NUMBER = 2 ** 29 - 1;
/** Protocol buffers keep these numbers for their implementations. */
export const FORBIDDEN_NUMBERS: readonly NumberRange[] = [[19000, 19999]];

/** In JSON, the member that holds the bytes which no field accounts for. */
export const UNKNOWN_FIELDS = "__unknown_fields";

export const isWellKnown = (fullName: string): boolean => fullName.startsWith("google.protobuf.");

export const camelCase = (name: string): string =>
  name.replace(/_+(.?)/g, (_, letter: string) => letter.toUpperCase());

const MAX_NAME_BYTES = 63;
const HASH_DIGITS = 8;

/** The name in the catalog. One that is too long keeps its end, and stays distinct. */
export function sqlNameOf(fullName: string): string {
  const name = fullName.toLowerCase();
  if (name.length <= MAX_NAME_BYTES) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, HASH_DIGITS);
  return `${hash}~${name.slice(HASH_DIGITS + 1 - MAX_NAME_BYTES)}`;
}
