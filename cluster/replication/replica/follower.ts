// Applies a group's log to a replica's store.
import { runTaskAsync } from "../../../sql/tasks/scheduler.js";
import type { ReplicaStore } from "../../../storage/replica/replica-store.js";
import { logIsLost, type GroupLog, type Head, type Piece, type Standing } from "../etcd/group-log.js";
import type { ReplicaLog } from "./replica-log.js";

export interface FollowerOptions {
  readonly source: GroupLog;
  readonly store: ReplicaStore;
  readonly log: ReplicaLog;
  /** Gets the store what it lacks of these blocks. */
  readonly fetchBlocks: (ids: readonly number[]) => Promise<void>;
  readonly signal: AbortSignal;
}

export class Follower {
  /** Undefined while it may serve no read. */
  standing: Standing | undefined;
  /** The last head that it has caught up with. */
  head: Head | undefined;
  #received: number;
  /** Of an entry that is not whole yet. If its leader died first, it never will be. */
  #pieces: Buffer[] = [];

  constructor(private readonly options: FollowerOptions) {
    this.#received = options.log.position;
  }

  async catchUp(head: Head): Promise<void> {
    const { source, signal } = this.options;
    if (head.index < this.#received) {
      // It is only from before this replica's own last writes as leader, unless etcd has been taken back in time.
      if ((await source.readHead(signal)).index < this.#received) throw logIsLost();
      return;
    }
    // The log may now take away rows that the group had by the old map.
    if (head.mapVersion !== this.standing?.mapVersion) this.standing = undefined;
    while (this.#received < head.index)
      for (const piece of await source.read(this.#received + 1, head.index, signal)) await this.#take(piece);
    this.standing = this.head = head;
  }

  async #take({ index, isFirst, isLast, bytes }: Piece): Promise<void> {
    if (isFirst) this.#pieces = [];
    this.#pieces.push(bytes);
    if (isLast) await this.#apply(Buffer.concat(this.#pieces.splice(0)), index);
    this.#received = index;
  }

  async #apply(entry: Buffer, position: number): Promise<void> {
    const { store, log, fetchBlocks, signal } = this.options;
    await runTaskAsync(store.blobs.pace());
    if (store.isBehind) await runTaskAsync(store.waitForRoom());
    signal.throwIfAborted();
    for (let lacking; (lacking = store.replay(entry)).length > 0;) await fetchBlocks(lacking);
    log.position = position;
  }
}
