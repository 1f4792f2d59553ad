// A table's constraints as one list, although each kind is kept where DML looks for it.
import type { Catalog } from "./catalog.js";
import type {
  CheckConstraint,
  ColumnDefinition,
  Constraint,
  ForeignKey,
  IndexDefinition,
  TableDefinition,
} from "./definitions.js";
import { indexesOf } from "./tables.js";
import type { Deferral } from "./triggers.js";

export type TableConstraint =
  | (Constraint & Readonly<{ kind: "notNull"; column: ColumnDefinition }>)
  | (Constraint & Readonly<{ kind: "primaryKey" | "unique" | "exclusion"; index: IndexDefinition }>)
  | (CheckConstraint & Readonly<{ kind: "check" }>)
  | (ForeignKey & Readonly<{ kind: "foreignKey" }>);

export function constraintsOf(catalog: Catalog, table: TableDefinition): TableConstraint[] {
  const constraints: TableConstraint[] = [];
  for (const column of table.columns) {
    if (column.notNullConstraint) constraints.push({ ...column.notNullConstraint, kind: "notNull", column });
  }
  for (const check of table.checks) constraints.push({ ...check, kind: "check" });
  for (const index of indexesOf(catalog, table)) {
    const { constraint: kind, constraintOid, name, constraintComment: comment } = index;
    if (kind) constraints.push({ oid: constraintOid!, name, comment, kind, index });
  }
  for (const foreignKey of table.foreignKeys) constraints.push({ ...foreignKey, kind: "foreignKey" });
  return constraints;
}

export function deferralOf(constraint: TableConstraint): Deferral | undefined {
  return constraint.kind === "foreignKey"
    ? constraint
    : "index" in constraint
      ? constraint.index.deferral
      : undefined;
}

/** The table columns among an index's declared keys, in order. */
export function keyColumnIdsOf(index: Pick<IndexDefinition, "keys">): number[] {
  return index.keys.flatMap(({ source }) => ("columnId" in source ? [source.columnId] : []));
}
