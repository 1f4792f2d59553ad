// Aggregate calls and GROUPING(…). Each is recorded with the query that it belongs to, and stands as a column.
import type { FuncCall, GroupingFunc, Node } from "@pgsql/types";
import { encodeSortDirections, HYPOTHETICAL_AGGREGATES } from "../../../sql/aggregates/ordered-sets.js";
import { orderingOf } from "../../../sql/core/comparison.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { AggregateFunction } from "../../../sql/core/function.js";
import { int4 } from "../../../sql/types/integer.js";
import { text } from "../../../sql/types/text.js";
import { listOf, namesOf } from "../../parser/nodes.js";
import { columnRef, type Column, type Expr } from "../../plan/expr.js";
import type { AggregateCall as PlannedCall } from "../../plan/plan.js";
import { operandsOf } from "../../plan/walk.js";
import { constant, plain } from "../build.js";
import { groupingError, invalidColumnReference, locating, notAllowed, wrongObjectType } from "../errors.js";
import type { BoundCall, WrittenCall } from "../names/functions.js";
import { resolveOrder, sameOrders, type Order } from "../query/ordering.js";
import type { Scope } from "../scope.js";
import { isVolatile, sameExpression, sameExpressions } from "../trees.js";
import { settle } from "../typing/coerce.js";
import { inheritCollation, sortable } from "../typing/collations.js";
import { unify } from "../typing/common-type.js";
import { resolveCondition, resolveExpression } from "./expression.js";
import { makeRow } from "./rows.js";
import { UseTracker } from "./use-tracker.js";

export interface PendingAggregate extends Omit<PlannedCall, "orderBy"> {
  readonly orderBy: readonly Order[];
}

export interface PendingGrouping {
  readonly column: Column;
  readonly args: readonly Expr[];
}

type AggregateCall = BoundCall & { readonly fn: AggregateFunction };
type Inputs = Pick<PendingAggregate, "args" | "directArgs" | "orderBy">;

const MAX_GROUPING_ARGUMENTS = 31;

export function resolveFilter({ agg_filter }: FuncCall, scope: Scope): Expr | undefined {
  return agg_filter && resolveCondition(agg_filter, "FILTER", scope.in("filter"));
}

export function checkStar({ agg_star, location }: FuncCall, { fn, args }: BoundCall): void {
  if (args.length > 0 || agg_star) return;
  throw wrongObjectType(`${fn.name}(*) must be used to call a parameterless aggregate function`, location);
}

export function addAggregate(syntax: FuncCall, bound: AggregateCall, uses: UseTracker, scope: Scope): Expr {
  const { fn } = bound;
  const { location } = syntax;
  checkStar(syntax, bound);
  const inputs =
    fn.directArgCount === undefined
      ? plainInputs(syntax, bound, scope)
      : orderedSetInputs(syntax, bound, scope);
  const aggregate = { fn, ...inputs, distinct: syntax.agg_distinct, filter: resolveFilter(syntax, scope) };
  if (inputs.directArgs) checkDirectArguments(syntax, scope);
  if (uses.used("windows"))
    throw groupingError("aggregate function calls cannot contain window function calls", location);
  if (uses.used("sets"))
    throw notAllowed("aggregate function calls cannot contain set-returning function calls", location);

  const { aggregates } = claimLevel("aggregate functions", uses, location).level;
  const earlier = aggregates.find((other) => sameAggregate(other, aggregate));
  if (earlier && !inputs.args.some(isVolatile)) return columnRef(earlier.column);
  const column = inheritCollation(scope.state.newColumn(fn.name, plain(bound.returns)), inputs.args, scope);
  aggregates.push({ column, ...aggregate });
  return columnRef(column);
}

/** The aggregated arguments alone decide whose an ordered-set aggregate is, and the direct ones may not reach below that. */
function checkDirectArguments({ args = [], agg_order, location }: FuncCall, scope: Scope): void {
  if (!scope.parent) return;
  function usesOwnLevel(nodes: readonly Node[]): boolean | undefined {
    const uses = new UseTracker(scope);
    for (const node of nodes) resolveExpression(node, scope);
    return scope.outwards().some((each) => uses.used("columns", each)) ? uses.used("columns") : undefined;
  }
  const aggregated = listOf(agg_order, "SortBy").map(({ node }) => node!);
  if (usesOwnLevel(args) && usesOwnLevel(aggregated) === false) {
    throw groupingError(
      "outer-level aggregate cannot contain a lower-level variable in its direct arguments",
      location,
    );
  }
}

function claimLevel(what: string, uses: UseTracker, location: number | undefined): Scope {
  const owner = uses.aggregateOwner();
  if (uses.used("aggregates", owner))
    throw groupingError("aggregate function calls cannot be nested", location);
  if (!owner.clause.aggregates)
    throw groupingError(`${what} are not allowed in ${owner.clause.name}`, location);
  owner.level.uses.aggregates++;
  return owner;
}

