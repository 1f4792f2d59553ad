// RVL's relations, once names and parameters are bound.
//
// Invariant: a relation's grouping columns, those without an aggregation, are a key of it.
import type { Node, RangeVar } from "@pgsql/types";
import type { SelectSyntax } from "../parser/rvl/syntax.js";

/** Known by its identity: each use of a table or a step has columns of its own. */
export interface Column {
  readonly name: string;
  /** Makes it a measure. */
  readonly aggregation?: string;
}

export interface TableRelation {
  readonly kind: "table";
  readonly table: RangeVar;
  readonly columns: readonly Column[];
  /** The primary key, if it has one that is all grouping columns. */
  readonly key?: readonly Column[];
}

export interface SelectRelation extends Pick<SelectSyntax, "limit"> {
  readonly kind: "select";
  readonly input: Relation;
  readonly columns: readonly Column[];
  /** For each of `columns`, an expression of the input's. */
  readonly values: ReadonlyMap<Column, Node>;
  /** The measures that are just one of the input's, with its aggregation. Any other is computed for each input row. */
  readonly carried: ReadonlySet<Column>;
  /** It leaves out a grouping column, and so merges rows. */
  readonly regroups: boolean;
  readonly filters: readonly Node[];
  /** Over `columns`. */
  readonly orderBy?: readonly Node[];
}

/** A right join has had its sides exchanged. */
export interface JoinRelation {
  readonly kind: "join";
  readonly type: "inner" | "left" | "full";
  readonly left: Relation;
  readonly right: Relation;
  readonly columns: readonly Column[];
  readonly conditions: readonly Node[];
}

/** Its operands' columns correspond by position. */
export interface UnionRelation {
  readonly kind: "union";
  readonly operands: readonly Relation[];
  readonly columns: readonly Column[];
}

export type Relation = TableRelation | SelectRelation | JoinRelation | UnionRelation;

export const isMeasure = (column: Column): boolean => column.aggregation !== undefined;
export const isGrouping = (column: Column): boolean => column.aggregation === undefined;
