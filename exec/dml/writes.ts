// Sorts a Modify node's input rows by what is to be done to them, and hands them to the table's writer.
import { isDeepStrictEqual } from "node:util";
import { generatedPositions, type Writable } from "../../planner/dml/stored-row.js";
import type { Expr } from "../../planner/plan/expr.js";
import type { Modify } from "../../planner/plan/modify.js";
import type { Plan } from "../../planner/plan/plan.js";
import { expressionsOf, operandsOf } from "../../planner/plan/walk.js";
import { userFunctionOf } from "../../planner/resolver/routines/user-functions.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { AnyFunction } from "../../sql/core/function.js";
import { rowAt, type Batch } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { HeldMemory } from "../heap.js";
import { operatorsIn } from "../profile.js";
import type { Run } from "../run.js";
import type { StatementContext } from "../session.js";
import { queueAfterInPartitions } from "../triggers/partition-triggers.js";
import type { RelationTriggers } from "../triggers/relation-triggers.js";
import { aftermathOf } from "./aftermath.js";
import type { InputViews, RowEvent } from "./input-views.js";
import { identitiesOf } from "./partition-writes.js";
import { cellAt, keysOf, rowsWhere } from "./rows.js";
import { writerFor } from "./table-writer.js";
import { viewCheckViolation } from "./violations.js";

const BYTES_PER_KEY = 64;

/** The rows of one table that this statement has written, kept only when it might meet one again. */
class TouchedRows {
  readonly keys = new Set<Key>();
  readonly memory = new HeldMemory();
  /** By `findConflicts` node: the keys that other nodes have written since it last took a batch. */
  readonly sinceSearch = new Map<Plan, Set<Key>>();
}

export function touchedRows(run: Run, siblings: Set<Modify>): TouchedRows {
  if (!run.kept.has(siblings)) run.kept.set(siblings, new TouchedRows());
  return run.kept.get(siblings) as TouchedRows;
}

export class Writes {
  readonly #firesTriggers: boolean;
  readonly #callsUserFunctions: boolean;
  readonly #search: Plan | undefined;
  #assigned: readonly number[] | undefined;

