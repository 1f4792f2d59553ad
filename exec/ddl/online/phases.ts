// Takes an index through F1's phases. Each is committed to the catalog, so a server that crashed goes on from it.
//
//   loading      Writers ignore the index. It is filled from a snapshot.
//   deleteOnly   Writers remove entries. Those of rows that changed after the snapshot are removed too.
//   writeOnly    Writers add entries as well. Those of rows that changed after the snapshot are backfilled.
//   (none)       Public: queries use it.
//   dropping     Writers still keep it up, for transactions that saw it public.
//
// Invariant: a phase's work starts only when no transaction that knew an earlier phase can still write the table.
import type { IndexDefinition, IndexTransition } from "../../../sql/catalog/definitions.js";
import { ancestorsOf } from "../../../sql/catalog/partitions.js";
import type { SecondaryIndex } from "../../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { DataAccess, TableLockMode } from "../../engine.js";
import { SchemaChangeProgress } from "../../system/tables/progress.js";
import type { Ddl } from "../context.js";
import { explainDuplicate, putIndex, removeIndex, withNewLayout } from "../tables/rewrite.js";
import { Entries, openView } from "./entries.js";
import { load } from "./load.js";
import { backfill, removeStaleEntries } from "./reconcile.js";

/** How often a step is tried again after a node has died or a shard has moved under it. */
const MAX_RETRIES = 10;

const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof SqlError && codes.includes(error.code);

class Transition {
  /** From the beginning of the load, or after a restart from its end. */
  #anchor: DataAccess | undefined;
  /** The view whose entries the load left in the index. */
  #loaded: DataAccess | undefined;

  constructor(
    private readonly ddl: Ddl,
    private readonly oid: number,
    private readonly progress: SchemaChangeProgress,
  ) {}

  /** Undefined once it is public or gone. */
  get #index(): SecondaryIndex | undefined {
    const index = this.ddl.catalog.get(this.oid) as SecondaryIndex | undefined;
    return index?.transition && index;
  }

  /** Unless `isFresh`, a load may have been begun before. */
  *run(isFresh: boolean): Task {
    try {
      for (let index, retries = 0; (index = this.#index); isFresh = false) {
        try {
          yield* this.#step(index, isFresh);
        } catch (error) {
          if (hasCode(error, SqlState.snapshotTooOld)) yield* this.#enter(index, { phase: "loading" });
          else if (!hasCode(error, SqlState.serializationFailure, SqlState.transactionResolutionUnknown))
            throw explainDuplicate(this.ddl, error, this.#replaced(index) ?? index);
          if (++retries > MAX_RETRIES) throw error;
        }
      }
    } finally {
      this.#anchor?.close();
    }
  }

  /** Nothing reads an index that has never been public, so it can go at once. */
  *abandon(): Task {
    const index = this.#index;
    if (!index || index.transition!.phase === "dropping") return;
    removeIndex(this.ddl, index);
    yield* this.ddl.publish();
  }

  *#step(index: SecondaryIndex, isFresh: boolean): Task {
    const { ddl, progress } = this;
    const { phase, loadedAt } = index.transition!;
    if (phase === "loading") return yield* this.#load(isFresh ? index : yield* this.#emptied(index));
    if (phase === "dropping") {
      yield* this.#outwait(index, "exclusive", "waiting for readers before dropping");
      removeIndex(ddl, index);
      return yield* ddl.publish();
    }
    const anchor = (this.#anchor ??= yield* openView(ddl, loadedAt));
    const loaded = this.#loaded ?? anchor;
    const entries = yield* Entries.of(ddl, index, anchor, progress);
    if (phase === "deleteOnly") {
      yield* this.#outwait(index, "share", "delete-only: waiting for writers");
      yield* removeStaleEntries(entries, loaded);
      return yield* this.#enter(index, { phase: "writeOnly" });
    }
    yield* this.#outwait(index, "share", "write-only: waiting for writers");
    yield* backfill(entries, loaded);
    yield* this.#makePublic(index);
  }

  *#emptied(index: SecondaryIndex): Task<SecondaryIndex> {
    const { secondary } = yield* withNewLayout(this.ddl, this.#replaced(index) ?? index);
    yield* this.#enter({ ...index, secondary }, { phase: "loading" });
    return { ...index, secondary };
  }

  *#load(index: SecondaryIndex): Task {
    this.#anchor?.close();
    this.#anchor = yield* openView(this.ddl);
    this.#loaded = yield* load(yield* Entries.of(this.ddl, index, this.#anchor, this.progress));
    yield* this.#enter(index, { phase: "deleteOnly", loadedAt: this.#loaded.timestamp });
  }

  /** A rebuilt index trades its rows for those of the one that it replaces, and is then dropped. */
  *#makePublic(index: SecondaryIndex): Task {
    const replaced = this.#replaced(index);
    if (!replaced) {
      putIndex(this.ddl, { ...index, transition: undefined });
      return yield* this.ddl.publish();
    }
    putIndex(this.ddl, { ...replaced, secondary: index.secondary });
    yield* this.#enter({ ...index, secondary: replaced.secondary }, { phase: "dropping" });
  }

  #replaced({ transition }: IndexDefinition): SecondaryIndex | undefined {
    const { replaces } = transition!;
    return replaces === undefined
      ? undefined
      : (this.ddl.catalog.get(replaces) as SecondaryIndex | undefined);
  }

  #enter(index: IndexDefinition, changes: IndexTransition): Task {
    putIndex(this.ddl, { ...index, transition: { ...index.transition, ...changes } });
    return this.ddl.publish();
  }

  /** Waits for the transactions whose locks on the table conflict with `mode`. Those that come later see the present phase. */
  *#outwait(index: IndexDefinition, mode: TableLockMode, phase: string): Task {
    const { ddl, progress } = this;
    const table = ddl.table(index.table);
    const oids = [table, ...ancestorsOf(ddl.catalog, table)].map(({ oid }) => oid);
    const lockers = yield* ddl.session.transaction.lockersOf(oids, mode);
    progress.begin(phase);
    progress.lockersTotal = lockers.length;
    for (const locker of lockers) {
      progress.currentLocker = locker.processId;
      yield* locker.untilReleased();
      progress.lockersDone++;
    }
  }
}

/**
 * Takes an index that is in some phase to its end. The index, its table and any index that it replaces must be locked.
 * A build that fails is taken out of the catalog, unless `isToBeKept` says otherwise of the error.
 */
export function* finishTransition(
  ddl: Ddl,
  index: IndexDefinition,
  command: string,
  { isFresh, isToBeKept }: { isFresh: boolean; isToBeKept?: (error: unknown) => boolean },
): Task {
  const progress = new SchemaChangeProgress(ddl.session, command, index.table, index.oid);
  const transition = new Transition(ddl, index.oid, progress);
  try {
    yield* transition.run(isFresh);
  } catch (error) {
    if (!isToBeKept?.(error)) yield* transition.abandon();
    throw error;
  } finally {
    progress.end();
  }
}
