// DDL's reading and writing of rows, through ordinary plans.
//
// Invariant: checks and copies read the latest committed rows, not the transaction's snapshot, so the caller
// must hold a lock that keeps writers out.
import { storedValue } from "../../planner/dml/stored-row.js";
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import {
  coerceArgument,
  coerceToColumn,
  filtered,
  finishQuery,
  newScope,
  ONE_ROW,
  resolveStoredExpression,
  scanTable,
  settle,
  type Range,
  type Scope,
} from "../../planner/resolver/index.js";
import type { IndexSource, TableDefinition } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { columnPosition } from "../../sql/catalog/tables.js";
import type { Field } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";
import { batchOf, rowAt, type Batch } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { bool } from "../../sql/types/boolean.js";
import { storedType } from "../../sql/types/fixed.js";
import { storedEntries } from "../dml/inverted-entries.js";
import { planQuery, planText, type Program } from "../program.js";
import type { StatementContext } from "../session.js";
import type { Ddl } from "./context.js";
import { conversionBetween } from "./types/conversion.js";

/** With `column`, the value is made fit to be stored in it. */
export type Output = IndexSource | { readonly sql: string; readonly column: Field };

export const allColumnsOf = ({ layout }: TableDefinition): Output[] =>
  layout.columns.map(({ id }) => ({ columnId: id }));

/** SQL text, or what makes the test for a row. */
type Condition = string | ((row: Range, scope: Scope) => Expr);

function planValues(ddl: Ddl, input: Plan, values: readonly Expr[], scope: Scope): Task<Program> {
  const assignments = values.map((value) => ({ column: scope.columnFor(value), value }));
  const outputs = assignments.map(({ column }) => ({ name: column.name, column }));
  return planQuery(
    finishQuery("SELECT", { plan: { kind: "Project", input, assignments }, outputs }, scope),
    ddl.statement,
  );
}

/** The plan holds on to the table's present layout, so it can be run after the table has been given another. */
export function* planRows(
  ddl: Ddl,
  table: TableDefinition,
  outputs: readonly Output[],
  condition?: Condition,
): Task<Program> {
  yield* ddl.flush();
  const scope = newScope(ddl.scope);
  const { plan, range, stored } = scanTable(table, scope, undefined, "_base_table", true);
  function valueOf(output: Output): Expr {
    if ("columnId" in output) return columnRef(stored[columnPosition(table, output.columnId)]);
    const expr = resolveStoredExpression(output.sql, scope, range);
    const value = "column" in output ? coerceToColumn(expr, output.column, scope) : settle(expr, scope);
    return storedValue(value, "column" in output ? output.column : value);
  }
  const predicate =
    typeof condition === "string"
      ? coerceArgument(resolveStoredExpression(condition, scope, range), bool, "WHERE", scope)
      : condition?.(range, scope);
  return yield* planValues(ddl, filtered(plan, predicate), outputs.map(valueOf), scope);
}

export function* onLatestRows<Result>(
  ddl: Ddl,
  work: (context: StatementContext) => Task<Result>,
): Task<Result> {
  yield* ddl.flush();
  const access = yield* ddl.statement.access.nextCommand(true);
  try {
    return yield* work({ ...ddl.statement, access: ddl.watch?.(access) ?? access });
  } finally {
    access.close();
  }
}

function* firstRow(context: StatementContext, program: Program): Task<Row | undefined> {
  for (const item of program.run(context, [])) {
    if (item instanceof Wait) yield item;
    else if (item.count > 0) return rowAt(item, 0);
  }
  return undefined;
}

export function* hasRowWhere(ddl: Ddl, table: TableDefinition, condition: Condition): Task<boolean> {
  if (ddl.newTables.has(table.oid)) return false;
  const program = yield* planRows(ddl, table, [], condition);
  return (yield* onLatestRows(ddl, (context) => firstRow(context, program))) !== undefined;
}

export function firstRowText(ddl: Ddl, sql: string): Task<(string | null)[] | undefined> {
  return onLatestRows(ddl, function* (context) {
    const program = yield* planText(context, sql);
    const types = program.query.results!.map(({ column }) => column.type);
    const row = yield* firstRow(context, program);
    return row?.map((value, position) =>
      value === null ? null : types[position].format(value, context.environment),
    );
  });
}

/** Gives the value as the column stores it. */
export function* evaluate(ddl: Ddl, sql: string, column: Field): Task<Value> {
  const scope = newScope(ddl.scope);
  const program = yield* planValues(
    ddl,
    ONE_ROW,
    [coerceToColumn(resolveStoredExpression(sql, scope), column, scope)],
    scope,
  );
  const [value] = (yield* firstRow(ddl.statement, program))!;
  const convert = conversionBetween(program.query.results![0].column.type, storedType(column));
  return convert && value !== null ? convert(value) : value;
}

function mapVector(vector: Vector, count: number, convert: (value: NonNullable<Value>) => Value): Vector {
  const values: Value[] = [];
  for (let row = 0; row < count; row++) {
    const value = valueAt(vector, row);
    values.push(value === null ? null : convert(value));
  }
  return valueVector(values);
}

/** Makes a query's batches into the layout's. A column that the query lacks is the hidden key. */
function fitting(context: StatementContext, program: Program, layout: IndexLayout): (batch: Batch) => Batch {
  const conversions = program.query.results!.map(({ column }, position) =>
    layout.inverted && position === 0
      ? undefined
      : conversionBetween(column.type, layout.columns[position].type),
  );
  const lacksKey = conversions.length < layout.columns.length;
  if (!lacksKey && !conversions.some(Boolean)) return (batch) => batch;
  return (batch) => {
    const { columns, count } = batch.selection || batch.offset > 0 ? compactBatch(batch) : batch;
    const fitted = conversions.map((convert, position) =>
      convert ? mapVector(columns[position], count, convert) : columns[position],
    );
    if (lacksKey) {
      const first = context.session.engine.allocateHiddenKeys(count);
      fitted.push(valueVector(Array.from({ length: count }, (_, row) => first + row)));
    }
    return batchOf(fitted, count);
  };
}

/** Gives `take` the query's rows as the layout stores them, and gives their number. */
export function* forEachStoredBatch(
  context: StatementContext,
  program: Program,
  layout: IndexLayout,
  take: (batch: Batch) => Task,
  parameters: readonly Value[] = [],
): Task<number> {
  const fit = fitting(context, program, layout);
  let count = 0;
  for (const item of program.run(context, parameters)) {
    if (item instanceof Wait) yield item;
    else if (item.count > 0) {
      for (const batch of storedEntries(layout, fit(item))) {
        if (sliceIsOver()) yield* pause();
        yield* take(batch);
        if (sliceIsOver()) yield* pause();
      }
      count += item.count;
    }
  }
  return count;
}

/** Streams the query's rows into the layout, and gives their number. Throws DuplicateKey. */
export function* writeRows(
  context: StatementContext,
  program: Program,
  layout: IndexLayout,
  parameters: readonly Value[] = [],
): Task<number> {
  const insert = (batch: Batch): Task => context.access.write(layout, "insert", batch);
  const count = yield* forEachStoredBatch(context, program, layout, insert, parameters);
  yield* context.access.flushWrites();
  return count;
}

export function* copyRows(ddl: Ddl, program: Program, layout: IndexLayout): Task {
  yield* onLatestRows(ddl, (context) => writeRows(context, program, layout));
}
