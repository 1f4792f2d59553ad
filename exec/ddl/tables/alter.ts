// ALTER TABLE, and the forms of it that apply to views, indexes and sequences.
import type {
  AlterTableCmd,
  AlterTableStmt,
  AlterTableType,
  ATAlterConstraint,
  Constraint,
} from "@pgsql/types";
import { fieldsOf, forEachNode, itemsOf, listOf } from "../../../planner/parser/nodes.js";
import type { SpannerAlterTableCmd } from "../../../planner/parser/spanner-nodes.js";
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import type { Relation, TableDefinition, ViewDefinition } from "../../../sql/catalog/definitions.js";
import { foreignKeysTo } from "../../../sql/catalog/tables.js";
import { kindName } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { ROW_SECURITY_SWITCHES, switchRowSecurity } from "../../access/policies.js";
import type { Ddl } from "../context.js";
import { dropColumn } from "../drop/column.js";
import { changeForeignOptions, setForeignColumnOptions } from "../foreign/tables.js";
import {
  ifExists,
  objectTypeName,
  requireColumn,
  requireKind,
  requireRelation,
  requireRole,
} from "../lookup.js";
import { isLeftToValidate, survivingCrash } from "../online/validation.js";
import { checkStorage, withoutParameters, withParameters } from "../options.js";
import { retypedTogether, alterWithPartitions } from "../partitions/alter.js";
import { attachIndex } from "../partitions/attach.js";
import { bequeathChanges } from "../partitions/inherit.js";
import { sequencesOwnedBy } from "../sequences.js";
import { switchTriggers } from "../triggers.js";
import { alterComposite } from "../types/composites.js";
import { withViewOptions } from "../views.js";
import { addColumn } from "./add-column.js";
import { changeColumnTypes, changeExpression, dropExpression } from "./change-values.js";
import { alterAsSpanner, changeColumnOptions } from "./column-options.js";
import { setDefault } from "./columns.js";
import { addConstraint, dropConstraint, requireConstraint, validateConstraint } from "./constraints.js";
import { inOrderOfCreation } from "./create.js";
import { changeIdentity, dropIdentity, makeIdentity } from "./identity.js";
import { markClustered, setReplicaIdentity } from "./marks.js";
import { dropNotNull, setNotNull } from "./not-null.js";
import { withoutRestatements } from "./redefinition.js";
import { reviewReference } from "./references.js";
import { bindToType, refuseIfTyped, unbindFromType } from "./typed.js";

/** Commands run in passes, whatever their order in the statement: so a column can be added after its constraint. */
function passOf({ subtype, def }: AlterTableCmd): number {
  if (subtype!.startsWith("AT_Drop") || (subtype === "AT_ColumnDefault" && !def)) return 0;
  if (subtype === "AT_AlterColumnType") return 1;
  if (subtype === "AT_AddColumn") return 2;
  return fieldsOf(def, "Constraint")?.contype === "CONSTR_FOREIGN" || subtype === "AT_ValidateConstraint"
    ? 4
    : 3;
}

/** A column that the statement drops stays until its USING expressions have read it. */
function isNeededByUsing({ subtype, name }: AlterTableCmd, commands: readonly AlterTableCmd[]): boolean {
  if (subtype !== "AT_DropColumn") return false;
  let isNamed = false;
  forEachNode(
    commands.filter((command) => command.subtype === "AT_AlterColumnType"),
    "ColumnRef",
    ({ fields }) => {
      isNamed ||= fieldsOf(fields!.at(-1), "String")?.sval === name;
    },
  );
  return isNamed;
}

/** These tune how PostgreSQL stores or samples a column or a table, and change no result. */
const COLUMN_HINTS = new Set<AlterTableType>(["AT_SetStatistics", "AT_SetStorage", "AT_SetCompression"]);

const FEATURES: readonly (readonly [RegExp, string])[] = [
  [/Inherit/, "table inheritance"],
  [/Rule/, "a rule"],
];

/** `AT_ReplicaIdentity` is `REPLICA IDENTITY`. */
const actionName = (subtype: AlterTableType): string =>
  subtype
    .slice("AT_".length)
    .replace(/\B(?=[A-Z])/g, " ")
    .toUpperCase();

function notApplicable(relation: Relation, { subtype }: AlterTableCmd): SqlError {
  const message = `ALTER action ${actionName(subtype!)} cannot be performed on relation "${relation.name}"`;
  return new SqlError(SqlState.wrongObjectType, message, { detail: `It is a ${kindName(relation)}.` });
}

