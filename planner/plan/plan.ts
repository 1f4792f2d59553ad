// A plan is immutable plain data, from the resolver through the rewrite rules to the shards.
// It never names a shard. Operators pass columns by id; `outputColumns` gives their order in a batch.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type {
  AggregateFunction,
  Comparison,
  TableFunction,
  WindowFunction,
} from "../../sql/core/function.js";
import type { Field } from "../../sql/core/type.js";
import type { Column, ColumnId, Expr } from "./expr.js";
import type { Modify } from "./modify.js";

type Node<Kind extends string, Fields> = Readonly<{ kind: Kind; estimatedRows?: number } & Fields>;

export interface Assignment {
  readonly column: Column;
  readonly value: Expr;
}

export interface SortKey {
  readonly column: Column;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/**
 * What a predicate says about an index's key columns: the paper's filter tree, with NOT pushed to the leaves.
 * `operands` do not depend on the row. The executor evaluates them and hands the values to `extractRanges`.
 */
export interface KeyFilter {
  readonly tree: KeyFilterNode;
  readonly operands: readonly Expr[];
  /** Of the key columns, for EXPLAIN. */
  readonly names: readonly string[];
}

/** `part` counts key columns, and `operand` indexes `KeyFilter.operands`. */
export type KeyFilterNode =
  | Readonly<{ kind: "and" | "or"; children: readonly KeyFilterNode[] }>
  | Readonly<{ kind: "compare"; part: number; comparison: Comparison; operand: number }>
  | Readonly<{ kind: "inArray" | "startsWith"; part: number; operand: number }>
  | Readonly<{ kind: "isNull" | "isNotNull"; part: number }>;

export type KeyOrder = "any" | "forward" | "backward";

/** The resolver scans a table's primary index; the rules may choose another. Columns have their stored types. */
export type Scan = Node<
  "Scan",
  {
    table: number;
    alias: string;
    index: IndexLayout;
    /** `position` is in `index.columns`. */
    columns: readonly Readonly<{ column: Column; position: number }>[];
    /** Narrows the keys read, and may leave too many. */
    keyFilter?: KeyFilter;
    /** Decides each row, and uses only `columns` and outer references. Read validation applies it to changed rows. */
    filter?: Expr;
    /** The caller applies `filter`, so that the scan uses it only to skip blocks and to validate reads. */
    leavesFilter?: true;
    /** A skip scan: `keyFilter` is asked again for each value found of so many leading key columns, which `columns` has. */
    skipLength?: number;
    order: KeyOrder;
    /** From a FORCE_INDEX hint. */
    forcedIndex?: string;
  }
>;

/**
 * `single` is a left join that fails if a left row has two matches (a scalar subquery).
 * `semi` and `anti` give left columns only. `mark` adds `Join.mark` to them: whether there was a match.
 */
export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti" | "single" | "mark";

/** Both sides share an ordering. NULL matches nothing, unless `nullsMatch`. */
export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  readonly nullsMatch?: boolean;
}

/**
 * Rows match when all `keys` are equal and `condition` is true. `right` goes into a hash table and `left`
 * streams past it, keeping its order. With `build: "left"`, which only semi and anti joins take, the roles are swapped.
 */
export type Join = Node<
  "Join",
  {
    type: JoinType;
    left: Plan;
    right: Plan;
    keys: readonly JoinKey[];
    condition?: Expr;
    mark?: Column;
    /**
     * For a mark join with one key and no condition, SQL's IN: without a match the mark is NULL if `right`
     * has a NULL key, or if the left key is NULL and `right` has any row.
     */
    nullAware?: true;
    build?: "left";
  }
>;

/** A join whose `map` runs once per input row, with that row's columns as outer references. Keeps the input's order. */
export type Apply = Node<
  "Apply",
  { type: Exclude<JoinType, "right" | "full">; input: Plan; map: Plan; mark?: Column }
>;

export interface AggregateCall {
  readonly column: Column;
  readonly fn: AggregateFunction;
  readonly args: readonly Expr[];
  /** An ordered-set aggregate's, which are not in `args`. They may use grouping columns. */
  readonly directArgs?: readonly Expr[];
  readonly distinct?: boolean;
  readonly filter?: Expr;
  readonly orderBy?: readonly SortKey[];
}

/**
 * Gives `groupBy`, which are input columns, then the aggregates. Without `groupBy` there is always one row.
 * A `local` phase gives each aggregate's state in its column; the `final` phase above has the same
 * `aggregates`, and merges those columns instead of evaluating `args`.
 */
export type Aggregate = Node<
  "Aggregate",
  {
    input: Plan;
    groupBy: readonly Column[];
    aggregates: readonly AggregateCall[];
    phase: "complete" | "local" | "final";
    /** The input has each group's rows together, so a group can be given as soon as the next begins. */
    streams?: true;
  }
>;

/** A DISTINCT call is never split: the local phase groups by its arguments too, and the final one evaluates it. */
export function mergesStates({ phase }: Aggregate, call: AggregateCall): boolean {
  return phase === "final" && !call.distinct;
}

export type FrameBound =
  | Readonly<{ kind: "unbounded" | "currentRow" }>
  /** In ROWS and GROUPS, `value` is an int8 count. In RANGE it is the sort key's value at the bound, such as `key - 5`. */
  | Readonly<{ kind: "preceding" | "following"; value: Expr }>;

export interface Frame {
  readonly unit: "rows" | "range" | "groups";
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclude: "none" | "currentRow" | "group" | "ties";
}

