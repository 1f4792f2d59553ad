// A trigger's definition, as the statement that would make it.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { quoteIdentifier, quoteString } from "../../../sql/catalog/identifiers.js";
import type { TriggerDefinition, Triggered } from "../../../sql/catalog/triggers.js";
import { functionName, qualifiedName, relationName } from "../../../sql/catalog/visibility.js";
import { builtInTriggerFunctionWithOid } from "../../triggers/built-in.js";
import { present } from "./printed.js";
import { printExpression } from "./stored-sql.js";

export const timingName = ({ timing }: TriggerDefinition): string =>
  timing === "insteadOf" ? "INSTEAD OF" : timing.toUpperCase();

export function printTriggerCondition(
  scope: ResolveContext,
  triggered: Triggered,
  { whenSql }: TriggerDefinition,
  pretty: boolean,
): string | undefined {
  return whenSql && printExpression(scope, whenSql, { subject: { triggered }, pretty });
}

export function printTriggerCall(scope: ResolveContext, { functionOid, args }: TriggerDefinition): string {
  const name =
    builtInTriggerFunctionWithOid(functionOid)?.name ??
    functionName(scope, scope.catalog.expect("function", functionOid));
  return `EXECUTE FUNCTION ${name}(${args.map(quoteString).join(", ")})`;
}

export function printTrigger(
  scope: ResolveContext,
  relation: Triggered,
  trigger: TriggerDefinition,
  pretty: boolean,
): string {
  const { constraint, oldTable, newTable, whenSql } = trigger;
  const columns = trigger.columnIds.map((id) =>
    quoteIdentifier(relation.columns.find((column) => column.id === id)!.name),
  );
  const events = trigger.events.map((event) =>
    event === "update" && columns.length > 0 ? `UPDATE OF ${columns.join(", ")}` : event.toUpperCase(),
  );
  return present(
    `CREATE${constraint ? " CONSTRAINT" : ""} TRIGGER ${quoteIdentifier(trigger.name)} ${timingName(trigger)} ${events.join(" OR ")}`,
    `ON ${pretty ? relationName(scope, relation) : qualifiedName(scope.catalog, relation)}`,
    constraint &&
      `${constraint.deferrable ? "" : "NOT "}DEFERRABLE INITIALLY ${constraint.initiallyDeferred ? "DEFERRED" : "IMMEDIATE"}`,
    (oldTable ?? newTable) && "REFERENCING",
    oldTable && `OLD TABLE AS ${quoteIdentifier(oldTable)}`,
    newTable && `NEW TABLE AS ${quoteIdentifier(newTable)}`,
    `FOR EACH ${trigger.level.toUpperCase()}`,
    whenSql && `WHEN (${printTriggerCondition(scope, relation, trigger, pretty)})`,
    printTriggerCall(scope, trigger),
  );
}
