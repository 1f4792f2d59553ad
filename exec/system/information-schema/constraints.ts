// Constraints, as the standard describes them. It counts NOT NULL as a check.
import {
  constraintsOf,
  deferralOf,
  keyColumnIdsOf,
  type TableConstraint,
} from "../../../sql/catalog/constraints.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import { actionName } from "../printing/definitions.js";
import { printExpression } from "../printing/stored-sql.js";
import { constrainedColumnIds } from "../tables/constraints.js";
import type { Database, Fields } from "../tables/define.js";
import { named, objectView, yesOrNo } from "./define.js";

const TYPES = {
  notNull: "CHECK",
  check: "CHECK",
  primaryKey: "PRIMARY KEY",
  unique: "UNIQUE",
  exclusion: undefined,
  foreignKey: "FOREIGN KEY",
};

/** Each row names its constraint and its table, unless `rows` names another table. */
function constraintView(
  name: string,
  columns: string,
  rows: (constraint: TableConstraint, table: TableDefinition, database: Database) => Fields[],
): void {
  objectView(name, columns, (database) =>
    database.all("table").flatMap((table) =>
      constraintsOf(database.catalog, table).flatMap((constraint) => {
        const names = {
          ...named(database, "constraint", { name: constraint.name, parent: table.parent }),
          ...named(database, "table", table),
        };
        return (TYPES[constraint.kind] ? rows(constraint, table, database) : []).map((row) => ({
          ...names,
          ...row,
        }));
      }),
    ),
  );
}

constraintView(
  "table_constraints",
  "constraint_*, table_*, constraint_type varchar, is_deferrable varchar, initially_deferred varchar, enforced varchar, nulls_distinct varchar",
  (constraint) => [
    {
      constraint_type: TYPES[constraint.kind],
      is_deferrable: yesOrNo(deferralOf(constraint)?.deferrable),
      initially_deferred: yesOrNo(deferralOf(constraint)?.initiallyDeferred),
      enforced: "YES",
      nulls_distinct: constraint.kind === "unique" ? yesOrNo(!constraint.index.nullsNotDistinct) : null,
    },
  ],
);

constraintView(
  "key_column_usage",
  "constraint_*, table_*, column_name, ordinal_position int4, position_in_unique_constraint int4?",
  (constraint, table, { catalog }) => {
    if (TYPES[constraint.kind] === "CHECK") return [];
    const foreignKey = constraint.kind === "foreignKey" ? constraint : undefined;
    const parentKey = foreignKey && keyColumnIdsOf(catalog.expect("index", foreignKey.parentIndex));
    return constrainedColumnIds(table, constraint).map((id, part) => ({
      column_name: columnWithId(table, id).name,
      ordinal_position: part + 1,
      position_in_unique_constraint: parentKey && parentKey.indexOf(foreignKey.parentColumnIds[part]) + 1,
    }));
  },
);

/** A foreign key is said to use the table that it refers to. */
const usedTable = (
  constraint: TableConstraint,
  table: TableDefinition,
  { catalog }: Database,
): TableDefinition =>
  constraint.kind === "foreignKey" ? catalog.expect("table", constraint.parentTable) : table;

constraintView(
  "constraint_column_usage",
  "table_*, column_name, constraint_*",
  (constraint, table, database) => {
    const used = usedTable(constraint, table, database);
    const ids =
      constraint.kind === "foreignKey" ? constraint.parentColumnIds : constrainedColumnIds(table, constraint);
    return ids.map((id) => ({ ...named(database, "table", used), column_name: columnWithId(used, id).name }));
  },
);

constraintView("constraint_table_usage", "table_*, constraint_*", (constraint, table, database) =>
  TYPES[constraint.kind] === "CHECK"
    ? []
    : [named(database, "table", usedTable(constraint, table, database))],
);

constraintView(
  "referential_constraints",
  "constraint_*, unique_constraint_*, match_option varchar, update_rule varchar, delete_rule varchar",
  (constraint, _table, database) => {
    if (constraint.kind !== "foreignKey") return [];
    const index = database.catalog.expect("index", constraint.parentIndex);
    return [
      {
        ...(index.constraint && named(database, "unique_constraint", index)),
        match_option: constraint.matchFull ? "FULL" : "NONE",
        update_rule: actionName(constraint.onUpdate),
        delete_rule: actionName(constraint.onDelete),
      },
    ];
  },
);

constraintView("check_constraints", "constraint_*, check_clause varchar", (constraint, table, { scope }) => {
  if (constraint.kind === "notNull")
    return [{ check_clause: `${quoteIdentifier(constraint.column.name)} IS NOT NULL` }];
  return constraint.kind === "check"
    ? [{ check_clause: printExpression(scope, constraint.sql, { subject: table }) }]
    : [];
});
