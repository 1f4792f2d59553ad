// Tests of one column that can run on its stored form: ranges and sets of integers, and LIKE.
import { isRepeatable, usesAny } from "../../planner/expressions/facts.js";
import { asComparisonOn } from "../../planner/expressions/match.js";
import type { Column, Expr } from "../../planner/plan/expr.js";
import { idsOf } from "../../planner/properties/columns.js";

import type { SqlArray } from "../../sql/types/array.js";
import type { Comparison, ScalarFunction } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { NullFlags, Vector } from "../../sql/data/vector.js";
import { lowerCase } from "../../sql/functions/strings/letter-case.js";
import { literalPieces } from "../../sql/functions/strings/like.js";
import { withoutRelabels } from "../codegen/traits.js";
import { BytePattern, inLowerCase, isDense } from "./byte-pattern.js";
import { int32Shift, selectMembers, selectRange } from "./kernels.js";
import { keySetOf, mayHaveKeyBetween, type KeySet } from "./key-set.js";
import { ascends, keysWithin, mergeKeys, ROWS_PER_SOUGHT_KEY } from "./ordered-keys.js";

const COMPARING_BYTES_COST = 5;
const SEARCHING_BYTES_COST = 15;

export interface Shortcut {
  /** For each row of the batch that it last saw, in tests of a range. */
  cost: number;
  /** As a kernel does. Undefined if the vector does not suit. */
  select(vector: Vector, rows: Batch, passed: Int32Array): number | undefined;
}

/** A shortcut before the values of `operands`, which are the same for all rows, are known. */
export interface ShortcutPlan {
  readonly operands: readonly Expr[];
  open(values: readonly Value[]): Shortcut | undefined;
}

/** The first `count` of `passed`, as rows of the same vectors. */
export const passedRows = ({ columns }: Batch, passed: Int32Array, count: number): Batch => ({
  columns,
  count,
  offset: 0,
  selection: passed,
});

function withoutNulls(nulls: NullFlags, rows: Batch, passed: Int32Array, count: number): number {
  return nulls && count > 0 ? selectRange(nulls, passedRows(rows, passed, count), passed, 0, 0) : count;
}

export class MemberShortcut implements Shortcut {
  cost = 1;

  constructor(readonly set: KeySet) {}

  select(vector: Vector, rows: Batch, passed: Int32Array): number | undefined {
    if (vector.kind !== "numbers") return undefined;
    const { data, base, nulls } = vector;
    const shift = int32Shift(data, base, this.set);
    const isOrdered = !(data instanceof Float64Array) && ascends(vector);
    this.cost = 0;
    if (isOrdered && !mayHaveKeyBetween(this.set, base + data[0], base + data[data.length - 1])) return 0;
    this.cost = 1;
    if (isOrdered && shift !== undefined) {
      this.cost = Math.min(1, (keysWithin(vector, this.set) * ROWS_PER_SOUGHT_KEY) / data.length);
      if (this.cost < 1 && !rows.selection && rows.count * 2 > data.length)
        return withoutNulls(nulls, rows, passed, mergeKeys(vector, rows, passed, this.set, shift));
    }
    const count = selectMembers(data, base, rows, passed, this.set);
    return withoutNulls(nulls, rows, passed, count);
  }
}

function rangeShortcut(comparisons: readonly Comparison[], values: readonly Value[]): Shortcut | undefined {
  if (!values.every((value): value is number => Number.isSafeInteger(value))) return undefined;
  let [low, high] = [-Infinity, Infinity];
  comparisons.forEach((comparison, index) => {
    const step = comparison.endsWith("=") ? 0 : 1;
    if (!comparison.startsWith("<")) low = Math.max(low, values[index] + step);
    if (!comparison.startsWith(">")) high = Math.min(high, values[index] - step);
  });
  return {
    cost: 1,
    select(vector, rows, passed) {
      if (vector.kind !== "numbers") return undefined;
      const { data, base, nulls } = vector;
      return withoutNulls(nulls, rows, passed, selectRange(data, rows, passed, low - base, high - base));
    },
  };
}

function listShortcut(array: SqlArray | null): Shortcut | undefined {
  const keys = array?.elements.filter((element) => element !== null);
  if (!keys?.every((key): key is number => Number.isSafeInteger(key))) return undefined;
  const set = keySetOf(Float64Array.from(keys));
  return set?.scale === 1 ? new MemberShortcut(set) : undefined;
}

function likeShortcut(
  pattern: string | null,
  { wanted, ignoresCase }: NonNullable<ScalarFunction["like"]>,
): Shortcut | undefined {
  const pieces = pattern === null ? undefined : literalPieces(ignoresCase ? lowerCase(pattern) : pattern);
  const bytePattern = pieces && BytePattern.of(pieces);
  if (!bytePattern) return undefined;
  return {
    cost: bytePattern.searches ? SEARCHING_BYTES_COST : COMPARING_BYTES_COST,
    select(vector, rows, passed) {
      if (vector.kind !== "text") return undefined;
      if (ignoresCase && !(vector.ascii && isDense(vector, rows))) return undefined;
      const count = bytePattern.select(ignoresCase ? inLowerCase(vector) : vector, rows, passed, wanted);
      return withoutNulls(vector.nulls, rows, passed, count);
    },
  };
}

/** For `tests` that must all hold, and use no other column than `column`. */
export function planShortcut(tests: readonly Expr[], column: Column): ShortcutPlan | undefined {
  const ids = idsOf([column]);
  const isColumn = (expr: Expr): boolean => {
    const inner = withoutRelabels(expr);
    return inner.kind === "Column" && inner.id === column.id;
  };
  const isFixed = (expr: Expr): boolean => isRepeatable(expr) && !usesAny(expr, ids);
  const [test] = tests;
  if (test.kind === "Call" && test.fn.like !== undefined && isColumn(test.args[0]) && isFixed(test.args[1])) {
    const { like } = test.fn;
    return { operands: [test.args[1]], open: ([pattern]) => likeShortcut(pattern as string | null, like) };
  }
  if (column.type.representation !== "integer") return undefined;
  if (test.kind === "Quantified") {
    const isList = test.quantifier === "any" && test.fn.comparison === "=";
    if (!isList || !isColumn(test.left) || !isFixed(test.array)) return undefined;
    return { operands: [test.array], open: ([array]) => listShortcut(array as SqlArray | null) };
  }
  const limits = tests.flatMap((each) => asComparisonOn(each, ids) ?? []);
  const isRange = limits.every(
    ({ left, comparison, right }) => comparison !== "<>" && isColumn(left) && isFixed(right),
  );
  if (!isRange || limits.length < tests.length) return undefined;
  const comparisons = limits.map(({ comparison }) => comparison);
  return { operands: limits.map(({ right }) => right), open: (values) => rangeShortcut(comparisons, values) };
}
