// Skips work that another row has done: for an expression of no column, of one dictionary column, or of
// key columns that have not changed since the row before.
// Results are filled in on first need, so an entry that no row reaches cannot raise an error.
import { factsOf, isRepeatable, isVolatile } from "../../planner/expressions/facts.js";
import type { ColumnId, Expr } from "../../planner/plan/expr.js";
import { js, type Code } from "./code.js";
import { anyValue, type Emitter, type Operand } from "./emitter.js";

const emptyResults = (entries: readonly unknown[]): unknown[] =>
  new Array<unknown>(entries.length).fill(undefined);

/** The columns of an expression that change from row to row. */
export function varyingColumns(emitter: Emitter, expr: Expr): ColumnId[] {
  return [...factsOf(expr).columns].filter((id) => emitter.bindingOf(id));
}

/** The paper's memoized post-filter: a test of only the leading key columns is decided once for each run of their values. */
function placeWhileUnchanged(emitter: Emitter, expr: Expr, columns: readonly ColumnId[]): Code | undefined {
  const isInline =
    expr.kind === "Call" &&
    (expr.fn.comparison ?? expr.fn.arithmetic) &&
    expr.args[0].type.representation === "integer";
  if (isInline) return undefined;
  const result = emitter.hoistedVariable(js`undefined`);
  for (const id of columns) {
    const [last, current] = [emitter.hoistedVariable(js`undefined`), emitter.column(id).code];
    emitter.line(js`if (${current} !== ${last}) { ${last} = ${current}; ${result} = undefined; }`);
  }
  return result;
}

/** Where the current row's result is remembered, if it can be. */
function placeFor(emitter: Emitter, expr: Expr, keeper: Code): Code | undefined {
  if (!emitter.memoizes || isVolatile(expr)) return undefined;
  const columns = varyingColumns(emitter, expr);
  if (columns.length === 0) return emitter.hoistedVariable(js`undefined`);
  if (!isRepeatable(expr)) return undefined;
  const dictionary = columns.length === 1 ? emitter.bindingOf(columns[0])?.reader?.dictionary() : undefined;
  if (!dictionary)
    return columns.every((id) => emitter.repeatingColumns.has(id))
      ? placeWhileUnchanged(emitter, expr, columns)
      : undefined;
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
