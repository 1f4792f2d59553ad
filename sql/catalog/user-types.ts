// The SqlTypes of what users define: enums, domains, composites and the rows of tables and views.
//
// Invariant: a type is made from its definition alone, so a changed definition gives another SqlType
// with the same OID. DDL then replaces the old one wherever the catalog holds it.
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { defineTypeConstructor, type SqlType, type TypeDeclaration } from "../core/type.js";
import type { Value } from "../core/value.js";
import { messageType, protoEnumType } from "../protobuf/types.js";
import { rangeType } from "../ranges/types.js";
import { arrayOf } from "../types/array.js";
import { enumDeclaration, type Labels } from "../types/enum.js";
import { builtInTypeWithOid } from "../types/lookup.js";
import { compositeType } from "../types/record.js";
import type { Catalog } from "./catalog.js";
import { holderOf } from "./cross-references.js";
import {
  type CatalogObject,
  type EnumLabel,
  FIRST_USER_OID,
  type TableDefinition,
  type TypeDefinition,
  type ViewDefinition,
} from "./definitions.js";
import { rowTypeOfSystemTable, systemTableOfType } from "./system-table.js";

/** What gives rise to a type. */
export type TypeOwner = TypeDefinition | TableDefinition | ViewDefinition;

/** A label that is added to an existing enum cannot be used until its transaction has committed. */
export function committedRank(enumOid: number, rank: number, environment: Environment | undefined): number {
  const session = environment?.session;
  const committed = session?.committedCatalog;
  if (!committed) return rank;
  const labelIn = (type: CatalogObject | undefined): EnumLabel | undefined =>
    type?.kind === "type" && type.shape.kind === "enum"
      ? type.shape.labels.find((label) => label.rank === rank)
      : undefined;
  const [before, now] = [committed.get(enumOid), session.catalog.get(enumOid)];
  if (!before || labelIn(before)) return rank;
  throw new SqlError(
    SqlState.unsafeNewEnumValueUsage,
    `unsafe use of new value "${labelIn(now)?.label}" of enum type ${now?.name}`,
    {
      hint: "New enum values must be committed before they can be used.",
    },
  );
}

const enumType = defineTypeConstructor(
  "enum",
  (oid: number, arrayOid: number, name: string, labels: Labels): TypeDeclaration<number> => {
    const ranks = new Map(labels);
    return enumDeclaration({ oid, arrayOid, name }, labels, (label, environment) =>
      ranks.has(label) ? committedRank(oid, ranks.get(label)!, environment) : undefined,
    );
  },
);

/** The ranks of an enum's labels, in order. */
export function enumRanks(type: SqlType): number[] {
  const [, , , , labels] = type.recipe as readonly [string, number, number, string, Labels];
  return [...new Set(labels.map(([, rank]) => rank))];
}

/** Reads and writes as its base does. Its constraints are expressions, which the resolver applies. */
const domainType = defineTypeConstructor(
  "domain",
  (
    oid: number,
    arrayOid: number,
    name: string,
    base: SqlType,
    typmod: number,
  ): TypeDeclaration<NonNullable<Value>> => {
    const fit = (value: NonNullable<Value>): NonNullable<Value> =>
      typmod >= 0 && base.modifier ? base.modifier.apply(value, typmod, false) : value;
    const { category, length, representation, isOwnBytes, textIo, ordering, format, send } = base;
    return {
      oid,
      arrayOid,
      name,
      base: { type: base, typmod },
      category,
      length,
      representation,
      isOwnBytes,
      textIo,
      ordering,
      format,
      send,
      parse: (text, environment) => fit(base.parse(text, environment)),
      receive: (bytes) => fit(base.receive(bytes)),
    };
  },
);

