// PL/pgSQL as a language of triggers.
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import type { TriggerDefinition } from "../../../sql/catalog/triggers.js";
import { rowTypeOf } from "../../../sql/catalog/user-types.js";
import { scalar } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Row, Value } from "../../../sql/core/value.js";
import { arrayOf, makeArray } from "../../../sql/types/array.js";
import { int4, oid } from "../../../sql/types/integer.js";
import { name, text } from "../../../sql/types/text.js";
import type { StatementContext } from "../../session.js";
import { defineTriggerLanguage, type TriggerCall } from "../../triggers/trigger-call.js";
import { enterTrigger, triggerDepthOf } from "../nested.js";
import { Activation, type Routine } from "./activation.js";
import { bodyOf, noReturn, runRoutine } from "./function.js";

/** Each trigger has plans of its own, since it may name transition tables in its own way. */
const routines = new WeakMap<TriggerDefinition, Map<SqlType, Routine & { definition: FunctionDefinition }>>();

function routineFor(definition: FunctionDefinition, trigger: TriggerDefinition, rowType: SqlType): Routine {
  if (!routines.has(trigger)) routines.set(trigger, new Map());
  const byType = routines.get(trigger)!;
  if (byType.get(rowType)?.definition !== definition) {
    byType.set(rowType, {
      definition,
      description: `${definition.name}()`,
      oid: definition.oid,
      body: bodyOf(definition),
      isVolatile: definition.volatility === "volatile",
      headingTypes: [rowType, rowType, name, text, text, text, oid, name, name, name, int4, arrayOf(text)],
      returnType: rowType,
      outputSlots: [],
    });
  }
  return byType.get(rowType)!;
}

/** In the order of TRIGGER_VARIABLES. */
function variablesOf(call: TriggerCall, { session }: StatementContext): Value[] {
  const { trigger, relation, event } = call;
  const when = trigger.timing === "insteadOf" ? "INSTEAD OF" : trigger.timing.toUpperCase();
  const { args } = trigger;
  return [
    call.new,
    call.old,
    trigger.name,
    when,
    trigger.level.toUpperCase(),
    event.toUpperCase(),
    relation.oid,
    relation.name,
    relation.name,
    schemaNameOf(session.catalog, relation.parent)!,
    args.length,
    args.length > 0 ? { ...makeArray([...args]), lowerBounds: [0] } : null,
  ];
}

defineTriggerLanguage("plpgsql", function* (context, definition, call) {
  const rowType = rowTypeOf(call.relation);
  const activation = new Activation(
    routineFor(definition, call.trigger, rowType),
    enterTrigger(context),
    variablesOf(call, context),
  );
  for (const [tableName, rows] of call.tables)
    activation.addTable(tableName, { type: arrayOf(rowType), value: makeArray([...rows]) });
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
