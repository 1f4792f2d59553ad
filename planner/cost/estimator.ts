// Estimates of how many rows and distinct values there are, from statistics where they exist and by rule of thumb elsewhere.
import type { SqlArray } from "../../sql/arrays/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { TableFunction } from "../../sql/core/function.js";
import type { Row, Value } from "../../sql/core/value.js";
import { tryCall } from "../expressions/evaluate.js";
import { factsOf } from "../expressions/facts.js";
import { unconverted } from "../expressions/match.js";
import type { Column, ColumnId, Expr } from "../plan/expr.js";
import type { KeyFilter, Scan, TableCall } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import { scanKeys } from "../properties/unique-keys.js";
import type { OptimizeContext } from "../rules/rule.js";
import { extractRanges } from "../ranges/extract.js";
import { measureColumn } from "./kept-rows.js";
import { correctBySample } from "./key-sample.js";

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

const MAX_WATCHED_ESTIMATES = 8;
const SIZE_CLASSES = 16;
const MIN_SAMPLE_KEYS = 4;
const MAX_SAMPLED_RANGES = 16;

/** One class for up to 15 rows, and then one for each factor of 8. */
const sizeClassOf = (rows: number): number =>
  rows < 16 ? 0 : Math.min(SIZE_CLASSES - 1, Math.floor(Math.log2(rows / 2) / 3));

export class Estimator {
  /** For `Query.keptRowCounts`. */
  readonly keptRowCounts = new Map<TableFunction, number>();
  readonly #columns = new Map<ColumnId, ColumnEstimate>();
  readonly #sensitive = new Map<object, () => number>();
  readonly #statistics: OptimizeContext["statistics"];
  readonly #catalog: OptimizeContext["catalog"];
  readonly #environment: OptimizeContext["environment"];
  #parameters: OptimizeContext["parameters"];
  #sawParameter = false;

  constructor({ statistics, catalog, environment, parameters }: OptimizeContext) {
    this.#statistics = statistics;
    this.#catalog = catalog;
    this.#environment = { ...environment, session: undefined };
    this.#parameters = parameters;
  }

  /** Makes an estimate of rows, and remembers how if it looked at a parameter. Only a subject's first is kept. */
  watching(subject: object, estimate: () => number): number {
    this.#sawParameter = false;
    const rows = estimate();
    if (this.#sawParameter && !this.#sensitive.has(subject)) this.#sensitive.set(subject, estimate);
    return rows;
  }

  /** For `Query.sizeClassOf`. */
  sizeClassifier(): Query["sizeClassOf"] {
    const estimates = [...this.#sensitive.values()].slice(0, MAX_WATCHED_ESTIMATES);
    if (estimates.length === 0) return undefined;
    return (parameters) => {
      this.#parameters = parameters;
      const sizeClass = estimates.reduce(
        (digits, estimate) => digits * SIZE_CLASSES + sizeClassOf(estimate()),
        0,
      );
      this.#parameters = undefined;
      return sizeClass;
    };
  }

  rowsOf(index: IndexLayout): number {
    return this.#statistics.ofIndex(index.id)?.rows || DEFAULT_ROWS;
  }

  /** The rows that a filter leaves of an index: `estimate`, unless the index's sample of keys says otherwise. */
  rowsInRanges(index: IndexLayout, { tree, operands }: KeyFilter, estimate: number): number {
    const sample = this.#statistics.ofIndex(index.id)?.keySample;
    if (!sample || sample.length < MIN_SAMPLE_KEYS || operands.length > MAX_SAMPLED_RANGES) return estimate;
    const values = operands.map((operand) => this.likelyValue(operand));
    const isKnown = (value: Value | undefined, at: number): value is Value =>
      value !== undefined &&
      (!operands[at].type.element || this.arrayLength(operands[at]) <= MAX_SAMPLED_RANGES);
    return values.every(isKnown)
      ? correctBySample(estimate, extractRanges(index, tree, values), sample)
      : estimate;
  }

  /** For a column of a table that the query need not use. An unknown one is taken to be unique. */
  distinctAt(table: IndexLayout, position: number | undefined): number {
    const columns = this.#statistics.ofIndex(table.id)?.columns;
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
    const statistics = this.#statistics.ofIndex(scan.index.id);
    const sourceRows = this.rowsOf(scan.index);
    const unique = scanKeys(scan, this.#catalog).flatMap((key) => (key.length === 1 ? key : []));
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

  /** Makes known the columns of a function that keeps these rows. */
  addKeptRows({ fn, columns, positions }: TableCall, rows: readonly Row[]): void {
    this.keptRowCounts.set(fn, rows.length);
    for (const [at, { id }] of columns.entries()) {
      if (this.#columns.has(id)) continue;
      const sourceRows = Math.max(1, rows.length);
      this.#columns.set(id, { ...measureColumn(rows, positions?.[at] ?? at), sourceRows });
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

  /** `columns` are those that vary. A function, such as `extract`, usually has far fewer values than its arguments. */
  distinct(expr: Expr, columns: Iterable<ColumnId> = factsOf(expr).columns): number {
    const combinations = this.combinations(columns);
    const value = unconverted(expr);
    if (value.kind === "Column" || (value.kind === "Call" && value.fn.arithmetic)) return combinations;
    return Math.min(combinations, Math.max(DEFAULT_DISTINCT, Math.sqrt(combinations)));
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
        this.#sawParameter = true;
        return this.#parameters?.[expr.index];
      case "Relabel":
        return this.likelyValue(expr.arg);
      case "Call": {
        const values = expr.args.map((arg) => this.likelyValue(arg));
        return values.every((value) => value !== undefined)
          ? tryCall(expr, values, this.#environment)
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
