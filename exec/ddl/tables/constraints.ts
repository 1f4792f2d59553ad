// Adds, changes and drops the constraints of a table, new or filled.
import type { Constraint as ConstraintNode } from "@pgsql/types";
import { itemsOf, namesOf } from "../../../planner/parser/nodes.js";
import type { SpannerConstraint } from "../../../planner/parser/spanner-nodes.js";
import { constraintsOf, type TableConstraint } from "../../../sql/catalog/constraints.js";
import type {
  CheckConstraint,
  Constraint,
  IndexDefinition,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import type { Deferral } from "../../../sql/catalog/triggers.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { tableFields } from "../../dml/violations.js";
import { tieToParent } from "../../dml/reference.js";
import type { Ddl } from "../context.js";
import { dropObjects } from "../drop/cascade.js";
import { resolveSql, storeExpression } from "../expressions.js";
import { requireColumn, wrongKind } from "../lookup.js";
import { chooseConstraintName } from "../naming.js";
import { checkStorage, withParameters } from "../options.js";
import { renameObject } from "../rename.js";
import { showingProgress } from "../online/validation.js";
import { hasRowWhere } from "../rows.js";
import { columnsNamedIn } from "../text/stored-names.js";
import { updateColumn } from "./columns.js";
import { addForeignKey, validateForeignKey } from "./foreign-keys.js";
import { checkIndexable } from "./indexable.js";
import { addIndex, indexColumnId, indexDeclaration, type IndexDeclaration } from "./indexes.js";
import { interleaveTable } from "./interleave.js";
import { readKeyOptions } from "./key-options.js";
import { spellingOf } from "./layouts.js";
import { dropNotNull, setNotNull } from "./not-null.js";
import { reviewReference } from "./references.js";

export function requireConstraint(ddl: Ddl, table: TableDefinition, name: string): TableConstraint {
  const constraint = constraintsOf(ddl.catalog, table).find((candidate) => candidate.name === name);
  if (constraint) return constraint;
  throw new SqlError(
    SqlState.undefinedObject,
    `constraint "${name}" of relation "${table.name}" does not exist`,
  );
}

export function claimConstraintName(ddl: Ddl, table: TableDefinition, name: string): string {
  if (!constraintsOf(ddl.catalog, table).some((constraint) => constraint.name === name)) return name;
  throw new SqlError(
    SqlState.duplicateObject,
    `constraint "${name}" for relation "${table.name}" already exists`,
  );
}

export function nameConstraint(
  ddl: Ddl,
  table: TableDefinition,
  given: string | undefined,
  columns: readonly string[],
  label: string,
): string {
  return given === undefined
    ? chooseConstraintName(ddl, table, columns, label)
    : claimConstraintName(ddl, table, given);
}

export function* addConstraint(ddl: Ddl, tableOid: number, node: SpannerConstraint): Task {
  const table = ddl.table(tableOid);
  switch (node.contype) {
    case "CONSTR_NOTNULL":
      if (node.skip_validation && !ddl.newTables.has(tableOid)) throw unsupported("NOT NULL NOT VALID");
      return yield* setNotNull(ddl, tableOid, requireColumn(table, namesOf(node.keys)[0]).id, node.conname);
    case "CONSTR_CHECK":
      return yield* addCheck(ddl, table, enforced(node));
    case "CONSTR_FOREIGN":
      return yield* addForeignKey(ddl, tableOid, enforced(node));
    case "CONSTR_PRIMARY":
    case "CONSTR_UNIQUE":
      return yield* addKey(ddl, table, node);
    default:
      return yield* addExclusion(ddl, table, node);
  }
}

function enforced(node: ConstraintNode): ConstraintNode {
  if (!node.is_enforced) throw unsupported("NOT ENFORCED", { location: node.location });
  return node;
}

/** A table that is being created has no rows that could be left unchecked. */
export const isLeftUnchecked = (ddl: Ddl, tableOid: number, node: ConstraintNode): true | undefined =>
  (node.skip_validation && !ddl.newTables.has(tableOid)) || undefined;

function* addCheck(ddl: Ddl, table: TableDefinition, node: ConstraintNode): Task {
  const { sql, dependencies } = storeExpression(ddl, node.raw_expr!, "check", table);
  const columns = columnsNamedIn(sql, table).map(({ name }) => name);
  const name = nameConstraint(ddl, table, node.conname, columns.length === 1 ? columns : [], "check");
  const check = {
    oid: yield* ddl.newId(),
    name,
    sql,
    dependencies,
    noInherit: node.is_no_inherit,
    notValid: isLeftUnchecked(ddl, table.oid, node),
  };
  if (!check.notValid) yield* validateCheck(ddl, table, check);
  ddl.put({ ...table, checks: [...table.checks, check] });
}

export function* validateCheck(ddl: Ddl, table: TableDefinition, { name, sql }: CheckConstraint): Task {
  if (!(yield* hasRowWhere(ddl, table, `NOT (${sql})`))) return;
  const message = `check constraint "${name}" of relation "${table.name}" is violated by some row`;
  throw new SqlError(SqlState.checkViolation, message, {
    ...tableFields(table, ddl.statement),
    constraint: name,
  });
}

function keyDeclaration(
  table: TableDefinition,
  node: SpannerConstraint,
): Omit<IndexDeclaration, "constraint"> {
  const idOf = (name: string): number =>
    indexColumnId(table, name, `column "${name}" named in key does not exist`);
  const names = namesOf(node.keys);
  const repeated = names.find((name, position) => names.indexOf(name) !== position);
  if (repeated !== undefined) {
    const kind = node.contype === "CONSTR_PRIMARY" ? "primary key" : "unique";
    throw new SqlError(SqlState.duplicateColumn, `column "${repeated}" appears twice in ${kind} constraint`, {
      location: node.location,
    });
  }
  const keys = names.map((name, position) => {
    const descending = node.descending?.[position] ?? false;
    return { source: { columnId: idOf(name) }, descending, nullsFirst: descending };
  });
  return {
    name: node.conname,
    method: "btree",
    keys,
    unique: true,
    nullsNotDistinct: node.nulls_not_distinct,
    includedColumnIds: namesOf(node.including).map(idOf),
    dependencies: [],
    options: withParameters("index", node.options),
  };
}

function* addKey(ddl: Ddl, table: TableDefinition, node: SpannerConstraint): Task {
  const { location } = node;

  if (node.without_overlaps) throw unsupported("WITHOUT OVERLAPS", { location });
  checkStorage(node.indexspace);
  const constraint = node.contype === "CONSTR_PRIMARY" ? "primaryKey" : "unique";
  if (node.indexname !== undefined) return yield* adoptIndex(ddl, table, node, constraint);
  const isIndexName = node.conname !== undefined && ddl.catalog.find("relation", table.parent, node.conname);
  if (node.conname !== undefined && !isIndexName) claimConstraintName(ddl, table, node.conname);
  const { key, interleave } = readKeyOptions(node);
  yield* addIndex(ddl, table.oid, {
    ...keyDeclaration(table, key),
    constraint,
    deferral: deferralFrom(node),
  });
  if (!interleave) return;
  yield* interleaveTable(ddl, table.oid, interleave);
  const tie = tieToParent(ddl.catalog, ddl.table(table.oid));
  if (tie) yield* validateForeignKey(ddl, ddl.table(table.oid), tie);
}

const deferralFrom = ({ deferrable, initdeferred = false }: ConstraintNode): Deferral | undefined =>
  deferrable ? { deferrable, initiallyDeferred: initdeferred } : undefined;

function* addExclusion(ddl: Ddl, table: TableDefinition, node: ConstraintNode): Task {
  const elements = node.exclusions!.map(itemsOf);
  const declaration = indexDeclaration(ddl, table, {
    idxname: node.conname,
    accessMethod: node.access_method,
    indexParams: elements.map(([element]) => element),
    indexIncludingParams: namesOf(node.including).map((name) => ({ IndexElem: { name } })),
    whereClause: node.where_clause,
    options: node.options,
  });
  checkIndexable(ddl, table, declaration);
  const exclusionOperators = elements.map(([, operator]) => namesOf(itemsOf(operator)).at(-1)!);
  for (const [part, { source }] of declaration.keys.entries()) {
    const key = spellingOf(table, source);
    const { expr } = resolveSql(ddl, `${key} OPERATOR(${exclusionOperators[part]}) ${key}`, table);
    if (expr.type !== bool || !/^(=|<>|&&|-\|-|~=)$/.test(exclusionOperators[part]))
      throw new SqlError(SqlState.wrongObjectType, `operator ${exclusionOperators[part]} is not commutative`);
  }
  yield* addIndex(ddl, table.oid, {
    ...declaration,
    constraint: "exclusion",
    exclusionOperators,
    deferral: deferralFrom(node),
  });
}

function adoptableIndex(ddl: Ddl, table: TableDefinition, name: string): IndexDefinition {
  const index = ddl.catalog.find("relation", table.parent, name);
  if (!index) throw new SqlError(SqlState.undefinedObject, `index "${name}" does not exist`);
  if (index.kind !== "index") throw wrongKind(name, "index");
  if (index.constraint || index.table !== table.oid) {
    const reason = index.constraint
      ? "is already associated with a constraint"
      : `does not belong to table "${table.name}"`;
    throw new SqlError(SqlState.objectNotInPrerequisiteState, `index "${name}" ${reason}`);
  }
  const isPlain = index.keys.every((key) => "columnId" in key.source && !key.descending && !key.nullsFirst);
  if (!index.unique || !isPlain || index.predicateSql) throw wrongKind(name, "plain unique index");
  return index;
}

/** USING INDEX. A primary key's rows are the table's own, so there the index gives way to a rewrite. */
function* adoptIndex(
  ddl: Ddl,
  table: TableDefinition,
  node: ConstraintNode,
  constraint: "primaryKey" | "unique",
): Task {
  const index = adoptableIndex(ddl, table, node.indexname!);
  const name = claimConstraintName(ddl, table, node.conname ?? index.name);
  const deferral = deferralFrom(node);
  if (constraint === "primaryKey" || deferral) {
    yield* dropObjects(ddl, [index], false);
    const { keys, includedColumnIds, options, method } = index;
    const declaration = { name, keys, includedColumnIds, options, method, unique: true, dependencies: [] };
    return yield* addIndex(ddl, table.oid, { ...declaration, constraint, deferral });
  }
  const adopted = ddl.put({ ...index, constraint, constraintOid: yield* ddl.newId() });
  ddl.updateTable(table.oid, () => ({}));
  if (name !== index.name) yield* renameObject(ddl, adopted, { name });
}

/** A key's name is its index's, which `renameObject` changes. */
export function updateConstraint(
  ddl: Ddl,
  tableOid: number,
  target: TableConstraint,
  change: Partial<Constraint>,
): void {
  const changed = <Item extends Constraint>(item: Item): Item =>
    item.oid === target.oid ? { ...item, ...change } : item;
  if (target.kind === "notNull")
    updateColumn(ddl, tableOid, target.column.id, {
      notNullConstraint: changed(target.column.notNullConstraint!),
    });
  else if ("index" in target) ddl.put({ ...target.index, constraintComment: change.comment });
  else {
    ddl.updateTable(tableOid, (table) => ({
      checks: table.checks.map(changed),
      foreignKeys: table.foreignKeys.map(changed),
    }));
    if (target.kind === "foreignKey") reviewReference(ddl, target.parentTable, tableOid);
  }
}

export function* validateConstraint(ddl: Ddl, table: TableDefinition, constraint: TableConstraint): Task {
  if ("index" in constraint)
    throw new SqlError(
      SqlState.wrongObjectType,
      `cannot validate constraint "${constraint.name}" of relation "${table.name}"`,
    );
  if (!constraint.notValid) return;
  if (constraint.kind === "check") yield* showingProgress(ddl, table, validateCheck(ddl, table, constraint));
  if (constraint.kind === "foreignKey")
    yield* showingProgress(ddl, table, validateForeignKey(ddl, table, constraint));
  updateConstraint(ddl, table.oid, constraint, { notValid: undefined });
}

export function* dropConstraint(
  ddl: Ddl,
  tableOid: number,
  constraint: TableConstraint,
  cascade: boolean,
): Task {
  if (constraint.kind === "notNull") return dropNotNull(ddl, ddl.table(tableOid), constraint.column);
  if ("index" in constraint) return yield* dropObjects(ddl, [constraint.index], cascade);
  const stays = ({ oid }: Constraint): boolean => oid !== constraint.oid;
  ddl.updateTable(tableOid, (table) => ({
    checks: table.checks.filter(stays),
    foreignKeys: table.foreignKeys.filter(stays),
  }));
  if (constraint.kind === "foreignKey") reviewReference(ddl, constraint.parentTable, tableOid);
}
