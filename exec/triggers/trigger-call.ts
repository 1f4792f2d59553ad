// What a trigger function is told. The language that it is written in runs it.
import { asDefined } from "../../planner/resolver/routines/user-functions.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { TriggerDefinition, Triggered, TriggerEvent } from "../../sql/catalog/triggers.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { builtInTriggerFunctionWithOid } from "./built-in.js";

/** Rows have the relation's declared columns, in their declared types. */
export interface TriggerCall {
  readonly trigger: TriggerDefinition;
  readonly relation: Triggered;
  readonly event: TriggerEvent;
  readonly old: Row | null;
  readonly new: Row | null;
  /** Transition tables, under the names that the trigger gives them. */
  readonly tables: ReadonlyMap<string, readonly Row[]>;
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

export function* callTrigger(context: StatementContext, call: TriggerCall): Task<Row | null> {
  const builtIn = builtInTriggerFunctionWithOid(call.trigger.functionOid);
  if (builtIn) return builtIn.run(call, context.environment);
  const fn = context.session.catalog.expect("function", call.trigger.functionOid);
  const language = languages.get(fn.language);
  if (!language) throw unsupported(`a trigger function in language ${fn.language}`);
  return yield* asDefined(fn, context.environment, language(context, fn, call));
}
