// A row's partition follows from its values alone. These are the expressions that say which it is.
// `range` is a row of the table in question or of any relative, since all have the same column names.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { partitionParentOf, partitionsOf } from "../../sql/catalog/partitions.js";
import { columnWithId } from "../../sql/catalog/tables.js";
import { choosePartition, directoryType, type Directory } from "../../sql/partitions/bounds.js";
import { bool } from "../../sql/types/boolean.js";
import { oid } from "../../sql/types/integer.js";
import { storedValue } from "../dml/stored-row.js";
import type { Expr } from "../plan/expr.js";
import { BOOLEAN, choose, sharing } from "../resolver/build.js";
import {
  and,
  call,
  constant,
  resolveStoredExpression,
  settle,
  type Range,
  type Scope,
} from "../resolver/index.js";

export const directoryOf = (catalog: Catalog, table: TableDefinition): Directory =>
  partitionsOf(catalog, table).map((partition) => ({
    oid: partition.oid,
    bound: partition.partitionOf!.bound,
  }));

/** In stored types. */
export function partitionKey(table: TableDefinition, range: Range, scope: Scope): Expr[] {
  return table.partitioning!.keys.map((source) => {
    if ("sql" in source) {
      const value = settle(resolveStoredExpression(source.sql, scope, range), scope);
      return storedValue(value, value);
    }
    const column = columnWithId(table, source.columnId);
    const byId = range.columns.find(
      ({ origin }) => origin?.table === table.oid && origin.columnId === column.id,
    );
    return storedValue((byId ?? range.columns.find(({ name }) => name === column.name)!).value, column);
  });
}

/** The OID of the one of `directory` that takes the row, or NULL. */
export function chosenPartition(
  table: TableDefinition,
  directory: Directory,
  range: Range,
  scope: Scope,
): Expr {
  return call(choosePartition, [constant(directoryType, directory), ...partitionKey(table, range, scope)]);
}

export const isOid = (left: Expr, value: number): Expr => ({
  kind: "Same",
  left,
  right: constant(oid, value),
  ...BOOLEAN,
});

/** The OID of the table that holds the row: `tableoid`. */
export function chosenLeaf(table: TableDefinition, range: Range, scope: Scope): Expr {
  const { catalog } = scope.context;
  if (!table.partitioning) return constant(oid, table.oid);
  const chosen = chosenPartition(table, directoryOf(catalog, table), range, scope);
  const inner = partitionsOf(catalog, table).filter(({ partitioning }) => partitioning);
  if (inner.length === 0) return chosen;
  return sharing(chosen, scope, (shared) =>
    inner.reduce(
      (rest, partition) => choose(isOid(shared, partition.oid), chosenLeaf(partition, range, scope), rest),
      shared,
    ),
  );
}

/** Whether the row lies within the table's bound and those of its ancestors. Never NULL. */
export function partitionConstraint(table: TableDefinition, range: Range, scope: Scope): Expr {
  const { catalog } = scope.context;
  const parent = partitionParentOf(catalog, table);
  if (!parent) return constant(bool, true);
  const { bound } = table.partitionOf!;
  const directory = bound.kind === "default" ? directoryOf(catalog, parent) : [{ oid: table.oid, bound }];
  return and([
    isOid(chosenPartition(parent, directory, range, scope), table.oid),
    partitionConstraint(parent, range, scope),
  ]);
}
