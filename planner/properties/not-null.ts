// The columns of a plan that are never NULL.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { NO_COLUMNS } from "../expressions/facts.js";
import { isNeverNull, nullRejectedColumns } from "../expressions/nulls.js";
import type { ColumnId } from "../plan/expr.js";
import type { JoinType, Plan } from "../plan/plan.js";

/** `position` is in the table's own layout. */
export function isNotNullColumn(table: TableDefinition, position: number): boolean {
  const column = table.columns[position];
  return !column || (column.notNull && !column.notNullConstraint?.notValid);
}

/** For plans that scan primary indexes only, as logical ones do. */
export function notNullColumns(plan: Plan, catalog: Catalog): ReadonlySet<ColumnId> {
  const of = (input: Plan): ReadonlySet<ColumnId> => notNullColumns(input, catalog);
  function ofJoin(type: JoinType, left: Plan, right: Plan): ReadonlySet<ColumnId> {
    if (type === "full" || type === "right") return NO_COLUMNS;
    return type === "inner" ? new Set([...of(left), ...of(right)]) : of(left);
  }
  switch (plan.kind) {
    case "Scan": {
      const table = catalog.expect("table", plan.table);
      const notNull = plan.columns.filter(({ position }) => isNotNullColumn(table, position));
      return new Set(notNull.map(({ column }) => column.id));
    }
    case "Filter":
      return new Set([...of(plan.input), ...nullRejectedColumns(plan.predicate)]);
    case "Project": {
      const input = of(plan.input);
      const notNull = plan.assignments.filter(({ value }) => isNeverNull(value, input));
      return new Set(notNull.map(({ column }) => column.id));
    }
    case "Join":
      return ofJoin(plan.type, plan.left, plan.right);
    case "Apply":
      return ofJoin(plan.type, plan.input, plan.map);
    case "Aggregate":
      // Without groups it gives a row for no input too, so a filter below says nothing of an outer query's columns.
      return plan.groupBy.length === 0 ? NO_COLUMNS : of(plan.input);
    case "Window":
    case "Sort":
    case "Limit":
    case "Distinct":
      return of(plan.input);
    default:
      return NO_COLUMNS;
  }
}