function makeType(owner: TypeOwner): SqlType {
  if (owner.kind !== "type")
    return compositeType(owner.rowTypeOid, owner.rowArrayTypeOid, owner.name, owner.columns);
  const { oid, arrayOid, name, shape } = owner;
  switch (shape.kind) {
    case "enum":
      return (owner.bundle === undefined ? enumType : protoEnumType)(
        oid,
        arrayOid,
        name,
        shape.labels.map(({ label, rank }) => [label, rank]),
      );
    case "domain":
      return domainType(oid, arrayOid, name, shape.base.type, shape.base.typmod);
    case "message":
      return messageType(oid, arrayOid, name, shape.schema);
    case "range":
      return rangeType(oid, arrayOid, name, shape.subtype);
    case "composite":
      return compositeType(oid, arrayOid, name, shape.fields);
  }
}

const types = new WeakMap<TypeOwner, SqlType>();

export function typeOf(owner: TypeOwner): SqlType {
  let type = types.get(owner);
  if (!type) types.set(owner, (type = makeType(owner)));
  return type;
}

export function columnsOfRowType(
  owner: TypeOwner,
): readonly { readonly id: number; readonly name: string }[] {
  if (owner.kind !== "type") return owner.columns;
  return owner.shape.kind === "composite" ? owner.shape.fields : [];
}

export const rowTypeOf = (relation: TableDefinition | ViewDefinition): SqlType => typeOf(relation);

export function isTypeOwner(object: CatalogObject | undefined): object is TypeOwner {
  return object?.kind === "type" || object?.kind === "table" || object?.kind === "view";
}

export function typeOwnerNamed(catalog: Catalog, schema: number, name: string): TypeOwner | undefined {
  const object = catalog.find("type", schema, name) ?? catalog.find("relation", schema, name);
  return isTypeOwner(object) ? object : undefined;
}

/** By its name in pg_type, so `_mood` is the array of `mood`. */
export function userTypeNamed(catalog: Catalog, schema: number, name: string): SqlType | undefined {
  const owner = typeOwnerNamed(catalog, schema, name);
  if (owner) return typeOf(owner);
  if (!name.startsWith("_")) return undefined;
  const elementOwner = [name.slice(1), name.slice(2), name.slice(1).replace(/_\d+$/, "")]
    .map((candidate) => typeOwnerNamed(catalog, schema, candidate))
    .find((candidate) => candidate && arrayTypeName(catalog, candidate) === name);
  return elementOwner && arrayOf(typeOf(elementOwner));
}

/** `_mood`, unless a type of the user's has that name, or the array of `_mood` and that of `mood` would share one. */
export function arrayTypeName(catalog: Catalog, { oid, parent, name }: TypeOwner): string {
  const isTaken = (candidate: string): boolean => typeOwnerNamed(catalog, parent, candidate) !== undefined;
  const wasDisplaced = (typeOwnerNamed(catalog, parent, `_${name}`)?.oid ?? 0) > oid;
  const base = wasDisplaced ? `__${name}` : `_${name}`;
  let number = name.startsWith("_") && isTaken(name.slice(1)) ? 1 : 0;
  const numbered = (): string => (number === 0 ? base : `${base}_${number}`);
  while (isTaken(numbered())) number++;
  return numbered();
}

/** What defines the type with this OID, or its element. Undefined for a built-in type. */
export function typeOwnerWithOid(catalog: Catalog, typeOid: number): TypeOwner | undefined {
  if (typeOid < FIRST_USER_OID) return undefined;
  const owner = holderOf(catalog, typeOid);
  if (!isTypeOwner(owner)) return undefined;
  const oids =
    owner.kind === "type" ? [owner.oid, owner.arrayOid] : [owner.rowTypeOid, owner.rowArrayTypeOid];
  return oids.includes(typeOid) ? owner : undefined;
}

/** Built in or not. */
export function typeWithOid(catalog: Catalog, oid: number): SqlType | undefined {
  const owner = typeOwnerWithOid(catalog, oid);
  const systemTable = systemTableOfType(oid);
  const type = owner ? typeOf(owner) : systemTable && rowTypeOfSystemTable(systemTable);
  if (!type) return builtInTypeWithOid(oid);
  return type.oid === oid ? type : arrayOf(type);
}
