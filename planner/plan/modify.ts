// INSERT, UPDATE, DELETE and MERGE as one plan node. Its input computes whole rows; the executor checks
// them and keeps up indexes and foreign keys. Other code reaches into it only through the functions here.
import type { Column } from "./expr.js";
import type { Plan } from "./plan.js";

/** The values of `Modify.action`. */
export const Action = { insert: 1, update: 2, delete: 3 } as const;

export interface Modify {
  readonly kind: "Modify";
  readonly estimatedRows?: number;
  /**
   * `merge` does what `action` says for each row, for MERGE and ON CONFLICT.
   * `findConflicts` writes nothing: it locks `newRow`'s keys in `arbiters`, and adds the row that has one as `found`.
   * `fireTriggers` writes nothing either: it fires BEFORE or INSTEAD OF triggers, and adds the row that they leave as `found`.
   */
  readonly operation: "insert" | "update" | "delete" | "merge" | "findConflicts" | "fireTriggers";
  /** Those whose triggers it fires. */
  readonly events: readonly ("insert" | "update" | "delete")[];
  /** A table, or a view whose INSTEAD OF triggers do the writing. */
  readonly table: number;
  readonly tableName: string;
  readonly input: Plan;
  /** The row as it was read, with every column of the table's layout. Rows are in stored types. */
  readonly oldRow?: readonly Column[];
  /** The row to write, without the hidden key. */
  readonly newRow?: readonly Column[];
  /** The positions that SET names. */
  readonly updated?: readonly number[];
  /** Input columns that must be true for each new row. */
  readonly viewChecks?: readonly { readonly view: string; readonly column: Column }[];
  readonly action?: Column;
  /** If a join may bring the same row twice: whether to skip it, or which statement's error that is. */
  readonly onRepeat?: "skip" | "MERGE" | "ON CONFLICT DO UPDATE";
  /** The OIDs of unique indexes. */
  readonly arbiters?: readonly number[];
  /** No arbiter was named, so a partition's own unique indexes count too. */
  readonly anyConflict?: boolean;
  /** DO NOTHING: it matters only whether a row is found, so the proposed one may stand in for it. */
  readonly skipsConflicts?: boolean;
  readonly found?: readonly Column[];
  /** The input columns that it passes on for each row written, then `found`. */
  readonly columns: readonly Column[];
  readonly returnsRows: boolean;
}

/** The columns of `input` that it reads. */
export function modifyInputColumns(plan: Modify): readonly Column[] {
  const passed = plan.columns.filter((column) => !plan.found?.some(({ id }) => id === column.id));
  const read = [
    ...(plan.oldRow ?? []),
    ...(plan.newRow ?? []),
    ...(plan.action ? [plan.action] : []),
    ...(plan.viewChecks ?? []).map(({ column }) => column),
    ...passed,
  ];
  return [...new Map(read.map((column) => [column.id, column])).values()];
}

const LABELS = {
  insert: "Insert",
  update: "Update",
  delete: "Delete",
  merge: "Merge",
  findConflicts: "FindConflicts",
  fireTriggers: "FireTriggers",
};

/** Its line in EXPLAIN. */
export function describeModify(plan: Modify): string {
  return `${LABELS[plan.operation]} ${plan.tableName}`;
}
