// The process that clients talk to. It hosts the system group, runs every transaction, and keeps the nodes running.
// Its clock, its disk and its way of starting nodes are given to it.
import type { Engine, KeyDivision, ListedLock, Transaction, TransactionOptions } from "../exec/engine.js";
import type { Catalog } from "../sql/catalog/catalog.js";
import { FIRST_USER_OID } from "../sql/catalog/definitions.js";
import type { IndexLayout } from "../sql/catalog/layout.js";
import type { KeyRange } from "../sql/data/key.js";
import { runTaskAsync } from "../sql/tasks/scheduler.js";
import { wait, type Task } from "../sql/tasks/task.js";
import type { Leader, Router } from "./calls/router.js";
import { TableCache } from "./calls/table-cache.js";
import { Background, inParallel, unlessUnavailable } from "./concurrency.js";
import { DeadlockDetector, type WaitSite } from "./locks/deadlock-detector.js";
import { listLocks } from "./locks/listing.js";
import { LockSpace } from "./locks/lock-space.js";
import { LockWaits } from "./locks/lock-waits.js";
import type { Launcher } from "./nodes/launcher.js";
import { Supervisor } from "./nodes/supervisor.js";
import type { Replication } from "./replication/replication.js";
import { messageOf, Signal, type Runtime } from "./runtime.js";
import { Balancer } from "./shards/balancer.js";
import { Fence } from "./shards/fence.js";
import { Resharder } from "./shards/resharder.js";
import { FIRST_GROUP, ShardMap, type Shard } from "./shards/shard-map.js";
import { divideKeys } from "./shards/surveys.js";
import {
  GatheredStatistics,
  LocalStatistics,
  type ClusterStatistics,
  type WriteTally,
} from "./statistics.js";
import { AdvisoryLockTable, processIdOfSessionOwner } from "./system/advisory-locks.js";
import { CatalogHistory } from "./system/catalog-history.js";
import { Clock } from "./system/clock.js";
import { Counter } from "./system/counter.js";
import { Decisions } from "./system/decisions.js";
import { SequenceCounters } from "./system/sequences.js";
import { SystemLog, type SystemLogOptions } from "./system/system-log.js";
import { ActiveTransactions } from "./transactions/active.js";
import { Coordinator } from "./transactions/commit.js";
import { GatewayTransaction } from "./transactions/transaction.js";

const HOUSEKEEPING_MS = 1000;
const ID_STRIDE = 1024;
const HIDDEN_KEY_STRIDE = 2 ** 28;

export interface GatewayOptions extends SystemLogOptions {
  readonly launcher: Launcher;
  /** Groups are numbered from 1. If there were more in the last run, the others are emptied and stopped. */
  readonly groupCount: number;
  /** Larger shards are split. */
  readonly shardBytes: number;
  readonly replication?: Replication;
  /** Aborting it gives up a start that is waiting for groups. */
  readonly signal?: AbortSignal;
}

export class Gateway implements Engine, Router {
  readonly runtime: Runtime;
  readonly clock: Clock;
  readonly catalogs: CatalogHistory;
  readonly decisions: Decisions;
  readonly sequences: SequenceCounters;
  readonly background: Background;
  readonly objectLocks = new LockSpace();
  readonly lockWaits: LockWaits;
  readonly advisoryLocks: AdvisoryLockTable;
  readonly coordinator = new Coordinator(this);
  readonly fence = new Fence(this);
  readonly resharder: Resharder;
  readonly balancer: Balancer;
  readonly replication: Replication | undefined;
  readonly groups: Supervisor[] = [];
  readonly active = new ActiveTransactions();
  /** How many running transactions have read under range locks. */
  pessimisticReaders = 0;
  shardMap: ShardMap;
  statistics: ClusterStatistics = new GatheredStatistics(this.groups);
  /** Set if there is only one group, so that nothing need be routed. */
  soleGroup: Supervisor | undefined;
  /** Unless the only group is in this process. */
  tableCache: TableCache | undefined;

  readonly #ids: Counter;
  readonly #hiddenKeys: Counter;
  readonly #deadlocks: DeadlockDetector;
  /** At the start, any group may hold the decision that another waits for. False if one cannot start, and so neither can the gateway. */
  readonly #allHeard = new Signal<boolean>();
  #silentGroups = new Set<number>();
  #lastTransaction = 0;

