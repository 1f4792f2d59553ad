// The text of a .proto to declarations. The library only reads the syntax: it is never asked to load an import or
// to resolve a type, which would open files and generate code from the user's names.
import { createRequire } from "node:module";
import type { Enum, Field, MapField, Namespace, ReflectionObject, Type } from "protobufjs";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import { defaultOf } from "./defaults.js";
import { checkDeclaration, invalidProto } from "./rules.js";
import {
  camelCase,
  isWellKnown,
  WIRE_TYPES,
  WireType,
  type Declaration,
  type Declarations,
  type EnumDeclaration,
  type FieldDeclaration,
  type FieldKind,
  type MessageDeclaration,
  type NumberRange,
} from "./schema.js";
import { DESCRIPTOR_FILE, WELL_KNOWN_FILES } from "./well-known.js";

const MAX_SOURCE_LENGTH = 2 ** 20;
const MAX_TYPES = 2000;
const MAX_FIELDS = 1000;

type Library = typeof import("protobufjs");
let loaded: Library | undefined;
const library = (): Library => (loaded ??= createRequire(import.meta.url)("protobufjs") as Library);

const nameOf = (object: ReflectionObject): string => object.fullName.slice(1);

/** The library takes time in the square of a message's fields, so they are counted first, by their semicolons. */
function checkTokens(source: string): void {
  const { next } = library().tokenize(source, false);
  const blocks = [{ fields: -Infinity }];
  for (
    let [keyword, name, token] = ["", "", next()];
    token !== null;
    [keyword, name, token] = [name, token, next()]
  ) {
    const block = blocks.at(-1)!;
    // The library would leave it out in silence.
    if (token.split(".").includes("__proto__")) throw unsupported("the name __proto__ in a .proto");
    if (token === '"' || token === "'") token += `${next()}${next()}`;
    else if (token === "{")
      blocks.push(keyword === "oneof" ? block : { fields: keyword === "enum" ? -Infinity : 0 });
    else if (token === "}" && blocks.length > 1) blocks.pop();
    else if (token === ";" && ++block.fields > MAX_FIELDS)
      throw new SqlError(SqlState.programLimitExceeded, `a message can have at most ${MAX_FIELDS} fields`);
  }
}

function parse(source: string): ReturnType<Library["parse"]> {
  if (source.length > MAX_SOURCE_LENGTH)
    throw new SqlError(
      SqlState.programLimitExceeded,
      `a .proto can have at most ${MAX_SOURCE_LENGTH} characters`,
    );
  try {
    checkTokens(source);
    return library().parse(source, { keepCase: true });
  } catch (error) {
    if (error instanceof SqlError) throw error;
    const reason = error instanceof TypeError ? "it is cut short or malformed" : (error as Error).message;
    const message = `invalid .proto: ${reason.replace(/illegal [\w ]+ 'null'/, "unexpected end of text")}`;
    throw new SqlError(SqlState.syntaxError, message);
  }
}

/** `proto2`, `proto3` or a year. The library records it on what is outermost. */
function editionOf(object: ReflectionObject): string {
  const edition = (object as { _edition?: string })._edition;
  return object.parent instanceof library().Type ? editionOf(object.parent) : edition!;
}

function featureOf(object: ReflectionObject | null, name: string): unknown {
  return object ? (object.getOption(`features.${name}`) ?? featureOf(object.parent, name)) : undefined;
}

const reservedNumbers = ({ reserved = [] }: Partial<Pick<Type | Enum, "reserved">>): NumberRange[] =>
  reserved.flatMap((range) => (typeof range === "string" ? [] : [[range[0], range[1]] as const]));

function labelOf(field: Field, kind: FieldKind): FieldDeclaration["label"] {
  const presence = featureOf(field, "field_presence");
  if (field.repeated) return "repeated";
  if ((field as { rule?: string }).rule === "required" || presence === "LEGACY_REQUIRED") return "required";
  const isImplicit = editionOf(field) === "proto3" || presence === "IMPLICIT";
  return isImplicit && !field.partOf && kind !== "message" ? "implicit" : "optional";
}

function isPacked(field: Field, kind: FieldKind): boolean {
  if (!field.repeated || WIRE_TYPES[kind] === WireType.delimited) return false;
  const byDefault =
    editionOf(field) !== "proto2" && featureOf(field, "repeated_field_encoding") !== "EXPANDED";
  return (field.getOption("packed") ?? byDefault) === true;
}

export class ProtoFile {
  readonly imports: readonly string[];
  readonly #source: string;
  readonly #messages = new Map<string, Type>();
  readonly #enums = new Map<string, EnumDeclaration>();

