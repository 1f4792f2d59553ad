// What Spanner's spellings add to PostgreSQL's nodes.
import type {
  AlterTableCmd,
  ColumnDef,
  Constraint,
  CreateStmt,
  IndexStmt,
  Node,
  RangeVar,
} from "@pgsql/types";

export interface Interleave {
  readonly parent: RangeVar;
  /** Present for INTERLEAVE IN PARENT, which checks that the parent row exists; absent for plain INTERLEAVE IN. */
  readonly onDelete?: "noAction" | "cascade";
}

export interface RowDeletionPolicy {
  readonly column: string;
  readonly days: number;
}

/** A PRIMARY KEY written after the column list becomes the last of `tableElts`. */
export interface SpannerCreateStmt extends CreateStmt {
  interleave?: Interleave;
  rowDeletionPolicy?: RowDeletionPolicy;
}

export interface SpannerColumnDef extends ColumnDef {
  /** Its name as GoogleSQL wrote it, if that has capitals. */
  spelling?: string;
  /** As for ALTER COLUMN … SET (…). */
  options?: Node[];
}

export type SpannerAlteration =
  /** Of the row deletion policy. */
  | Readonly<{ kind: "add" | "replace" | "drop"; policy?: RowDeletionPolicy }>
  | Readonly<{ kind: "interleave" } & Partial<Interleave>>;

export interface SpannerAlterTableCmd extends AlterTableCmd {
  /** With it, `subtype` means nothing. */
  alteration?: SpannerAlteration;
}

export interface SpannerConstraint extends Constraint {
  /** For each of a primary key's `keys`. */
  descending?: readonly boolean[];
}

/** STORING arrives as INCLUDE. */
export interface SpannerIndexStmt extends IndexStmt {
  interleave?: Interleave;
  nullFiltered?: boolean;
}

export interface SpannerRangeVar extends RangeVar {
  /** From FORCE_INDEX: an index's name, or `_base_table`. */
  forcedIndex?: string;
  /** From GoogleSQL, where a name matches in any case. */
  caseless?: boolean;
  /** In GoogleSQL's FROM, `a.b` is this UNNEST if `a` is something in sight, and only otherwise a table. */
  asArray?: { readonly first: string; readonly source: Node };
}
