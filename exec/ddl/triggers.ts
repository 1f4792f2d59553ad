// Declares triggers, and finds and changes them. `exec/triggers/` fires them.
import type { AlterTableCmd, CreateTrigStmt, Node } from "@pgsql/types";
import { forEachNode, listOf, namesOf } from "../../planner/parser/nodes.js";
import type { FunctionDefinition, Relation } from "../../sql/catalog/definitions.js";
import type { TriggerDefinition, Triggered, TriggerEvent } from "../../sql/catalog/triggers.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { trigger as triggerType } from "../../sql/types/pseudo.js";
import { builtInTriggerFunctionNamed } from "../triggers/built-in.js";
import type { Ddl } from "./context.js";
import { storeExpression } from "./expressions.js";
import { rangeVarOf, requireColumn, requireFunction, requireRelation } from "./lookup.js";
import { bequeathTrigger, copiesOfTrigger } from "./partitions/triggers.js";
import { checkColumnNames } from "./tables/columns.js";
import { columnsNamedIn } from "./text/stored-names.js";

/** The bits of the parser's `timing` and `events`, which are also those of pg_trigger.tgtype. */
export const TRIGGER_BITS = {
  row: 1,
  before: 2,
  insert: 4,
  delete: 8,
  update: 16,
  truncate: 32,
  insteadOf: 64,
  after: 0,
  statement: 0,
};
const EVENTS: readonly TriggerEvent[] = ["insert", "delete", "update", "truncate"];

type Firing = Pick<TriggerDefinition, "timing" | "level" | "events">;

const notSupported = (message: string): SqlError => new SqlError(SqlState.featureNotSupported, message);
const invalid = (message: string): SqlError => new SqlError(SqlState.invalidObjectDefinition, message);

function triggerable(relation: Relation): Triggered {
  if (relation.kind === "view" || (relation.kind === "table" && !relation.materialized)) return relation;
  throw new SqlError(SqlState.wrongObjectType, `relation "${relation.name}" cannot have triggers`);
}

function checkFiring(
  { kind, name }: Triggered,
  { timing, level, events }: Firing,
  statement: CreateTrigStmt,
): void {
  const misfit = (detail: string): SqlError =>
    new SqlError(SqlState.wrongObjectType, `"${name}" is a ${kind}`, { detail });
  if (kind === "table" && timing === "insteadOf") throw misfit("Tables cannot have INSTEAD OF triggers.");
  if (kind === "view" && timing !== "insteadOf" && level === "row")
    throw misfit("Views cannot have row-level BEFORE or AFTER triggers.");
  if (kind === "view" && events.includes("truncate")) throw misfit("Views cannot have TRUNCATE triggers.");
  if (kind === "view" && statement.transitionRels)
    throw misfit("Triggers on views cannot have transition tables.");
  if (level === "row" && events.includes("truncate"))
    throw notSupported("TRUNCATE FOR EACH ROW triggers are not supported");
  if (timing !== "insteadOf") return;
  if (level !== "row") throw notSupported("INSTEAD OF triggers must be FOR EACH ROW");
  if (statement.whenClause) throw notSupported("INSTEAD OF triggers cannot have WHEN conditions");
  if (statement.columns) throw notSupported("INSTEAD OF triggers cannot have column lists");
}

