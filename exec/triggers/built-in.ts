// The trigger functions that PostgreSQL comes with. They are in no catalog, so a trigger names one by its fixed OID.

import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";
import { dictionaryOf, regconfig } from "../../sql/search/configurations.js";
import { vectorOfTexts } from "../../sql/search/from-text.js";
import { tsvector } from "../../sql/search/vector.js";
import type { TriggerCall } from "./trigger-call.js";

export interface BuiltInTriggerFunction {
  readonly oid: number;
  readonly name: string;

  /** Gives the row to write, or null to skip it. */
  run(call: TriggerCall, environment: Environment): Row | null;
}

/** SQLSTATE 39P01 is `trigger_protocol_violated`. */
function requireBeforeRow({ trigger, event }: TriggerCall, events: readonly string[]): void {
  if (trigger.timing === "before" && trigger.level === "row" && events.includes(event)) return;
  throw new SqlError(
    "39P01",
    `trigger "${trigger.name}" must fire BEFORE ${events.join(" or ").toUpperCase()} FOR EACH ROW`,
  );
}

function suppressRedundantUpdate(call: TriggerCall): Row | null {
  requireBeforeRow(call, ["update"]);
  const isSame = (type: SqlType, left: Value, right: Value): boolean =>
    Object.is(left, right) || (left !== null && right !== null && type.send(left).equals(type.send(right)));
  return call.relation.columns.every(({ type }, position) =>
    isSame(type, call.old![position], call.new![position]),
  )
    ? null
    : call.new;
}

function positionOf(
  { relation }: TriggerCall,
  name: string | undefined,
  fits: (type: SqlType) => boolean,
  wanted: string,
): number {
  const position = relation.columns.findIndex((column) => column.name === name);
  if (position < 0) throw new SqlError(SqlState.undefinedColumn, `column "${name ?? ""}" does not exist`);
  if (fits(relation.columns[position].type)) return position;
  throw new SqlError(SqlState.datatypeMismatch, `column "${name}" is not of ${wanted} type`);
}

/** The trigger's arguments are the tsvector column, where the configuration comes from, and the text columns. */
function updateVector(call: TriggerCall, configurationOf: (argument: string) => Value): Row {
  requireBeforeRow(call, ["insert", "update"]);
  const [target, source = "", ...names] = call.trigger.args;
  const position = positionOf(call, target, (type) => type === tsvector, "tsvector");
  const configuration = configurationOf(source);
  if (configuration === null)
    throw new SqlError(SqlState.nullValueNotAllowed, `configuration column "${source}" must not be null`);
  const row = call.new!;
  const positions = names.map((name) =>
    positionOf(call, name, (type) => type.category === "S", "a character"),
  );
  if (call.old && positions.every((text) => call.old![text] === row[text])) return row;
  const texts = positions.flatMap((text) => (row[text] as string | null) ?? []);
  return row.with(position, vectorOfTexts(texts, dictionaryOf("configuration", configuration as number), 0));
}

const FUNCTIONS: readonly BuiltInTriggerFunction[] = [
  { oid: 1291, name: "suppress_redundant_updates_trigger", run: suppressRedundantUpdate },
  {
    oid: 3752,
    name: "tsvector_update_trigger",
    run: (call, environment) => updateVector(call, (name) => regconfig.parse(name, environment)),
  },
  {
    oid: 3753,
    name: "tsvector_update_trigger_column",
    run: (call) =>
      updateVector(
        call,
        (name) => call.new![positionOf(call, name, (type) => type === regconfig, "regconfig")],
      ),
  },
];

export const builtInTriggerFunctionWithOid = (oid: number): BuiltInTriggerFunction | undefined =>
  FUNCTIONS.find((fn) => fn.oid === oid);

export function builtInTriggerFunctionNamed(names: readonly string[]): BuiltInTriggerFunction | undefined {
  return (names.at(-2) ?? "pg_catalog") === "pg_catalog"
    ? FUNCTIONS.find(({ name }) => name === names.at(-1))
    : undefined;
}
