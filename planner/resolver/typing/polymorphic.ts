// Pseudo-types such as anyarray, which stand for whatever types a call's arguments agree on.
import { baseType, type SqlType } from "../../../sql/core/type.js";
import {
  anyarray,
  anycompatible,
  anycompatiblearray,
  anycompatiblenonarray,
  anycompatiblerange,
  anyelement,
  anyenum,
  anymultirange,
  anynonarray,
  anyrange,
  unknown,
} from "../../../sql/types/pseudo.js";
import { datatypeMismatch } from "../errors.js";
import { findCommonType } from "./common-type.js";
import { arrayTypeOf } from "./kinds.js";

interface Role {
  /** The members of the `exact` family must match; those of the `compatible` family are cast to a common type. */
  readonly family: "exact" | "compatible";
  readonly shape: "element" | "array" | "range" | "multirange";
  readonly accepts?: (element: SqlType) => boolean;
}

const isNotArray = (type: SqlType): boolean => baseType(type).element === undefined;

const ROLES = new Map<SqlType, Role>([
  [anyelement, { family: "exact", shape: "element" }],
  [anynonarray, { family: "exact", shape: "element", accepts: isNotArray }],
  [anyenum, { family: "exact", shape: "element", accepts: (type) => type.category === "E" && !type.base }],
  [anyarray, { family: "exact", shape: "array" }],
  [anyrange, { family: "exact", shape: "range" }],
  [anymultirange, { family: "exact", shape: "multirange" }],
  [anycompatible, { family: "compatible", shape: "element" }],
  [anycompatiblenonarray, { family: "compatible", shape: "element", accepts: isNotArray }],
  [anycompatiblearray, { family: "compatible", shape: "array" }],
  [anycompatiblerange, { family: "compatible", shape: "range" }],
]);

export const isPolymorphic = (type: SqlType): boolean => ROLES.has(type);

/** What one family stands for in one call. Parts are absent when no argument tells them. */
type Binding = Partial<Record<Role["shape"], SqlType>>;
export type Bindings = Readonly<Record<Role["family"], Binding>>;

/** Undefined if the arguments disagree. */
export function bindPolymorphic(
  declared: readonly SqlType[],
  actual: readonly SqlType[],
): Bindings | undefined {
  if (!declared.some(isPolymorphic)) return { exact: {}, compatible: {} };
  const exact = bindFamily("exact", declared, actual);
  const compatible = exact && bindFamily("compatible", declared, actual);
  return compatible && { exact, compatible };
}

const isMultirange = (type: SqlType): boolean =>
  type.subtype?.category === "R" && type.name.includes("multirange");

/** The element type that an argument of this shape implies, noting the ranges on the way. */
function elementOf(type: SqlType, shape: Role["shape"], binding: Binding): SqlType | undefined {
  if (shape === "element") return type;
  const base = baseType(type);
  if (shape === "array") return base.element;
  if (!base.subtype || isMultirange(base) !== (shape === "multirange")) return undefined;
  if ((binding[shape] ??= base) !== base) return undefined;
  return shape === "range" ? base.subtype : elementOf(base.subtype, "range", binding);
}

function bindFamily(
  family: Role["family"],
  declared: readonly SqlType[],
  actual: readonly SqlType[],
): Binding | undefined {
  const binding: Binding = {};
  const roles: Role[] = [];
  const elements: SqlType[] = [];
  for (const [index, type] of declared.entries()) {
    const role = ROLES.get(type);
    if (role?.family !== family) continue;
    roles.push(role);
    if (actual[index] === unknown) continue;
    const element = elementOf(actual[index], role.shape, binding);
    if (!element) return undefined;
    elements.push(element);
  }
  if (roles.length === 0) return binding;
  if (family === "exact" && elements.length === 0) return declared.includes(anyenum) ? undefined : binding;
  // OIDs are compared because records of any shape are one type to PostgreSQL.
  if (family === "exact" && elements.some(({ oid }) => oid !== elements[0].oid)) return undefined;

  const element = findCommonType(elements.length > 0 ? elements : [unknown]);
  if (!element || (binding.range && binding.range.subtype !== element)) return undefined;
  return roles.every(({ accepts }) => accepts?.(element) ?? true) ? { ...binding, element } : undefined;
}

export function concreteType(type: SqlType, bindings: Bindings): SqlType {
  const role = ROLES.get(type);
  if (!role) return type;
  const binding = bindings[role.family];
  const concrete =
    role.shape === "array" ? binding.element && arrayTypeOf(binding.element) : binding[role.shape];
  if (concrete) return concrete;
  const which = binding.element ? ` ${type.name}` : "";
  throw datatypeMismatch(`could not determine polymorphic type${which} because input has type unknown`);
}
