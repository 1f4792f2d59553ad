// Which statements can write a relation, for information_schema and pg_relation_is_updatable.
import { readSimpleView } from "../../planner/dml/simple-view.js";
import type { RowEvent } from "../../planner/dml/target.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { newScope } from "../../planner/resolver/index.js";
import type { CatalogObject, ViewDefinition } from "../../sql/catalog/definitions.js";
import { SqlError } from "../../sql/core/errors.js";

export const hasInsteadTrigger = ({ triggers = [] }: ViewDefinition, event: RowEvent): boolean =>
  triggers.some(({ timing, events }) => timing === "insteadOf" && events.includes(event));

export interface WriteQuestion {
  readonly event: RowEvent;
  readonly countsTriggers?: boolean;
  /** The positions of the columns of which at least one must be writable. Defaults to all. */
  readonly positions?: readonly number[];
}

export function canWrite(
  scope: ResolveContext,
  relation: CatalogObject | undefined,
  question: WriteQuestion,
): boolean {
  if (relation?.kind !== "view")
    return relation?.kind === "table" && !relation.materialized && !relation.foreign;
  const { event, countsTriggers, positions = [...relation.columns.keys()] } = question;
  if (countsTriggers && hasInsteadTrigger(relation, event)) return true;
  try {
    const { base, baseColumns } = readSimpleView(relation, event, newScope(scope));
    const inBase = positions.flatMap((position) => baseColumns[position] ?? []);
    return (
      (event === "delete" || inBase.length > 0) && canWrite(scope, base, { ...question, positions: inBase })
    );
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}

/** The standard's sense: rows can be both updated and deleted. */
export const isUpdatable = (
  scope: ResolveContext,
  relation: CatalogObject | undefined,
  question: Omit<WriteQuestion, "event"> = {},
): boolean =>
  canWrite(scope, relation, { ...question, event: "update" }) &&
  canWrite(scope, relation, { ...question, event: "delete" });
