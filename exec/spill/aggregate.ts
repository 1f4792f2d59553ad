// Aggregates whose states cannot be merged, and so cannot be set aside half done. Their input is held first.
// If it does not fit, it is sorted so that one group is open at a time, and each DISTINCT call gets a plan of its own.
// So do DISTINCT calls of a great many values.
import { constant } from "../../planner/expressions/build.js";
import { columnRef, type Column, type Expr } from "../../planner/plan/expr.js";
import type { Aggregate, AggregateCall, Assignment, Plan, SortKey } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { aggregateOperator, isMergeable } from "../aggregate/aggregate.js";
import { streams } from "../aggregate/aggregation.js";
import { areMostKeysNew, mayOutgrowCaches } from "../aggregate/scattered.js";
import type { Compiler } from "../compiler.js";
import { consume, type Operator, type Run } from "../run.js";
import { assign, Inlet, mayBeOrdered, passed } from "./inlet.js";
import { hashedColumns } from "./partitions.js";
import { hold, PartedStream, Ration } from "./ration.js";
import type { HashedColumn } from "./row-hash.js";
import { Spool } from "./spool.js";
import { workspaceOf } from "./workspace.js";

/** What a call's state, or its table of values met, may keep for each row. */
const BYTES_PER_ROW_AND_CALL = 40;

const ascending = (column: Column): SortKey => ({ column, descending: false, nullsFirst: false });

export function spillingAggregateOperator(compiler: Compiler, plan: Aggregate): Operator {
  const unmergeable = plan.aggregates.filter((call) => !isMergeable(call));
  const hasDistinct = unmergeable.some(({ distinct }) => distinct);
  const holdsOneGroup = streams(plan) || (plan.groupBy.length === 0 && !hasDistinct);
  if (unmergeable.length === 0 || holdsOneGroup) return aggregateOperator(compiler, plan);

  const source = compiler.operator(plan.input);
  const inlet = new Inlet(outputColumns(plan.input), mayBeOrdered(plan.input));
  const fed = { ...plan, input: inlet.plan };
  const inMemory = aggregateOperator(compiler, fed);

  const inSteps = (): Operator =>
    compiler.once(inlet, () =>
      compiler.operator(
        hasDistinct ? withDistinctCallsApart(fed, plan.input.estimatedRows) : sorted(fed),
        outputColumns(plan).map(columnRef),
      ),
    );
  const largeKeys = keysOfLargeDistinctCalls(plan);

  /** Apart, a DISTINCT call's values can be divided among partitions and threads. */
  function* isBetterInSteps(held: readonly Batch[]): Task<boolean> {
    for (const keys of largeKeys) {
      const areCheapToHash = keys.every(
        ({ position }) => held.at(held.length >> 1)?.columns[position].kind !== "values",
      );
      if (areCheapToHash && (yield* areMostKeysNew(held, keys))) return true;
    }
    return false;
  }

  function* spilled(run: Run, rows: Stream): Stream {
    const spool = new Spool(workspaceOf(run), 0);
    try {
      if (hasDistinct) yield* consume(rows, (batch) => spool.append(batch));
      inlet.connect(run, () => (hasDistinct ? spool.batches() : rows));
      yield* inSteps()(run);
    } finally {
      spool.close();
    }
  }

  return function* (run): Stream {
    const input = new PartedStream(source(run));
    const ration = new Ration(run);
    try {
      const held = yield* hold(input, ration, unmergeable.length * BYTES_PER_ROW_AND_CALL);
      const rows = input.restAfter(held);
      if (input.hasMore) {
        ration.release();
        return yield* spilled(run, rows);
      }
      if (largeKeys.length > 0 && (yield* isBetterInSteps(held))) {
        inlet.connect(run, function* () {
          yield* held;
        });
        return yield* inSteps()(run);
      }
      inlet.connect(run, () => rows);
      yield* inMemory(run);
    } finally {
      ration.release();
      input.close();
    }
  };
}

/** For each DISTINCT call of plain columns that may meet a great many values: what tells those apart. */
function keysOfLargeDistinctCalls({ input, groupBy, aggregates }: Aggregate): HashedColumn[][] {
  const columns = outputColumns(input);
  return aggregates.flatMap(({ distinct, args }) => {
    const named = columns.filter(({ id }) => args.some((arg) => arg.kind === "Column" && arg.id === id));
    const keys = [...groupBy, ...named];
    const isLarge = distinct && named.length === args.length && mayOutgrowCaches(keys, input.estimatedRows);
    return isLarge ? [hashedColumns(keys, columns)] : [];
  });
}

/** The sort is stable, so each group's rows are still met in their order. */
function sorted(plan: Aggregate): Aggregate {
  return {
    ...plan,
    streams: true,
    input: { kind: "Sort", input: plan.input, keys: plan.groupBy.map(ascending) },
  };
}

/** Every part has every group, so joining them on the grouping columns loses none. */
function withDistinctCallsApart(plan: Aggregate, inputRows: number | undefined): Plan {
  let joined: Plan = { ...plan, aggregates: plan.aggregates.filter(({ distinct }) => !distinct) };
  for (const call of plan.aggregates.filter(({ distinct }) => distinct)) {
    const right = overDistinctRows(plan, call, inputRows);
    const keys = plan.groupBy.map((column, part) => ({
      left: columnRef(column),
      right: columnRef(right.groupBy[part]),
      nullsMatch: true,
    }));
    joined = { kind: "Join", type: "inner", left: joined, right, keys };
  }
  return joined;
}

/** The call without DISTINCT, over rows that are already distinct. */
function overDistinctRows(
  { input, groupBy }: Aggregate,
  call: AggregateCall,
  inputRows: number | undefined,
): Aggregate {
  const assignments: Assignment[] = [];
  const groups = groupBy.map((column) => assign(assignments, columnRef(column)));
  const filter = call.filter && assign(assignments, call.filter);
  const args = call.args.map((arg) =>
    arg.kind === "Constant" ? arg : columnRef(assign(assignments, ifPasses(call, arg))),
  );
  const on = assignments.map(({ column }) => column);
  const declaredOrder = call.orderBy ?? [];
  assignments.push(...declaredOrder.map(({ column }) => passed(column)));
  const argumentOrder = on.slice(groups.length).map(ascending);
  return {
    kind: "Aggregate",
    phase: "complete",
    input: { kind: "Distinct", input: { kind: "Project", input, assignments }, on, estimatedRows: inputRows },
    groupBy: groups,
    aggregates: [
      {
        ...call,
        args,
        distinct: false,
        filter: filter && columnRef(filter),
        orderBy: call.fn.intrinsic ? undefined : [...declaredOrder, ...argumentOrder],
      },
    ],
  };
}

/** An argument must not be evaluated for a row that the call's filter rejects. */
function ifPasses({ filter }: AggregateCall, arg: Expr): Expr {
  if (!filter) return arg;
  const { type, typmod } = arg;
  return {
    kind: "Case",
    branches: [{ when: filter, result: arg }],
    otherwise: constant(type, null),
    type,
    typmod,
  };
}
