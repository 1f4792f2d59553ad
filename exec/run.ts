// What the operators of one running plan share. A compiled plan is read-only; all that changes is here.
import type { Plan } from "../planner/plan/plan.js";
import type { Environment } from "../sql/core/environment.js";
import { checkHeap } from "../sql/core/heap.js";
import type { Value } from "../sql/core/value.js";
import type { Batch, Stream } from "../sql/data/batch.js";
import { sliceIsOver } from "../sql/tasks/scheduler.js";
import { pause, Wait, type Task } from "../sql/tasks/task.js";
import type { Threshold } from "../storage/store.js";
import type { Aftermath } from "./dml/aftermath.js";
import type { FragmentCaller, FragmentRun } from "./engine.js";
import type { Profile } from "./profile.js";
import type { StatementContext } from "./session.js";

export type Operator = (run: Run) => Stream;

/** Roughly in rows. The clock is read only after so much work, so a point query never reads it. */
const WORK_BETWEEN_CLOCK_READINGS = 512;
const WORK_PER_STEP = 16;

export class Run {
  /** The values of outer references, by ColumnId. */
  outer: Value[] = [];
  /** On the root. */
  statement: StatementContext | undefined;
  /** On a shard. */
  shard: Pick<FragmentRun, "ranges" | "reader"> | undefined;
  feed: Iterable<Batch | Wait> | undefined;
  /** On a shard, the rows of each Broadcast. */
  broadcast: ReadonlyMap<Plan, Batch> | undefined;
  /** By Scan: what the Top above it still wants. */
  thresholds: Map<Plan, Threshold> | undefined;
  profile: Profile | undefined;
  /** Made by the first write that leaves something to do. */
  aftermath: Aftermath | undefined;
  /** What the command tag reports. */
  affectedRows: number | undefined;
  /** False for a run that no scheduler drives. */
  pauses = true;
  /** It reads rows as they come to exist, so none may be held back until there are more. */
  isLive = false;

  #kept: Map<unknown, unknown> | undefined;
  #work = 0;

  constructor(
    readonly parameters: readonly Value[],
    readonly environment: Environment,
    readonly caller: FragmentCaller,
  ) {}

  /** What outlives one pass over an operator: a CTE's rows, or the result of an uncorrelated subquery. */
  get kept(): Map<unknown, unknown> {
    return (this.#kept ??= new Map());
  }

  /** Accounts for a step over some rows, and tells whether to `pause`. */
  shouldPause(rows: number): boolean {
    this.#work += rows + WORK_PER_STEP;
    if (this.#work < WORK_BETWEEN_CLOCK_READINGS) return false;
    this.#work = 0;
    if (!this.pauses || !sliceIsOver()) return false;
    checkHeap();
    return true;
  }
}

/** Reads a stream to its end. */
export function* consume(stream: Iterable<Batch | Wait>, use: (batch: Batch) => void): Task {
  for (const item of stream) {
    if (item instanceof Wait) yield item;
    else use(item);
  }
}

/** Gives batches that are all at hand, and lets other work run between them. */
export function* inSlices(run: Run, batches: readonly Batch[]): Stream {
  for (const batch of batches) {
    yield batch;
    if (run.shouldPause(batch.count)) yield* pause();
  }
}

export function* hasRows(stream: Stream<unknown>): Task<boolean> {
  for (const item of stream) {
    if (item instanceof Wait) yield item;
    else if (item.count > 0) return true;
  }
  return false;
}
