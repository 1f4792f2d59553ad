// Triggers, which a table or a view keeps among its own parts.
import type { Constraint, TableDefinition, ViewDefinition } from "./definitions.js";

export type TriggerEvent = "insert" | "update" | "delete" | "truncate";

export interface Deferral {
  readonly deferrable: boolean;
  readonly initiallyDeferred: boolean;
}

export interface TriggerDefinition extends Constraint {
  readonly timing: "before" | "after" | "insteadOf";
  readonly level: "row" | "statement";
  readonly events: readonly TriggerEvent[];
  /** From UPDATE OF. Empty for any update. */
  readonly columnIds: readonly number[];
  /** Sees the row as `old` and `new`. */
  readonly whenSql?: string;
  /** The OIDs of the objects that `whenSql` uses. */
  readonly dependencies: readonly number[];
  readonly functionOid: number;
  /** In a partition, the OID of the row trigger of its parent that this is a copy of. */
  readonly partitionOf?: number;
  readonly args: readonly string[];
  /** The names of its transition tables. */
  readonly oldTable?: string;
  readonly newTable?: string;
  readonly enabled: "origin" | "always" | "replica" | "disabled";
  /** Set for CREATE CONSTRAINT TRIGGER. */
  readonly constraint?: Deferral;
}

export type Triggered = TableDefinition | ViewDefinition;

/** Those that are not disabled, in the order in which they fire. */
export function triggersOn(
  { triggers = [] }: Triggered,
  timing: TriggerDefinition["timing"],
  level: TriggerDefinition["level"],
  event: TriggerEvent,
): TriggerDefinition[] {
  return triggers
    .filter(
      (trigger) => trigger.timing === timing && trigger.level === level && trigger.events.includes(event),
    )
    .filter(({ enabled }) => enabled !== "disabled")
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
