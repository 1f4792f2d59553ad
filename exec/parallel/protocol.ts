// What the main thread and a worker say to each other. Whatever holds SQL values or plans is packed.
import type { Column, Expr } from "../../planner/plan/expr.js";
import type { Aggregate, Assignment, Plan } from "../../planner/plan/plan.js";
import type { Environment } from "../../sql/core/environment.js";
import { pack } from "../../sql/core/portable.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Vector } from "../../sql/data/vector.js";
import type { Probe } from "../join/probe.js";
import type { Run } from "../run.js";
import type { JoinFilter } from "../sieve/join-filter.js";
import type { KeySet } from "../sieve/key-set.js";
import type { OrderedColumn } from "../sort/comparator.js";
import type { SharedTable } from "./shared-table.js";

/** A stage or a sink as plain data, from which a worker makes its own. */
export type StageRecipe =
  | Readonly<{ kind: "sieve"; conjuncts: readonly Expr[] }>
  | Readonly<{ kind: "filter"; predicate: Expr }>
  | Readonly<{ kind: "project"; assignments: readonly Assignment[] }>
  | Readonly<{ kind: "probe"; probe: Omit<Probe, "build"> }>;

export type SinkRecipe =
  | Readonly<{ kind: "output"; outputs: readonly Expr[] }>
  | Readonly<{ kind: "aggregate"; plan: Omit<Aggregate, "input"> }>;

export interface SieveRecipe {
  readonly columns: readonly Column[];
  readonly sieved: readonly Expr[];
  readonly joinFilters: readonly JoinFilter[];
}

export interface LoopRecipe {
  readonly stages: readonly StageRecipe[];
  readonly sink: SinkRecipe;
}

export interface PassArguments {
  readonly parameters: readonly Value[];
  readonly outer: Value[];
  readonly environment: Environment;
}

export function packArguments({ parameters, outer, environment }: Run): Uint8Array {
  const { settings, transactionStart, statementStart } = environment;
  const given: PassArguments = {
    parameters,
    outer,
    environment: { settings, transactionStart, statementStart },
  };
  return new Uint8Array(pack(given));
}

/** What is run on each partition, with its input left out, and the columns of that. */
export interface PartitionRecipe {
  readonly plan: Omit<Aggregate, "input"> | Omit<Extract<Plan, { kind: "Distinct" }>, "input">;
  readonly columns: readonly Column[];
}

export interface RangeKeys {
  readonly keys: readonly OrderedColumn[];
  /** By key: the position of its whole vector in the shared memory, or else its values for the range's rows. */
  readonly places: readonly (number | Vector)[];
}

export type ErrandWork =
  /** Answered by the operator's batches. The worker keeps compiled operators by `operator`. */
  | Readonly<{
      kind: "partition";
      rows: Uint8Array;
      operator: number;
      recipe: Uint8Array;
      arguments: Uint8Array;
    }>
  /** Answered by `rows` in order. */
  | Readonly<{
      kind: "range";
      rows: Int32Array;
      memory: SharedArrayBuffer;
      keys: Uint8Array;
      arguments: Uint8Array;
    }>;

export interface ErrandRequest {
  readonly kind: "errand";
  /** Shared, for `claim`. */
  readonly claimed: Int32Array;
  readonly work: ErrandWork;
}

/** True for the first thread that asks. */
export const claim = (claimed: Int32Array): boolean => Atomics.exchange(claimed, 0, 1) === 0;

/** How much of a pipeline the workers run: only its sieve, or its loop as well. */
export type Reach = "sieve" | "loop";

/** In place of an arena position, for a column that the job does not read. */
export const UNREAD = -1;
/** In place of an offset, for a batch that has a selection. */
export const SELECTED = -1;
/** Likewise, for one that has every row but some holes. Its count includes them. */
export const HOLED = -2;
/** In place of a count, for a batch whose rows all passed. */
export const ALL_PASSED = -1;

/** How many numbers describe a batch, before those for its columns. */
export const BATCH_FIELDS = 4;

export interface RoundRequest {
  readonly kind: "round";
  readonly pass: number;
  readonly reach: Reach;
  readonly arenaStart: number;
  /** Shared. Its one element is the number of the next batch that no thread has taken. */
  readonly turn: Int32Array;
  /** For each batch: its count, its offset, the start and end of its list, and each column's position in the arena. */
  readonly batches: Float64Array;
  /** Each batch's selection or holes, one after another. */
  readonly lists: Int32Array;
}

/** A pass is one run of a pipeline. It has a job for each round of batches, and an aggregate's has a last one for its groups. */
export type Request =
  | Readonly<{
      kind: "open";
      pass: number;
      /** The worker keeps compiled pipelines by this. */
      pipeline: number;
      recipe: Uint8Array;
      arguments: Uint8Array;
      keySets: readonly (KeySet | undefined)[];
    }>
  /** Comes before the first round that reaches the loop. */
  | Readonly<{
      kind: "openLoop";
      pass: number;
      recipe: Uint8Array;
      /** By stage. */
      tables: readonly (SharedTable | undefined)[];
      /** Groups that take more are sent back with the round that made them. */
      groupBytes: number;
    }>
  | RoundRequest
  | Readonly<{ kind: "finish" | "close"; pass: number }>;

/** The sieve's work on the batches that a worker took: for each, its number, its count and then those rows. */
export type Sifted = Readonly<{ kind: "sifted"; rows: Int32Array }>;
export interface LoopOutputs {
  /** All that the sink gave. */
  readonly rows: Batch | undefined;
  /** For each batch that a worker took: its number, and how many of the rows came of it. */
  readonly counts: [number, number][];
}

/** Packed `LoopOutputs` for a round, batches of groups for the last job, and an errand's answer. */
export type Looped = Readonly<{ kind: "looped"; packed: Uint8Array }>;
export type Failure = Readonly<{
  kind: "failure";
  packed: Uint8Array | undefined;
  stack: string | undefined;
}>;

/** A worker says once that it is ready, and then answers each job, in order. */
export type Reply = Readonly<{ kind: "ready" }> | Sifted | Looped | Failure;