function changeDefault(
  ddl: Ddl,
  relation: TableDefinition | ViewDefinition,
  { name, def }: AlterTableCmd,
): void {
  const column = requireColumn(relation, name!);
  if (column.identity ?? column.generatedSql) {
    const kind = column.identity ? "an identity" : "a generated";
    throw new SqlError(
      SqlState.syntaxError,
      `column "${name}" of relation "${relation.name}" is ${kind} column`,
    );
  }
  setDefault(ddl, relation.oid, column, def);
}

function changeDeferral(ddl: Ddl, table: TableDefinition, change: ATAlterConstraint): void {
  const constraint = requireConstraint(ddl, table, change.conname!);
  if (constraint.kind !== "foreignKey")
    throw new SqlError(
      SqlState.wrongObjectType,
      `constraint "${constraint.name}" of relation "${table.name}" is not a foreign key constraint`,
    );
  if (change.alterEnforceability && !change.is_enforced) throw unsupported("NOT ENFORCED");
  if (!change.alterDeferrability) return;
  const deferral = {
    deferrable: change.deferrable ?? false,
    initiallyDeferred: change.initdeferred ?? false,
  };
  ddl.put({
    ...table,
    foreignKeys: table.foreignKeys.map((key) => (key.oid === constraint.oid ? { ...key, ...deferral } : key)),
  });
  reviewReference(ddl, constraint.parentTable, table.oid);
}

function changePersistence(ddl: Ddl, relation: Relation, command: AlterTableCmd): void {
  if (relation.kind !== "table" && relation.kind !== "sequence") throw notApplicable(relation, command);
  const persistence = command.subtype === "AT_SetUnLogged" ? "unlogged" : undefined;
  const refuse = (reason: string): SqlError =>
    new SqlError(
      SqlState.invalidTableDefinition,
      `cannot change logged status of "${relation.name}" because ${reason}`,
    );
  if (relation.persistence === "temporary") throw refuse("it is temporary");
  if (relation.kind === "table") {
    const others = persistence
      ? foreignKeysTo(ddl.catalog, relation).map(({ child }) => child)
      : relation.foreignKeys.map(({ parentTable }) => ddl.table(parentTable));
    const obstacle = others.find((other) => other.oid !== relation.oid && other.persistence !== persistence);
    if (obstacle) throw refuse(`a foreign key links it to table "${obstacle.name}"`);
    for (const sequence of sequencesOwnedBy(ddl, relation)) ddl.put({ ...sequence, persistence });
  }
  ddl.put({ ...relation, persistence });
}

function changeOptions(ddl: Ddl, relation: Relation, command: AlterTableCmd): void {
  if (relation.kind === "sequence") throw notApplicable(relation, command);
  const nodes = itemsOf(command.def);
  const options =
    command.subtype === "AT_SetRelOptions"
      ? withParameters(relation.kind, nodes, relation.options)
      : withoutParameters(nodes, relation.options);
  ddl.put(relation.kind === "view" ? withViewOptions(relation, options) : { ...relation, options });
}

function* alterColumn(
  ddl: Ddl,
  table: TableDefinition,
  { subtype, name, def, missing_ok }: AlterTableCmd,
): Task {
  const column = requireColumn(table, name!);
  switch (subtype) {
    case "AT_SetNotNull":
      return yield* setNotNull(ddl, table.oid, column.id);
    case "AT_DropNotNull":
      return dropNotNull(ddl, table, column);
    case "AT_SetExpression":
      return yield* changeExpression(ddl, table, column, def!);
    case "AT_DropExpression":
      return dropExpression(ddl, table, column, missing_ok);
    case "AT_AddIdentity":
      return yield* makeIdentity(ddl, table, column, fieldsOf(def, "Constraint")!);
    case "AT_SetIdentity":
      return yield* changeIdentity(ddl, table, column, def!);
    default:
      return yield* dropIdentity(ddl, table, column, missing_ok);
  }
}

