// PL/pgSQL as a language of triggers.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import type { TriggerDefinition, Triggered, TriggerEvent } from "../../../sql/catalog/triggers.js";
import { rowTypeOf } from "../../../sql/catalog/user-types.js";
import { scalar } from "../../../sql/core/function.js";
import type { Row, Value } from "../../../sql/core/value.js";
import { arrayOf, makeArray } from "../../../sql/types/array.js";
import { int4, oid } from "../../../sql/types/integer.js";
import { name, text } from "../../../sql/types/text.js";
import { defineTriggerLanguage, type TriggerCall } from "../../triggers/trigger-call.js";
import { enterTrigger, triggerDepthOf } from "../nested.js";
import { Activation, initialTypes, type Routine } from "./activation.js";
import { bodyOf, noReturn, runRoutine } from "./function.js";

interface TriggerRoutine extends Routine {
  readonly definition: FunctionDefinition;
  /** The variables of the last call, most of which the next one will have too. */
  last?: { readonly catalog: Catalog; readonly event: TriggerEvent; readonly variables: readonly Value[] };
}

/** Each trigger has plans of its own, since it may name transition tables in its own way. */
const routines = new WeakMap<TriggerDefinition, WeakMap<Triggered, TriggerRoutine>>();

function routineFor(definition: FunctionDefinition, { trigger, relation }: TriggerCall): TriggerRoutine {
  let byRelation = routines.get(trigger);
  if (!byRelation) routines.set(trigger, (byRelation = new WeakMap()));
  const known = byRelation.get(relation);
  if (known?.definition === definition) return known;
  const rowType = rowTypeOf(relation);
  const routine = {
    definition,
    description: `${definition.name}()`,
    oid: definition.oid,
    body: bodyOf(definition),
    isVolatile: definition.volatility === "volatile",
    initialTypes: initialTypes([
      rowType,
      rowType,
      name,
      text,
      text,
      text,
      oid,
      name,
      name,
      name,
      int4,
      arrayOf(text),
    ]),
    returnType: rowType,
    outputSlots: [],
  };
  byRelation.set(relation, routine);
  return routine;
}

/** In the order of TRIGGER_VARIABLES, with NEW and OLD left NULL. */
function fixedVariablesOf({ trigger, relation, event }: TriggerCall, catalog: Catalog): Value[] {
  const when = trigger.timing === "insteadOf" ? "INSTEAD OF" : trigger.timing.toUpperCase();
  const { args } = trigger;
  return [
    null,
    null,
    trigger.name,
    when,
    trigger.level.toUpperCase(),
    event.toUpperCase(),
    relation.oid,
    relation.name,
    relation.name,
    schemaNameOf(catalog, relation.parent)!,
    args.length,
    args.length > 0 ? { ...makeArray([...args]), lowerBounds: [0] } : null,
  ];
}

function variablesOf(routine: TriggerRoutine, call: TriggerCall, catalog: Catalog): Value[] {
  const { event } = call;
  if (routine.last?.catalog !== catalog || routine.last.event !== event)
    routine.last = { catalog, event, variables: fixedVariablesOf(call, catalog) };
  const variables = routine.last.variables.slice();
  variables[0] = call.new;
  variables[1] = call.old;
  return variables;
}

defineTriggerLanguage("plpgsql", function* (context, definition, call) {
  const routine = routineFor(definition, call);
  const variables = variablesOf(routine, call, context.session.catalog);
  const activation = new Activation(routine, enterTrigger(context), variables);
  activation.beforeEffects = call.beforeEffects;
  if (call.tables.size > 0) {
    const type = arrayOf(routine.returnType);
    for (const [tableName, rows] of call.tables)
      activation.addTable(tableName, { type, value: makeArray([...rows]) });
  }
  const row = yield* runRoutine(activation);
  if (row === undefined) throw noReturn("trigger procedure");
  return row as Row | null;
});

scalar({
  name: "pg_trigger_depth",
  args: [],
  returns: int4,
  volatility: "stable",
  needsSession: true,
  run() {
    return triggerDepthOf(this);
  },
});
