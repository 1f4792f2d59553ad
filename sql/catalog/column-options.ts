// What `ALTER COLUMN … SET (name = value)` and GoogleSQL's OPTIONS can say of a column.
import type { ColumnDefinition, TableDefinition } from "./definitions.js";

export const COLUMN_OPTIONS = [
  /** GoogleSQL may write PENDING_COMMIT_TIMESTAMP() to it. */
  "allow_commit_timestamp",
  /** A row is deleted once the column is so many days in the past. This is the table's row deletion policy. */
  "row_deletion_days",
  /** The aggregate that RVL applies to it. */
  "aggregation",
] as const;

export type ColumnOption = (typeof COLUMN_OPTIONS)[number];

export const columnOption = (
  { options }: Pick<ColumnDefinition, "options">,
  option: ColumnOption,
): string | undefined => options?.find(([name]) => name === option)?.[1];

export const expiringColumn = ({ columns }: TableDefinition): ColumnDefinition | undefined =>
  columns.find((column) => columnOption(column, "row_deletion_days") !== undefined);
