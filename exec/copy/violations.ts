// Finds the line that a constraint's error is about. Constraints are checked on batches, far from any line, and
// describe a row by its values; so the row is looked up by those.
import type { ColumnDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlState, type SqlError } from "../../sql/core/errors.js";
import type { Batch } from "../../sql/data/batch.js";
import { valueAt } from "../../sql/data/vector.js";
import { storedType } from "../../sql/types/fixed.js";

export interface ConvertedRecords {
  readonly batch: Batch;
  readonly lines: Float64Array;
  /** The rows that ON_ERROR left out. */
  readonly skipped: { has(row: number): boolean };
}

export function placeOfViolation(
  { code, fields }: SqlError,
  { batch, lines, skipped }: ConvertedRecords,
  columns: readonly ColumnDefinition[],
  environment: Environment,
): string | undefined {
  if (!code.startsWith("23")) return undefined;
  const rows = [...lines.keys()].filter((row) => !skipped.has(row));
  if (code === SqlState.notNullViolation) {
    const vector = batch.columns[columns.findIndex(({ name }) => name === fields.column)];
    const row = vector && rows.find((candidate) => valueAt(vector, candidate) === null);
    return row === undefined ? undefined : `line ${lines[row]}, column ${fields.column}`;
  }

  const key = /^Key \((.*?)\)=\(/.exec(fields.detail ?? "");
  const positionOf = (shown: string): number =>
    columns.findIndex(({ name }) => shown === name || shown === quoteIdentifier(name));
  const positions = key ? key[1].split(", ").map(positionOf) : [...columns.keys()];
  if (positions.includes(-1)) return undefined;
  function isDescribed(row: number): boolean {
    const texts = positions.map((position) => {
      const value = valueAt(batch.columns[position], row);
      return value === null ? "null" : storedType(columns[position]).format(value, environment);
    });
    return fields.detail?.startsWith(`${key?.[0] ?? "Failing row contains ("}${texts.join(", ")})`) ?? false;
  }
  // Of two lines with one key, the later is the duplicate.
  const row = code === SqlState.uniqueViolation ? rows.findLast(isDescribed) : rows.find(isDescribed);
  return row === undefined ? undefined : `line ${lines[row]}`;
}
