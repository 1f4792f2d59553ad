// Finds built-in types, their arrays included, among those that the library has declared.
import { definedTypeNamed, definedTypes, definedTypeWithOid, type SqlType } from "../core/type.js";
import { arrayOf } from "./array.js";

const elementByArrayOid = new Map<number, SqlType>();

export function builtInTypeWithOid(oid: number): SqlType | undefined {
  const type = definedTypeWithOid(oid);
  if (type || oid === 0) return type;
  if (!elementByArrayOid.has(oid)) {
    for (const element of definedTypes()) elementByArrayOid.set(element.arrayOid, element);
  }
  const element = elementByArrayOid.get(oid);
  return element && arrayOf(element);
}

/** By its name in pg_type: `int4`, `_int4`. */
export function builtInTypeNamed(name: string): SqlType | undefined {
  const type = definedTypeNamed(name);
  if (type || !name.startsWith("_")) return type;
  const element = definedTypeNamed(name.slice(1));
  return element?.arrayOid ? arrayOf(element) : undefined;
}

export function builtInTypes(): SqlType[] {
  return [...definedTypes()].flatMap((type) => (type.arrayOid ? [type, arrayOf(type)] : [type]));
}
