// What a trigger function is told. The language that it is written in runs it.
import { asDefined } from "../../planner/resolver/routines/user-functions.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { TriggerDefinition, Triggered, TriggerEvent } from "../../sql/catalog/triggers.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import type { Task, Wait } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { builtInTriggerFunctionWithOid, type BuiltInTriggerFunction } from "./built-in.js";

/** Rows have the relation's declared columns, in their declared types. */
export interface TriggerCall {
  readonly trigger: TriggerDefinition;
  readonly relation: Triggered;
  readonly event: TriggerEvent;
  readonly old: Row | null;
  readonly new: Row | null;
  /** Transition tables, under the names that the trigger gives them. */
  readonly tables: ReadonlyMap<string, readonly Row[]>;
  /**
   * Set while earlier rows of the statement are still to be written. The call must yield it, which has them
   * written, before it does anything but compute: it could otherwise tell that they are missing.
   */
  readonly beforeEffects: Wait | undefined;
}

/** `context` is the firing statement's. Gives the row that the function returned, as a row of the relation. */
export type TriggerLanguage = (
  context: StatementContext,
  fn: FunctionDefinition,
  call: TriggerCall,
) => Task<Row | null>;

const languages = new Map<string, TriggerLanguage>();

export function defineTriggerLanguage(name: string, language: TriggerLanguage): void {
  languages.set(name, language);
}

function* callBuiltIn(
  { run }: BuiltInTriggerFunction,
  context: StatementContext,
  call: TriggerCall,
): Task<Row | null> {
  return run(call, context.environment);
}

/** Earlier rows must not be written under the function's own role or settings. */
function* callAsDefined(
  language: TriggerLanguage,
  context: StatementContext,
  fn: FunctionDefinition,
  call: TriggerCall,
): Task<Row | null> {
  if (call.beforeEffects) yield call.beforeEffects;
  return yield* asDefined(
    fn,
    context.environment,
    language(context, fn, { ...call, beforeEffects: undefined }),
  );
}

export function callTrigger(context: StatementContext, call: TriggerCall): Task<Row | null> {
  const builtIn = builtInTriggerFunctionWithOid(call.trigger.functionOid);
  if (builtIn) return callBuiltIn(builtIn, context, call);
  const fn = context.session.catalog.expect("function", call.trigger.functionOid);
  const language = languages.get(fn.language);
  if (!language) throw unsupported(`a trigger function in language ${fn.language}`);
  return fn.securityDefiner || fn.settings?.length
    ? callAsDefined(language, context, fn, call)
    : language(context, fn, call);
}
