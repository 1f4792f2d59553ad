// Aggregation. Above it only groups exist, so every expression there is rewritten in terms of
// the keys and the aggregates, and any other use of the input's columns is an error.
import { anyValue } from "../../../sql/aggregates/general.js";
import { keyColumnIds, columnPosition, primaryKeyOf } from "../../../sql/catalog/tables.js";
import { int4 } from "../../../sql/types/integer.js";
import { columnRef, type Column, type ColumnId, type ColumnRef, type Expr } from "../../plan/expr.js";
import type { AggregateCall, Plan } from "../../plan/plan.js";
import { outputColumns } from "../../plan/walk.js";
import { constant, extended, filtered, ONE_ROW, Projection } from "../build.js";
import { groupingError } from "../errors.js";
import type { PendingAggregate } from "../expressions/aggregates.js";
import type { Scope } from "../scope.js";
import { replaceInExpression, sameExpression } from "../trees.js";
import type { GroupBy, GroupingSet } from "./group-by.js";
import { unionOfGroupingSets } from "./grouping-sets.js";
import { sortKeys } from "./ordering.js";
import { expandSetCalls } from "./set-calls.js";
import type { Target } from "./targets.js";

export interface GroupKey {
  /** Below the aggregation. */
  readonly input: Column;
  /** Above it. Grouping sets need another column, which is NULL for the sets that lack the key. */
  readonly output: Column;
}

export interface Grouping {
  readonly input: Plan;
  readonly keys: readonly GroupKey[];
  readonly sets: readonly GroupingSet[];
  readonly aggregates: readonly AggregateCall[];
  /** Each GROUPING(…) call, and the keys that it asks about. */
  readonly masks: readonly { readonly column: Column; readonly keys: readonly number[] }[];
}

class Groups {
  readonly keys: GroupKey[];
  readonly sets: number[][];
  readonly projection: Projection;
  readonly #values: readonly Expr[];
  readonly #inputIds: ReadonlySet<ColumnId>;
  /** The columns that a grouped primary key determines, as they appear above the aggregation. */
  readonly #dependents = new Map<ColumnId, Column>();
  readonly #scope: Scope;

