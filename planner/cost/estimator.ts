// Estimates of how many rows and distinct values there are, from statistics where they exist and by rule of thumb elsewhere.
import type { SqlArray } from "../../sql/arrays/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Value } from "../../sql/core/value.js";
import { tryCall } from "../expressions/evaluate.js";
import { factsOf } from "../expressions/facts.js";
import type { Column, ColumnId, Expr } from "../plan/expr.js";
import type { Scan } from "../plan/plan.js";
import { scanKeys } from "../properties/unique-keys.js";
import type { OptimizeContext } from "../rules/rule.js";

export interface ColumnEstimate {
  /** Before any filter. */
  readonly distinct: number;
  readonly nullFraction: number;
  readonly min?: Value;
  readonly max?: Value;
  /** The rows of the table or operator that the column comes from. */
  readonly sourceRows: number;
  readonly isAggregate?: boolean;
}

/** For a table that is empty or new: it will probably not stay so. */
const DEFAULT_ROWS = 1000;
const DEFAULT_DISTINCT = 100;
const DEFAULT_NULL_FRACTION = 0.01;
const DEFAULT_ARRAY_LENGTH = 10;
const UNKNOWN: ColumnEstimate = {
  distinct: DEFAULT_DISTINCT,
  nullFraction: DEFAULT_NULL_FRACTION,
  sourceRows: DEFAULT_ROWS,
};

export class Estimator {
  readonly #columns = new Map<ColumnId, ColumnEstimate>();

  constructor(readonly context: OptimizeContext) {}

  rowsOf(index: IndexLayout): number {
    return this.context.statistics.ofIndex(index.id)?.rows || DEFAULT_ROWS;
  }

  /** For a column of a table that the query need not use. An unknown one is taken to be unique. */
  distinctAt(table: IndexLayout, position: number | undefined): number {
    const columns = this.context.statistics.ofIndex(table.id)?.columns;
    return (
      (position === undefined ? undefined : columns?.get(table.columns[position].id)?.distinct) ||
      this.rowsOf(table)
    );
  }

  column(id: ColumnId): ColumnEstimate {
    return this.#columns.get(id) ?? UNKNOWN;
  }

  /** Makes the columns of a table's scan known. */
  addScan(scan: Scan): void {
    if (scan.columns.every(({ column }) => this.#columns.has(column.id))) return;
    const statistics = this.context.statistics.ofIndex(scan.index.id);
    const sourceRows = this.rowsOf(scan.index);
    const unique = scanKeys(scan, this.context.catalog).flatMap((key) => (key.length === 1 ? key : []));
    for (const { column, position } of scan.columns) {
      const known = statistics?.rows ? statistics.columns.get(scan.index.columns[position].id) : undefined;
      const distinct = known?.distinct ?? (column.type.representation === "boolean" ? 2 : DEFAULT_DISTINCT);
      this.#columns.set(column.id, {
        distinct: unique.includes(column.id) ? sourceRows : Math.max(1, Math.min(distinct, sourceRows)),
        nullFraction: known ? known.nulls / sourceRows : DEFAULT_NULL_FRACTION,
        min: known?.min,
        max: known?.max,
        sourceRows,
      });
    }
  }

  /** Makes known a column that an operator of so many rows computes. */
  addComputed({ id }: Column, rows: number, value?: Expr): void {
    if (this.#columns.has(id)) return;
    const distinct = value ? Math.min(rows, this.distinct(value)) : rows;
    this.#columns.set(id, { distinct, nullFraction: DEFAULT_NULL_FRACTION, sourceRows: rows });
  }

  addAggregate({ id }: Column, groups: number): void {
    this.#columns.set(id, {
      distinct: groups,
      nullFraction: DEFAULT_NULL_FRACTION,
      sourceRows: groups,
      isAggregate: true,
    });
  }

  distinct(expr: Expr): number {
    return this.combinations(factsOf(expr).columns);
  }

  combinations(columns: Iterable<ColumnId>): number {
    let product = 1;
    for (const id of columns) product *= this.column(id).distinct;
    return product;
  }

  /** How many of the columns' combinations so many rows have, if they are drawn at random. */
  groups(columns: readonly Column[], rows: number): number {
    const combinations = Math.min(this.combinations(columns.map(({ id }) => id)), Number.MAX_SAFE_INTEGER);
    return Math.max(1, -combinations * Math.expm1(-rows / combinations));
  }

  /** What an expression is likely to be when the plan runs. */
  likelyValue(expr: Expr): Value | undefined {
    switch (expr.kind) {
      case "Constant":
        return expr.value;
      case "Parameter":
        return this.context.parameters?.[expr.index];
      case "Relabel":
        return this.likelyValue(expr.arg);
      case "Call": {
        const values = expr.args.map((arg) => this.likelyValue(arg));
        return values.every((value) => value !== undefined)
          ? tryCall(expr, values, this.context.environment)
          : undefined;
      }
      default:
        return undefined;
    }
  }

  likelyNumber(expr: Expr | undefined): number | undefined {
    const value = expr && this.likelyValue(expr);
    return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
  }

  arrayLength(array: Expr): number {
    return (this.likelyValue(array) as SqlArray | null | undefined)?.elements.length ?? DEFAULT_ARRAY_LENGTH;
  }
}
