// Rows, and the few things that every operator does with them: look up a column, compare, sort and group.
import { isDeepStrictEqual } from "node:util";
import type { Column, ColumnId } from "../../planner/plan/expr.js";
import type { SortKey } from "../../planner/plan/plan.js";
import { orderingOf } from "../../sql/core/comparison.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";

export interface Relation {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** Present if the order is defined: a rising number for each row, shared by rows that may come in any order. */
  readonly ranks?: readonly number[];
}

/** One row's columns, and beyond them those of the enclosing queries' rows. */
export class Bindings {
  static readonly NONE = new Bindings([], []);

  private constructor(
    private readonly columns: readonly Column[],
    private readonly row: Row,
    private readonly outer?: Bindings,
  ) {}

  with(columns: readonly Column[], row: Row): Bindings {
    return new Bindings(columns, row, this);
  }

  get(id: ColumnId): Value {
    const { columns, row, outer } = this;
    for (let position = 0; position < columns.length; position++)
      if (columns[position].id === id) return row[position];
    if (!outer) throw new Error(`column ${id} is not bound`);
    return outer.get(id);
  }
}

export function positionOf({ columns }: Pick<Relation, "columns">, id: ColumnId): number {
  const position = columns.findIndex((column) => column.id === id);
  if (position < 0) throw new Error(`the input has no column ${id}`);
  return position;
}

export const nullsFor = (columns: readonly Column[]): Row => columns.map(() => null);

/** Stricter than SQL's equality, to which 1.0 is 1.00 and 0 is -0. */
export const isIdentical = (left: Value, right: Value): boolean =>
  Object.is(left, right) || (typeof left === "object" && isDeepStrictEqual(left, right));

export const areAllIdentical = (rows: readonly Row[]): boolean =>
  rows.every((row) => row.every((value, position) => isIdentical(value, rows[0][position])));

/** IS NOT DISTINCT FROM. */
export function isSame(type: SqlType, left: Value, right: Value): boolean {
  if (left === null || right === null) return left === right;
  return orderingOf(type).compare(left, right) === 0;
}

export const isSameRow = (types: readonly SqlType[], left: Row, right: Row): boolean =>
  types.every((type, position) => isSame(type, left[position], right[position]));

export function compareByKey({ column, descending, nullsFirst }: SortKey, left: Value, right: Value): number {
  if (left === null || right === null) {
    const order = Number(left === null) - Number(right === null);
    return nullsFirst ? -order : order;
  }
  const order = orderingOf(column.type).compare(left, right);
  return descending ? -order : order;
}

export function sorted(input: Relation, keys: readonly SortKey[]): Required<Relation> {
  const positions = keys.map(({ column }) => positionOf(input, column.id));
  function compare(left: Row, right: Row): number {
    for (const [index, key] of keys.entries()) {
      const order = compareByKey(key, left[positions[index]], right[positions[index]]);
      if (order !== 0) return order;
    }
    return 0;
  }
  const rows = input.rows.toSorted(compare);
  let rank = 0;
  const ranks = rows.map((row, index) => (index > 0 && compare(rows[index - 1], row) !== 0 ? ++rank : rank));
  return { columns: input.columns, rows, ranks };
}

/** The rows in runs whose own order is open. Without ranks that is one run. */
export function tiedRuns<Item>(items: readonly Item[], ranks: readonly number[] | undefined): Item[][] {
  const runs: Item[][] = [];
  for (const [index, item] of items.entries()) {
    if (index === 0 || ranks?.[index] !== ranks?.[index - 1]) runs.push([]);
    runs.at(-1)!.push(item);
  }
  return runs;
}

/** For each distinct key, in order of first appearance, where it occurs. */
export function groupEqual(types: readonly SqlType[], keys: readonly Row[]): number[][] {
  const groups: number[][] = [];
  for (const [index, key] of keys.entries()) {
    const group = groups.find(([first]) => isSameRow(types, keys[first], key));
    if (group) group.push(index);
    else groups.push([index]);
  }
  return groups;
}

export function valuesOf(input: Relation, ids: readonly ColumnId[]): Row[] {
  const positions = ids.map((id) => positionOf(input, id));
  return input.rows.map((row) => positions.map((position) => row[position]));
}

export const idsOf = (columns: readonly Column[]): ColumnId[] => columns.map(({ id }) => id);
export const typesOf = (typed: readonly { type: SqlType }[]): SqlType[] => typed.map(({ type }) => type);
