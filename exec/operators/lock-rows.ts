// FOR UPDATE and its kin.
import type { LockRows } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { pickRows, sliceBatch, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { encodeKeyPrefix, type Key } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Operator, Run } from "../run.js";

/** Under a limit, rows are locked one at a time, so that only those returned are. */
export function lockRowsOperator(compiler: Compiler, plan: LockRows, underLimit: boolean): Operator {
  const input = compiler.operator(plan.input, undefined, underLimit);
  const columns = outputColumns(plan.input);
  const positions = plan.key.map((key) => columns.findIndex(({ id }) => id === key.id));

  function* lock(run: Run, rows: Batch): Task<Batch> {
    const keys: (Key | undefined)[] = [];
    for (let row = 0; row < rows.count; row++) {
      const values = positions.map((position) => valueAt(rows.columns[position], vectorIndex(rows, row)));
      keys.push(values.includes(null) ? undefined : encodeKeyPrefix(plan.index, values));
    }
    const present = keys.filter((key) => key !== undefined);
    const locked = yield* run.statement!.access.lockRows(plan.index, present, plan.mode, plan.waitPolicy);
    if (!locked.includes(false)) return rows;
    let next = 0;
    return pickRows(
      rows,
      [...keys.keys()].filter((row) => keys[row] === undefined || locked[next++]),
    );
  }

  return function* (run): Stream {
    for (const item of input(run)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      const step = underLimit ? 1 : item.count;
      for (let start = 0; start < item.count; start += step) {
        const locked = yield* lock(run, sliceBatch(item, start, step));
        if (locked.count > 0) yield locked;
      }
    }
  };
}
