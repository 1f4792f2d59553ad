// The Modify operator: hands each batch of its input to the table's writer, and passes on what RETURNING needs.
import { columnRef, type Column } from "../../planner/plan/expr.js";
import { Action, modifyInputColumns, type Modify } from "../../planner/plan/modify.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { columnPicker, type Batch, type Stream } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { HeldMemory } from "../memory.js";
import type { Operator, Run } from "../run.js";
import { findConflicts } from "./conflicts.js";
import { cellAt, keyAt, rowsWhere } from "./rows.js";
import { writerFor, type TableWriter } from "./table-writer.js";

type View = (batch: Batch) => Batch;

const BYTES_PER_KEY = 64;

/** The rows of one table that this statement has written, kept only when it might meet one again. */
class TouchedRows {
  readonly keys = new Set<Key>();
  readonly memory = new HeldMemory();
}

export function modifyOperator(compiler: Compiler, plan: Modify): Operator {
  const inputs = modifyInputColumns(plan);
  const input = compiler.operator(plan.input, inputs.map(columnRef));
  function viewOf(columns: readonly Column[] = []): View {
    const positions = columns
      .map(({ id }) => inputs.findIndex((column) => column.id === id))
      .filter((position) => position >= 0);
    return columnPicker(positions);
  }
  const passed = viewOf(plan.columns);
  const writes = new Writes(plan, viewOf, compiler.writersOf(plan.table));

  return function* (run): Stream {
    const context = run.statement!;
    const writer = writerFor(context, plan.table);
    let count = 0;
    for (const item of input(run)) {
      if (item instanceof Wait) yield item;
      else if (item.count === 0) continue;
      else if (plan.operation === "findConflicts")
        yield* findConflicts(context, plan, writer, writes.newRows(item), passed(item));
      else {
        const written = yield* writes.apply(run, writer, item);
        count += written.count;
        if (plan.returnsRows && written.count > 0) yield passed(written);
        if (run.shouldPause(item.count)) yield* pause();
      }
    }
    run.affectedRows = count;
  };
}

class Writes {
  readonly oldRows: View;
  readonly newRows: View;
  /** `newRows` with the old row's hidden key, if the table has one. */
  readonly #updatedRows: View;
  readonly #actions: View;

  constructor(
    readonly plan: Modify,
    viewOf: (columns: readonly Column[] | undefined) => View,
    /** All the statement's Modify nodes on this table. */
    readonly siblings: Set<Modify>,
  ) {
    const { oldRow = [], newRow = [], action, operation } = plan;
    this.oldRows = viewOf(oldRow);
    this.newRows = viewOf(newRow);
    this.#updatedRows = viewOf([...newRow, ...oldRow.slice(newRow.length)]);
    this.#actions = viewOf(action && [action]);
    if (operation !== "findConflicts") siblings.add(plan);
  }

  /** Gives the input rows that were written. */
  *apply(run: Run, writer: TableWriter, input: Batch): Task<Batch> {
    const { operation, onRepeat } = this.plan;
    const actions = operation === "merge" ? this.#actions(input) : undefined;
    const wanted = actions ? rowsWhere(input, (row) => cellAt(actions, row, 0) !== null) : input;
    const rows =
      operation !== "insert" && (onRepeat || this.siblings.size > 1)
        ? this.#withoutRepeats(run, writer, wanted)
        : wanted;
    if (rows.count === 0) return rows;
    if (operation !== "merge") {
      yield* this.#write(run, writer, operation as keyof typeof Action, rows);
      return rows;
    }
    const remaining = this.#actions(rows);
    for (const action of ["delete", "update", "insert"] as const) {
      const some = rowsWhere(rows, (row) => cellAt(remaining, row, 0) === Action[action]);
      if (some.count > 0) yield* this.#write(run, writer, action, some);
    }
    return rows;
  }

  #write(run: Run, writer: TableWriter, action: keyof typeof Action, input: Batch): Task {
    if (action === "delete") return writer.delete(run, this.oldRows(input));
    if (action === "update")
      return writer.update(run, this.oldRows(input), this.#updatedRows(input), this.plan.assigned!);
    const rows = writer.withNewHiddenKeys(run.statement!, this.newRows(input));
    if (this.plan.onRepeat === "ON CONFLICT DO UPDATE") {
      for (let row = 0; row < rows.count; row++)
        this.#touched(run).keys.add(keyAt(writer.table.layout, rows, row));
    }
    return writer.insert(run, rows);
  }

  #touched(run: Run): TouchedRows {
    if (!run.kept.has(this.siblings)) run.kept.set(this.siblings, new TouchedRows());
    return run.kept.get(this.siblings) as TouchedRows;
  }

  #withoutRepeats(run: Run, { table }: TableWriter, input: Batch): Batch {
    const { keys, memory } = this.#touched(run);
    const { onRepeat = "skip", action } = this.plan;
    const [oldRows, actions] = [this.oldRows(input), this.#actions(input)];
    memory.add(input.count * BYTES_PER_KEY);
    return rowsWhere(input, (row) => {
      if (action && cellAt(actions, row, 0) === Action.insert) return true;
      const key = keyAt(table.layout, oldRows, row);
      const isFirst = !keys.has(key);
      if (!isFirst && onRepeat !== "skip") throw repeatedRow(onRepeat);
      keys.add(key);
      return isFirst;
    });
  }
}

function repeatedRow(command: "MERGE" | "ON CONFLICT DO UPDATE"): SqlError {
  const hint =
    command === "MERGE"
      ? "Ensure that not more than one source row matches any one target row."
      : "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.";
  return new SqlError(SqlState.cardinalityViolation, `${command} command cannot affect row a second time`, {
    hint,
  });
}