  constructor(input: Plan, { keys, sets }: GroupBy, scope: Scope) {
    this.#scope = scope;
    this.#values = keys;
    this.#inputIds = new Set(outputColumns(input).map(({ id }) => id));
    this.projection = new Projection(input, scope);
    this.sets = sets.map((set) => [...set]);
    this.keys = keys.map((value) => this.#keyFor(value));
  }

  indexOf(value: Expr): number {
    return this.#values.findIndex((key) => sameExpression(key, value));
  }

  /** `whole` lets a constant match a key, which within a larger expression it must not. */
  rewrite(whole: Expr): Expr {
    return replaceInExpression(whole, {
      expression: (expr) => {
        const index = expr.kind === "Constant" && expr !== whole ? -1 : this.indexOf(expr);
        if (index >= 0) return columnRef(this.keys[index].output);
        return expr.kind === "Column" && this.#inputIds.has(expr.id)
          ? columnRef(this.#dependent(expr))
          : undefined;
      },
    });
  }

  #keyFor(value: Expr): GroupKey {
    const input = this.projection.column(value);
    return { input, output: this.sets.length > 1 ? this.#scope.columnFor(columnRef(input)) : input };
  }

  #dependent(reference: ColumnRef): Column {
    let column = this.#dependents.get(reference.id);
    if (column) return column;
    if (!this.#isDetermined(reference)) throw ungroupedColumn(reference, this.#scope);
    if (reference.type.ordering) {
      const key = this.#keyFor(reference);
      const index = this.keys.push(key) - 1;
      for (const set of this.sets) set.push(index);
      column = key.output;
    } else column = anyValueOf(reference, this.#scope);
    this.#dependents.set(reference.id, column);
    return column;
  }

  #isDetermined({ id }: ColumnRef): boolean {
    const scanned = this.#scope.level.tables.find(({ columns, stored }) =>
      [...columns, ...stored].some((column) => column.id === id),
    );
    const primaryKey = scanned && primaryKeyOf(this.#scope.context.catalog, scanned.table);
    if (!primaryKey) return false;
    this.#scope.state.dependencies.add(primaryKey.oid);
    return keyColumnIds(scanned.table).every((columnId) => {
      const column = scanned.columns.at(columnPosition(scanned.table, columnId));
      const index = column ? this.indexOf(columnRef(column)) : -1;
      return this.sets.every((set) => set.includes(index));
    });
  }
}

function anyValueOf(value: ColumnRef, scope: Scope): Column {
  const column = scope.columnFor(value);
  scope.level.aggregates.push({ column, fn: anyValue, args: [value], orderBy: [] });
  return column;
}

function ungroupedColumn(reference: ColumnRef, { level, state }: Scope): Error {
  const isReference = ({ value }: { value: Expr }): boolean =>
    value.kind === "Column" && value.id === reference.id;
  const range = level.ranges.find(({ columns }) => columns.some(isReference));
  const name = `${range?.name ?? "unnamed_subquery"}.${range?.columns.find(isReference)!.name ?? reference.name}`;
  const message = `column "${name}" must appear in the GROUP BY clause or be used in an aggregate function`;
  return groupingError(message, state.locationOf(reference));
}

/** Also rewrites `targets`, and the level's pending window and set-returning calls. */
export function group(
  rows: Plan,
  groupBy: GroupBy,
  targets: readonly Target[],
  having: Expr | undefined,
  scope: Scope,
): Plan {
  const { level } = scope;
  const groups = new Groups(expandSetCalls(rows, scope, groupBy.keys), groupBy, scope);
  const rewrite = (expr: Expr): Expr => groups.rewrite(expr);
  const masks = level.groupings.map(({ column, args }) => ({
    column,
    keys: args.map((arg) => groupedIndex(arg, groups, scope)),
  }));
  for (const target of targets) target.value = rewrite(target.value);
  const condition = having && rewrite(having);
  level.setCalls = level.setCalls.map((call) => ({ ...call, args: call.args.map(rewrite) }));
  for (const [index, call] of level.windowCalls.entries()) {
    const { partitionBy, orderBy, frame } = call.window;
    const window = {
      partitionBy: partitionBy.map(rewrite),
      orderBy: orderBy.map((order) => ({ ...order, value: rewrite(order.value) })),
      frame,
    };
    level.windowCalls[index] = {
      ...call,
      args: call.args.map(rewrite),
      filter: call.filter && rewrite(call.filter),
      window,
    };
  }

  const directArgs = level.aggregates.map((aggregate) => aggregate.directArgs?.map(rewrite));
  const projected = level.aggregates.map((aggregate, index) =>
    withProjectedOperands({ ...aggregate, directArgs: directArgs[index] }, groups),
  );
  const sorting = new Projection(groups.projection.extendedPlan(), scope);
  const aggregates = projected.map(({ orderBy, ...aggregate }): AggregateCall => {
    const keys = sortKeys(orderBy, sorting, scope);
    return { ...aggregate, orderBy: keys.length > 0 ? keys : undefined };
  });
  const grouping = {
    input: sorting.extendedPlan(),
    keys: groups.keys,
    sets: groups.sets,
    aggregates,
    masks,
  };
  return filtered(
    groups.sets.length > 1 ? unionOfGroupingSets(grouping, scope) : singleGrouping(grouping),
    condition,
  );
}

function groupedIndex(value: Expr, groups: Groups, { state }: Scope): number {
  const index = groups.indexOf(value);
  if (index >= 0) return index;
  throw groupingError(
    "arguments to GROUPING must be grouping expressions of the associated query level",
    state.locationOf(value),
  );
}

/** What it is sorted by becomes a column, so that it is evaluated once however many keys and arguments use it. */
function withProjectedOperands(aggregate: PendingAggregate, { projection, sets }: Groups): PendingAggregate {
  const sorted = new Map(aggregate.orderBy.map(({ value }) => [value, projection.column(value)]));
  // Each grouping set repeats the call, which it can do only if the operands are columns.
  function operand(value: Expr): Expr {
    const column =
      sorted.get(value) ??
      (sets.length > 1 && value.kind !== "Constant" ? projection.column(value) : undefined);
    return column ? columnRef(column) : value;
  }
  const { args, filter } = aggregate;
  return {
    ...aggregate,
    args: args.map(operand),
    filter: filter && operand(filter),
    orderBy: aggregate.orderBy.map((order) => ({ ...order, value: operand(order.value) })),
  };
}

function singleGrouping({ input, keys, aggregates, masks }: Grouping): Plan {
  const groupBy = keys.map((key) => key.input);
  const zeros = masks.map(({ column }) => ({ column, value: constant(int4, 0) }));
  // HAVING alone makes one group, whatever the rows are.
  if (keys.length + aggregates.length === 0) return ONE_ROW;
  return extended({ kind: "Aggregate", input, groupBy, aggregates, phase: "complete" }, zeros);
}
