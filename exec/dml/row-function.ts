// Expressions over whole rows of a table, such as its checks or an index's columns, applied to a batch.
import type { Column, Expr } from "../../planner/plan/expr.js";
import { withColumns, type Batch } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import type { Task } from "../../sql/tasks/task.js";
import { Compiler } from "../compiler.js";
import { outputSink } from "../pipeline/output.js";
import { compilePipeline, type Driver } from "../pipeline/pipeline.js";
import { consume, Run } from "../run.js";
import { enterStatement, type StatementContext } from "../session.js";

export class RowFunction {
  readonly #positions: readonly number[];
  /** Absent if the expressions only pick columns. */
  readonly #drive: Driver | undefined;

  constructor(columns: readonly Column[], exprs: readonly Expr[]) {
    this.#positions = exprs.map((expr) =>
      columns.findIndex(({ id }) => expr.kind === "Column" && expr.id === id),
    );
    if (!this.#positions.includes(-1)) return;
    const pipeline = { source: function* () {}, columns, stages: [] };
    this.#drive = compilePipeline(new Compiler(false), pipeline, outputSink(exprs, false));
  }

  /** Row n of the result is for row n of `rows`, which must not be empty. */
  *apply(context: StatementContext, rows: Batch): Task<Batch> {
    if (!this.#drive) {
      return withColumns(
        rows,
        this.#positions.map((position) => rows.columns[position]),
      );
    }
    enterStatement(context);
    const run = new Run([], context.environment, context.access);
    run.statement = context;
    const parts: Batch[] = [];
    yield* consume(this.#drive(run, undefined, [rows]), (part) => parts.push(part));
    if (parts.length === 1) return parts[0];
    const builder = new BatchBuilder(this.#positions.length);
    for (const part of parts) builder.add(part);
    return builder.finish();
  }
}
