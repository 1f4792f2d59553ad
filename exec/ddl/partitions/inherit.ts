// A partition has a copy of each of its parent's constraints and indexes, and enforces them itself.
// A check is its parent's if it has the same name; an index or a foreign key says whose it is.
import { isDeepStrictEqual } from "node:util";
import { sameSyntax } from "../../../planner/parser/nodes.js";
import { parseExpression } from "../../../planner/parser/parse.js";
import { constraintsOf, keyColumnIdsOf } from "../../../sql/catalog/constraints.js";
import type {
  CheckConstraint,
  ForeignKey,
  IndexDefinition,
  TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { columnIdIn, partOfIndex } from "../../../sql/catalog/partitions.js";
import { columnWithId, indexesOf } from "../../../sql/catalog/tables.js";
import { unsupported, SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { claimConstraintName, validateCheck } from "../tables/constraints.js";
import { validateForeignKey } from "../tables/foreign-keys.js";
import { addIndex, type IndexDeclaration } from "../tables/indexes.js";
import { copiedIndex } from "../tables/like.js";
import { setNotNull } from "../tables/not-null.js";
import { addReference } from "../tables/references.js";

export function sameSql(left: string | undefined, right: string | undefined): boolean {
  return (
    left === right ||
    (left !== undefined && right !== undefined && sameSyntax(parseExpression(left), parseExpression(right)))
  );
}

function nameIfFree(ddl: Ddl, table: TableDefinition, name: string): string | undefined {
  return constraintsOf(ddl.catalog, table).some((constraint) => constraint.name === name) ? undefined : name;
}

function numberedIfTaken(ddl: Ddl, table: TableDefinition, name: string): string {
  let free = nameIfFree(ddl, table, name);
  for (let number = 1; free === undefined; number++) free = nameIfFree(ddl, table, `${name}_${number}`);
  return free;
}

function* inheritCheck(ddl: Ddl, partition: TableDefinition, check: CheckConstraint): Task {
  const own = partition.checks.find(({ name, sql }) => name === check.name && sameSql(sql, check.sql));
  if (own && (!own.notValid || check.notValid)) return;
  if (!own) claimConstraintName(ddl, partition, check.name);
  const notValid = ddl.newTables.has(partition.oid) ? undefined : check.notValid;
  if (!notValid) yield* validateCheck(ddl, partition, check);
  const copy = { ...check, oid: own?.oid ?? (yield* ddl.newId()), notValid, comment: own?.comment };
  ddl.updateTable(partition.oid, ({ checks }) => ({
    checks: [...checks.filter(({ oid }) => oid !== copy.oid), copy],
  }));
}

/** Uniqueness is enforced in each partition alone, so equal keys must not be able to lie in two. */
export function checkUniqueAcrossPartitions(table: TableDefinition, index: IndexDeclaration): void {
  if (table.partitioning && index.exclusionOperators)
    throw unsupported("an exclusion constraint on a partitioned table");
  if (!index.unique) return;
  const kind = index.constraint === "primaryKey" ? "PRIMARY KEY" : "UNIQUE";
  for (const source of table.partitioning?.keys ?? []) {
    if ("columnId" in source && keyColumnIdsOf(index).includes(source.columnId)) continue;
    const detail =
      "sql" in source
        ? `${kind} constraints cannot be used when partition keys include expressions.`
        : `${kind} constraint on table "${table.name}" lacks column "${columnWithId(table, source.columnId).name}" which is part of the partition key.`;
    const message = "unique constraint on partitioned table must include all partitioning columns";
    throw new SqlError(SqlState.featureNotSupported, message, { detail });
  }
}

function declarationFor(
  partition: TableDefinition,
  parent: TableDefinition,
  index: IndexDefinition,
): IndexDeclaration {
  const columnIds = new Map(parent.columns.map(({ id }) => [id, columnIdIn(partition, parent, id)]));
  return copiedIndex(index, { columnIds, includes: () => false });
}

/** Whether a partition's index can serve as its part of the parent's. */
export function canServeAs(ddl: Ddl, own: IndexDefinition, index: IndexDefinition): boolean {
  const wanted = declarationFor(ddl.table(own.table), ddl.table(index.table), index);
  const essence = ({
    unique,
    nullsNotDistinct,
    method,
    includedColumnIds,
    keys,
  }: IndexDeclaration): unknown => [
    [unique, Boolean(nullsNotDistinct), method, includedColumnIds],
    keys.map(({ source, descending, nullsFirst }) => [
      "columnId" in source && source.columnId,
      descending,
      nullsFirst,
    ]),
  ];
  const sqlOf = ({ keys, predicateSql }: IndexDeclaration): (string | undefined)[] => [
    ...keys.map(({ source }) => ("sql" in source ? source.sql : undefined)),
    predicateSql,
  ];
  return (
    (!index.constraint || own.constraint === index.constraint) &&
    isDeepStrictEqual(essence(own), essence(wanted)) &&
    sqlOf(own).every((sql, part) => sameSql(sql, sqlOf(wanted)[part]))
  );
}

export function linkIndex(ddl: Ddl, index: IndexDefinition, partitionOf: number | undefined): void {
  ddl.put({ ...index, partitionOf });
  ddl.updateTable(index.table, () => ({}));
}

function* inheritIndex(ddl: Ddl, partition: TableDefinition, index: IndexDefinition): Task {
  if (partOfIndex(ddl.catalog, partition, index.oid)) return;
  const own = indexesOf(ddl.catalog, partition).find(
    (candidate) => !candidate.partitionOf && canServeAs(ddl, candidate, index),
  );
  if (own) return linkIndex(ddl, own, index.oid);
  yield* addIndex(ddl, partition.oid, {
    ...declarationFor(partition, ddl.table(index.table), index),
    partitionOf: index.oid,
  });
}

function* inheritForeignKey(
  ddl: Ddl,
  partition: TableDefinition,
  parent: TableDefinition,
  key: ForeignKey,
): Task {
  const ownIds = (ids: readonly number[]): number[] => ids.map((id) => columnIdIn(partition, parent, id));
  const wanted = {
    ...key,
    columnIds: ownIds(key.columnIds),
    onDeleteColumnIds: key.onDeleteColumnIds && ownIds(key.onDeleteColumnIds),
  };
  const essence = (other: ForeignKey): unknown => [
    [other.columnIds, other.parentTable, other.parentColumnIds, other.matchFull],
    [other.onDelete, other.onDeleteColumnIds, other.onUpdate, other.deferrable, other.initiallyDeferred],
  ];
  const own =
    partition.foreignKeys.find(({ partitionOf }) => partitionOf === key.oid) ??
    partition.foreignKeys.find(
      (other) => !other.partitionOf && isDeepStrictEqual(essence(other), essence(wanted)),
    );
  const isUnchecked = own ? own.notValid : !ddl.newTables.has(partition.oid);
  const copy: ForeignKey = {
    ...wanted,
    oid: own?.oid ?? (yield* ddl.newId()),
    name: own?.name ?? numberedIfTaken(ddl, partition, key.name),
    comment: own?.comment,
    notValid: (isUnchecked && key.notValid) || undefined,
    partitionOf: key.oid,
  };
  if (isDeepStrictEqual(own, copy)) return;
  if (isUnchecked && !key.notValid && !partition.partitioning)
    yield* validateForeignKey(ddl, partition, copy);
  ddl.updateTable(partition.oid, ({ foreignKeys }) => ({
    foreignKeys: [...foreignKeys.filter(({ oid }) => oid !== copy.oid), copy],
  }));
  addReference(ddl, key.parentTable, partition.oid);
}

/** Gives a partition, and then its own, what it lacks of the parent's constraints and of the given indexes. */
export function* inherit(
  ddl: Ddl,
  parentOid: number,
  partitionOid: number,
  indexOids: readonly number[],
): Task {
  const parent = ddl.table(parentOid);
  const partition = (): TableDefinition => ddl.table(partitionOid);
  for (const { id, notNullConstraint } of parent.columns) {
    const ownId = columnIdIn(partition(), parent, id);
    if (!notNullConstraint || columnWithId(partition(), ownId).notNull) continue;
    yield* setNotNull(ddl, partitionOid, ownId, nameIfFree(ddl, partition(), notNullConstraint.name));
  }
  for (const check of parent.checks) yield* inheritCheck(ddl, partition(), check);
  for (const oid of indexOids) yield* inheritIndex(ddl, partition(), ddl.catalog.expect("index", oid));
  for (const key of parent.foreignKeys) yield* inheritForeignKey(ddl, partition(), parent, key);
  yield* bequeath(
    ddl,
    partitionOid,
    indexOids.map((oid) => partOfIndex(ddl.catalog, partition(), oid)!.oid),
  );
}

export function* bequeath(ddl: Ddl, tableOid: number, indexOids: readonly number[]): Task {
  for (const oid of ddl.table(tableOid).partitioning?.partitions ?? [])
    yield* inherit(ddl, tableOid, oid, indexOids);
}

/** After a statement has changed a table that was `before`. Under ONLY, its new indexes stay incomplete. */
export function* bequeathChanges(ddl: Ddl, before: TableDefinition, recurses: boolean): Task {
  const added = ddl.table(before.oid).indexes.filter((oid) => !before.indexes.includes(oid));
  yield* bequeath(ddl, before.oid, recurses ? added : []);
}
