// What a declaration must satisfy, alone and as the successor of another.
import { SqlError, SqlState } from "../core/errors.js";
import {
  camelCase,
  FORBIDDEN_NUMBERS,
  isWithin,
  MAX_FIELD_NUMBER,
  UNKNOWN_FIELDS,
  type Declaration,
  type FieldDeclaration,
  type MessageDeclaration,
} from "./schema.js";

export const invalidProto = (reason: string, hint?: string): SqlError =>
  new SqlError(SqlState.invalidObjectDefinition, `invalid .proto: ${reason}`, { hint });

const membersOf = (declaration: Declaration): readonly { name: string; number: number }[] =>
  declaration.kind === "enum" ? declaration.values : declaration.fields;

function checkFields({ name: message, fields }: MessageDeclaration): void {
  const owners = new Map([UNKNOWN_FIELDS, camelCase(UNKNOWN_FIELDS)].map((key) => [key, -1]));
  for (const { name, jsonName = name, number, label, oneof, default: fallback } of fields) {
    if (number < 1 || number > MAX_FIELD_NUMBER || isWithin(FORBIDDEN_NUMBERS, number))
      throw invalidProto(
        `field ${message}.${name} cannot have the number ${number}`,
        `Numbers go from 1 to ${MAX_FIELD_NUMBER}, without 19000 to 19999.`,
      );
    if (label === "implicit" && fallback !== undefined)
      throw invalidProto(`the default of field ${message}.${name} must be zero`);
    if (oneof !== undefined && label !== "optional")
      throw invalidProto(`field ${message}.${name} is in a oneof, and cannot be ${label}`);
    for (const key of [name, name.toLowerCase(), camelCase(name), jsonName]) {
      if ((owners.get(key) ?? number) !== number)
        throw invalidProto(`field ${message}.${name} and another would both be called "${key}"`);
      owners.set(key, number);
    }
  }
}

export function checkDeclaration(declaration: Declaration): void {
  const { name, reserved } = declaration;
  if (reserved.some(([first, last]) => first > last || first !== (first | 0) || last !== (last | 0)))
    throw invalidProto(`a reserved range of ${name} is empty or out of bounds`);
  const taken = membersOf(declaration).find(({ number }) => isWithin(reserved, number));
  if (taken) throw invalidProto(`number ${taken.number} is reserved in ${name}`);
  if (declaration.kind === "message") return checkFields(declaration);
  if (declaration.values.length === 0) throw invalidProto(`enum ${name} has no values`);
  const wide = declaration.values.find(({ number }) => number !== (number | 0));
  if (wide) throw invalidProto(`value ${wide.name} of enum ${name} does not fit in 32 bits`);
}

const WIDER_KINDS = new Map(Object.entries({ int32: "int64", uint32: "uint64", sint32: "sint64" }));

/** A map's entry is named for its field, which may be renamed. */
function typeOf({ kind, typeName }: FieldDeclaration, entries: MapEntries): string {
  const entry = typeName === undefined ? undefined : entries(typeName);
  return entry ? `map<${entry.fields.map((part) => typeOf(part, entries)).join(", ")}>` : (typeName ?? kind);
}

type MapEntries = (name: string) => MessageDeclaration | undefined;

const entriesIn =
  (declarations: readonly Declaration[]): MapEntries =>
  (name) =>
    declarations.find((each): each is MessageDeclaration => "isMapEntry" in each && each.name === name);

function incompatible(type: Declaration, detail: string, hint?: string): SqlError {
  const message = `incompatible change to ${type.kind} ${type.name}`;
  return new SqlError(SqlState.invalidObjectDefinition, message, { detail, hint });
}

/** No number may come to mean something else, now or by a later change. */
function checkNumbers(old: Declaration, next: Declaration): void {
  const fold = (name: string): string => (old.kind === "enum" ? name : name.toLowerCase());
  const byName = new Map(membersOf(next).map(({ name, number }) => [fold(name), number]));
  const numbers = new Set(byName.values());
  for (const { name, number } of membersOf(old)) {
    const now = byName.get(fold(name)) ?? number;
    if (now !== number)
      throw incompatible(old, `The number of ${name} was ${number}, and cannot become ${now}.`);
    if (!numbers.has(number) && !isWithin(next.reserved, number))
      throw incompatible(
        old,
        `${name} is gone, but its number is not reserved.`,
        `Add "reserved ${number};".`,
      );
  }
  const ranges = next.reserved.toSorted(([left], [right]) => left - right);
  for (const [first, last] of old.reserved) {
    const free = ranges.reduce((number, range) => (isWithin([range], number) ? range[1] + 1 : number), first);
    if (free <= last) throw incompatible(old, `Number ${free} must stay reserved.`);
  }
}

function faultOfField(
  old: FieldDeclaration,
  next: FieldDeclaration,
  types: readonly [string, string],
): string | undefined {
  if (types[0] !== types[1] && WIDER_KINDS.get(old.kind) !== next.kind)
    return `has type ${types[0]}, and cannot become ${types[1]}`;
  if ((old.label === "repeated") !== (next.label === "repeated"))
    return `cannot become ${next.label === "repeated" ? "repeated" : "singular"}`;
  if (old.default !== next.default) return "cannot take another default, which rows without it would show";
  return old.oneof === next.oneof ? undefined : "cannot move into or out of a oneof";
}

/** Refuses a change after which stored bytes would be read as something else. Each list is one file's declarations. */
export function checkEvolution(before: readonly Declaration[], after: readonly Declaration[]): void {
  const successors = new Map(after.map((declaration) => [declaration.name.toLowerCase(), declaration]));
  for (const old of before) {
    const next = successors.get(old.name.toLowerCase());
    if (!next || "isMapEntry" in old) continue;
    if (next.kind !== old.kind)
      throw incompatible(old, "A message and an enum cannot take each other's place.");
    checkNumbers(old, next);
    if (old.kind !== "message" || next.kind !== "message") continue;
    const oldFields = new Map(old.fields.map((field) => [field.number, field]));
    for (const field of next.fields) {
      const was = oldFields.get(field.number);
      if (field.label === "required" && was?.label !== "required")
        throw incompatible(old, `Field ${field.name} cannot be required, since stored values may lack it.`);
      const tested = old.fields.find(({ name }) => `has_${name}`.toLowerCase() === field.name.toLowerCase());
      if (tested && tested.label !== "implicit" && tested.label !== "repeated" && was?.name !== field.name)
        throw incompatible(old, `The name ${field.name} already asks whether ${tested.name} is set.`);
      const fault =
        was && faultOfField(was, field, [typeOf(was, entriesIn(before)), typeOf(field, entriesIn(after))]);
      if (fault) throw incompatible(old, `Field ${field.name} ${fault}.`);
    }
  }
}
