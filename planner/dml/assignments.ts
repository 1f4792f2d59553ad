// What INSERT's column list and values, and UPDATE's SET list, give to each column.
import type { MultiAssignRef, Node, OverridingKind, ResTarget } from "@pgsql/types";
import type { ColumnDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { GoogleSqlTarget } from "../parser/googlesql/nodes.js";
import { fieldsOf, listOf } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Assignment } from "../plan/plan.js";
import { notAllowed, syntaxError } from "../resolver/errors.js";
import { assignable } from "../resolver/googlesql/casts.js";
import {
  coerceToColumn,
  constant,
  fieldValue,
  makeRow,
  resolveExpression,
  resolveList,
  resolveSubqueryRows,
  type Scope,
} from "../resolver/index.js";
import { withPart } from "./assign-part.js";
import { declaredValue, defaultValue, storedValue, type Writable } from "./stored-row.js";
import { positionOf, type Target } from "./target.js";

/** Undefined is the keyword DEFAULT. */
export type Item = Expr | undefined;
/** Stored values, by the position of their column. */
export type ColumnValues = ReadonlyMap<number, Expr>;

export interface Destination {
  readonly position: number;
  readonly syntax: GoogleSqlTarget;
}

export function resolveItems(nodes: readonly Node[], scope: Scope): Item[] {
  return nodes.flatMap((node): Item[] =>
    fieldsOf(node, "SetToDefault") ? [undefined] : resolveList([node], scope),
  );
}

function destinationsOf(targets: readonly ResTarget[], target: Target, verb: string): Destination[] {
  const isWhole = new Map<number, boolean>();
  return targets.map((syntax) => {
    const position = positionOf(syntax, target, verb);
    if (isWhole.has(position) && (isWhole.get(position) || !syntax.indirection)) {
      // Two of a view's columns may be one of its table's.
      const isNamedTwice = targets.some((other) => other !== syntax && other.name === syntax.name);
      if (verb === "update" || !isNamedTwice)
        throw syntaxError(`multiple assignments to same column "${target.relation.columns[position].name}"`);
      throw new SqlError(SqlState.duplicateColumn, `column "${syntax.name}" specified more than once`, {
        location: syntax.location,
      });
    }
    isWhole.set(position, !syntax.indirection);
    return { position, syntax };
  });
}

/** Without a column list, values go to the first columns. */
export function insertDestinations(
  columns: readonly Node[] | undefined,
  valueCount: number,
  target: Target,
): Destination[] {
  const targets = columns
    ? listOf(columns, "ResTarget")
    : target.named.columns.slice(0, valueCount).map(({ name }): ResTarget => ({ name }));
  const destinations = destinationsOf(targets, target, "insert into");
  if (valueCount > targets.length) throw syntaxError("INSERT has more expressions than target columns");
  if (valueCount < targets.length)
    throw syntaxError("INSERT has more target columns than expressions", targets[valueCount].location);
  return destinations;
}

/** `current` gives what a column holds before a part of it is assigned, in its declared type. */
function assign(
  table: Writable,
  destinations: readonly Destination[],
  items: readonly Item[],
  current: (position: number) => Expr,
  scope: Scope,
): ColumnValues {
  const values = new Map<number, Expr>();
  destinations.forEach(({ position, syntax: { indirection, location, isGoogleSql } }, index) => {
    const column = table.columns[position];
    const given = items[index];
    const item = given && isGoogleSql && !indirection ? assignable(given, column, scope) : given;
    if (!indirection) values.set(position, item ?? defaultValue(column, scope));
    else if (item)
      values.set(
        position,
        withPart(values.get(position) ?? current(position), column.name, indirection, item, scope),
      );
    else
      throw notAllowed(
        `cannot set ${fieldsOf(indirection[0], "A_Indices") ? "an array element" : "a subfield"} to DEFAULT`,
        location,
      );
  });
  for (const [position, value] of values) {
    const column = table.columns[position];
    values.set(position, storedValue(coerceToColumn(value, column, scope), column));
  }
  return values;
}