function transitionTables(
  { timing, events }: Firing,
  { transitionRels, columns }: CreateTrigStmt,
): Pick<TriggerDefinition, "oldTable" | "newTable"> {
  const tables: { oldTable?: string; newTable?: string } = {};
  for (const { name, isNew, isTable } of listOf(transitionRels, "TriggerTransition")) {
    const [field, label, event] = isNew
      ? (["newTable", "NEW", "insert"] as const)
      : (["oldTable", "OLD", "delete"] as const);
    if (!isTable) throw notSupported("ROW variable naming in the REFERENCING clause is not supported");
    if (timing !== "after") throw invalid("transition table name can only be specified for an AFTER trigger");
    if (events.includes("truncate"))
      throw notSupported("TRUNCATE triggers with transition tables are not supported");
    if (events.length > 1)
      throw notSupported("transition tables cannot be specified for triggers with more than one event");
    if (columns) throw notSupported("transition tables cannot be specified for triggers with column lists");
    if (events[0] !== event && events[0] !== "update")
      throw invalid(`${label} TABLE can only be specified for an ${event.toUpperCase()} or UPDATE trigger`);
    if (tables[field]) throw invalid(`${label} TABLE cannot be specified multiple times`);
    tables[field] = name;
  }
  if (tables.oldTable && tables.oldTable === tables.newTable)
    throw invalid("OLD TABLE name and NEW TABLE name cannot be the same");
  return tables;
}

/** Each row that the condition mentions must exist, with its generated columns computed, whenever the trigger fires. */
function checkCondition(relation: Triggered, { timing, level, events }: Firing, condition: Node): void {
  forEachNode(condition, "ColumnRef", ({ fields }) => {
    const [row, column] = fields!.map((part) => ("String" in part ? part.String.sval : undefined));
    if (level === "statement")
      throw invalid("statement trigger's WHEN condition cannot reference column values");
    if (row === "old" && events.includes("insert"))
      throw invalid("INSERT trigger's WHEN condition cannot reference OLD values");
    if (row === "new" && events.includes("delete"))
      throw invalid("DELETE trigger's WHEN condition cannot reference NEW values");
    const seesGenerated = relation.columns.some(
      ({ name, generatedSql }) => generatedSql && (column ?? name) === name,
    );
    if (row === "new" && timing === "before" && seesGenerated)
      throw invalid("BEFORE trigger's WHEN condition cannot reference NEW generated columns");
  });
}

function triggerFunction(ddl: Ddl, objname: Node[] | undefined): FunctionDefinition {
  const fn = requireFunction(ddl, { objname });
  if (fn.returns !== triggerType) throw invalid(`function ${fn.name} must return type trigger`);
  return fn;
}

function firingOf({ timing: bits = 0, events = 0, row }: CreateTrigStmt): Firing {
  const timing =
    bits & TRIGGER_BITS.before ? "before" : bits & TRIGGER_BITS.insteadOf ? "insteadOf" : "after";
  return {
    timing,
    level: row ? "row" : "statement",
    events: EVENTS.filter((event) => events & TRIGGER_BITS[event]),
  };
}

export function alreadyExists(relation: Triggered, name: string): SqlError {
  return new SqlError(
    SqlState.duplicateObject,
    `trigger "${name}" for relation "${relation.name}" already exists`,
  );
}

export function* createTrigger(ddl: Ddl, statement: CreateTrigStmt): Task<string> {
  const { trigname: name = "", whenClause, isconstraint, constrrel } = statement;
  const relation = triggerable(requireRelation(ddl, statement.relation!));
  const firing = firingOf(statement);
  checkFiring(relation, firing, statement);
  const tables = transitionTables(firing, statement);
  if (constrrel) requireRelation(ddl, constrrel);
  const condition = whenClause && storeExpression(ddl, whenClause, "check", { triggered: relation });
  if (whenClause) checkCondition(relation, firing, whenClause);
  const functionOid = (
    builtInTriggerFunctionNamed(namesOf(statement.funcname)) ?? triggerFunction(ddl, statement.funcname)
  ).oid;
  const { triggers = [] } = relation;
  const old = triggers.find((other) => other.name === name);
  if (old && (!statement.replace || old.constraint || old.partitionOf)) throw alreadyExists(relation, name);
  checkColumnNames(namesOf(statement.columns));
  const trigger: TriggerDefinition = {
    oid: old?.oid ?? (yield* ddl.newId()),
    name,
    ...firing,
    columnIds: namesOf(statement.columns).map((column) => requireColumn(relation, column).id),
    whenSql: condition?.sql,
    dependencies: condition?.dependencies ?? [],
    functionOid,
    args: namesOf(statement.args),
    ...tables,
    enabled: "origin",
    constraint: isconstraint
      ? { deferrable: statement.deferrable ?? false, initiallyDeferred: statement.initdeferred ?? false }
      : undefined,
  };
  ddl.put({ ...relation, triggers: [...triggers.filter((other) => other !== old), trigger] });
  if (relation.kind === "table") yield* bequeathTrigger(ddl, relation.oid, trigger, statement.replace);
  return "CREATE TRIGGER";
}

