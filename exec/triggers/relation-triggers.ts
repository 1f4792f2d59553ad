// One relation's triggers, ready to fire. Rows here are in stored types; a trigger function sees declared ones.
import { resolveTriggerCondition } from "../../planner/dml/row-rules.js";
import type { Writable } from "../../planner/dml/stored-row.js";
import { triggersOn, type TriggerDefinition, type TriggerEvent } from "../../sql/catalog/triggers.js";
import type { Integer, Row } from "../../sql/core/value.js";
import { batchFromRows } from "../../sql/data/batch.js";
import type { Decimal } from "../../sql/numeric/decimal.js";
import type { Task } from "../../sql/tasks/task.js";
import { decimalOfFixed, fixedOfDecimal, storedType } from "../../sql/types/fixed.js";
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

export const NO_ROWS: RowVersions = { old: null, new: null };
const NO_TABLES: TriggerCall["tables"] = new Map();

export const triggersFor = perCatalog(
  (context, oid) => new RelationTriggers(context.session.catalog.get(oid) as Writable),
);

export class RelationTriggers {
  readonly isEmpty: boolean;
  readonly #scales: readonly (number | undefined)[];
  readonly #conditions = new Map<TriggerDefinition, RowFunction>();

  constructor(readonly relation: Writable) {
    this.isEmpty = !relation.triggers?.length;
    this.#scales = relation.columns.map((column) => storedType(column).scale);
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

  /** Whether its WHEN holds. */
  *applies(context: StatementContext, trigger: TriggerDefinition, rows: RowVersions): Task<boolean> {
    if (trigger.whenSql === undefined) return true;
    let condition = this.#conditions.get(trigger);
    if (!condition) {
      const { columns, test } = resolveTriggerCondition(
        this.relation,
        trigger.whenSql,
        resolveContextOf(context),
      );
      this.#conditions.set(trigger, (condition = new RowFunction(columns, [test])));
    }
    const both = [rows.old, rows.new].flatMap((row) =>
      this.#scales.map((_, position) => row && row[position]),
    );
    return cellAt(yield* condition.apply(context, batchFromRows([both], both.length)), 0, 0) === true;
  }

  declared(stored: Row): Row {
    return this.#scales.map((scale, position) => {
      const value = stored[position];
      return scale === undefined || value === null ? value : decimalOfFixed(value as Integer, scale);
    });
  }

  *call(
    context: StatementContext,
    trigger: TriggerDefinition,
    event: TriggerEvent,
    rows: RowVersions,
    tables = NO_TABLES,
  ): Task<Row | null> {
    const [old, proposed] = [rows.old, rows.new].map((row) => row && this.declared(row));
    const result = yield* callTrigger(context, {
      trigger,
      relation: this.relation,
      event,
      old,
      new: proposed,
      tables,
    });
    if (!result) return null;
    return this.#scales.map((scale, position) => {
      const value = result[position];
      return scale === undefined || value === null ? value : fixedOfDecimal(value as Decimal, scale);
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
  ): Task<RowVersions | undefined> {
    let rows = given;
    for (const trigger of triggers) {
      if (!(yield* this.applies(context, trigger, rows))) continue;
      const result = yield* this.call(context, trigger, event, rows);
      if (!result) return undefined;
      if (rows.new) rows = { old: rows.old, new: result };
    }
    return rows;
  }
}
