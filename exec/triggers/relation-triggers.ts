// One relation's triggers, ready to fire. Rows here are in stored types; a trigger function sees declared ones.
import { resolveTriggerCondition } from "../../planner/dml/row-rules.js";
import type { Writable } from "../../planner/dml/stored-row.js";
import { triggersOn, type TriggerDefinition, type TriggerEvent } from "../../sql/catalog/triggers.js";
import type { Integer, Row } from "../../sql/core/value.js";
import { batchFromRows } from "../../sql/data/batch.js";
import type { Decimal } from "../../sql/numeric/decimal.js";
import type { Task, Wait } from "../../sql/tasks/task.js";
import { decimalOfFixed, fixedOfDecimal, storedType } from "../../sql/types/fixed.js";
import { mayWait } from "../codegen/traits.js";
import { isReplica, perCatalog } from "../dml/checking.js";
import { RowFunction } from "../dml/row-function.js";
import { cellAt } from "../dml/rows.js";
import { resolveContextOf, type StatementContext } from "../session.js";
import { callTrigger, type TriggerCall } from "./trigger-call.js";

/** An event, and for an update the positions that SET names. */
export interface Occasion {
  readonly event: TriggerEvent;
  readonly updated?: readonly number[];
}

/** Null where the event has no such row. */
export interface RowVersions {
  readonly old: Row | null;
  readonly new: Row | null;
}

interface Condition {
  readonly test: RowFunction;
  readonly callsUserFunction: boolean;
}

export const NO_ROWS: RowVersions = { old: null, new: null };
const NO_TABLES: TriggerCall["tables"] = new Map();

export const triggersFor = perCatalog(
  (context, oid) => new RelationTriggers(context.session.catalog.get(oid) as Writable),
);

export class RelationTriggers {
  readonly isEmpty: boolean;
  /** Whether any runs while the statement is still writing. */
  readonly firesEarly: boolean;
  readonly #scales: readonly (number | undefined)[];
  readonly #hasFixedColumns: boolean;
  readonly #conditions = new Map<TriggerDefinition, Condition>();

  constructor(readonly relation: Writable) {
    this.isEmpty = !relation.triggers?.length;
    this.firesEarly =
      relation.triggers?.some(({ timing, whenSql }) => timing !== "after" || whenSql) ?? false;
    this.#scales = relation.columns.map((column) => storedType(column).scale);
    this.#hasFixedColumns = this.#scales.some((scale) => scale !== undefined);
  }

  select(
    context: StatementContext,
    timing: TriggerDefinition["timing"],
    level: TriggerDefinition["level"],
    { event, updated = [] }: Occasion,
  ): TriggerDefinition[] {
    const { columns } = this.relation;
    // Its leaves have copies of its row triggers.
    if (level === "row" && this.relation.kind === "table" && this.relation.partitioning) return [];
    const isUpdated = (id: number): boolean =>
      columns.some(
        (column, position) =>
          column.id === id && (updated.includes(position) || column.generatedSql !== undefined),
      );
    return triggersOn(this.relation, timing, level, event).filter(
      ({ enabled, columnIds }) =>
        (enabled === "always" || (enabled === "replica") === isReplica(context)) &&
        (event !== "update" || columnIds.length === 0 || columnIds.some(isUpdated)),
    );
  }

  #conditionOf(context: StatementContext, trigger: TriggerDefinition): Condition {
    let condition = this.#conditions.get(trigger);
    if (condition) return condition;
    const { columns, test } = resolveTriggerCondition(
      this.relation,
      trigger.whenSql!,
      resolveContextOf(context),
    );
    // Every function of a user's is one that waits.
    condition = { test: new RowFunction(columns, [test]), callsUserFunction: mayWait(test) };
    this.#conditions.set(trigger, condition);
    return condition;
  }

  /** Whether its WHEN holds. */
  *applies(context: StatementContext, trigger: TriggerDefinition, rows: RowVersions): Task<boolean> {
    if (trigger.whenSql === undefined) return true;
    const { test } = this.#conditionOf(context, trigger);
    const both = [rows.old, rows.new].flatMap((row) =>
      this.#scales.map((_, position) => row && row[position]),
    );
    return cellAt(yield* test.apply(context, batchFromRows([both], both.length)), 0, 0) === true;
  }

  declared(stored: Row): Row {
    if (!this.#hasFixedColumns && stored.length === this.#scales.length) return stored;
    return this.#scales.map((scale, position) => {
      const value = stored[position];
      return scale === undefined || value === null ? value : decimalOfFixed(value as Integer, scale);
    });
  }

  #stored(declared: Row): Row {
    if (!this.#hasFixedColumns) return declared;
    return this.#scales.map((scale, position) => {
      const value = declared[position];
      return scale === undefined || value === null ? value : fixedOfDecimal(value as Decimal, scale);
    });
  }

  /** Gives what the function returned, in declared types. */
  call(
    context: StatementContext,
    trigger: TriggerDefinition,
    event: TriggerEvent,
    rows: RowVersions,
    tables = NO_TABLES,
    beforeEffects?: Wait,
  ): Task<Row | null> {
    return callTrigger(context, {
      trigger,
      relation: this.relation,
      event,
      old: rows.old && this.declared(rows.old),
      new: rows.new && this.declared(rows.new),
      tables,
      beforeEffects,
    });
  }

  *fireForStatement(context: StatementContext, timing: "before" | "after", occasion: Occasion): Task {
    for (const trigger of this.select(context, timing, "statement", occasion)) {
      if (yield* this.applies(context, trigger, NO_ROWS))
        yield* this.call(context, trigger, occasion.event, NO_ROWS);
    }
  }

  /** BEFORE or INSTEAD OF triggers, each given the last one's row. Undefined if one of them skips the row. */
  *fireBeforeRow(
    context: StatementContext,
    triggers: readonly TriggerDefinition[],
    event: TriggerEvent,
    given: RowVersions,
    beforeEffects?: Wait,
  ): Task<RowVersions | undefined> {
    let rows = given;
    for (const trigger of triggers) {
      if (trigger.whenSql !== undefined) {
        if (beforeEffects && this.#conditionOf(context, trigger).callsUserFunction) yield beforeEffects;
        if (!(yield* this.applies(context, trigger, rows))) continue;
      }
      const result = yield* this.call(context, trigger, event, rows, NO_TABLES, beforeEffects);
      if (!result) return undefined;
      if (rows.new) rows = { old: rows.old, new: this.#stored(result) };
    }
    return rows;
  }
}
