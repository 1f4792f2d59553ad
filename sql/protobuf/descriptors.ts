// A schema as the descriptors that the coding library works from. The library loads on first use.
//
// All go into one file, with a message standing for each level of a package, so that they may refer to each other
// in any order. Every enum is open: a number that it does not name is a value all the same.
import { createRequire } from "node:module";
import type { DescMessage, FileRegistry } from "@bufbuild/protobuf";
import type { DescriptorProto } from "@bufbuild/protobuf/wkt";
import type { Message } from "./message.js";
import {
  camelCase,
  FORBIDDEN_NUMBERS,
  isWellKnown,
  UNKNOWN_FIELDS,
  type FieldDeclaration,
  type MessageDeclaration,
  type Schema,
} from "./schema.js";

interface Modules {
  "": typeof import("@bufbuild/protobuf");
  "/wkt": typeof import("@bufbuild/protobuf/wkt");
  "/wire": typeof import("@bufbuild/protobuf/wire");
  "/txtpb": typeof import("@bufbuild/protobuf/txtpb");
}

const loaded: Partial<Modules> = {};

export const library = <Path extends keyof Modules>(path: Path): Modules[Path] =>
  (loaded[path] ??= createRequire(import.meta.url)(`@bufbuild/protobuf${path}`) as Modules[Path]);

/** An Any is shown as its two fields, since the type that it names need not be known. */
const nameForLibrary = (name: string): string => (name === "google.protobuf.Any" ? `${name}Bytes` : name);

/** Stands in for a message's unknown fields while it is JSON. */
const UNKNOWN_FIELD: FieldDeclaration = {
  name: UNKNOWN_FIELDS,
  number: FORBIDDEN_NUMBERS[0][1],
  kind: "bytes",
  label: "optional",
};

function describeFields({ name, fields, isMapEntry }: MessageDeclaration): DescriptorProto {
  const {
    DescriptorProtoSchema,
    FieldDescriptorProto_Label: Label,
    FieldDescriptorProto_Type: Type,
    FeatureSet_FieldPresence: Presence,
  } = library("/wkt");
  const presences = {
    implicit: Presence.IMPLICIT,
    optional: Presence.EXPLICIT,
    required: Presence.LEGACY_REQUIRED,
    repeated: Presence.EXPLICIT,
  };
  const oneofs = [...new Set(fields.flatMap(({ oneof }) => oneof ?? []))];
  return library("").create(DescriptorProtoSchema, {
    options: { mapEntry: isMapEntry },
    // A field's name and a oneof's share one object in the library, and no field's starts with a digit.
    oneofDecl: oneofs.map((oneof, position) => ({ name: isWellKnown(name) ? oneof : String(position) })),
    field: (isMapEntry || isWellKnown(name) ? fields : [...fields, UNKNOWN_FIELD]).map((field) => ({
      name: field.name,
      jsonName: field.jsonName ?? camelCase(field.name),
      number: field.number,
      type: Type[field.kind.toUpperCase() as keyof typeof Type],
      typeName: field.typeName && nameForLibrary(field.typeName),
      label: field.label === "repeated" ? Label.REPEATED : Label.OPTIONAL,
      oneofIndex: field.oneof === undefined ? undefined : oneofs.indexOf(field.oneof),
      options: { packed: field.packed === true, features: { fieldPresence: presences[field.label] } },
    })),
  });
}

function describe(schema: Schema): FileRegistry {
  const { create, createFileRegistry } = library("");
  const { DescriptorProtoSchema, EnumDescriptorProtoSchema, FileDescriptorSetSchema, Edition } =
    library("/wkt");
  const scopes = new Map([["", create(DescriptorProtoSchema)]]);
  function placeOf(fullName: string): { outer: DescriptorProto; name: string } {
    const dot = fullName.lastIndexOf(".");
    return { outer: scopeNamed(fullName.slice(0, Math.max(dot, 0))), name: fullName.slice(dot + 1) };
  }
  function scopeNamed(fullName: string): DescriptorProto {
    if (!scopes.has(fullName)) {
      const { outer, name } = placeOf(fullName);
      scopes.set(fullName, create(DescriptorProtoSchema, { name }));
      outer.nestedType.push(scopes.get(fullName)!);
    }
    return scopes.get(fullName)!;
  }
  for (const declaration of schema) {
    if (declaration.kind === "message") {
      const { field, oneofDecl, options } = describeFields(declaration);
      Object.assign(scopeNamed(nameForLibrary(declaration.name)), { field, oneofDecl, options });
    } else {
      const { outer, name } = placeOf(declaration.name);
      outer.enumType.push(create(EnumDescriptorProtoSchema, { name, value: [...declaration.values] }));
    }
  }
  const { nestedType: messageType, enumType } = scopes.get("")!;
  const file = {
    name: "bundle.proto",
    syntax: "editions",
    edition: Edition.EDITION_2023,
    messageType,
    enumType,
  };
  return createFileRegistry(create(FileDescriptorSetSchema, { file: [file] }));
}

const registries = new WeakMap<Schema, FileRegistry>();

export function descriptorOf({ schema, name }: Message): DescMessage {
  let registry = registries.get(schema);
  if (!registry) registries.set(schema, (registry = describe(schema)));
  return registry.getMessage(nameForLibrary(name))!;
}
