// Grouping, and an aggregate's value over some rows: always `start`, `step` for each row, then `finish`.
import type { Aggregate, AggregateCall } from "../../planner/plan/plan.js";
import type { Accumulator } from "../../sql/core/function.js";
import type { Row, Value } from "../../sql/core/value.js";
import type { Evaluation } from "./evaluation.js";
import { holds, valueOf } from "./expressions.js";
import {
  areAllIdentical,
  groupEqual,
  idsOf,
  isSame,
  sorted,
  tiedRuns,
  typesOf,
  valuesOf,
  type Bindings,
  type Relation,
} from "./relation.js";

/** Beyond this, one value's rounding error could swamp a sum in which the large ones cancel. */
const MAX_TAME_FLOAT = 1e5;

export function aggregated(
  plan: Aggregate,
  input: Relation,
  outer: Bindings,
  evaluation: Evaluation,
): Relation {
  const { groupBy, aggregates } = plan;
  const keys = valuesOf(input, idsOf(groupBy));
  const groups = groupBy.length > 0 ? groupEqual(typesOf(groupBy), keys) : [[...keys.keys()]];
  const rows = groups.map((group) => {
    evaluation.noteChoiceAmong(group.map((index) => keys[index]));
    const key = keys[group[0]] ?? [];
    const members = { columns: input.columns, rows: group.map((index) => input.rows[index]) };
    const results = aggregates.map((call) => {
      const direct = (call.directArgs ?? []).map((arg) => valueOf(arg, outer.with(groupBy, key), evaluation));
      return aggregateOver(
        call,
        call.orderBy ? sorted(members, call.orderBy) : members,
        direct,
        outer,
        evaluation,
      );
    });
    return [...key, ...results];
  });
  return { columns: [...groupBy, ...aggregates.map(({ column }) => column)], rows };
}

/** `input.ranks` say how far the order of the rows is defined. */
export function aggregateOver(
  call: AggregateCall,
  input: Relation,
  direct: readonly Value[],
  outer: Bindings,
  evaluation: Evaluation,
): Value {
  const { fn, args, directArgs = [], column } = call;
  evaluation.step(input.rows.length);
  const runs = tiedRuns(input.rows, input.ranks).map((run) =>
    run
      .map((row) => outer.with(input.columns, row))
      .filter((bindings) => holds(call.filter, bindings, evaluation))
      .map((bindings) => args.map((arg) => valueOf(arg, bindings, evaluation)))
      .filter((values) => !fn.strict || !values.includes(null)),
  );
  const stepped = call.distinct ? withoutRepeats(call, runs.flat(), evaluation) : runs.flat();
  const accumulator = evaluation.implementation(call, fn, [...directArgs, ...args], column.type);
  let state = accumulator.start();
  for (const values of stepped) state = accumulator.step.call(evaluation.environment, state, ...values);
  const result = accumulator.finish.call(evaluation.environment, state, ...direct);

  if (dependsOnOrder(call, accumulator)) {
    if (!runs.every(areAllIdentical)) evaluation.noteAmbiguity(`${fn.name} without enough ORDER BY`);
  } else if (fn.name.endsWith("min") || fn.name.endsWith("max")) {
    evaluation.noteChoiceAmong(stepped.filter(([value]) => isSame(column.type, value, result)));
  } else if (column.type.representation === "float" && fn.directArgCount === undefined) {
    evaluation.isImprecise = true;
    if (stepped.flat().some(isWild)) evaluation.noteAmbiguity(`${fn.name} of large floats`);
  }
  return result;
}

const isWild = (value: Value): boolean =>
  typeof value === "number" && Number.isFinite(value) && Math.abs(value) > MAX_TAME_FLOAT;

/** An aggregate whose states merge takes its rows in any order. A hypothetical rank has no order to take them in. */
function dependsOnOrder({ fn, orderBy }: AggregateCall, accumulator: Accumulator): boolean {
  if (fn.directArgCount !== undefined) return Boolean(orderBy?.length);
  return !accumulator.merge || fn.name.endsWith("any_value");
}

function withoutRepeats({ args }: AggregateCall, rows: readonly Row[], evaluation: Evaluation): Row[] {
  return groupEqual(typesOf(args), rows).map((group) => {
    evaluation.noteChoiceAmong(group.map((index) => rows[index]));
    return rows[group[0]];
  });
}
