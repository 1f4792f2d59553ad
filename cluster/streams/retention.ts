// Keeps what the change streams may still be asked for: their histories, old versions, and the indexes of past eras.
//
// Invariant: a history is in the system log by the time that a version of the catalog which changed it leaves the log.
// So a restart gets it back from its entry and the later versions.
import type { StoredIndex } from "../system/catalog-history.js";
import type { EntryChange, SystemLog } from "../system/system-log.js";
import {
  historyAbove,
  historyAfter,
  newHistory,
  oldestTimestampOf,
  type CatalogStep,
  type StreamHistory,
} from "./history.js";

/** A statement that has yet to read a stream's changes above `after`. */
export interface StreamPosition {
  readonly streamOid: number;
  readonly after: number;
}

export class StreamRetention {
  readonly readers = new Set<StreamPosition>();
  readonly #histories: Map<number, StreamHistory>;
  #saved: ReadonlyMap<number, StreamHistory>;

  constructor(private readonly log: SystemLog) {
    this.#saved = new Map(log.list<StreamHistory>("stream"));
    this.#histories = new Map(this.#saved);
  }

  historyOf(streamOid: number): StreamHistory | undefined {
    return this.#histories.get(streamOid);
  }

  /** Those that no version of the catalog has any longer, and that were kept for a stream. */
  get keptIndexes(): StoredIndex[] {
    return this.log.get<StoredIndex[]>("setting", "keptIndexes") ?? [];
  }

  get hasIndexesToDrop(): boolean {
    return this.unwantedAmong([]).length > 0;
  }

  /** Takes each version of the catalog, in order. */
  noteStep(step: CatalogStep): void {
    const { timestamp, after, changedOids } = step;
    for (const oid of changedOids) {
      const object = after.get(oid);
      if (!object) this.#histories.delete(oid);
      else if (object.kind === "change stream" && !this.#histories.has(oid))
        this.#histories.set(oid, newHistory(object, timestamp));
    }
    for (const [oid, history] of this.#histories)
      if (history.asOf < timestamp) this.#histories.set(oid, historyAfter(history, step));
  }

  /**
   * Forgets what has expired, and gives the horizon of each index that a stream still needs.
   * `now` must never go back, even across a restart.
   */
  advance(now: number): Map<number, number> {
    const holds = new Map<number, number>();
    for (const [oid, whole] of this.#histories) {
      let horizon = oldestTimestampOf(whole, now) - 1;
      for (const { streamOid, after } of this.readers)
        if (streamOid === oid) horizon = Math.min(horizon, after);
      const history = historyAbove(whole, horizon);
      this.#histories.set(oid, history);
      for (const { layout, after } of history.eras)
        holds.set(layout.id, Math.min(holds.get(layout.id) ?? Infinity, Math.max(horizon, after)));
    }
    return holds;
  }

  /** Of these and the kept ones, the indexes whose rows can be deleted. */
  unwantedAmong(retired: readonly StoredIndex[]): StoredIndex[] {
    const candidates = [...this.keptIndexes, ...retired];
    if (candidates.length === 0) return [];
    const eras = [...this.#histories.values()].flatMap((history) => history.eras);
    const wanted = new Set(eras.map(({ layout }) => layout.id));
    return candidates.filter(({ id }) => !wanted.has(id));
  }

  /** For the record in which the versions that retired `retired` leave the log. Call `onSaved` once it is durable. */
  toSave(
    retired: readonly StoredIndex[],
    deleted: readonly StoredIndex[],
  ): { readonly entries: EntryChange[]; readonly onSaved: () => void } {
    const histories = new Map(this.#histories);
    const entries = [...new Set([...histories.keys(), ...this.#saved.keys()])]
      .filter((oid) => histories.get(oid) !== this.#saved.get(oid))
      .map((oid): EntryChange => ["stream", oid, histories.get(oid)]);
    const deletedIds = new Set(deleted.map(({ id }) => id));
    const kept = [...this.keptIndexes, ...retired].filter(({ id }) => !deletedIds.has(id));
    entries.push(["setting", "keptIndexes", kept.length > 0 ? kept : undefined]);
    return { entries, onSaved: () => (this.#saved = histories) };
  }
}
