// Calls in GoogleSQL's reserved schema. Most name a function of the library. A form is one that cannot, because its
// meaning depends on its arguments' types, or it binds names, or the planner knows a function that does its work.
import type { FuncCall, Node } from "@pgsql/types";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { functionsNamed } from "../../../sql/core/function.js";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { bareNumber } from "../../parser/googlesql/nodes.js";
import { nameNode } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { finishCall } from "../expressions/calls.js";
import { UseTracker } from "../expressions/use-tracker.js";
import {
  bindCall,
  candidatesFor,
  matchesFor,
  noSuchFunction,
  type BoundCall,
  type WrittenCall,
} from "../names/functions.js";
import type { Scope } from "../scope.js";
import { adoptLiterals, narrowed } from "./literals.js";
import { displayName, typeNameOf, widened } from "./types.js";

export interface FormCall {
  /** After the schema. */
  readonly name: string;
  readonly syntax: FuncCall;
  readonly args: readonly Expr[];
  /** The names of the last arguments. */
  readonly argNames: readonly string[];
  /** Made before the arguments were resolved. */
  readonly uses: UseTracker;
  readonly scope: Scope;
}

export type Form = (call: FormCall) => Expr;
/** One that resolves its own arguments. */
export type SyntaxForm = (nodes: readonly Node[], scope: Scope, syntax: FuncCall) => Expr;

export function noSignature({ name, args, syntax }: Pick<FormCall, "name" | "args" | "syntax">): SqlError {
  const types = args.map(({ type }) => typeNameOf(type)).join(", ");
  const message = `no matching signature for ${displayName(name)} with argument types: ${types || "none"}`;
  return new SqlError(SqlState.undefinedFunction, message, { location: syntax.location });
}

/** Throws unless there are so many arguments, and none has a name. */
export function argumentsOf(call: FormCall, count: number, most = count): readonly Expr[] {
  if (call.args.length < count || call.args.length > most || call.argNames.length > 0)
    throw noSignature(call);
  return call.args;
}

function bindIfUnique(written: WrittenCall, scope: Scope): BoundCall | undefined {
  const matches = matchesFor(written, candidatesFor(written, scope));
  return matches.length === 1 ? bindCall(written, matches[0], scope) : undefined;
}

const isInLibrary = (name: string): boolean =>
  functionsNamed(name).some(({ schema }) => schema === GOOGLESQL_SCHEMA);

/** GoogleSQL's function of that name if it has any, and otherwise PostgreSQL's. */
export function findFunction(
  call: FormCall,
  name: string,
  given: readonly Expr[],
  schema?: string,
): BoundCall | undefined {
  const { scope, syntax } = call;
  const qualified = [schema ?? (isInLibrary(name) ? GOOGLESQL_SCHEMA : "pg_catalog"), name];
  const args = adoptLiterals(given).map((arg) =>
    qualified[0] === GOOGLESQL_SCHEMA ? widened(arg, scope) : arg,
  );
  const argNames = given === call.args ? call.argNames : [];
  return bindIfUnique({ name: qualified, args, argNames, location: syntax.location }, scope);
}

/** A scalar function's call, as a part of what a form stands for. */
export function invoke(call: FormCall, name: string, args: readonly Expr[], schema?: string): Expr {
  const bound = findFunction(call, name, args, schema);
  if (!bound) throw noSignature(call);
  return finishCall({ location: call.syntax.location }, bound, call.uses, call.scope);
}

/** Tells the catalog how PostgreSQL would say the same. */
export function respell({ context }: Scope, written: object, plain: Node): void {
  context.respell?.(written, plain);
}

export const plainCall = (syntax: FuncCall, name: string, args = syntax.args): Node => ({
  FuncCall: { ...syntax, funcname: [nameNode(name)], args },
});

/** A name that GoogleSQL does not have may be PostgreSQL's or a user's, whose integer parameters are mostly 32 bits. */
export function callFunction(call: FormCall): Expr {
  const { name, syntax, args, argNames, uses, scope } = call;
  const finish = (bound: BoundCall): Expr =>
    finishCall({ ...syntax, funcname: [nameNode(name)] }, bound, uses, scope);
  if (isInLibrary(name)) {
    const bound = findFunction(call, name, args);
    if (!bound) throw noSignature(call);
    return finish(bound);
  }
  const written = { name: [name], args, argNames, location: syntax.location };
  const asWritten = bindIfUnique(written, scope);
  const bound = asWritten ?? bindIfUnique({ ...written, args: args.map(narrowed) }, scope);
  if (!bound && name.startsWith("net."))
    throw unsupported(`the function ${name.toUpperCase()}`, { location: syntax.location });
  if (!bound) throw candidatesFor(written, scope).length > 0 ? noSignature(call) : noSuchFunction(written);
  respell(scope, syntax, plainCall(syntax, name, asWritten ? syntax.args : syntax.args?.map(bareNumber)));
  return finish(bound);
}
