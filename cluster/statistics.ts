// The planner's statistics, put together from the summaries that the groups' stores keep.
import type { IndexLayout } from "../sql/catalog/layout.js";
import type { IndexStatistics, Statistics } from "../sql/catalog/statistics.js";
import { FINISHED, type Task } from "../sql/tasks/task.js";
import { combineSummaries } from "../storage/statistics/summary.js";
import type { IndexSummary, WriteOperation } from "../storage/store.js";
import type { GroupLink } from "./calls/router.js";
import { inParallel, unlessUnavailable } from "./concurrency.js";

/** An update changes no count, and seldom much else. */
const UPDATE_WEIGHT = 1 / 64;
/** The groups are asked again when this share of an index's rows has changed, and at least so many. */
const STALE_SHARE = 1 / 8;
const MIN_STALE_ROWS = 32;

/** About how many rows a transaction has changed, by index. */
export class WriteTally {
  readonly rows = new Map<IndexLayout, number>();

  add(index: IndexLayout, operation: WriteOperation, count: number): void {
    this.rows.set(
      index,
      (this.rows.get(index) ?? 0) + (operation === "update" ? count * UPDATE_WEIGHT : count),
    );
  }
}

export interface ClusterStatistics extends Statistics {
  noteCommitted(tally: WriteTally): void;
  refresh(): Task;
}

/** For one group in this process, whose store can simply be asked. */
export class LocalStatistics implements ClusterStatistics {
  readonly #combined = new WeakMap<IndexSummary, IndexStatistics>();

  constructor(private readonly link: GroupLink) {}

  ofIndex(id: number): IndexStatistics | undefined {
    const summary = this.link.leader?.local?.store.summary(id);
    if (!summary) return undefined;
    let statistics = this.#combined.get(summary);
    if (!statistics) this.#combined.set(summary, (statistics = combineSummaries([summary])));
    return statistics;
  }

  noteCommitted(): void {}

  refresh(): Task {
    return FINISHED;
  }
}

export class GatheredStatistics implements ClusterStatistics {
  /** Counts the changes to `byIndex`. */
  version = 0;
  readonly byIndex = new Map<number, IndexStatistics>();
  readonly #changedRows = new Map<number, number>();
  readonly #stale = new Set<number>();
  #hasGatheredAll = false;

  constructor(private readonly links: readonly GroupLink[]) {}

  ofIndex(id: number): IndexStatistics | undefined {
    return this.byIndex.get(id);
  }

  noteCommitted(tally: WriteTally): void {
    for (const [{ id }, rows] of tally.rows) {
      const changed = (this.#changedRows.get(id) ?? 0) + rows;
      const known = this.byIndex.get(id);
      this.#changedRows.set(id, changed);
      if (!known || changed >= Math.max(MIN_STALE_ROWS, known.rows * STALE_SHARE)) this.#stale.add(id);
    }
  }

  /** With a group down it leaves them as they are: a statement may not need that group. */
  refresh(): Task {
    if ((this.#hasGatheredAll && this.#stale.size === 0) || this.links.some((link) => !link.leader))
      return FINISHED;
    return unlessUnavailable(this.#gather(this.#hasGatheredAll ? [...this.#stale] : undefined));
  }

  *#gather(indexIds: readonly number[] | undefined): Task {
    const changedBefore = [...this.#stale].map((id) => [id, this.#changedRows.get(id)!]);
    const replies = yield* inParallel(this.links.map((link) => link.leader!.service.summaries({ indexIds })));
    const summaries = new Map<number, IndexSummary[]>();
    for (const [id, summary] of replies.flat()) summaries.set(id, [...(summaries.get(id) ?? []), summary]);
    for (const [id, parts] of summaries) this.byIndex.set(id, combineSummaries(parts));
    for (const [id, changed] of changedBefore) {
      const since = (this.#changedRows.get(id) ?? 0) - changed;
      this.#changedRows.set(id, Math.max(since, 0));
      if (since < MIN_STALE_ROWS) this.#stale.delete(id);
    }
    this.#hasGatheredAll = true;
    this.version++;
  }
}