  constructor(
    readonly plan: Modify,
    readonly views: InputViews,
    /** All the statement's Modify nodes on this table. */
    readonly siblings: Set<Modify>,
  ) {
    siblings.add(plan);
    const below = plan.operation === "insert" ? [] : operatorsIn(plan.input);
    this.#search = below.find((step) => step.kind === "Modify" && step.operation === "findConflicts");
    this.#firesTriggers = below.some((step) => step.kind === "Modify" && step.operation === "fireTriggers");
    this.#callsUserFunctions = below.some(
      (step) =>
        expressionsOf(step).some(callsVolatileUserFunction) ||
        (step.kind === "FunctionScan" && step.calls.some(({ fn }) => mayWrite(fn))),
    );
  }

  /** Gives the input rows that were written. */
  *apply(run: Run, triggers: RelationTriggers, input: Batch): Task<Batch> {
    const { operation, onRepeat, events } = this.plan;
    const mayRepeat = operation !== "insert" && (onRepeat !== undefined || this.siblings.size > 1);
    const rows = mayRepeat ? yield* this.#withoutRepeats(run, input) : input;
    // Deletes go first, so that an update or an insert may take the key that one frees.
    for (let index = events.length - 1; index >= 0; index--) {
      const some =
        operation === "merge"
          ? rowsWhere(rows, (row) => this.views.eventOf(rows, row) === events[index])
          : rows;
      if (some.count > 0) yield* this.#write(run, triggers, events[index], some);
    }
    return rows;
  }

  *#write(run: Run, triggers: RelationTriggers, event: RowEvent, input: Batch): Task {
    const { plan, views } = this;
    const context = run.statement!;
    const writer = writerFor(context, plan.table);
    const before = event === "insert" ? undefined : views.oldRows(input);
    let after: Batch | undefined;
    const { router } = writer;
    if (before && (this.#callsUserFunctions || triggers.firesEarly || router?.leavesHaveTriggers)) {
      const shares = router ? yield* router.split(context, before) : [{ leaf: writer, rows: before }];
      for (const { leaf, rows } of shares) yield* refuseIfOvertaken(context, leaf.table, rows, event);
    }
    if (!before) {
      after = writer.withNewHiddenKeys(context, views.newRows(input));
      if (plan.onRepeat === "ON CONFLICT DO UPDATE")
        for (const key of yield* identitiesOf(context, writer, after))
          touchedRows(run, this.siblings).keys.add(key);
      yield* writer.insert(run, after);
    } else if (event === "update") {
      after = views.updatedRows(input);
      this.#assigned ??= this.#firesTriggers
        ? [...writer.table.columns.keys()]
        : [...plan.updated!, ...generatedPositions(writer.table)];
      yield* writer.update(run, before, after, this.#assigned);
    } else yield* writer.delete(run, before);

    this.checkViews(context, writer.table, input);
    if (router?.leavesHaveTriggers) yield* queueAfterInPartitions(run, router, plan.updated, before, after);
    if (!triggers.isEmpty)
      yield* aftermathOf(run).triggers.rowsWritten(
        context,
        triggers,
        { event, updated: plan.updated },
        before,
        after,
      );
  }

  /** WITH CHECK OPTION. */
  checkViews(context: StatementContext, relation: Writable, input: Batch): void {
    if (!this.plan.viewChecks?.length) return;
    const verdicts = this.views.viewChecks(input);
    for (let row = 0; row < input.count; row++) {
      if (this.views.eventOf(input, row) === "delete") continue;
      const failed = this.plan.viewChecks.find((_, check) => cellAt(verdicts, row, check) !== true);
      if (failed)
        throw viewCheckViolation(relation, failed.view, rowAt(this.views.newRows(input), row), context);
    }
  }

  *#withoutRepeats(run: Run, input: Batch): Task<Batch> {
    const context = run.statement!;
    const { keys, memory, sinceSearch } = touchedRows(run, this.siblings);
    const { onRepeat = "skip" } = this.plan;
    const identities = yield* identitiesOf(
      context,
      writerFor(context, this.plan.table),
      this.views.oldRows(input),
    );
    memory.add(input.count * BYTES_PER_KEY);
    return rowsWhere(input, (row) => {
      if (this.views.eventOf(input, row) === "insert") return true;
      const key = identities[row];
      const isFirst = !keys.has(key);
      // A WITH query that SET reads runs after the conflict is found, and the row that it writes is then left alone.
      if (!isFirst && onRepeat !== "skip" && !sinceSearch.get(this.#search!)?.has(key))
        throw repeatedRow(onRepeat);
      keys.add(key);
      for (const [search, written] of sinceSearch) if (search !== this.#search) written.add(key);
      return isFirst;
    });
  }
}

const mayWrite = (fn: AnyFunction): boolean =>
  fn.volatility === "volatile" && userFunctionOf(fn) !== undefined;

function callsVolatileUserFunction(expr: Expr): boolean {
  return (expr.kind === "Call" && mayWrite(expr.fn)) || operandsOf(expr).some(callsVolatileUserFunction);
}

/** A trigger or a function may have changed a row since the statement read it. Writing it then would corrupt its indexes. */
function* refuseIfOvertaken(
  { access }: StatementContext,
  { layout }: TableDefinition,
  rows: Batch,
  event: RowEvent,
): Task {
  const keys = keysOf(layout, rows);
  yield* access.lockRows(layout, keys, "noKeyUpdate", "wait");
  const latest = yield* access.lockLatest(layout, keys, "noKeyUpdate");
  if (latest.every((row, position) => isDeepStrictEqual(row, rowAt(rows, position)))) return;
  const message = `tuple to be ${event}d was already modified by an operation triggered by the current command`;
  throw new SqlError(SqlState.triggeredDataChangeViolation, message, {
    hint: "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.",
  });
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
