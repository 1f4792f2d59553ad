// What an expression uses and may do, which decides where a rule may move it.
import type { SqlFunction } from "../../sql/core/function.js";
import type { ColumnId, Expr } from "../plan/expr.js";
import { memoized } from "../plan/memo.js";
import type { Plan } from "../plan/plan.js";
import { expressionsOf, inputsOf, operandsOf, outerReferences, outputColumns } from "../plan/walk.js";

export interface Effects {
  /** Evaluating it once more, or once less, can be observed: a volatile function, a lock, a write. */
  readonly volatile: boolean;
  /** It needs the session, or something else that a shard does not have. */
  readonly rootOnly: boolean;
}

export interface Facts extends Effects {
  /** What it needs from outside itself. */
  readonly columns: ReadonlySet<ColumnId>;
  readonly hasSubquery: boolean;
  /** In nodes. */
  readonly size: number;
}

export const NO_COLUMNS: ReadonlySet<ColumnId> = new Set();
const LEAF: Facts = { columns: NO_COLUMNS, volatile: false, rootOnly: false, hasSubquery: false, size: 1 };

/** Past this size an expression is not copied, so that nested subqueries cannot grow exponentially. */
const MAX_INLINED_SIZE = 64;

/** A function that takes any type may print its argument, and some types print through the session. */
function mayPrintWithSession(fn: SqlFunction, args: readonly Expr[]): boolean {
  const isGeneric =
    fn.args.some(({ category }) => category === "P") && !("comparison" in fn) && !("intrinsic" in fn);
  return isGeneric && args.some(({ type }) => type.textIo === "needsSession");
}

function effectsOfCall({ fn, args = [] }: { fn: SqlFunction; args?: readonly Expr[] }): Effects {
  const volatile = fn.volatility === "volatile";
  return { volatile, rootOnly: volatile || !!fn.needsSession || mayPrintWithSession(fn, args) };
}

function combine(effects: readonly Effects[]): Effects {
  return { volatile: effects.some((each) => each.volatile), rootOnly: effects.some((each) => each.rootOnly) };
}

function computeFacts(expr: Expr): Facts {
  if (expr.kind === "Column")
    return {
      columns: new Set<ColumnId>().add(expr.id),
      volatile: false,
      rootOnly: false,
      hasSubquery: false,
      size: 1,
    };
  const operands = operandsOf(expr).map(factsOf);
  const effects: Effects[] = [...operands];
  const columns = new Set<ColumnId>();
  let size = 1;
  for (const operand of operands) {
    for (const id of operand.columns) columns.add(id);
    size += operand.size;
  }
  if ("fn" in expr) effects.push(effectsOfCall(expr));
  if (expr.kind === "Let") columns.delete(expr.column.id);
  if (expr.kind === "MapArray") columns.delete(expr.element.id);
  if (expr.kind === "Subquery") {
    for (const { id } of outputColumns(expr.plan)) columns.delete(id);
    for (const id of outerReferences(expr.plan)) columns.add(id);
    effects.push({ volatile: effectsOf(expr.plan).volatile, rootOnly: true });
  }
  const hasSubquery = expr.kind === "Subquery" || operands.some((operand) => operand.hasSubquery);
  const { volatile, rootOnly } = combine(effects);
  return { columns, volatile, rootOnly, hasSubquery, size };
}

const rememberedFacts = memoized(computeFacts);

export function factsOf(expr: Expr): Facts {
  return expr.kind === "Constant" || expr.kind === "Parameter" ? LEAF : rememberedFacts(expr);
}

function callsOf(plan: Plan): readonly { fn: SqlFunction; args: readonly Expr[] }[] {
  if (plan.kind === "Aggregate") return plan.aggregates;
  return plan.kind === "FunctionScan" || plan.kind === "Window" ? plan.calls : [];
}

/** Of the operator alone, without its inputs. */
export function ownEffectsOf(plan: Plan): Effects {
  if (plan.kind === "Modify" || plan.kind === "LockRows") return { volatile: true, rootOnly: true };
  const effects = combine([...expressionsOf(plan).map(factsOf), ...callsOf(plan).map(effectsOfCall)]);
  const isOnRoot = plan.kind === "CteScan" || plan.kind === "Feed" || plan.kind === "ExternalScan";
  return isOnRoot ? { ...effects, rootOnly: true } : effects;
}

export const effectsOf = memoized((plan: Plan): Effects =>
  combine([ownEffectsOf(plan), ...inputsOf(plan).map((input) => effectsOf(input))]),
);

export const isVolatile = (expr: Expr): boolean => factsOf(expr).volatile;
export const isShardLocal = (expr: Expr): boolean => !factsOf(expr).rootOnly;

/** Whether it can be evaluated in more places, or fewer, than the query has it. */
export function isRepeatable(expr: Expr): boolean {
  const { volatile, hasSubquery } = factsOf(expr);
  return !volatile && !hasSubquery;
}

export const isInlinable = (expr: Expr): boolean =>
  isRepeatable(expr) && factsOf(expr).size <= MAX_INLINED_SIZE;

export function intersects(some: Iterable<ColumnId>, others: ReadonlySet<ColumnId>): boolean {
  for (const id of some) if (others.has(id)) return true;
  return false;
}

export const usesAny = (expr: Expr, columns: ReadonlySet<ColumnId>): boolean =>
  intersects(factsOf(expr).columns, columns);

/** Whether all that it uses of `available` is in `allowed`. Other columns are outer references. */
export function usesOnly(
  expr: Expr,
  allowed: ReadonlySet<ColumnId>,
  available: ReadonlySet<ColumnId>,
): boolean {
  for (const id of factsOf(expr).columns) if (available.has(id) && !allowed.has(id)) return false;
  return true;
}
