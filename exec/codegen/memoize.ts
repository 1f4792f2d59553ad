// Skips work that another row has done: for an expression of no column, of one column that is a dictionary or
// has few values, or of key columns that have not changed since the row before.
// Results are filled in on first need, so an entry that no row reaches cannot raise an error.
import { factsOf, isRepeatable, isVolatile } from "../../planner/expressions/facts.js";
import type { ColumnId, Expr } from "../../planner/plan/expr.js";
import { operandsOf } from "../../planner/plan/walk.js";
import { fixedToFloat } from "../../sql/functions/for-planner.js";
import { js, type Code } from "./code.js";
import { anyValue, type Emitter, type Operand } from "./emitter.js";

const emptyResults = (entries: ArrayLike<unknown>): unknown[] =>
  new Array<unknown>(entries.length).fill(undefined);

/** The columns of an expression that change from row to row. */
export function varyingColumns(emitter: Emitter, expr: Expr): ColumnId[] {
  return [...factsOf(expr).columns].filter((id) => emitter.bindingOf(id));
}

/** Generated code does these faster than it could look them up. */
function isInline(expr: Expr): boolean {
  const isCheap =
    expr.kind !== "Call" ||
    expr.fn.comparison !== undefined ||
    expr.fn.arithmetic !== undefined ||
    expr.fn === fixedToFloat;
  return (
    isCheap &&
    operandsOf(expr).every(
      (operand) =>
        operand.type.representation !== "object" &&
        operand.type.representation !== "text" &&
        isInline(operand),
    )
  );
}

/** Enough for the days of twenty years. */
const REMEMBERED_VALUES = 2 ** 13;
/** Fewer rows do not repay setting up a large table. */
const MIN_ROWS_TO_REMEMBER_MANY = 1024;

class ValueMemo {
  values = Float64Array.of(NaN);
  results: unknown[] = [undefined];
  #rows = 0;

  beforeRows(count: number): this {
    this.#rows += count;
    if (this.#rows < MIN_ROWS_TO_REMEMBER_MANY || this.values.length > 1) return this;
    this.values = new Float64Array(REMEMBERED_VALUES).fill(NaN);
    this.results = emptyResults(this.values);
    return this;
  }
}

const newValueMemo = (): ValueMemo => new ValueMemo();

/** Each value has one slot, which the latest to need it takes. */
function placeByValue(emitter: Emitter, id: ColumnId, keeper: Code): Code {
  const memo = emitter.hoisted(
    js`${keeper}.derive(${emitter.constant({})}, null, ${emitter.constant(newValueMemo)}).beforeRows(batch.count)`,
  );
  const [values, results] = [js`values`, js`results`].map((field) => emitter.hoisted(js`${memo}.${field}`));
  const value = emitter.column(id).code;
  const slot = emitter.local(js`${value} & ${emitter.hoisted(js`${values}.length - 1`)}`);
  emitter.line(
    js`if (${values}[${slot}] !== ${value}) { ${values}[${slot}] = ${value}; ${results}[${slot}] = undefined; }`,
  );
  return js`${results}[${slot}]`;
}

/** The paper's memoized post-filter: a test of only the leading key columns is decided once for each run of their values. */
function placeWhileUnchanged(emitter: Emitter, columns: readonly ColumnId[]): Code {
  const result = emitter.hoistedVariable(js`undefined`);
  for (const id of columns) {
    const [last, current] = [emitter.hoistedVariable(js`undefined`), emitter.column(id).code];
    emitter.line(js`if (${current} !== ${last}) { ${last} = ${current}; ${result} = undefined; }`);
  }
  return result;
}

const isCostlyCall = (expr: Expr): boolean =>
  expr.kind === "Call" && !expr.fn.comparison && !expr.fn.arithmetic && !expr.fn.waits;

/** Where the current row's result is remembered, if it can be. */
function placeFor(emitter: Emitter, expr: Expr, keeper: Code): Code | undefined {
  if (!(emitter.memoizes || (emitter.loops && isCostlyCall(expr))) || isVolatile(expr)) return undefined;
  const columns = varyingColumns(emitter, expr);
  if (columns.length === 0) return emitter.hoistedVariable(js`undefined`);
  if (!emitter.memoizes || !isRepeatable(expr)) return undefined;
  const reader = columns.length === 1 ? emitter.bindingOf(columns[0])?.reader : undefined;
  const dictionary = reader?.dictionary();
  if (!dictionary) {
    if (isInline(expr) && expr.kind !== "Column") return undefined;
    if (columns.every((id) => emitter.repeatingColumns.has(id))) return placeWhileUnchanged(emitter, columns);
    return reader?.isNarrow ? placeByValue(emitter, columns[0], keeper) : undefined;
  }
  const results = emitter.hoisted(
    js`${keeper}.derive(${emitter.constant({})}, ${dictionary.entries}, ${emitter.constant(emptyResults)})`,
  );
  return js`${results}[${dictionary.code}]`;
}

/** `emit` computes something that only `expr`'s value decides. Gives undefined if that cannot be remembered. */
export function emitMemoized(
  emitter: Emitter,
  expr: Expr,
  emit: () => Operand,
  keeper = js`frame`,
): Operand | undefined {
  const place = placeFor(emitter, expr, keeper);
  if (!place) return undefined;
  const result = emitter.variable(place);
  let operand = anyValue(result);
  emitter.block(js`if (${result} === undefined)`, () => {
    operand = emitter.withoutMemoizing(emit);
    emitter.line(js`${place} = ${result} = ${operand.code};`);
  });
  return { code: result, nullable: operand.nullable, isNumber: operand.isNumber };
}