export interface FoundTrigger {
  readonly relationOid: number;
  readonly trigger: TriggerDefinition;
}

export function requireTrigger(relation: Relation, name: string): FoundTrigger {
  const trigger = triggerable(relation).triggers?.find((candidate) => candidate.name === name);
  if (trigger) return { relationOid: relation.oid, trigger };
  throw new SqlError(
    SqlState.undefinedObject,
    `trigger "${name}" for table "${relation.name}" does not exist`,
  );
}

/** `names` are the relation's, and then the trigger's. */
export function requireTriggerNamed(ddl: Ddl, names: readonly string[]): FoundTrigger {
  return requireTrigger(requireRelation(ddl, rangeVarOf(names.slice(0, -1))), names.at(-1)!);
}

/** Without `change`, drops it. */
export function updateTrigger(
  ddl: Ddl,
  relationOid: number,
  triggerOid: number,
  change?: Partial<TriggerDefinition>,
  recurses = true,
): void {
  for (const copy of recurses ? copiesOfTrigger(ddl, relationOid, triggerOid) : [])
    updateTrigger(ddl, copy.relationOid, copy.trigger.oid, change);
  const relation = ddl.catalog.get(relationOid) as Triggered;
  if (relation.triggers!.some(({ name }) => name === change?.name))
    throw alreadyExists(relation, change!.name!);
  const triggers = relation.triggers!.flatMap((trigger) =>
    trigger.oid !== triggerOid ? trigger : change ? { ...trigger, ...change } : [],
  );
  ddl.put({ ...relation, triggers });
}

/** ENABLE and DISABLE TRIGGER. ALL takes in foreign keys, which are triggers in PostgreSQL. */
export function switchTriggers(ddl: Ddl, relation: Triggered, { subtype, name }: AlterTableCmd): void {
  const enabled =
    (["disabled", "always", "replica"] as const).find((mode) =>
      subtype!.toLowerCase().includes(mode.slice(0, 6)),
    ) ?? "origin";
  const triggers = name === undefined ? (relation.triggers ?? []) : [requireTrigger(relation, name).trigger];
  for (const { oid } of triggers) updateTrigger(ddl, relation.oid, oid, { enabled }, false);
  if (relation.kind === "table" && subtype!.endsWith("TrigAll")) {
    if (relation.foreignKeys.length + relation.referencedBy.length > 0)
      requireSuperuserForKeys(ddl, relation);
    ddl.updateTable(relation.oid, () => ({ suspendsForeignKeys: enabled === "disabled" || undefined }));
  }
}

function requireSuperuserForKeys(ddl: Ddl, { name }: Triggered): void {
  if (ddl.catalog.expect("role", ddl.userOid).superuser) return;
  throw new SqlError(
    SqlState.insufficientPrivilege,
    `permission denied: only a superuser may suspend the foreign keys of "${name}"`,
  );
}

export function triggersUsingColumn(relation: Triggered, columnId: number): TriggerDefinition[] {
  return (relation.triggers ?? []).filter(
    ({ columnIds, whenSql }) =>
      columnIds.includes(columnId) ||
      (whenSql !== undefined && columnsNamedIn(whenSql, relation).some(({ id }) => id === columnId)),
  );
}