function generatedAlways(message: string, column: ColumnDefinition, hint?: string): SqlError {
  const what = column.identity ? "an identity column defined as GENERATED ALWAYS" : "a generated column";
  return new SqlError(SqlState.generatedAlways, message, {
    detail: `Column "${column.name}" is ${what}.`,
    hint: column.identity && hint,
  });
}

export function insertedValues(
  table: Writable,
  destinations: readonly Destination[],
  items: readonly Item[],
  override: OverridingKind | undefined,
  scope: Scope,
): ColumnValues {
  const accepted = destinations.map(({ position }, index) => {
    const column = table.columns[position];
    if (!items[index] || (column.identity && override === "OVERRIDING_USER_VALUE")) return undefined;
    if (
      column.generatedSql === undefined &&
      (column.identity !== "always" || override === "OVERRIDING_SYSTEM_VALUE")
    )
      return items[index];
    throw generatedAlways(
      `cannot insert a non-DEFAULT value into column "${column.name}"`,
      column,
      "Use OVERRIDING SYSTEM VALUE to override.",
    );
  });
  return assign(
    table,
    destinations,
    accepted,
    (position) => constant(table.columns[position].type, null, table.columns[position].typmod),
    scope,
  );
}

/** A stored value for every declared column. */
export function withDefaults(table: Writable, values: ColumnValues, scope: Scope): Expr[] {
  return table.columns.map(
    (column, position) => values.get(position) ?? storedValue(defaultValue(column, scope), column),
  );
}

export interface SetList {
  readonly values: ColumnValues;
  /** To be computed first: the rows of `(a, b) = (SELECT …)`. */
  readonly shared: readonly Assignment[];
}

export function resolveSetList(
  nodes: readonly Node[] | undefined,
  target: Target,
  oldRow: readonly Expr[],
  outer: Scope,
): SetList {
  const table = target.relation;
  const scope = outer.in("update");
  const targets = listOf(nodes, "ResTarget");
  const shared: Assignment[] = [];
  const items = targets.flatMap(({ val }): Item[] => {
    const multiple = fieldsOf(val, "MultiAssignRef");
    if (multiple) return multiple.colno === 1 ? resolveMultiple(multiple, shared, scope) : [];
    return [fieldsOf(val, "SetToDefault") ? undefined : resolveExpression(val!, scope)];
  });
  const destinations = destinationsOf(targets, target, "update");
  destinations.forEach(({ position }, index) => {
    const column = table.columns[position];
    const isAutomatic = column.generatedSql !== undefined || column.identity === "always";
    if (isAutomatic && items[index])
      throw generatedAlways(`column "${column.name}" can only be updated to DEFAULT`, column);
  });
  const current = (position: number): Expr => declaredValue(oldRow[position], table.columns[position]);
  return { values: assign(table, destinations, items, current, scope), shared };
}

function resolveMultiple({ source, ncolumns }: MultiAssignRef, shared: Assignment[], scope: Scope): Item[] {
  const row = fieldsOf(source, "RowExpr");
  const link = fieldsOf(source, "SubLink");
  let items: Item[];
  if (row) items = resolveItems(row.args ?? [], scope);
  else if (link?.subLinkType === "EXPR_SUBLINK") {
    const { plan, outputs } = resolveSubqueryRows(link, scope);
    const value = makeRow(outputs.map(({ column }) => columnRef(column)));
    const column = scope.columnFor(value);
    shared.push({
      column,
      value: { kind: "Subquery", mode: "scalar", plan, value, type: value.type, typmod: -1 },
    });
    items = outputs.map((_, position) => fieldValue(columnRef(column), position));
  } else
    throw notAllowed("source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
  if (items.length !== ncolumns)
    throw syntaxError("number of columns does not match number of values", (row ?? link)!.location);
  return items;
}