/** New columns' constraints go into `later`. */
function* alterTableItself(
  ddl: Ddl,
  table: TableDefinition,
  command: AlterTableCmd,
  later: Constraint[],
): Task {
  const { subtype, name, def, missing_ok: tolerant } = command;
  const cascade = command.behavior === "DROP_CASCADE";
  switch (subtype) {
    case "AT_AddColumn": {
      const column = fieldsOf(def, "ColumnDef")!;
      if (tolerant && table.columns.some((other) => other.name === column.colname))
        ddl.notice(`column "${column.colname}" of relation "${table.name}" already exists, skipping`);
      else {
        later.push(...(yield* addColumn(ddl, table.oid, column)));
        setForeignColumnOptions(ddl, table.oid, column.colname!, column.fdwoptions);
      }
      return;
    }
    case "AT_GenericOptions":
    case "AT_AlterColumnGenericOptions":
      return changeForeignOptions(ddl, table, command);
    case "AT_DropColumn": {
      const column = ifExists(ddl, tolerant, () => requireColumn(table, name!));
      return column && (yield* dropColumn(ddl, table.oid, column.id, cascade));
    }
    case "AT_AddConstraint":
      return yield* addConstraint(ddl, table.oid, fieldsOf(def, "Constraint")!);
    case "AT_DropConstraint": {
      const constraint = ifExists(ddl, tolerant, () => requireConstraint(ddl, table, name!));
      if (constraint?.kind === "foreignKey")
        refuseIfChecksArePending(ddl, ddl.table(constraint.parentTable), "ALTER TABLE");
      return constraint && (yield* dropConstraint(ddl, table.oid, constraint, cascade));
    }
    case "AT_ValidateConstraint":
      return yield* validateConstraint(ddl, table, requireConstraint(ddl, table, name!));
    case "AT_AddOf":
      return bindToType(ddl, table, fieldsOf(def, "TypeName")!);
    case "AT_DropOf":
      return unbindFromType(ddl, table);
    case "AT_ReplicaIdentity":
      return setReplicaIdentity(ddl, table, fieldsOf(def, "ReplicaIdentityStmt")!);
    case "AT_ClusterOn":
    case "AT_DropCluster":
      return markClustered(ddl, table, name);
    case "AT_AlterConstraint":
      return changeDeferral(ddl, table, fieldsOf(def, "ATAlterConstraint")!);
    default:
      if (/NotNull|Expression|(Add|Set|Drop)Identity/.test(subtype!))
        return yield* alterColumn(ddl, table, command);
      if (subtype!.includes("Trig")) return switchTriggers(ddl, table, command);
      if (subtype === "AT_DropOids") return;
      throw unsupported(
        FEATURES.find(([pattern]) => pattern.test(subtype!))?.[1] ?? `ALTER TABLE ${actionName(subtype!)}`,
      );
  }
}

function* runCommand(ddl: Ddl, relation: Relation, command: SpannerAlterTableCmd, later: Constraint[]): Task {
  const { subtype, name, alteration } = command;
  if (relation.kind === "table" && alteration) alterAsSpanner(ddl, relation, alteration);
  else if (relation.kind === "table" && (subtype === "AT_SetOptions" || subtype === "AT_ResetOptions"))
    changeColumnOptions(
      ddl,
      relation.oid,
      requireColumn(relation, name!).id,
      itemsOf(command.def),
      subtype === "AT_ResetOptions",
    );
  else if (subtype === "AT_ChangeOwner") {
    const owner = requireRole(ddl, command.newowner!);
    if (relation.kind !== "index") ddl.put({ ...relation, owner });
  } else if (subtype === "AT_SetRelOptions" || subtype === "AT_ResetRelOptions")
    changeOptions(ddl, relation, command);
  else if (subtype === "AT_SetLogged" || subtype === "AT_SetUnLogged")
    changePersistence(ddl, relation, command);
  else if (relation.kind === "index" && subtype === "AT_AttachPartition")
    attachIndex(ddl, relation, fieldsOf(command.def, "PartitionCmd")!);
  else if (subtype === "AT_SetTableSpace") checkStorage(name);
  else if (subtype === "AT_SetAccessMethod") checkStorage(undefined, name);
  else if (relation.kind === "view" && subtype === "AT_ColumnDefault") changeDefault(ddl, relation, command);
  else if (relation.kind === "index" && subtype === "AT_SetStatistics") return;
  else if (relation.kind === "table" && COLUMN_HINTS.has(subtype!)) requireColumn(relation, name ?? "");
  else if (relation.kind !== "table" || relation.materialized) throw notApplicable(relation, command);
  else if (subtype === "AT_ColumnDefault") changeDefault(ddl, relation, command);
  else if (subtype! in ROW_SECURITY_SWITCHES) switchRowSecurity(ddl, relation.oid, subtype!);
  else yield* alterTableItself(ddl, relation, command, later);
}

