// Statistics of the rows that a function keeps, as a system table does. They come from the rows themselves,
// which the query is about to read anyway.
import type { Environment } from "../../sql/core/environment.js";
import type { TableFunction } from "../../sql/core/function.js";
import type { Row, Value } from "../../sql/core/value.js";
import type { Query } from "../plan/query.js";

const SAMPLE_ROWS = 256;
/** Steps of this size fall evenly on rows that repeat with any period. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
/** A plan is kept until a table has grown or shrunk by this factor, and by more than a few rows. */
const MAX_DRIFT = 2;
const FEW_ROWS = 16;

export function keptRowsOf(fn: TableFunction, environment: Environment): readonly Row[] {
  const { run } = fn.bind({ argTypes: [], returnType: fn.returns, constants: [] });
  return run.call(environment) as readonly Row[];
}

function sampleOf(rows: readonly Row[], position: number): Value[] {
  if (rows.length <= SAMPLE_ROWS) return rows.map((row) => row[position]);
  return Array.from(
    { length: SAMPLE_ROWS },
    (_, step) => rows[Math.floor(((step * GOLDEN_RATIO) % 1) * rows.length)][position],
  );
}

/**
 * `distinct` is the number of equally common values that would match each other as often as the column's do.
 * A count of values would hide that every table has a column `id`, which is what makes a join on names explode.
 */
export function measureColumn(
  rows: readonly Row[],
  position: number,
): { distinct: number; nullFraction: number } {
  const sample = sampleOf(rows, position);
  const counts = new Map<Value, number>();
  let matchingPairs = 0;
  for (const value of sample) {
    const earlier = counts.get(value) ?? 0;
    counts.set(value, earlier + 1);
    if (value !== null) matchingPairs += earlier;
  }
  const pairs = (sample.length * (sample.length - 1)) / 2;
  const otherMatches = matchingPairs === 0 ? 0 : ((rows.length - 1) * matchingPairs) / pairs;
  return {
    distinct: Math.max(1, rows.length / (1 + otherMatches)),
    nullFraction: (counts.get(null) ?? 0) / Math.max(1, sample.length),
  };
}

/** Whether a table is far from the size that the query was planned for. */
export function haveKeptRowsDrifted({ keptRowCounts }: Query, environment: Environment): boolean {
  return [...(keptRowCounts ?? [])].some(([fn, before]) => {
    const now = keptRowsOf(fn, environment).length;
    return Math.max(before, now) > Math.min(before, now) * MAX_DRIFT + FEW_ROWS;
  });
}
