// DISTINCT. Rows stream through a hash table while that fits. Past that, those that were given and all that are left
// are partitioned, and each partition is made distinct by this same operator.
import { columnRef } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait } from "../../sql/tasks/task.js";
import { distinctStage } from "../aggregate/distinct.js";
import type { Compiler } from "../compiler.js";
import { sourcePipeline, withStage } from "../pipeline/pipeline.js";
import type { Operator, Run } from "../run.js";
import { Inlet, mayBeOrdered } from "./inlet.js";
import {
  inNumberOrder,
  mapBatches,
  numberColumn,
  numbered,
  rowsWhere,
  withoutLastColumn,
} from "./numbering.js";
import { hashedColumns, Partitions } from "./partitions.js";
import { PartedStream, Ration, tableBytesPerRow } from "./ration.js";

type Distinct = Extract<Plan, { kind: "Distinct" }>;

/** Partitioning cannot be relied on to divide fewer. */
const MIN_SPILLED_ROWS = 16;

export function distinctOperator(compiler: Compiler, plan: Distinct, lazy: boolean): Operator {
  const columns = outputColumns(plan);
  const source = compiler.operator(plan.input, undefined, lazy);
  const inlet = new Inlet(columns, true);
  const rows = sourcePipeline(inlet.plan, compiler.operator(inlet.plan));
  const firsts = compiler.output(
    withStage(rows, distinctStage(plan.on.map(columnRef))),
    columns.map(columnRef),
    false,
  );
  const bytesPerRow = tableBytesPerRow(plan.on);

  return function* (run): Stream {
    const input = new PartedStream(source(run));
    const ration = new Ration(run);
    const given: Batch[] = [];
    let measured = 0;
    let givenRows = 0;
    function hasRoom(): boolean {
      let bytes = 0;
      for (; measured < given.length; measured++) {
        const compact = (given[measured] = compactBatch(given[measured]));
        bytes += approximateBytes(compact) + compact.count * bytesPerRow;
      }
      return ration.take(bytes) || givenRows < MIN_SPILLED_ROWS;
    }
    try {
      inlet.connect(run, () => input.part(hasRoom));
      for (const item of firsts(run)) {
        if (!(item instanceof Wait)) {
          given.push(item);
          givenRows += item.count;
        }
        yield item;
      }
      ration.release();
      if (!input.hasMore) return;
      const spilled = compiler.once(inlet, () => compileSpilled(compiler, plan));
      yield* spilled(run, input.restAfter(given), givenRows);
    } finally {
      ration.release();
      input.close();
    }
  };
}

function compileSpilled(
  compiler: Compiler,
  plan: Distinct,
): (run: Run, rows: Stream, given: number) => Stream {
  const columns = outputColumns(plan);
  const inlet = new Inlet([...columns, numberColumn()], false);
  const firsts = compiler.operator({ ...plan, input: inlet.plan });
  const keys = hashedColumns(plan.on, columns);

  function* newRows(run: Run, rows: Stream, given: number): Stream {
    const partitions = new Partitions(run);
    const isNew = (batch: Batch, row: number): boolean =>
      (valueAt(batch.columns[columns.length], vectorIndex(batch, row)) as number) >= given;
    try {
      yield* partitions.fill(numbered(rows), columns.length + 1, keys, inlet.plan.id);
      for (const spool of partitions.spools) {
        inlet.connect(run, () => spool.batches());
        yield* mapBatches(firsts(run), (batch) => rowsWhere(batch, (row) => isNew(batch, row)));
        spool.close();
      }
    } finally {
      partitions.close();
    }
  }

  return mayBeOrdered(plan.input)
    ? (run, rows, given) => inNumberOrder(run, newRows(run, rows, given), columns.length)
    : (run, rows, given) => mapBatches(newRows(run, rows, given), withoutLastColumn);
}
