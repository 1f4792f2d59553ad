// A type's input and output routines. SQL cannot call them, but clients look them up by name and signature.
import { definedTypes, type SqlType } from "../../sql/core/type.js";
import { routineOfType } from "../../sql/functions/binary-output.js";
import { bytea } from "../../sql/types/bytea.js";
import { int4, oid } from "../../sql/types/integer.js";
import { any, anyarray, anyenum, anyrange, cstring, internal } from "../../sql/types/pseudo.js";

export type Routine = "in" | "out" | "recv" | "send";
const ROUTINES: readonly Routine[] = ["in", "out", "recv", "send"];

export interface RoutineSignature {
  readonly args: readonly SqlType[];
  readonly returns: SqlType;
}

/** Routines that serve many types: the type that stands for those, and what reading a value takes beside its bytes. */
const FAMILIES: readonly (readonly [name: string, type: SqlType, context: readonly SqlType[]])[] = [
  ["array", anyarray, [oid, int4]],
  ["enum", anyenum, [oid]],
  ["domain", any, [oid, int4]],
  ["range", anyrange, [oid, int4]],
];

export function routineName(type: SqlType, routine: Routine): string {
  if (type.base)
    return routine === "in" || routine === "recv"
      ? `domain_${routine}`
      : routineName(type.base.type, routine);
  if (type.element?.arrayOid === type.oid) return `array_${routine}`;
  const family = type.fields ? "record" : type.subtype ? "range" : type.category === "E" ? "enum" : undefined;
  return family ? `${family}_${routine}` : routineOfType(type.name, routine);
}

function signatureOf(routine: Routine, type: SqlType, context: readonly SqlType[]): RoutineSignature {
  if (routine === "out" || routine === "send")
    return { args: [type], returns: routine === "out" ? cstring : bytea };
  return { args: [routine === "in" ? cstring : internal, ...context], returns: type };
}

export function typeRoutines(): Map<string, RoutineSignature> {
  const routines = new Map<string, RoutineSignature>();
  for (const routine of ROUTINES) {
    for (const type of definedTypes()) {
      const context = type.modifier || type.name === "record" ? [oid, int4] : [];
      routines.set(routineName(type, routine), signatureOf(routine, type, context));
    }
    for (const [family, type, context] of FAMILIES)
      routines.set(`${family}_${routine}`, signatureOf(routine, type, context));
  }
  return routines;
}
