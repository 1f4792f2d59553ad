// The library's functions as pg_proc lists them. They have no OIDs of their own, so they are numbered here,
// in order of signature; the numbers hold for one release.
import type { FunctionDefinition, FunctionParameter } from "../../sql/catalog/definitions.js";
import { allFunctions, type AnyFunction } from "../../sql/core/function.js";
import { GOOGLESQL_SCHEMA } from "../../sql/googlesql/declare.js";
import { typeRoutines, type RoutineSignature } from "./type-routines.js";

export interface BuiltInFunction extends RoutineSignature {
  readonly oid: number;
  readonly name: string;
  readonly schema: string;
  /** Absent for a type's input and output routines. */
  readonly fn?: AnyFunction;
}

const FIRST_OID = 6500;

interface Numbering {
  readonly all: readonly BuiltInFunction[];
  readonly byName: ReadonlyMap<string, BuiltInFunction[]>;
}

let numbering: Numbering | undefined;

/** Made on first use, when every module has declared its functions. */
function numbered(): Numbering {
  if (numbering) return numbering;
  const functions = [...allFunctions()]
    .filter(({ schema }) => schema !== "internal" && schema !== GOOGLESQL_SCHEMA)
    .sort((a, b) => (a.signature < b.signature ? -1 : 1));
  const routines = typeRoutines();
  for (const { name } of functions) routines.delete(name);
  const entries = [
    ...functions.map((fn) => ({ name: fn.name, schema: fn.schema, fn, args: fn.args, returns: fn.returns })),
    ...[...routines.keys()].sort().map((name) => ({ name, schema: "pg_catalog", ...routines.get(name)! })),
  ];
  const all = entries.map((entry, position) => ({ ...entry, oid: FIRST_OID + position }));
  const byName = new Map<string, BuiltInFunction[]>();
  for (const entry of all) byName.set(entry.name, [...(byName.get(entry.name) ?? []), entry]);
  return (numbering = { all, byName });
}

export const builtInFunctions = (): readonly BuiltInFunction[] => numbered().all;
export const builtInFunctionWithOid = (oid: number): BuiltInFunction | undefined =>
  numbered().all[oid - FIRST_OID];
export const builtInFunctionsNamed = (name: string): readonly BuiltInFunction[] =>
  numbered().byName.get(name) ?? [];

/** 0 for an internal function. */
export const oidOfFunction = (fn: AnyFunction): number =>
  builtInFunctionsNamed(fn.name).find((entry) => entry.fn === fn)?.oid ?? 0;

export type Signature = Pick<FunctionDefinition, "parameters" | "returns" | "returnsSet" | "isProcedure">;

/** In the shape of a user's function. */
export function signatureWithOid(oid: number): Signature | undefined {
  const entry = builtInFunctionWithOid(oid);
  if (!entry) return undefined;
  const { fn, args, returns } = entry;
  const inputs = args.map((type, position): FunctionParameter => {
    return {
      name: fn?.argNames?.[position],
      type,
      mode: fn?.variadic && position === args.length - 1 ? "variadic" : "in",
    };
  });
  const outputs = (fn?.kind === "table" ? (fn.columns ?? []) : []).map(
    ({ name, type }): FunctionParameter => ({ name, type, mode: "out" }),
  );
  return { parameters: [...inputs, ...outputs], returns, returnsSet: fn?.kind === "table" };
}