  static async open(options: GatewayOptions): Promise<Gateway> {
    const gateway = new Gateway(options, await SystemLog.open(options));
    const giveUp = (): void => {
      gateway.#allHeard.resolve(false);
      for (const group of gateway.groups) void group.stop();
    };
    options.signal?.addEventListener("abort", giveUp);
    try {
      options.signal?.throwIfAborted();
      await gateway.#start();
    } catch (error) {
      await gateway.close();
      throw error;
    } finally {
      options.signal?.removeEventListener("abort", giveUp);
    }
    return gateway;
  }

  private constructor(
    private readonly options: GatewayOptions,
    readonly log: SystemLog,
  ) {
    const { runtime } = options;
    this.runtime = runtime;
    this.replication = options.replication;
    this.clock = new Clock(runtime, log);
    this.catalogs = new CatalogHistory(log);
    this.decisions = new Decisions(log);
    this.sequences = new SequenceCounters(log);
    const version = log.get<number>("setting", "mapVersion") ?? 0;
    this.shardMap = ShardMap.EMPTY.apply({ version, keyspaces: log.list<Shard[]>("shards") });
    this.background = new Background(runtime, (error) =>
      options.log(`background work failed: ${messageOf(error)}`),
    );
    this.lockWaits = new LockWaits(runtime, () => this.#lookForDeadlocks());
    this.advisoryLocks = new AdvisoryLockTable(this.lockWaits);
    this.resharder = new Resharder(this);
    this.balancer = new Balancer(this, options.shardBytes);
    this.#ids = new Counter(log, "id", FIRST_USER_OID, ID_STRIDE);
    this.#hiddenKeys = new Counter(log, "hiddenKey", 1, HIDDEN_KEY_STRIDE);
    this.#deadlocks = new DeadlockDetector(
      () => this.#waitSites(),
      (owner) => this.#transactionOwning(owner),
    );
  }

  get catalog(): Catalog {
    return this.catalogs.latest;
  }

  get nodeCount(): number {
    return this.statistics instanceof LocalStatistics ? 0 : this.groups.length;
  }

  get versionRetentionMicros(): number {
    return this.clock.retentionMicros;
  }

  setVersionRetention(micros: number): Task {
    return this.clock.setRetention(micros);
  }

  refreshStatistics(): Task {
    return this.statistics.refresh();
  }

