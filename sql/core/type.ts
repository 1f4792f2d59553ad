// A type is declared once, here. The resolver, generated code, storage, the wire and pg_type all read it.
//
// Invariant: there is one SqlType object per type, so types compare with `===`.
import type { Environment } from "./environment.js";
import type { Value } from "./value.js";

/**
 * How values are held, which lets storage and generated code work on them without calling the type.
 * - `integer`: an `Integer`, or ±Infinity. Ordered by `<`, equal by `===`. Integers, dates, timestamps, oids.
 * - `float`: any `number`.
 * - `boolean`, `text`: a JavaScript boolean or string.
 * - `object`: other plain data, stored through `send` and `receive`.
 */
export type Representation = "integer" | "float" | "boolean" | "text" | "object";

/** A type with its modifier, as in `varchar(10)`. `typmod` is PostgreSQL's encoding, and -1 for none. */
export interface Typed {
  readonly type: SqlType;
  readonly typmod: number;
}

export interface Field extends Typed {
  readonly name: string;
}

/** None of these is ever given NULL. */
export interface Ordering<T> {
  compare(left: T, right: T): number;
  /** Bytes (one per character) that sort as the value does. Equal values give equal bytes, and none is a prefix of another. */
  encodeKey(value: T): string;
  /** A primitive that is the same Map key for equal values only. Left out when the value itself is one. */
  hashKey?(value: T): string | number | bigint | boolean;
}

export interface Modifier<T> {
  /** From the numbers in parentheses to a typmod. */
  parse(numbers: readonly number[]): number;
  /** The whole name, as `format_type` prints it. */
  format(typmod: number): string;
  /** Rounds, pads or refuses a value. An explicit cast may truncate where an assignment fails. */
  apply(value: T, typmod: number, explicit: boolean): T;
}

export interface TypeDeclaration<T> {
  readonly oid: number;
  /** 0 if there is no array of it. */
  readonly arrayOid: number;
  /** As in pg_type: `int4`. */
  readonly name: string;
  /** As in messages: `integer`. Defaults to `name`. */
  readonly displayName?: string;
  /** The extension that brings it, in whose schema it then is. */
  readonly extension?: string;
  /** pg_type.typcategory, which type resolution uses with `preferred`. */
  readonly category:
    "A" | "B" | "C" | "D" | "E" | "G" | "I" | "N" | "P" | "R" | "S" | "T" | "U" | "V" | "X" | "Z";
  readonly preferred?: boolean;
  /** pg_type.typlen. Defaults to -1. */
  readonly length?: number;
  readonly representation: Representation;
  /** An `object` value that is the bytes of its `send`, one per character of a string, and so is stored as it is. */
  readonly isOwnBytes?: boolean;
  /** Whether text input and output depend on the environment (`stable`) or even on its session. */
  readonly textIo?: "stable" | "needsSession";
  parse(text: string, environment: Environment): T;
  format(value: T, environment: Environment): string;
  /** PostgreSQL's binary format. `receive` must not keep a reference to `bytes`. */
  receive(bytes: Buffer): T;
  send(value: T): Buffer;
  /** Left out for types without equality, such as json. */
  readonly ordering?: Ordering<T>;
  readonly modifier?: Modifier<T>;
  /** What it is made of, if it is an array, a composite, a range or a domain. */
  readonly element?: SqlType;
  readonly fields?: readonly Field[];
  readonly subtype?: SqlType;
  readonly base?: Typed;
  /** Set on the fixed-scale form of numeric: the value is the number times 10^scale. */
  readonly scale?: number;
}

/** How to get the same type in another process: a built-in's OID, or a constructor's name and arguments. */
export type TypeRecipe = number | readonly [constructorName: string, ...parameters: unknown[]];

/** `declare` only tells the compiler what the constructor copies from the declaration. */
export class SqlType<T = NonNullable<Value>> implements TypeDeclaration<T> {
  declare readonly oid: number;
  declare readonly arrayOid: number;
  declare readonly name: string;
  declare readonly displayName: string;
  declare readonly extension?: string;
  declare readonly category: TypeDeclaration<T>["category"];
  declare readonly preferred?: boolean;
  declare readonly length: number;
  declare readonly representation: Representation;
  declare readonly isOwnBytes?: boolean;
  declare readonly textIo?: "stable" | "needsSession";
  declare readonly parse: TypeDeclaration<T>["parse"];
  declare readonly format: TypeDeclaration<T>["format"];
  declare readonly receive: TypeDeclaration<T>["receive"];
  declare readonly send: TypeDeclaration<T>["send"];
  declare readonly ordering?: Ordering<T>;
  declare readonly modifier?: Modifier<T>;
  declare readonly element?: SqlType;
  declare readonly fields?: readonly Field[];
  declare readonly subtype?: SqlType;
  declare readonly base?: Typed;
  declare readonly scale?: number;

  constructor(
    declaration: TypeDeclaration<T>,
    readonly recipe: TypeRecipe,
  ) {
    Object.assign(this, { displayName: declaration.name, length: -1 }, declaration);
  }

  toJSON(): TypeRecipe {
    return this.recipe;
  }
}

const byOid = new Map<number, SqlType>();
const byName = new Map<string, SqlType>();
const constructors = new Map<string, (...parameters: never[]) => SqlType>();

export function defineType<T extends NonNullable<Value>>(declaration: TypeDeclaration<T>): SqlType<T> {
  const type = new SqlType(declaration, declaration.oid);
  byOid.set(type.oid, type);
  byName.set(type.name, type);
  return type;
}

/** Declares a family of types, such as arrays. Parameters are types and JSON data; equal ones give the same type. */
export function defineTypeConstructor<Parameters extends unknown[], T extends NonNullable<Value>>(
  name: string,
  declare: (...parameters: Parameters) => TypeDeclaration<T>,
): (...parameters: Parameters) => SqlType<T> {
  const made = new Map<string, SqlType<T>>();
  function construct(...parameters: Parameters): SqlType<T> {
    const key = JSON.stringify(parameters);
    let type = made.get(key);
    if (!type) {
      type = new SqlType(declare(...parameters), [name, ...parameters]);
      made.set(key, type);
    }
    return type;
  }
  constructors.set(name, construct as unknown as (...parameters: never[]) => SqlType);
  return construct;
}

export function typeFromRecipe(recipe: TypeRecipe): SqlType {
  if (typeof recipe === "number") return byOid.get(recipe)!;
  const [name, ...parameters] = recipe;
  return constructors.get(name)!(...(parameters as never[]));
}

/** These know the types given to `defineType`. `sql/types/lookup.ts` adds their arrays. */
export const definedTypeWithOid = (oid: number): SqlType | undefined => byOid.get(oid);
export const definedTypeNamed = (name: string): SqlType | undefined => byName.get(name);
export const definedTypes = (): Iterable<SqlType> => byOid.values();

/** Looks through domains. */
export const baseType = (type: SqlType): SqlType => (type.base ? baseType(type.base.type) : type);
