// Whether two systems gave the same rows. DuckDB divides in floating point and does not pad char(n),
// and rows that tie under ORDER BY may come in either order.
import type { TextRow } from "./systems/system.js";

const TOLERANCE = 1e-9;

const isNumber = (text: string): boolean => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text);

function sameValue(left: string, right: string): boolean {
  if (left === right || !isNumber(left) || !isNumber(right)) return left === right;
  return Math.abs(Number(left) - Number(right)) <= TOLERANCE * Math.abs(Number(left));
}

function compareValues(left: string, right: string): number {
  if (sameValue(left, right)) return 0;
  return (isNumber(left) && isNumber(right) ? Number(left) < Number(right) : left < right) ? -1 : 1;
}

function compareRows(left: readonly string[], right: readonly string[]): number {
  return left.reduce(
    (order, value, index) => order || compareValues(value, right[index]),
    left.length - right.length,
  );
}

const normalized = (rows: readonly TextRow[]): string[][] =>
  rows.map((row) => row.map((value) => value?.trimEnd() ?? "NULL")).sort(compareRows);

/** Undefined when there is none. */
export function firstDifference(
  expected: readonly TextRow[],
  actual: readonly TextRow[],
): string | undefined {
  if (expected.length !== actual.length) return `${actual.length} rows, not ${expected.length}`;
  const [wanted, got] = [normalized(expected), normalized(actual)];
  const index = wanted.findIndex((row, position) => compareRows(row, got[position]) !== 0);
  return index < 0 ? undefined : `(${got[index].join(", ")}), not (${wanted[index].join(", ")})`;
}
