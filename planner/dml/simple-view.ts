// A view that can be written through: it filters and projects one relation, so each of its rows is one of that relation's.
import type { Node, SelectStmt } from "@pgsql/types";
import type { ViewDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { fieldsOf } from "../parser/nodes.js";
import { parseStatements } from "../parser/parse.js";
import type { Expr } from "../plan/expr.js";
import { resolveCondition, resolveFromItem, Scope, settle, type Range } from "../resolver/index.js";
import { resolveTargets } from "../resolver/query/targets.js";
import { replaceInExpression } from "../resolver/trees.js";
import type { Writable } from "./stored-row.js";
import type { RowEvent } from "./target.js";

/** Gives the value of one of the base relation's columns. */
type BaseValues = (column: number) => Expr;

export interface SimpleView {
  readonly base: Writable;
  /** Which of the base's columns each of the view's is, if it is one. */
  readonly baseColumns: readonly (number | undefined)[];
  valueOf(column: number, base: BaseValues): Expr;
  conditionOf(base: BaseValues): Expr | undefined;
}

const VERBS = { insert: "insert into", update: "update", delete: "delete from" };
const NOT_ONE_RELATION = "Views that do not select from a single table or view";

function obstacleIn(select: SelectStmt): string | undefined {
  if (select.distinctClause) return "Views containing DISTINCT";
  if (select.groupClause) return "Views containing GROUP BY";
  if (select.havingClause) return "Views containing HAVING";
  if (select.larg) return "Views containing UNION, INTERSECT, or EXCEPT";
  if (select.withClause) return "Views containing WITH";
  if (select.limitCount ?? select.limitOffset) return "Views containing LIMIT or OFFSET";
  return select.fromClause?.length === 1 && fieldsOf(select.fromClause[0], "RangeVar")
    ? undefined
    : NOT_ONE_RELATION;
}

function obstacleAmong({ level }: Scope): string | undefined {
  if (level.aggregates.length > 0) return "Views that return aggregate functions";
  if (level.windowCalls.length > 0) return "Views that return window functions";
  return level.setCalls.length > 0 ? "Views that return set-returning functions" : undefined;
}

export function readSimpleView(view: ViewDefinition, event: RowEvent, { state, context }: Scope): SimpleView {
  function refuse(obstacle: string | undefined): void {
    if (!obstacle) return;
    throw new SqlError(SqlState.objectNotInPrerequisiteState, `cannot ${VERBS[event]} view "${view.name}"`, {
      detail: `${obstacle} are not automatically updatable.`,
      hint: `Provide an INSTEAD OF ${event.toUpperCase()} trigger.`,
    });
  }
  const select = fieldsOf(parseStatements(view.sql)[0].node, "SelectStmt")!;
  refuse(obstacleIn(select));

  const outer = Scope.root(state).nested();
  const [range] = state.readingStoredText(
    () => resolveFromItem(select.fromClause![0], { lateral: [] }, outer),
    view,
  ).ranges;
  const base = context.catalog.get(range.relation!.oid);
  refuse(
    base?.kind === "view" || (base?.kind === "table" && !base.materialized) ? undefined : NOT_ONE_RELATION,
  );
  const baseColumnOf = columnFinder(range, base as Writable);
  const scope = outer.seeing([range]);
  const values = (): Expr[] =>
    state
      .readingStoredText(() => resolveTargets(select.targetList, scope.in("select")), view)
      .map(({ value }) => value);
  const baseColumns = values().map(baseColumnOf);
  refuse(obstacleAmong(scope));
  if (event !== "delete" && baseColumns.every((column) => column === undefined))
    refuse("Views that have no updatable columns");

  function over(valueOf: BaseValues, expr: Expr): Expr {
    return replaceInExpression(expr, {
      expression(part) {
        const column = baseColumnOf(part);
        return column === undefined ? undefined : valueOf(column);
      },
    });
  }
  const condition = (node: Node): Expr =>
    state.readingStoredText(() => resolveCondition(node, "WHERE", scope.in("where")), view);
  return {
    base: base as Writable,
    baseColumns,
    valueOf: (column, valueOf) =>
      baseColumns[column] === undefined
        ? over(valueOf, settle(values()[column], scope))
        : valueOf(baseColumns[column]),
    conditionOf: (valueOf) => select.whereClause && over(valueOf, condition(select.whereClause)),
  };
}

/** Tells which of the base's columns an expression over `range` is, if it is just one. */
function columnFinder(range: Range, base: Writable): (expr: Expr) => number | undefined {
  const positions = new Map<number, number>();
  for (const { value, origin } of range.columns) {
    if (value.kind === "Column")
      positions.set(
        value.id,
        base.columns.findIndex(({ id }) => id === origin!.columnId),
      );
  }
  return (expr) => (expr.kind === "Column" ? positions.get(expr.id) : undefined);
}
