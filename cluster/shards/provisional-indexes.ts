// Indexes whose rows are committed before any catalog has them, while they are built online.
//
// Invariant: such an index is named in the system log before it has a row. So its rows move with their shards,
// and they are deleted if the transaction that was to publish it ends without doing so, or dies with the server.
import type { Task } from "../../sql/tasks/task.js";
import type { StoredIndex } from "../system/catalog-history.js";
import type { SystemLog } from "../system/system-log.js";
import type { GatewayTransaction } from "../transactions/transaction.js";

export class ProvisionalIndexes {
  /** With the transaction that is building it, if that began in this run. */
  readonly #builders: Map<StoredIndex, GatewayTransaction | undefined>;

  constructor(private readonly log: SystemLog) {
    this.#builders = new Map(
      log.list<number>("provisional").map(([id, keyspace]) => [{ id, keyspace }, undefined]),
    );
  }

  all(): StoredIndex[] {
    return [...this.#builders.keys()];
  }

  /** Those that are now either in the catalog or abandoned. */
  settled(): StoredIndex[] {
    return this.all().filter((index) => (this.#builders.get(index)?.state ?? "ended") === "ended");
  }

  *add({ id, keyspace }: StoredIndex, builder: GatewayTransaction): Task {
    this.#builders.set({ id, keyspace }, builder);
    yield* this.log.write([["provisional", id, keyspace]]);
  }

  *forget(indexes: readonly StoredIndex[]): Task {
    yield* this.log.write(indexes.map(({ id }) => ["provisional", id, undefined]));
    for (const index of indexes) this.#builders.delete(index);
  }
}
