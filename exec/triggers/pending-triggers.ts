// The AFTER triggers that a statement has earned. Row triggers fire in the order of their rows, then statement triggers.
import type { TriggerDefinition, TriggerEvent } from "../../sql/catalog/triggers.js";
import type { Row } from "../../sql/core/value.js";
import { rowAt, type Batch } from "../../sql/data/batch.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { isDeferred } from "../dml/checking.js";
import { HeldMemory } from "../heap.js";
import type { StatementContext } from "../session.js";
import {
  NO_ROWS,
  triggersFor,
  type Occasion,
  type RelationTriggers,
  type RowVersions,
} from "./relation-triggers.js";

const BYTES_PER_VALUE = 64;

/** All that the statement, with the foreign key actions that it caused, did to one relation by one event. */
interface Activity {
  readonly source: RelationTriggers;
  readonly event: TriggerEvent;
  readonly statementTriggers: Set<TriggerDefinition>;
  /** For transition tables. Kept only if a trigger has one. */
  readonly rows: { readonly old: Row[]; readonly new: Row[] } | undefined;
}

interface Firing {
  readonly activity: Activity;
  readonly trigger: TriggerDefinition;
  readonly rows: RowVersions;
}

export class PendingTriggers {
  readonly #activities: Activity[] = [];
  readonly #firings: Firing[] = [];
  readonly #memory = new HeldMemory();

  #activityOf(source: RelationTriggers, event: TriggerEvent): Activity | undefined {
    return this.#activities.find(
      (activity) => activity.source.relation.oid === source.relation.oid && activity.event === event,
    );
  }

  #addActivity(source: RelationTriggers, event: TriggerEvent): Activity {
    const keepsRows = source.relation.triggers!.some(
      ({ events, oldTable, newTable }) => events.includes(event) && (oldTable ?? newTable),
    );
    const activity: Activity = {
      source,
      event,
      statementTriggers: new Set(),
      rows: keepsRows ? { old: [], new: [] } : undefined,
    };
    this.#activities.push(activity);
    return activity;
  }

  /** Fires the BEFORE STATEMENT triggers, the first time that the statement comes to this relation and event. */
  *begin(context: StatementContext, source: RelationTriggers, occasion: Occasion): Task {
    const { event } = occasion;
    let activity = this.#activityOf(source, event);
    if (!activity) {
      activity = this.#addActivity(source, event);
      yield* source.fireForStatement(context, "before", occasion);
    }
    for (const trigger of source.select(context, "after", "statement", occasion))
      activity.statementTriggers.add(trigger);
  }

  *rowsWritten(
    context: StatementContext,
    source: RelationTriggers,
    occasion: Occasion,
    before: Batch | undefined,
    after: Batch | undefined,
  ): Task {
    // A partition that is written through its parent has had no `begin`.
    const activity = this.#activityOf(source, occasion.event) ?? this.#addActivity(source, occasion.event);
    const triggers = source.select(context, "after", "row", occasion);
    if (triggers.length === 0 && !activity.rows) return;
    const { count, columns } = (before ?? after)!;
    this.#memory.add(count * columns.length * BYTES_PER_VALUE);
    for (let row = 0; row < count; row++) {
      const rows = { old: before ? rowAt(before, row) : null, new: after ? rowAt(after, row) : null };
      if (rows.old) activity.rows?.old.push(source.declared(rows.old));
      if (rows.new) activity.rows?.new.push(source.declared(rows.new));
      for (const trigger of triggers) {
        if (yield* source.applies(context, trigger, rows)) this.#firings.push({ activity, trigger, rows });
      }
    }
  }

  *fire(context: StatementContext): Task {
    for (const firing of this.#firings) {
      const { oid, constraint } = firing.trigger;
      if (isDeferred(context, oid, constraint))
        context.session.deferred.add(oid, (later) => fireDeferred(later, firing));
      else yield* fire(context, firing);
      if (sliceIsOver()) yield* pause();
    }
    for (const activity of this.#activities.toReversed()) {
      for (const trigger of activity.statementTriggers) {
        if (yield* activity.source.applies(context, trigger, NO_ROWS))
          yield* fire(context, { activity, trigger, rows: NO_ROWS });
      }
    }
  }
}

function* fire(context: StatementContext, { activity, trigger, rows }: Firing): Task {
  const tables = new Map<string, readonly Row[]>();
  if (trigger.oldTable !== undefined) tables.set(trigger.oldTable, activity.rows!.old);
  if (trigger.newTable !== undefined) tables.set(trigger.newTable, activity.rows!.new);
  yield* activity.source.call(context, trigger, activity.event, rows, tables);
}

/** By commit the trigger may have been dropped. */
function* fireDeferred(context: StatementContext, firing: Firing): Task {
  const { oid } = firing.activity.source.relation;
  const triggers = context.session.catalog.get(oid) && triggersFor(context, oid).relation.triggers;
  if (triggers?.some((trigger) => trigger.oid === firing.trigger.oid)) yield* fire(context, firing);
}