  begin(options: TransactionOptions): Transaction {
    return new GatewayTransaction(this, ++this.#lastTransaction, options);
  }

  *allocateId(): Task<number> {
    yield* this.#ids.reserve();
    return this.#ids.take(1);
  }

  allocateHiddenKeys(count: number): number {
    return this.#hiddenKeys.take(count);
  }

  /** For a root to give out. */
  *leaseHiddenKeys(count: number): Task<number> {
    yield* this.#hiddenKeys.reserve(count);
    return this.#hiddenKeys.take(count);
  }

  divideKeys(index: IndexLayout, ranges: readonly KeyRange[], division: KeyDivision): Task<KeyRange[]> {
    return divideKeys(this, index, ranges, division);
  }

  listLocks(): Task<ListedLock[]> {
    return listLocks(this);
  }

  /** For a cluster that is being restored: it repeats none of the other's timestamps, ids or hidden keys. */
  *continueFrom(other: { timestamp: number; nextId: number; nextHiddenKey: number }): Task {
    yield* this.clock.publish(other.timestamp);
    yield* this.#ids.skipTo(other.nextId);
    yield* this.#hiddenKeys.skipTo(other.nextHiddenKey);
  }

  linkTo(group: number): Supervisor {
    return this.groups[group - FIRST_GROUP];
  }

  /** For a node that has joined a running cluster. */
  *addGroup(): Task {
    const group = this.#supervisorOf(FIRST_GROUP + this.groups.length);
    this.groups.push(group);
    yield* wait(group.start());
    yield* this.log.write([["setting", "groupCount", group.id]]);
  }

  noteCommitted(tally: WriteTally): void {
    this.statistics.noteCommitted(tally);
    this.balancer.noteCommitted(tally);
  }

  async close(): Promise<void> {
    const stopping = this.background.stop();
    await Promise.all(this.groups.map((group) => group.stop()));
    await stopping;
    // If this cannot be written, the sequences only skip some values.
    await runTaskAsync(this.log.write(this.sequences.exactPositions())).catch(() => undefined);
    await this.log.close();
  }

  async #start(): Promise<void> {
    const { groupCount } = this.options;
    const countBefore = this.#knownGroups();
    for (let id = FIRST_GROUP; id <= Math.max(groupCount, countBefore); id++)
      this.groups.push(this.#supervisorOf(id));
    this.#silentGroups = new Set(this.groups.map(({ id }) => id));
    const starts = await Promise.allSettled(
      this.groups.map((group) =>
        group.start().catch((error: unknown) => {
          this.#allHeard.resolve(false);
          throw error;
        }),
      ),
    );
    for (const start of starts) if (start.status === "rejected") throw start.reason;
    this.options.signal?.throwIfAborted();

    // Reads will be served at this timestamp, so the next run must start above it even if the wall clock steps back.
    const firstSnapshot = this.clock.next();
    await runTaskAsync(this.decisions.beginRun(firstSnapshot));
    this.clock.acknowledge(firstSnapshot);

    await runTaskAsync(this.#hiddenKeys.reserve());
    if (countBefore > groupCount) await runTaskAsync(this.balancer.drainGroupsAbove(groupCount));
    if (countBefore !== groupCount) await this.log.append([["setting", "groupCount", groupCount]]);
    await Promise.all(this.groups.splice(groupCount).map((group) => group.stop()));

    if (groupCount === 1 && !this.replication) this.soleGroup = this.groups[0];
    if (this.soleGroup?.leader?.local) this.statistics = new LocalStatistics(this.soleGroup);
    else this.tableCache = new TableCache(this.clock.last);
    this.background.repeat(HOUSEKEEPING_MS, () => this.clock.keepSnapshotRecent());
    this.background.repeat(HOUSEKEEPING_MS, () => this.#collectGarbage());
    this.background.repeat(HOUSEKEEPING_MS, () => this.resharder.sweep(this.clock.horizon));
    this.background.repeat(HOUSEKEEPING_MS, () => this.balancer.round());
  }

  #knownGroups(): number {
    return this.log.get<number>("setting", "groupCount") ?? 0;
  }

  #supervisorOf(id: number): Supervisor {
    const { runtime, launcher, log } = this.options;
    const context = {
      id,
      linkToPeer: (peer: number) => this.linkTo(peer),
      onLongWait: () => this.#lookForDeadlocks(),
    };
    return new Supervisor({
      context,
      runtime,
      launcher,
      log,
      isReplicated: this.replication !== undefined,
      recover: (leader) => this.#recover(id, leader),
    });
  }

  /** The floor starts above all that the group's last leader could have served. */
  *#recover(group: number, { service }: Leader): Task {
    const { inDoubt, outcomes, lastTimestamp } = yield* service.start({
      shardMap: this.shardMap.whole(),
      floor: this.clock.last,
      knownGroups: this.#knownGroups(),
    });
    this.decisions.learn(group, outcomes);
    this.#silentGroups.delete(group);
    if (this.#silentGroups.size === 0) this.#allHeard.resolve(true);
    if (!(yield* wait(this.#allHeard.promise))) return;
    yield* inParallel(inDoubt.map((transaction) => this.#finish(service, transaction)));
    this.clock.acknowledge(lastTimestamp);
  }

  *#finish(service: Leader["service"], transaction: number): Task {
    yield* service.finish({ transaction, timestamp: yield* this.decisions.outcomeOf(transaction) });
  }

  *#collectGarbage(): Task {
    let oldestInUse = this.resharder.oldestTimestampInUse;
    for (const { oldestTimestamp } of this.active.values())
      oldestInUse = Math.min(oldestInUse, oldestTimestamp);
    const request = {
      horizon: this.clock.advanceHorizon(oldestInUse),
      holds: this.catalogs.streams.advance(this.clock.snapshot),
      snapshot: this.clock.snapshot,
      lastTransaction: this.#lastTransaction,
      active: this.active.values().map(({ id }) => id),
    };
    const leaders = this.groups.flatMap((group) => group.leader ?? []);
    yield* inParallel(leaders.map(({ service }) => unlessUnavailable(service.collectGarbage(request))));
  }

  #lookForDeadlocks(): void {
    this.background.start(this.#deadlocks.detect());
  }

  #waitSites(): WaitSite[] {
    return [this.lockWaits, ...this.groups.flatMap((group) => group.leader?.service ?? [])];
  }

  #transactionOwning(owner: number): GatewayTransaction | undefined {
    if (owner >= 0) return this.active.get(owner);
    const running = this.active.values().filter(({ state }) => state === "running");
    return running.findLast(({ processId }) => processId === processIdOfSessionOwner(owner));
  }
}
