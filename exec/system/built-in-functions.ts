// The library's functions as pg_proc lists them. They have no OIDs of their own, so they are numbered here,
// in order of signature; the numbers hold for one release.
import type { FunctionDefinition, FunctionParameter } from "../../sql/catalog/definitions.js";
import { allFunctions, type AnyFunction } from "../../sql/core/function.js";
import { definedTypes, type SqlType } from "../../sql/core/type.js";
import { routineOfType } from "../../sql/functions/binary-output.js";
import { GOOGLESQL_SCHEMA } from "../../sql/googlesql/declare.js";
import { internal } from "../../sql/types/pseudo.js";

export interface BuiltInFunction {
  readonly oid: number;
  readonly name: string;
  readonly schema: string;
  /** Absent for a type's input and output routines, which clients look up by name but SQL cannot call. */
  readonly fn?: AnyFunction;
}

const FIRST_OID = 6500;

export type Routine = "in" | "out" | "recv" | "send";
const ROUTINES: readonly Routine[] = ["in", "out", "recv", "send"];

export function routineName(type: SqlType, routine: Routine): string {
  if (type.base)
    return routine === "in" || routine === "recv"
      ? `domain_${routine}`
      : routineName(type.base.type, routine);
  if (type.element?.arrayOid === type.oid) return `array_${routine}`;
  const family = type.fields ? "record" : type.subtype ? "range" : type.category === "E" ? "enum" : undefined;
  return family ? `${family}_${routine}` : routineOfType(type.name, routine);
}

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
  const routines = new Set(
    ROUTINES.flatMap((routine) => [
      ...["array", "enum", "domain", "range"].map((family) => `${family}_${routine}`),
      ...[...definedTypes()].map((type) => routineName(type, routine)),
    ]),
  );
  for (const { name } of functions) routines.delete(name);
  const entries = [
    ...functions.map((fn) => ({ name: fn.name, schema: fn.schema, fn })),
    ...[...routines].sort().map((name) => ({ name, schema: "pg_catalog" })),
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
  if (!entry?.fn) return entry && { parameters: [], returns: internal, returnsSet: false };
  const { fn } = entry;
  const inputs = fn.args.map((type, position): FunctionParameter => {
    return {
      name: fn.argNames?.[position],
      type,
      mode: fn.variadic && position === fn.args.length - 1 ? "variadic" : "in",
    };
  });
  const outputs = (fn.kind === "table" ? (fn.columns ?? []) : []).map(
    ({ name, type }): FunctionParameter => ({ name, type, mode: "out" }),
  );
  return { parameters: [...inputs, ...outputs], returns: fn.returns, returnsSet: fn.kind === "table" };
}
