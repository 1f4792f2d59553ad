// Functions from CREATE FUNCTION, in the form that the library's have, so that one set of rules chooses among them.
//
// They are not in the library's registry. They need the session, so a call never leaves the root.
import {
  inputParameters,
  type FunctionDefinition,
  type FunctionParameter,
} from "../../../sql/catalog/definitions.js";
import type { Environment } from "../../../sql/core/environment.js";
import { unsupported } from "../../../sql/core/errors.js";
import {
  ScalarFunction,
  TableFunction,
  type AnyFunction,
  type CallSite,
} from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { anyarray, anycompatible, anycompatiblearray, anyelement } from "../../../sql/types/pseudo.js";

/** Gives the function's results: any number if it returns a set, and otherwise at most one. */
export type Invocation = (environment: Environment, args: readonly Value[]) => Task<Value[]>;
export type Language = (definition: FunctionDefinition, site: CallSite) => Invocation;

/** What runs an aggregate from CREATE AGGREGATE. It takes an array of the rows to aggregate, and an `AggregateUse`. */
export const AGGREGATE_LANGUAGE = "aggregate";

export const AggregateUse = { group: 0, growingWindow: 1, movingWindow: 2 } as const;

const languages = new Map<string, Language>();
const forms = new WeakMap<FunctionDefinition, AnyFunction>();
const definitions = new WeakMap<AnyFunction, FunctionDefinition>();

/** Running a body takes the executor, which therefore declares the languages. */
export function defineLanguage(name: string, language: Language): void {
  languages.set(name, language);
}

export const userFunctionOf = (fn: AnyFunction): FunctionDefinition | undefined => definitions.get(fn);

export function outputParameters({ parameters }: FunctionDefinition): FunctionParameter[] {
  return parameters.filter(({ mode }) => mode === "out" || mode === "inout" || mode === "table");
}

/** Those that a call gives arguments for, which for a procedure includes its outputs. */
export function writtenParameters(definition: FunctionDefinition): readonly FunctionParameter[] {
  return definition.isProcedure ? definition.parameters : inputParameters(definition);
}

export function callableForm(definition: FunctionDefinition): AnyFunction {
  let fn = forms.get(definition);
  if (!fn) {
    fn = declare(definition);
    forms.set(definition, fn);
    definitions.set(fn, definition);
  }
  return fn;
}

function repeatedType(array: SqlType): SqlType {
  if (array === anyarray) return anyelement;
  return array === anycompatiblearray ? anycompatible : (array.element ?? array);
}

/** Runs a call of the function under its SET clauses, and as its owner if it is SECURITY DEFINER. */
export function asDefined<Result>(
  { securityDefiner, owner, settings }: FunctionDefinition,
  { session }: Environment,
  call: Task<Result>,
): Task<Result> {
  const configured = settings?.length ? session!.withSettings(settings, call) : call;
  return securityDefiner ? session!.actAs(owner, configured) : configured;
}

function declare(definition: FunctionDefinition): AnyFunction {
  const { name, parent, returns, returnsSet, strict, volatility } = definition;
  const inputs = writtenParameters(definition);
  const declaration = {
    name,
    schema: String(parent),
    args: inputs.map(({ mode, type }) => (mode === "variadic" ? repeatedType(type) : type)),
    argNames: inputs.map((input) => input.name ?? ""),
    // Only their number counts: the resolver reads them from the definition.
    defaults: inputs.filter(({ defaultSql }) => defaultSql !== undefined).map(() => null),
    variadic: inputs.at(-1)?.mode === "variadic",
    returns,
    strict,
    volatility,
    needsSession: true,
    waits: true,
    bind(site: CallSite) {
      const language = languages.get(definition.aggregate ? AGGREGATE_LANGUAGE : definition.language);
      if (!language) throw unsupported(`calling a function in language ${definition.language}`);
      const invoke = language(definition, site);
      return {
        *run(this: Environment, ...args: Value[]): Task<Value> {
          // A constraint is no query, so nothing else has checked a call in one.
          this.session!.authority.require(definition, "execute");
          const results = yield* asDefined(definition, this, invoke(this, args));
          return returnsSet ? results : (results[0] ?? null);
        },
      };
    },
  };
  return returnsSet ? new TableFunction(declaration) : new ScalarFunction(declaration);
}