/** A deferred check that is still to come was planned for the table as it was. */
export function refuseIfChecksArePending(ddl: Ddl, table: TableDefinition, command: string): void {
  const keys = [
    ...table.foreignKeys,
    ...foreignKeysTo(ddl.catalog, table).map(({ foreignKey }) => foreignKey),
  ];
  const checks = [...keys, ...constraintsOf(ddl.catalog, table), ...(table.triggers ?? [])];
  // A partition that was detached would escape a check of changes to the table that it refers to.
  const changed = table.partitioning ? undefined : table.oid;
  if (checks.some(({ oid }) => ddl.session.deferred.isPending(oid, changed)))
    throw new SqlError(
      SqlState.objectInUse,
      `cannot ${command} "${table.name}" because it has pending trigger events`,
    );
}

export function* alterRelation(
  ddl: Ddl,
  relation: Relation,
  commands: readonly AlterTableCmd[],
  recurses: boolean,
): Task {
  const [{ subtype, name } = {}] = commands;
  ddl.isOnline = commands.length === 1 && subtype === "AT_ValidateConstraint";
  yield* ddl.lock(relation.oid);
  const running = runCommands(ddl, relation, commands, recurses);
  // A crash rolls a transaction block back whole, and ends a temporary table.
  const outlivesCrash =
    ddl.isOnline && !ddl.session.inTransactionBlock && isLeftToValidate(ddl, relation.oid, name!);
  yield* outlivesCrash ? survivingCrash(ddl, relation.oid, name!, running) : running;
}

/** The relation must be locked. */
export function* runCommands(
  ddl: Ddl,
  relation: Relation,
  commands: readonly AlterTableCmd[],
  recurses: boolean,
): Task {
  const { oid } = relation;
  if (relation.kind === "table") refuseIfChecksArePending(ddl, relation, "ALTER TABLE");
  const later: Constraint[] = [];
  function* run(passes: readonly number[]): Task {
    for (const pass of passes) {
      for (const command of commands) {
        if (
          (isNeededByUsing(command, commands) ? 1 : passOf(command)) !== pass ||
          command.subtype === "AT_AlterColumnType"
        )
          continue;
        const current = ddl.catalog.get(oid) as Relation;
        if (current.kind === "table")
          yield* alterWithPartitions(ddl, current, command, recurses, (table, own) =>
            runCommand(ddl, table, own, later),
          );
        else yield* runCommand(ddl, current, command, later);
      }
    }
  }
  yield* run([0]);
  const typeChanges = commands.filter((command) => passOf(command) === 1);
  if (typeChanges.length > 0) {
    if (relation.kind !== "table" || relation.materialized) throw notApplicable(relation, typeChanges[0]);
    for (const table of retypedTogether(ddl, ddl.table(oid), typeChanges, recurses))
      yield* changeColumnTypes(ddl, ddl.table(table.oid), typeChanges);
  }
  yield* run([1, 2]);
  const constraints = inOrderOfCreation(later);
  for (const node of constraints) if (node.contype !== "CONSTR_FOREIGN") yield* addConstraint(ddl, oid, node);
  yield* run([3]);
  for (const node of constraints) if (node.contype === "CONSTR_FOREIGN") yield* addConstraint(ddl, oid, node);
  yield* run([4]);
  if (relation.kind === "table") yield* bequeathChanges(ddl, relation, recurses);
}

export function* alterTable(
  ddl: Ddl,
  { relation: target, cmds, objtype, missing_ok }: AlterTableStmt,
): Task<string> {
  const commands = listOf(cmds, "AlterTableCmd");
  if (objtype === "OBJECT_TYPE") yield* alterComposite(ddl, target!, commands);
  else {
    const relation = ifExists(ddl, missing_ok, () => requireRelation(ddl, target!));
    if (
      relation &&
      commands.some(({ subtype }) => /^AT_(AddColumn|DropColumn|AlterColumnType)$/.test(subtype!))
    )
      refuseIfTyped(relation, "change the columns of");
    if (relation)
      yield* alterRelation(
        ddl,
        objtype === "OBJECT_TABLE" ? relation : requireKind(relation, objtype!),
        ddl.respelling && relation.kind === "table" ? withoutRestatements(ddl, relation, commands) : commands,
        target!.inh ?? false,
      );
  }
  return `ALTER ${objectTypeName(objtype!).toUpperCase()}`;
}
