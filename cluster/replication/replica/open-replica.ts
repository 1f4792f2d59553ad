// A replica from the opening of its store to the closing. It follows the log, and may then lead for one term.
//
// Invariant: a store is never used again after a term, since it may have applied records that the log never got.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { SqlError } from "../../../sql/core/errors.js";
import { runTaskAsync } from "../../../sql/tasks/scheduler.js";
import { openLevelDisk } from "../../../storage/disk/level-disk.js";
import { WITNESS_FILE } from "../../../storage/disk/witness-file.js";
import { ReplicaStore } from "../../../storage/replica/replica-store.js";
import { unlessUnavailable } from "../../concurrency.js";
import { Unavailable } from "../../errors.js";
import { Signal } from "../../runtime.js";
import { logIsLost, LogTruncated, type Standing } from "../etcd/group-log.js";
import { isSound, type ReplicaRole } from "../status.js";
import { pullBlocks, shareBlocks } from "./blocks.js";
import { isTimeToClaim } from "./candidacy.js";
import { Follower } from "./follower.js";
import type { ReplicaHost } from "./host.js";
import { Leadership } from "./leadership.js";
import { Readers } from "./readers.js";
import { ReplicaLog } from "./replica-log.js";
import { Term } from "./term.js";

const UPKEEP_MS = 1000;
/** Bounds what a replica that is opened again has to apply. */
const CHECKPOINT_MS = 15_000;
const CHECKPOINTS_PER_CAPACITY = 8;
/** A bulk write that has not committed this long after its blocks came never will, or they are fetched again. */
const AWAITED_BLOBS_MS = 300_000;

export class OpenReplica {
  store!: ReplicaStore;
  readers!: Readers;
  leadership: Leadership | undefined;
  /** Resolves when it has become the leader. */
  readonly leading = new Signal();
  readonly log: ReplicaLog;
  #follower!: Follower;
  readonly #ended = new AbortController();

  private constructor(
    private readonly host: ReplicaHost,
    readonly id: number,
  ) {
    this.log = new ReplicaLog({
      capacity: () => host.registry.capacityOf(id),
      share: (blockIds) => shareBlocks(host, id, blockIds, this.signal),
    });
  }

  static async open(
    host: ReplicaHost,
    id: number,
    onDamage: (error: SqlError) => void,
  ): Promise<OpenReplica> {
    const replica = new OpenReplica(host, id);
    const { log, signal } = replica;
    const disk = await openLevelDisk(host.directoryOf(id));
    const onFailure = (error: Error): void => replica.end(error);
    const store = await ReplicaStore.open(
      { disk, memoryBytes: host.memoryBytesOf(id), onFailure, onDamage },
      log,
    );
    const fetchBlocks = (ids: readonly number[]): Promise<void> => replica.#fetchBlocks(ids);
    replica.store = store;
    replica.readers = new Readers(replica);
    replica.#follower = new Follower({ source: host.registry.logOf(id), store, log, fetchBlocks, signal });
    return replica;
  }

  /** Aborted when it ends, before anyone who waits for a commit is told. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get role(): ReplicaRole {
    if (this.leadership) return "leader";
    return this.#follower.head ? "follower" : "catching up";
  }

  get standing(): Standing | undefined {
    return this.leadership ? this.leadership.term.head : this.#follower.standing;
  }

  get applied(): number {
    return this.leadership?.term.head.index ?? this.log.position;
  }

  /** Gives why it has ended, once its store is closed. */
  async run(): Promise<Error> {
    const stop = (error: unknown): void => this.end(error as Error);
    await Promise.all([this.#followAndLead().catch(stop), this.#keepUp().catch(stop)]);
    await this.readers.endAll();
    await this.store.close().catch(() => undefined);
    return this.signal.reason as Error;
  }

  /** Lets another replica take over at once, if it leads. */
  async retire(successor?: number): Promise<void> {
    void this.leadership?.endTenure();
    await this.leadership?.term.resign(successor);
    this.end(new Unavailable(`the replica of group ${this.id} has been closed`));
  }

  end(reason: Error): void {
    if (this.signal.aborted) return;
    void this.leadership?.endTenure();
    void this.readers?.endAll();
    this.#ended.abort(reason);
    this.leadership?.term.abort(reason);
  }

  async #followAndLead(): Promise<void> {
    const { host, id, signal } = this;
    for (; ; await host.registry.next(signal)) {
      const seen = host.registry.heads.get(id);
      if (!seen) {
        await this.#createLog();
        continue;
      }
      const { role } = this;
      await this.#follower.catchUp(seen.value);
      if (this.role !== role) host.announce();
      if (this.#follower.head !== seen.value || !isTimeToClaim(host, id, seen)) continue;
      const termHost = {
        node: host.node,
        owner: host.owner,
        standing: () => this.leadership?.group?.standing(),
        onEnd: (reason: Error) => this.end(reason),
      };
      const term = await Term.claim(host.registry.logOf(id), seen.value, termHost, signal);
      if (term) return this.#lead(term);
    }
  }

  async #createLog(): Promise<void> {
    const { registry, node } = this.host;
    const { start } = registry.layout!.groups[this.id];
    if (this.log.position > start) throw logIsLost();
    await registry.logOf(this.id).create(node, start, this.signal);
  }

  #lead(term: Term): void {
    const { host, id, store } = this;
    this.log.term = term;
    store.lead(term.head.epoch);
    this.leadership = new Leadership({ host, id, store, term, endReads: () => this.readers.endAll() });
    host.announce();
    this.leading.resolve();
  }

  /** A replica that has folded the blocks has them no longer, and only a copy of its store will do. */
  async #fetchBlocks(ids: readonly number[]): Promise<void> {
    const { host, id, store } = this;
    const others = host.registry.nodesOf(id).filter((node) => node !== host.node);
    for (; ; await host.registry.next(this.signal)) {
      for (const node of others)
        if (await runTaskAsync(unlessUnavailable(pullBlocks(store, id, host.peers.serviceOf(node), ids))))
          return;
      const hasMovedOn = others
        .map((node) => host.registry.liveReplica(id, node))
        .some((replica) => isSound(replica) && replica!.saved > this.log.position);
      if (hasMovedOn) throw new LogTruncated("no replica has the blocks of a bulk write any longer");
    }
  }

  async #keepUp(): Promise<void> {
    const { host, id, store, log, signal } = this;
    let savedAt = performance.now();
    for (;;) {
      await delay(UPKEEP_MS, undefined, { signal });
      // LevelDB would go on writing to files that have been deleted.
      if (!existsSync(join(host.directoryOf(id), WITNESS_FILE)))
        throw new Error("its folder has been deleted");
      const now = performance.now();
      const isLong = store.unsavedBytes > host.registry.capacityOf(id) / CHECKPOINTS_PER_CAPACITY;
      if (this.applied > log.saved && (isLong || log.isFull || now - savedAt > CHECKPOINT_MS)) {
        savedAt = now;
        store.saveSoon();
      }
      if (now - store.blobsAddedAt > AWAITED_BLOBS_MS) store.forgetAwaitedBlobs();
      await this.leadership?.truncate(log.saved);
    }
  }
}
