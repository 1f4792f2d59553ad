// The Window operators for a query's calls with OVER: one for each way of partitioning and ordering.
import { columnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { Projection } from "../build.js";
import { withRangeLimits } from "../expressions/frames.js";
import type { PendingWindowCall } from "../expressions/windows.js";
import type { Scope } from "../scope.js";
import { sameExpressions } from "../trees.js";
import { sameOrders, sortKeys } from "./ordering.js";
import { expandSetCalls } from "./set-calls.js";

export function computeWindows(input: Plan, scope: Scope): Plan {
  const groups: PendingWindowCall[][] = [];
  for (const call of scope.level.windowCalls) {
    const { partitionBy, orderBy } = call.window;
    const peers = groups.find(
      ([{ window }]) =>
        sameExpressions(window.partitionBy, partitionBy) && sameOrders(window.orderBy, orderBy),
    );
    if (peers) peers.push(call);
    else groups.push([call]);
  }
  const keys = groups.flatMap(([{ window }]) => [
    ...window.partitionBy,
    ...window.orderBy.map(({ value }) => value),
  ]);
  // Like PostgreSQL, sort by the most keys first: a window without an order then sees the rows in that one's.
  const keyCount = ([{ window }]: PendingWindowCall[]): number =>
    window.partitionBy.length + window.orderBy.length;
  groups.sort((a, b) => keyCount(b) - keyCount(a));
  return groups.reduce(
    (plan, calls) => computeWindow(plan, calls, scope),
    expandSetCalls(input, scope, keys),
  );
}

function computeWindow(input: Plan, pending: readonly PendingWindowCall[], scope: Scope): Plan {
  const [{ window: shared }] = pending;
  const projection = new Projection(input, scope);
  const partitionBy = shared.partitionBy.map((value) => projection.column(value));
  const orders = shared.orderBy.map((order) => ({
    ...order,
    value: columnRef(projection.column(order.value)),
  }));
  const sorting = new Projection(projection.extendedPlan(), scope);
  const orderBy = sortKeys(orders, sorting, scope);
  const calls = pending.map(({ column, fn, args, filter, window }) => ({
    column,
    fn,
    args,
    filter,
    frame: withRangeLimits(window.frame, orders.at(0), scope),
  }));
  return { kind: "Window", input: sorting.extendedPlan(), partitionBy, orderBy, calls };
}
