import { orderingOf } from "../../sql/core/comparison.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";

export interface OrderedColumn {
  readonly position: number;
  readonly type: SqlType;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export type Comparator<T> = (left: T, right: T) => number;

export function valueComparator({
  type,
  descending,
  nullsFirst,
}: Omit<OrderedColumn, "position">): Comparator<Value> {
  const ordering = orderingOf(type);
  const nullOrder = nullsFirst ? -1 : 1;
  return (left, right) => {
    if (left === right) return 0;
    if (left === null) return nullOrder;
    if (right === null) return -nullOrder;
    return descending ? ordering.compare(right, left) : ordering.compare(left, right);
  };
}

export function rowComparator(columns: readonly OrderedColumn[]): Comparator<Row> {
  const comparators = columns.map(valueComparator);
  return (left, right) => {
    for (let part = 0; part < columns.length; part++) {
      const { position } = columns[part];
      const order = comparators[part](left[position], right[position]);
      if (order !== 0) return order;
    }
    return 0;
  };
}

/** How many of the first numbers pass a test that, once it has failed, fails for all later ones. */
export function partitionPoint(count: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