export interface WindowCall {
  readonly column: Column;
  readonly fn: WindowFunction | AggregateFunction;
  readonly args: readonly Expr[];
  readonly filter?: Expr;
  readonly frame: Frame;
}

/** Sorts its input by `partitionBy` and `orderBy`, and adds a column per call. */
export type Window = Node<
  "Window",
  { input: Plan; partitionBy: readonly Column[]; orderBy: readonly SortKey[]; calls: readonly WindowCall[] }
>;

/** One input of a set operation, and its columns in the operation's order and types. */
export interface Branch {
  readonly plan: Plan;
  readonly columns: readonly ColumnId[];
}

/** Calls run side by side, the shorter ones padded with NULLs. A call has one column unless its function has `columns`. */
export type FunctionScan = Node<"FunctionScan", { calls: readonly TableCall[]; ordinality?: Column }>;

export interface TableCall {
  readonly fn: TableFunction;
  readonly args: readonly Expr[];
  readonly columns: readonly Column[];
  /** Once columns of kept rows have been pruned: where the remaining ones are among the function's. */
  readonly positions?: readonly number[];
}

/** Reads the files that `path` names, on the root: a foreign table's, or else Parquet. Columns have their stored types. */
export type ExternalScan = Node<
  "ExternalScan",
  {
    path: Expr;
    table?: number;
    name: string;
    /** What the files are read as. None is a domain. */
    fields: readonly Field[];
    /** `fields` were taken from a file, and not declared. */
    isInferred?: boolean;
    /** `position` is in `fields`. */
    columns: Scan["columns"];
    /** An estimate. */
    fileRows?: number;
  }
>;

/** `input` runs on each shard of `index.keyspace` that `keyFilter` leaves, and scans only that keyspace. */
export type DistributedUnion = Node<
  "DistributedUnion",
  {
    input: Plan;
    /** Whose key columns `keyFilter` speaks of. It uses the sharding key only. */
    index: IndexLayout;
    /** The table or index that the shards belong to. */
    name: string;
    keyFilter?: KeyFilter;
    order: KeyOrder;
    /** Whether the shards are all in the caller's process. */
    inProcess?: boolean;
    /** Runs `input` once in each group instead, with a Feed of one row: its partition's number, and how many there are. */
    hashPartitions?: true;
  }
>;

/**
 * An Apply whose map is a union, run for a batch of input rows at a time: one call per shard that they touch.
 * The map may have more operators above its union, which the caller then runs for each row.
 */
export type DistributedApply = Node<
  "DistributedApply",
  { type: Apply["type"]; input: Plan; map: Plan; mark?: Column }
>;

export type RowLockMode = "keyShare" | "share" | "noKeyUpdate" | "update";
export type LockWaitPolicy = "wait" | "noWait" | "skipLocked";

/** FOR UPDATE and its kin. `key` is the table's key columns, in stored types; a NULL one (an outer join's) locks nothing. */
export type LockRows = Node<
  "LockRows",
  {
    input: Plan;
    table: number;
    index: IndexLayout;
    key: readonly Column[];
    mode: RowLockMode;
    waitPolicy: LockWaitPolicy;
  }
>;

export type Plan =
  | Scan
  /** `SELECT 1` projects one row of no columns. */
  | Node<"Values", { columns: readonly Column[]; rows: readonly (readonly Expr[])[] }>
  | FunctionScan
  | ExternalScan
  /** Batches that the caller supplies: COPY's input, a DistributedApply's batch. */
  | Node<"Feed", { columns: readonly Column[] }>
  | Node<"Filter", { input: Plan; predicate: Expr }>
  /** Gives exactly `assignments`. A column passes through by being assigned its own reference. */
  | Node<"Project", { input: Plan; assignments: readonly Assignment[] }>
  | Join
  | Apply
  | Aggregate
  | Window
  | Node<"Sort", { input: Plan; keys: readonly SortKey[] }>
  /** The first `count` rows in order of `keys`. `count` is an int8 that does not depend on the row; NULL means all. */
  | Node<"Top", { input: Plan; keys: readonly SortKey[]; count: Expr }>
  /**
   * With `ties`, the input is sorted on them, and the last row's peers are kept too. A barrier limits nothing:
   * see `rules/logical/barriers.ts`. A gate's count is NULL or 0: see `cost/plan-union-all.ts`.
   */
  | Node<
      "Limit",
      { input: Plan; count?: Expr; offset?: Expr; ties?: readonly Column[]; isBarrier?: true; isGate?: true }
    >
  /** Keeps the first row of each value of `on`, and the order. */
  | Node<"Distinct", { input: Plan; on: readonly Column[] }>
  | Node<"UnionAll", { columns: readonly Column[]; branches: readonly Branch[] }>
  | Node<
      "SetOperation",
      {
        operation: "intersect" | "except";
        all: boolean;
        columns: readonly Column[];
        left: Branch;
        right: Branch;
      }
    >
  /** Makes `definition` available to the CteScans in `input`. It runs once: on first use, or regardless if `writes`. */
  | Node<
      "With",
      { id: number; name: string; definition: Branch; input: Plan; writes?: boolean; materialized?: boolean }
    >
  | Node<"CteScan", { id: number; name: string; columns: readonly Column[] }>
  /** In `step`, a CteScan with this `id` gives the rows of the round before. */
  | Node<
      "RecursiveUnion",
      { id: number; columns: readonly Column[]; start: Branch; step: Branch; distinct: boolean }
    >
  | DistributedUnion
  | DistributedApply
  /** A Join's right side within a fragment. The union's caller runs `input` once, and sends its rows to every shard. */
  | Node<"Broadcast", { input: Plan }>
  | LockRows
  | Modify;
