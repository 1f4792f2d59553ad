// Calls with OVER. Each is recorded with its query, and stands as a column.
import type { FuncCall, WindowDef } from "@pgsql/types";
import { orderingOf } from "../../../sql/core/comparison.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { AggregateFunction, WindowFunction } from "../../../sql/core/function.js";
import { listOf, sameSyntax, startOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { WindowCall } from "../../plan/plan.js";
import { plain } from "../build.js";
import { locating, notAllowed, windowingError, wrongObjectType } from "../errors.js";
import type { BoundCall } from "../names/functions.js";
import { resolveOrder, type Order } from "../query/ordering.js";
import type { Scope } from "../scope.js";
import { settle } from "../typing/coerce.js";
import { inheritCollation } from "../typing/collations.js";
import { checkStar, resolveFilter } from "./aggregates.js";
import { resolveExpression } from "./expression.js";
import { DEFAULT_FRAME_OPTIONS, resolveFrame, type FramedOrder } from "./frames.js";
import type { UseTracker } from "./use-tracker.js";

export interface WindowSpecification extends FramedOrder {
  readonly partitionBy: readonly Expr[];
}

export interface PendingWindowCall extends Omit<WindowCall, "frame"> {
  readonly window: WindowSpecification;
  readonly syntax: FuncCall;
}

type Bound = BoundCall & { readonly fn: WindowFunction | AggregateFunction };

export function addWindowCall(syntax: FuncCall, bound: Bound, uses: UseTracker, scope: Scope): Expr {
  const { fn, args } = bound;
  const { location } = syntax;
  checkSyntax(syntax, bound);
  const filter = resolveFilter(syntax, scope);
  if (uses.used("sets"))
    throw notAllowed("window function calls cannot contain set-returning function calls", location);
  if (uses.used("windows")) throw windowingError("window function calls cannot be nested", location);
  if (!scope.clause.windows)
    throw windowingError(`window functions are not allowed in ${scope.clause.name}`, location);

  const { level } = scope;
  level.uses.windows++;
  const window = resolveWindow(
    syntax.over!.name
      ? namedWindow(syntax.over!.name, scope, syntax.over!.location)
      : inherit(syntax.over!, scope),
    scope,
  );
  const earlier = level.windowCalls.find((other) => other.fn === fn && sameSyntax(other.syntax, syntax));
  if (earlier) return columnRef(earlier.column);
  const column = inheritCollation(scope.state.newColumn(fn.name, plain(bound.returns)), args, scope);
  level.windowCalls.push({ column, fn, args, filter, window, syntax });
  return columnRef(column);
}

function checkSyntax(syntax: FuncCall, bound: Bound): void {
  const { fn } = bound;
  const { location } = syntax;
  if (!syntax.over) throw wrongObjectType(`window function ${fn.name} requires an OVER clause`, location);
  if (fn.kind === "aggregate" && fn.directArgCount !== undefined) {
    if (!syntax.agg_within_group)
      throw wrongObjectType(`WITHIN GROUP is required for ordered-set aggregate ${fn.name}`, location);
    throw notAllowed(`OVER is not supported for ordered-set aggregate ${fn.name}`, location);
  }
  if (syntax.agg_within_group)
    throw wrongObjectType(`window function ${fn.name} cannot have WITHIN GROUP`, location);
  if (syntax.agg_distinct) throw notAllowed("DISTINCT is not implemented for window functions", location);
  if (fn.kind === "aggregate") checkStar(syntax, bound);
  if (syntax.agg_order)
    throw notAllowed("aggregate ORDER BY is not implemented for window functions", location);
  if (fn.kind === "window" && syntax.agg_filter)
    throw notAllowed("FILTER is not implemented for non-aggregate window functions", location);
}

/** The WINDOW clause. A definition is checked even if no call uses it. */
export function defineWindows(definitions: readonly WindowDef[], scope: Scope): void {
  const { namedWindows } = scope.level;
  for (const definition of definitions) {
    const { name, location } = definition;
    if (namedWindows.has(name!)) throw windowingError(`window "${name}" is already defined`, location);
    namedWindows.set(name!, inherit(definition, scope));
    resolveWindow(namedWindows.get(name!)!, scope);
  }
}

function namedWindow(name: string, { level }: Scope, location: number | undefined): WindowDef {
  const definition = level.namedWindows.get(name);
  if (!definition)
    throw new SqlError(SqlState.undefinedObject, `window "${name}" does not exist`, { location });
  return definition;
}

function inherit(definition: WindowDef, scope: Scope): WindowDef {
  const { refname, location } = definition;
  if (!refname) return definition;
  const base = namedWindow(refname, scope, location);
  if (definition.partitionClause)
    throw windowingError(`cannot override PARTITION BY clause of window "${refname}"`, location);
  if (definition.orderClause && base.orderClause)
    throw windowingError(`cannot override ORDER BY clause of window "${refname}"`, location);
  if (base.frameOptions !== DEFAULT_FRAME_OPTIONS)
    throw windowingError(`cannot copy window "${refname}" because it has a frame clause`, location);
  return {
    ...definition,
    partitionClause: base.partitionClause,
    orderClause: definition.orderClause ?? base.orderClause,
  };
}

function resolveWindow(definition: WindowDef, outer: Scope): WindowSpecification {
  const scope = outer.in("windowDefinition");
  const orderBy: Order[] = listOf(definition.orderClause, "SortBy").map((by) =>
    resolveOrder(by, resolveExpression(by.node!, scope), scope),
  );
  const partitionBy = (definition.partitionClause ?? []).map((node) => {
    const value = settle(resolveExpression(node, scope), scope);
    locating(startOf(node), () => orderingOf(value.type, "="));
    return value;
  });
  // A frame that is measured in its key's values must have just the one.
  const isMeasured = (definition.startOffset ?? definition.endOffset) !== undefined;
  const keys = isMeasured ? orderBy.map((key) => ({ ...key, nanFirst: false })) : orderBy;
  return { partitionBy, ...resolveFrame(definition, keys, outer) };
}