  constructor(source: string) {
    const { root, imports = [], weakImports = [] } = parse(source);
    this.#source = source;
    this.imports = [...new Set([...imports, ...weakImports])].filter((path) => path !== DESCRIPTOR_FILE);
    this.#collect(root);
    const names = [...this.#messages.keys(), ...this.#enums.keys()];
    if (names.length > MAX_TYPES)
      throw new SqlError(SqlState.programLimitExceeded, `a .proto can declare at most ${MAX_TYPES} types`);
    if (names.some(isWellKnown) && ![...WELL_KNOWN_FILES.values()].includes(source))
      throw invalidProto("package google.protobuf is reserved", "Import its files instead.");
  }

  #collect({ nestedArray }: Namespace): void {
    const { Enum, Field, Namespace, Type } = library();
    for (const object of nestedArray) {
      const name = nameOf(object);
      if (object instanceof Field && !/^\.?google\.protobuf\.\w+Options$/.test(object.extend!))
        throw unsupported(`the extension field ${name}`);
      if (
        (object instanceof Type || object instanceof Enum) &&
        !/^(proto[23]|20\d\d)$/.test(editionOf(object))
      )
        throw invalidProto(`syntax "${editionOf(object)}" is not known`);
      if (object instanceof Type) this.#messages.set(name, object);
      if (object instanceof Namespace) this.#collect(object);
      if (!(object instanceof Enum)) continue;
      const values = Object.entries(object.values).map(([label, number]) => ({ name: label, number }));
      this.#enums.set(name, { kind: "enum", name, values, reserved: reservedNumbers(object) });
    }
  }

  /** Its own, which may refer to those of the files that it imports. */
  declarations(imported: Declarations): Declaration[] {
    const enums = [...this.#enums.values()];
    for (const declaration of enums) checkDeclaration(declaration);
    const messages = [...this.#messages.values()].flatMap((message) => this.#message(message, imported));
    for (const declaration of messages) checkDeclaration(declaration);
    const names = new Set(imported.keys());
    for (const { name } of [...enums, ...messages]) {
      if (names.has(name)) throw invalidProto(`${name} is declared more than once`);
      names.add(name);
    }
    return [...enums, ...messages];
  }

  /** The message, and then the entries of its maps. */
  #message(message: Type, imported: Declarations): MessageDeclaration[] {
    const entries: MessageDeclaration[] = [];
    const fields = message.fieldsArray.map((field): FieldDeclaration => {
      const declared = this.#field(field, imported);
      if (!field.map) return declared;
      const name = `${nameOf(message)}.${camelCase(`_${field.name}`)}Entry`;
      const { kind, typeName } = declared;
      const parts: FieldDeclaration[] = [
        { name: "key", number: 1, label: "optional", kind: (field as Field & MapField).keyType as FieldKind },
        { name: "value", number: 2, label: "optional", kind, typeName, default: declared.default },
      ];
      entries.push({ kind: "message", name, fields: parts, reserved: [], isMapEntry: true });
      return { ...declared, label: "repeated", kind: "message", typeName: name, default: undefined };
    });
    return [
      { kind: "message", name: nameOf(message), fields, reserved: reservedNumbers(message) },
      ...entries,
    ];
  }

  #field(field: Field, imported: Declarations): FieldDeclaration {
    const isScalar =
      Object.hasOwn(WIRE_TYPES, field.type) && field.type !== "enum" && field.type !== "message";
    const typeName = isScalar ? undefined : this.#resolve(field, imported);
    const named = typeName ? (this.#enums.get(typeName) ?? imported.get(typeName)) : undefined;
    const kind = isScalar ? (field.type as FieldKind) : (named?.kind ?? "message");
    const isGroup = typeName && (this.#messages.get(typeName) as { group?: boolean } | undefined)?.group;
    if (isGroup || (kind === "message" && !field.map && featureOf(field, "message_encoding") === "DELIMITED"))
      throw unsupported(`the group ${nameOf(field)}`);
    const jsonName: unknown = field.getOption("json_name");
    return {
      name: field.name,
      jsonName: typeof jsonName === "string" ? jsonName : undefined,
      number: field.id,
      kind,
      typeName,
      label: labelOf(field, kind),
      packed: isPacked(field, kind) || undefined,
      oneof: field.getOption("proto3_optional") ? undefined : field.partOf?.name,
      default: defaultOf(field, kind, named, this.#source),
    };
  }

  /** From the innermost scope outwards. */
  #resolve(field: Field, imported: Declarations): string {
    const scopes = field.type.startsWith(".") ? [] : nameOf(field.parent!).split(".");
    for (let depth = scopes.length; depth >= 0; depth--) {
      const name = [...scopes.slice(0, depth), field.type.replace(/^\./, "")].join(".");
      const other = imported.get(name);
      if (this.#messages.has(name) || this.#enums.has(name) || (other && !("isMapEntry" in other)))
        return name;
    }
    throw new SqlError(
      SqlState.undefinedObject,
      `invalid .proto: type ${field.type} of field ${nameOf(field)} is not declared`,
    );
  }
}
