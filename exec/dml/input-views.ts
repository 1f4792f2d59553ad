// The parts of a Modify node's input batches, each as a batch of its own.
import type { Column } from "../../planner/plan/expr.js";
import { Action, modifyInputColumns, type Modify } from "../../planner/plan/modify.js";
import { columnPicker, type Batch } from "../../sql/data/batch.js";
import { cellAt } from "./rows.js";

type View = (batch: Batch) => Batch;
export type RowEvent = keyof typeof Action;

const EVENTS = new Map(
  Object.entries(Action).map(([event, action]) => [action as unknown, event as RowEvent]),
);

export class InputViews {
  readonly oldRows: View;
  readonly newRows: View;
  /** `newRows` with the old row's hidden key, if the table has one. */
  readonly updatedRows: View;
  readonly viewChecks: View;
  readonly passed: View;
  readonly #actionPosition: number;

  constructor(readonly plan: Modify) {
    const inputs = modifyInputColumns(plan);
    const positionOf = (column: Column | undefined): number =>
      inputs.findIndex(({ id }) => id === column?.id);
    const viewOf = (columns: readonly Column[]): View =>
      columnPicker(columns.map(positionOf).filter((position) => position >= 0));
    const { oldRow = [], newRow = [], viewChecks = [] } = plan;
    this.oldRows = viewOf(oldRow);
    this.newRows = viewOf(newRow);
    this.updatedRows = viewOf([...newRow, ...oldRow.slice(newRow.length)]);
    this.viewChecks = viewOf(viewChecks.map(({ column }) => column));
    this.passed = viewOf(plan.columns);
    this.#actionPosition = positionOf(plan.action);
  }

  eventOf(input: Batch, row: number): RowEvent {
    return this.plan.action ? EVENTS.get(cellAt(input, row, this.#actionPosition))! : this.plan.events[0];
  }
}
