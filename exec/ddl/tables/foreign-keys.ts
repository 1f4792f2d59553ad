// Declares foreign keys, and checks the rows that a table already has against them.
import type { Constraint as ConstraintNode, Node } from "@pgsql/types";
import { namesOf } from "../../../planner/parser/nodes.js";
import { canCoerce } from "../../../planner/resolver/typing/pathways.js";
import { keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type {
  ColumnDefinition,
  ForeignKey,
  IndexDefinition,
  ReferentialAction,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { isComplete } from "../../../sql/catalog/partitions.js";
import { columnWithId, indexesOf, primaryKeyOf } from "../../../sql/catalog/tables.js";
import { formatType, qualifiedName } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { tableFields } from "../../dml/violations.js";
import type { Ddl } from "../context.js";
import { requireColumn, requireRelation } from "../lookup.js";
import { firstRowText } from "../rows.js";
import { addConstraint, isLeftUnchecked, nameConstraint } from "./constraints.js";
import { isNullSql } from "./not-null.js";
import { addReference } from "./references.js";

const ACTIONS = new Map<string | undefined, ReferentialAction>([
  ["r", "restrict"],
  ["c", "cascade"],
  ["n", "setNull"],
  ["d", "setDefault"],
]);

const invalidForeignKey = (message: string): SqlError => new SqlError(SqlState.invalidForeignKey, message);

function columnsNamed(table: TableDefinition, names: Node[] | undefined): ColumnDefinition[] {
  return namesOf(names).map((name) =>
    requireColumn(table, name, `column "${name}" referenced in foreign key constraint does not exist`),
  );
}

function requireParent(ddl: Ddl, child: TableDefinition, node: ConstraintNode): TableDefinition {
  const parent = requireRelation(ddl, node.pktable!);
  if (parent.kind !== "table" || parent.materialized)
    throw new SqlError(SqlState.wrongObjectType, `referenced relation "${parent.name}" is not a table`);
  if (parent.persistence === child.persistence || (child.persistence === "unlogged" && !parent.persistence))
    return parent;
  const kind = child.persistence ?? "permanent";
  const allowed = kind === "unlogged" ? "permanent or unlogged" : kind;
  throw new SqlError(
    SqlState.invalidTableDefinition,
    `constraints on ${kind} tables may reference only ${allowed} tables`,
  );
}

function immediate(index: IndexDefinition): IndexDefinition {
  if (!index.deferral) return index;
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    `cannot use deferrable constraint "${index.name}" as a referenced key`,
  );
}

function uniqueIndexesOn(ddl: Ddl, table: TableDefinition, ids: readonly number[]): IndexDefinition[] {
  return indexesOf(ddl.catalog, table).filter((candidate) => {
    const keyIds = keyColumnIdsOf(candidate);
    const isOnThem = candidate.keys.length === ids.length && ids.every((id) => keyIds.includes(id));
    return candidate.unique && !candidate.transition && candidate.predicateSql === undefined && isOnThem;
  });
}

/** In GoogleSQL a foreign key may name any columns, and makes them unique if they are not. */
function* addBackingKey(ddl: Ddl, parent: TableDefinition, keys: Node[]): Task {
  if (
    uniqueIndexesOn(
      ddl,
      parent,
      columnsNamed(parent, keys).map(({ id }) => id),
    ).length > 0
  )
    return;
  if (!ddl.authority.owns(parent)) return;
  yield* ddl.lock(parent.oid);
  yield* addConstraint(ddl, parent.oid, { contype: "CONSTR_UNIQUE", keys });
}

function referencedKey(
  ddl: Ddl,
  parent: TableDefinition,
  names: Node[] | undefined,
): [IndexDefinition, number[]] {
  const primaryKey = primaryKeyOf(ddl.catalog, parent);
  if (!names) {
    if (primaryKey) return [immediate(primaryKey), keyColumnIdsOf(primaryKey)];
    throw new SqlError(
      SqlState.undefinedObject,
      `there is no primary key for referenced table "${parent.name}"`,
    );
  }
  const ids = columnsNamed(parent, names).map(({ id }) => id);
  if (new Set(ids).size < ids.length)
    throw invalidForeignKey("foreign key referenced-columns list must not contain duplicates");
  const candidates = uniqueIndexesOn(ddl, parent, ids);
  if (candidates.length > 0)
    return [immediate(candidates.find(({ deferral }) => !deferral) ?? candidates[0]), ids];
  throw invalidForeignKey(
    `there is no unique constraint matching given keys for referenced table "${parent.name}"`,
  );
}

function columnsSetOnDelete(
  child: TableDefinition,
  node: ConstraintNode,
  columnIds: readonly number[],
): number[] | undefined {
  if (!node.fk_del_set_cols) return undefined;
  const columns = columnsNamed(child, node.fk_del_set_cols);
  const stranger = columns.find(({ id }) => !columnIds.includes(id));
  if (!stranger) return [...new Set(columns.map(({ id }) => id))];
  const message = `column "${stranger.name}" referenced in ON DELETE SET action must be part of foreign key`;
  throw new SqlError(SqlState.invalidColumnReference, message);
}

function checkGeneratedColumns(
  columns: readonly ColumnDefinition[],
  { onUpdate, onDelete }: ForeignKey,
): void {
  if (!columns.some(({ generatedSql }) => generatedSql)) return;
  const writesOnUpdate = onUpdate !== "noAction" && onUpdate !== "restrict";
  if (writesOnUpdate || onDelete === "setNull" || onDelete === "setDefault") {
    const event = writesOnUpdate ? "ON UPDATE" : "ON DELETE";
    throw new SqlError(
      SqlState.syntaxError,
      `invalid ${event} action for foreign key constraint containing generated column`,
    );
  }
}

/** Whether the parent's index can find the child's values. */
function canReference(own: SqlType, theirs: SqlType): boolean {
  const [from, to] = [baseType(own), baseType(theirs)];
  const isInteger = (type: SqlType): boolean => /^int[248]$/.test(type.name);
  const isSameFamily =
    (isInteger(from) && isInteger(to)) || (from.representation === "float" && to.representation === "float");
  return isSameFamily || canCoerce(from, to);
}

export function checkKeyTypes(ddl: Ddl, child: TableDefinition, foreignKey: ForeignKey): void {
  const parent = ddl.table(foreignKey.parentTable);
  for (const [part, columnId] of foreignKey.columnIds.entries()) {
    const own = columnWithId(child, columnId);
    const theirs = columnWithId(parent, foreignKey.parentColumnIds[part]);
    if (canReference(own.type, theirs.type)) continue;
    const types = `${formatType(ddl.scope, own.type)} and ${formatType(ddl.scope, theirs.type)}`;
    throw new SqlError(
      SqlState.datatypeMismatch,
      `foreign key constraint "${foreignKey.name}" cannot be implemented`,
      {
        detail: `Key columns "${own.name}" of the referencing table and "${theirs.name}" of the referenced table are of incompatible types: ${types}.`,
      },
    );
  }
}

export function* addForeignKey(ddl: Ddl, tableOid: number, node: ConstraintNode): Task {
  if (node.fk_with_period || node.pk_with_period) throw unsupported("a foreign key with PERIOD");
  if (ddl.respelling && node.pk_attrs)
    yield* addBackingKey(ddl, requireParent(ddl, ddl.table(tableOid), node), node.pk_attrs);
  const child = ddl.table(tableOid);
  const parent = requireParent(ddl, child, node);
  yield* ddl.lock(parent.oid);
  const columns = columnsNamed(child, node.fk_attrs);
  const columnIds = columns.map(({ id }) => id);
  const onDeleteColumnIds = columnsSetOnDelete(child, node, columnIds);
  const [index, parentColumnIds] = referencedKey(ddl, parent, node.pk_attrs);
  if (!isComplete(ddl.catalog, index))
    throw invalidForeignKey(`index "${index.name}" is not yet attached in all partitions`);
  if (columnIds.length !== parentColumnIds.length)
    throw invalidForeignKey("number of referencing and referenced columns for foreign key disagree");
  const foreignKey: ForeignKey = {
    oid: yield* ddl.newId(),
    name: nameConstraint(ddl, child, node.conname, namesOf(node.fk_attrs), "fkey"),
    columnIds,
    parentTable: parent.oid,
    parentIndex: index.oid,
    parentColumnIds,
    matchFull: node.fk_matchtype === "f",
    onDelete: ACTIONS.get(node.fk_del_action) ?? "noAction",
    onDeleteColumnIds,
    onUpdate: ACTIONS.get(node.fk_upd_action) ?? "noAction",
    deferrable: node.deferrable ?? false,
    initiallyDeferred: node.initdeferred ?? false,
    notValid: isLeftUnchecked(ddl, tableOid, node),
  };
  checkGeneratedColumns(columns, foreignKey);
  checkKeyTypes(ddl, child, foreignKey);
  if (!foreignKey.notValid) yield* validateForeignKey(ddl, child, foreignKey);
  ddl.put({ ...child, foreignKeys: [...child.foreignKeys, foreignKey] });
  addReference(ddl, parent.oid, tableOid);
}

/** One anti join. Under MATCH FULL a key that is partly NULL finds no parent, and so is reported too. */
function orphanQuery(
  ddl: Ddl,
  child: TableDefinition,
  parent: TableDefinition,
  foreignKey: ForeignKey,
): string {
  const own = foreignKey.columnIds.map((id) => `child.${quoteIdentifier(columnWithId(child, id).name)}`);
  const theirs = foreignKey.parentColumnIds.map(
    (id) => `parent.${quoteIdentifier(columnWithId(parent, id).name)}`,
  );
  const isExempt = own.map(isNullSql).join(foreignKey.matchFull ? " AND " : " OR ");
  const matches = own.map((column, part) => `${theirs[part]} = ${column}`).join(" AND ");
  return `SELECT ${own.join(", ")} FROM ${qualifiedName(ddl.catalog, child)} AS child WHERE NOT (${isExempt})
    AND NOT EXISTS (SELECT FROM ${qualifiedName(ddl.catalog, parent)} AS parent WHERE ${matches}) LIMIT 1`;
}

export function* validateForeignKey(ddl: Ddl, child: TableDefinition, foreignKey: ForeignKey): Task {
  if (ddl.newTables.has(child.oid)) return;
  const parent = ddl.table(foreignKey.parentTable);
  yield* ddl.lock(parent.oid);
  const key = yield* firstRowText(ddl, orphanQuery(ddl, child, parent, foreignKey));
  if (!key) return;
  const names = foreignKey.columnIds.map((id) => columnWithId(child, id).name);
  const detail = key.includes(null)
    ? "MATCH FULL does not allow mixing of null and nonnull key values."
    : `Key (${names.join(", ")})=(${key.join(", ")}) is not present in table "${parent.name}".`;
  const message = `insert or update on table "${child.name}" violates foreign key constraint "${foreignKey.name}"`;
  throw new SqlError(SqlState.foreignKeyViolation, message, {
    ...tableFields(child, ddl.statement),
    detail,
    constraint: foreignKey.name,
  });
}
