// The catalog at every retained timestamp. The log holds the oldest version's objects, and the changes of each later one.
//
// Invariant: a version is logged in the record that decides its transaction, so it commits exactly when that
// transaction's rows do. Versions commit one at a time, and a snapshot above one that is under way waits for it.
import { Catalog, type CatalogChange } from "../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { layoutOf } from "../../sql/catalog/tables.js";
import type { Task } from "../../sql/tasks/task.js";
import { Mutex } from "../concurrency.js";
import { Signal } from "../runtime.js";
import { StreamRetention } from "../streams/retention.js";
import type { EntryChange, SystemLog } from "./system-log.js";

export type StoredIndex = Pick<IndexLayout, "id" | "keyspace">;

export interface CatalogDelta {
  readonly changes: readonly CatalogChange[];
  /** What no object has any longer. Older snapshots may still read it. */
  readonly retiredIndexes: readonly StoredIndex[];
  readonly retiredCounters: readonly number[];
}

interface Version extends CatalogDelta {
  readonly timestamp: number;
  readonly catalog: Catalog;
}

const counterOf = (object: CatalogObject | undefined): number | undefined =>
  object?.kind === "sequence" ? object.counterId : undefined;

/** From all the changes that a transaction made to `before`, in order. */
function deltaOf(before: Catalog, steps: readonly CatalogChange[]): CatalogDelta {
  const changes = [...new Map(steps.map((change) => [change.oid, change])).values()];
  const everSeen = steps.flatMap(({ oid, object }) => [before.get(oid), object]);
  const indexes = new Map(
    everSeen.flatMap((object) => layoutOf(object) ?? []).map((index) => [index.id, index]),
  );
  const counters = new Set(everSeen.flatMap((object) => counterOf(object) ?? []));
  for (const { object } of changes) {
    indexes.delete(layoutOf(object)?.id ?? 0);
    counters.delete(counterOf(object) ?? 0);
  }
  const retiredIndexes = [...indexes.values()].map(({ id, keyspace }) => ({ id, keyspace }));
  return { changes, retiredIndexes, retiredCounters: [...counters] };
}

export class CatalogHistory {
  latest: Catalog;
  readonly streams: StreamRetention;
  #latestTimestamp = 0;
  #oldest: Catalog;
  readonly #versions: Version[] = [];
  readonly #committing = new Mutex();
  #underWay: { readonly above: number; readonly delta: CatalogDelta; readonly ended: Signal } | undefined;

  constructor(private readonly log: SystemLog) {
    this.streams = new StreamRetention(log);
    const objects = log.list<CatalogObject>("object").map(([oid, object]) => ({ oid, object }));
    this.latest = this.#oldest = Catalog.EMPTY.apply(objects);
    for (const [timestamp, delta] of log.list<CatalogDelta>("version")) this.#add(timestamp, delta);
  }

  /** What to wait for before asking `at` for this timestamp, if anything. */
  obstacleAt(timestamp: number): Promise<void> | undefined {
    return this.#underWay && timestamp > this.#underWay.above ? this.#underWay.ended.promise : undefined;
  }

  at(timestamp: number): Catalog {
    if (timestamp >= this.#latestTimestamp) return this.latest;
    return this.#versions.findLast((version) => version.timestamp <= timestamp)?.catalog ?? this.#oldest;
  }

  /** What was committed above `after`, which must not be below the horizon, and up to `through`. */
  changesBetween(after: number, through: number): Pick<Version, "timestamp" | "changes">[] {
    return this.#versions
      .filter(({ timestamp }) => timestamp > after && timestamp <= through)
      .map(({ timestamp, changes }) => ({ timestamp, changes }));
  }

  /** The ids of the indexes that others have retired above a timestamp, or may be retiring now. */
  retiredSince(timestamp: number, own?: CatalogDelta): number[] {
    if (timestamp >= this.#latestTimestamp && !this.#underWay) return [];
    const lastSeen = this.#versions.findLastIndex((version) => version.timestamp <= timestamp);
    const deltas: CatalogDelta[] = this.#versions.slice(lastSeen + 1);
    if (this.#underWay && this.#underWay.delta !== own) deltas.push(this.#underWay.delta);
    return deltas.flatMap((delta) => delta.retiredIndexes.map(({ id }) => id));
  }

  /** Every index that may have rows: the latest catalog's, and the retired ones not yet dropped. */
  storedIndexes(): StoredIndex[] {
    const current = [...this.latest.objects()].flatMap((object) => layoutOf(object) ?? []);
    return [
      ...current,
      ...this.streams.keptIndexes,
      ...this.#versions.flatMap((version) => version.retiredIndexes),
    ];
  }

  /**
   * `decide` commits the transaction, with the delta in its decision, and gives its timestamp.
   * `lastTimestamp` gives one below any that it may choose.
   */
  commit(
    steps: readonly CatalogChange[],
    lastTimestamp: () => number,
    decide: (delta: CatalogDelta) => Task<number>,
  ): Task<number> {
    return this.#committing.run(this.#commit(steps, lastTimestamp, decide));
  }

  /** The versions that no snapshot at the horizon or above tells apart from the one after. */
  expiredBy(horizon: number): readonly CatalogDelta[] {
    return this.#versions.filter((version) => version.timestamp <= horizon);
  }

  /** Folds those versions into the oldest. The rows of `deleted` are gone, and other retired indexes are kept for streams. */
  *fold(horizon: number, deleted: readonly StoredIndex[], alongside: readonly EntryChange[]): Task {
    const expired = this.#versions.filter((version) => version.timestamp <= horizon);
    const folded = expired.flatMap(({ timestamp, changes }): EntryChange[] => [
      ["version", timestamp, undefined],
      ...changes.map(({ oid, object }): EntryChange => ["object", oid, object]),
    ]);
    const retired = expired.flatMap((version) => version.retiredIndexes);
    const { entries, onSaved } = this.streams.toSave(retired, deleted);
    yield* this.log.write([...folded, ...entries, ...alongside, ["setting", "catalogHorizon", horizon]]);
    onSaved();
    this.#versions.splice(0, expired.length);
    this.#oldest = expired.at(-1)?.catalog ?? this.#oldest;
  }

  *#commit(
    steps: readonly CatalogChange[],
    lastTimestamp: () => number,
    decide: (delta: CatalogDelta) => Task<number>,
  ): Task<number> {
    const delta = deltaOf(this.latest, steps);
    const ended = new Signal();
    this.#underWay = { above: lastTimestamp(), delta, ended };
    try {
      const timestamp = yield* decide(delta);
      this.#add(timestamp, delta);
      return timestamp;
    } finally {
      this.#underWay = undefined;
      ended.resolve();
    }
  }

  #add(timestamp: number, delta: CatalogDelta): void {
    const before = this.latest;
    this.latest = before.apply(delta.changes);
    const changedOids = delta.changes.map(({ oid }) => oid);
    this.streams.noteStep({ timestamp, before, after: this.latest, changedOids });
    this.#latestTimestamp = timestamp;
    this.#versions.push({ ...delta, timestamp, catalog: this.latest });
  }
}