function plainInputs(syntax: FuncCall, { fn, args: given }: AggregateCall, scope: Scope): Inputs {
  const { location } = syntax;
  if (syntax.agg_within_group) {
    throw wrongObjectType(
      `${fn.name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP`,
      location,
    );
  }
  const args = syntax.agg_distinct ? given.map((arg) => settle(arg, scope)) : given;
  const orderBy = listOf(syntax.agg_order, "SortBy").map((by) =>
    resolveOrder(by, resolveExpression(by.node!, scope), scope),
  );
  if (!syntax.agg_distinct) return { args, orderBy };

  for (const { type } of args) locating(location, () => orderingOf(type, "="));
  // An implicit cast has no syntax of its own.
  const written = args.map((arg) => (scope.state.sources.has(arg) ? arg : (operandsOf(arg).at(0) ?? arg)));
  const stray = orderBy.find(({ value }) => !written.some((arg) => sameExpression(arg, value)));
  if (!stray) return { args, orderBy: [...orderBy, ...(fn.intrinsic ? [] : collatedOrder(args, scope))] };
  const message = "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list";
  throw invalidColumnReference(message, scope.state.locationOf(stray.value));
}

/** The executor sorts a DISTINCT call's rows by their arguments, and knows no collation unless it is told. */
function collatedOrder(args: readonly Expr[], scope: Scope): Order[] {
  if (args.every((arg) => sortable(arg, scope) === arg)) return [];
  return args.map((value) => ({ value, descending: false, nullsFirst: false }));
}

function orderedSetInputs(syntax: FuncCall, { fn, args: all }: AggregateCall, scope: Scope): Inputs {
  const { location } = syntax;
  if (!syntax.agg_within_group)
    throw wrongObjectType(`WITHIN GROUP is required for ordered-set aggregate ${fn.name}`, location);
  const directCount = syntax.args?.length ?? 0;
  const directArgs = all.slice(0, directCount);
  const args = all.slice(directCount);
  const hypothetical = isHypothetical(fn);
  if (directCount !== (hypothetical ? args.length : fn.directArgCount)) {
    const name = namesOf(syntax.funcname).join(".");
    const types = all.map(({ type }) => type.displayName).join(", ");
    throw new SqlError(SqlState.undefinedFunction, `function ${name}(${types}) does not exist`, {
      hint: `The ordered-set aggregate ${name} takes another number of direct arguments.`,
      location,
    });
  }
  if (hypothetical) {
    for (const index of args.keys()) {
      const { values } = unify([args[index], directArgs[index]], "WITHIN GROUP", scope);
      [args[index], directArgs[index]] = values.map((value) => sortable(value, scope, values));
    }
  }
  const orderBy = listOf(syntax.agg_order, "SortBy").map((by, index) => resolveOrder(by, args[index], scope));
  const values = orderBy.map(({ value }) => value);
  if (!hypothetical) return { args: values, directArgs, orderBy };
  const row = makeRow(values);
  const directions = constant(text, encodeSortDirections(orderBy));
  return { args: [row], directArgs: [makeRow(directArgs, [], row.type), directions], orderBy: [] };
}

const isHypothetical = (fn: AggregateFunction): boolean => [...HYPOTHETICAL_AGGREGATES.values()].includes(fn);

/** `rank(…) WITHIN GROUP (…)` and its kin take any number of arguments of any type. */
export function hypotheticalCall({ name, args }: WrittenCall): BoundCall | undefined {
  const fn =
    name.length === 1 || name[0] === "pg_catalog" ? HYPOTHETICAL_AGGREGATES.get(name.at(-1)!) : undefined;
  return fn && { fn, args, returns: fn.returns };
}

function sameAggregate(a: PendingAggregate, b: Omit<PendingAggregate, "column">): boolean {
  const operands = ({ args, directArgs = [], filter }: typeof b): Expr[] => [
    ...args,
    ...directArgs,
    ...(filter ? [filter] : []),
  ];
  return (
    a.fn === b.fn &&
    a.distinct === b.distinct &&
    a.args.length === b.args.length &&
    sameExpressions(operands(a), operands(b)) &&
    sameOrders(a.orderBy, b.orderBy)
  );
}

export function resolveGrouping({ args: nodes, location }: GroupingFunc, scope: Scope): Expr {
  if (nodes!.length > MAX_GROUPING_ARGUMENTS) {
    throw new SqlError(
      SqlState.tooManyArguments,
      `GROUPING must have fewer than ${MAX_GROUPING_ARGUMENTS + 1} arguments`,
      { location },
    );
  }
  const uses = new UseTracker(scope);
  const args = nodes!.map((node) => resolveExpression(node, scope));
  const { groupings } = claimLevel("grouping operations", uses, location).level;
  const earlier = groupings.find((other) => sameExpressions(other.args, args));
  const column = earlier?.column ?? scope.state.newColumn("grouping", plain(int4));
  if (!earlier) groupings.push({ column, args });
  return columnRef(column);
}
