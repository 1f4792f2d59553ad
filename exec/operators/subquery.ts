// What each kind of subquery makes of its rows, which have one column.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { functionWithSignature, type AggregateFunction } from "../../sql/core/function.js";
import type { Ordering, SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { makeArray } from "../../sql/types/array.js";
import { ValueSet } from "../codegen/quantified.js";
import { HeldMemory } from "../heap.js";
import { consume, type Operator, type Run } from "../run.js";

const BYTES_PER_VALUE = 32;

const valueOfRow = (batch: Batch, row: number): Value => valueAt(batch.columns[0], vectorIndex(batch, row));

export function tooManyRows(): SqlError {
  return new SqlError(
    SqlState.cardinalityViolation,
    "more than one row returned by a subquery used as an expression",
  );
}

export function* atMostOneRow(stream: Stream): Stream {
  let count = 0;
  for (const item of stream) {
    if (!(item instanceof Wait) && (count += item.count) > 1) throw tooManyRows();
    yield item;
  }
}

function holdValues(stream: Stream, hold: (value: Value) => void): Task {
  const memory = new HeldMemory();
  return consume(stream, (batch) => {
    memory.add(batch.count * BYTES_PER_VALUE);
    for (let row = 0; row < batch.count; row++) hold(valueOfRow(batch, row));
  });
}

export function scalarSubquery(operator: Operator): (run: Run) => Task<Value> {
  return function* (run) {
    let value: Value = null;
    yield* holdValues(atMostOneRow(operator(run)), (only) => (value = only));
    return value;
  };
}

export function arraySubquery(operator: Operator, type: SqlType): (run: Run) => Task<Value> {
  const arrayAgg = functionWithSignature(
    `pg_catalog.array_agg(${type.element ? "anyarray" : "anynonarray"})`,
  ) as AggregateFunction;
  const accumulator = arrayAgg.bind({
    argTypes: [type],
    returnType: arrayAgg.returns,
    constants: [undefined],
  });
  return function* (run) {
    let state = accumulator.start();
    yield* holdValues(
      operator(run),
      (value) => (state = accumulator.step.call(run.environment, state, value)),
    );
    return accumulator.finish.call(run.environment, state) ?? makeArray([]);
  };
}

export function setSubquery(
  operator: Operator,
  ordering: Ordering<NonNullable<Value>>,
): (run: Run) => Task<ValueSet> {
  return function* (run) {
    const set = new ValueSet(ordering);
    yield* holdValues(operator(run), (value) => set.add(value));
    return set;
  };
}

export function anySubquery(operator: Operator): (run: Run) => Task<Value> {
  return function* (run) {
    let result: Value = false;
    for (const item of operator(run)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      for (let row = 0; row < item.count; row++) {
        const value = valueOfRow(item, row);
        if (value === true) return true;
        if (value === null) result = null;
      }
    }
    return result;
  };
}
