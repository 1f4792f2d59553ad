// What the main thread and a worker say to each other. Whatever holds SQL values or plans is packed.
import type { Column, Expr } from "../../planner/plan/expr.js";
import type { Aggregate, Assignment } from "../../planner/plan/plan.js";
import type { Environment } from "../../sql/core/environment.js";
import type { Value } from "../../sql/core/value.js";
import type { JoinTableContents } from "../join/join-table.js";
import type { Probe } from "../join/probe.js";

/** A stage or a sink as plain data, from which a worker makes its own. */
export type StageRecipe =
  | Readonly<{ kind: "sieve"; conjuncts: readonly Expr[] }>
  | Readonly<{ kind: "filter"; predicate: Expr }>
  | Readonly<{ kind: "project"; assignments: readonly Assignment[] }>
  | Readonly<{ kind: "probe"; probe: Omit<Probe, "build"> }>;

export type SinkRecipe =
  | Readonly<{ kind: "output"; outputs: readonly Expr[] }>
  /** Gives only which rows passed the sieve. */
  | Readonly<{ kind: "selection" }>
  | Readonly<{ kind: "aggregate"; plan: Omit<Aggregate, "input"> }>;

export interface PipelineRecipe {
  readonly columns: readonly Column[];
  readonly stages: readonly StageRecipe[];
  readonly sink: SinkRecipe;
}

export interface PassArguments {
  readonly parameters: readonly Value[];
  readonly outer: Value[];
  readonly environment: Environment;
}

/** A pass is one run of a pipeline. It has a job for each few batches, and an aggregate's has a last one for its groups. */
export type Request =
  | Readonly<{
      kind: "open";
      pass: number;
      /** The worker keeps compiled pipelines by this. */
      pipeline: number;
      recipe: Uint8Array;
      arguments: Uint8Array;
      /** By stage. */
      tables: readonly (JoinTableContents | undefined)[];
    }>
  | Readonly<{
      kind: "run";
      pass: number;
      arenaStart: number;
      /** For each batch: its count, its offset (-1 if it has a selection), and each column's position in the arena. */
      batches: readonly number[];
      /** One after another. */
      selections: Int32Array;
    }>
  | Readonly<{ kind: "finish" | "close"; pass: number }>;

/** A worker says once that it is ready, and then answers each job, in order. */
export type Reply =
  | Readonly<{ kind: "ready" }>
  | Readonly<{ kind: "batches"; packed: Uint8Array }>
  | Readonly<{ kind: "failure"; packed: Uint8Array | undefined; stack: string | undefined }>;
