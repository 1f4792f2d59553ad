// The `Engine` of a node that has clients. It plans and runs their queries, and reads snapshots straight from replicas.
// Timestamps, locks, writes and commits are the gateway's, on whichever node that is.
//
// Invariant: all that the gateway holds for this node ends with the link between them. A transaction that has only
// read from replicas goes on over the next link; any other fails.
import type {
  Engine,
  KeyDivision,
  ListedLock,
  Sequences,
  Transaction,
  TransactionOptions,
} from "../../exec/engine.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { IndexStatistics, Statistics } from "../../sql/catalog/statistics.js";
import { SqlError, SqlState, unreachable } from "../../sql/core/errors.js";
import type { KeyRange } from "../../sql/data/key.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import type { GroupLink, Router } from "../calls/router.js";
import { Unavailable } from "../errors.js";
import type { Member } from "../replication/member.js";
import { ReplicaReads } from "../replication/replica-reads.js";
import { Signal, sleep, systemRuntime } from "../runtime.js";
import { ShardMap } from "../shards/shard-map.js";
import { SYSTEM_GROUP } from "../system/system-log.js";
import { GatewayLink } from "./gateway-link.js";
import { HiddenKeys } from "./hidden-keys.js";
import type { RootNotice } from "./protocol.js";
import { RemoteAdvisoryLocks } from "./remote-advisory-locks.js";
import { RemoteTransaction } from "./remote-transaction.js";
import type { RootService } from "./root-service.js";

const PATIENCE_MS = 60_000;
const POLL_MS = 100;

/** How a node's sessions hear of the other nodes'. */
export interface Neighbourhood {
  /** A link has opened, and the others know nothing of this node's sessions. */
  onLinked(): void;
  /** It has closed. The gateway drops what these sessions held, and messages are missed until the next. */
  onUnlinked(lockHolders: ReadonlySet<number>): void;
  /** Without a message, that node has lost its link. */
  onMessage(from: number, message: unknown): void;
}

export class RootEngine implements Engine, Router {
  readonly runtime = systemRuntime;
  readonly outlivesGateway = true;
  readonly replicas: ReplicaReads;
  readonly advisoryLocks = new RemoteAdvisoryLocks(this);
  catalog = Catalog.EMPTY;
  shardMap = ShardMap.EMPTY;
  versionRetentionMicros = 0;
  neighbourhood: Neighbourhood | undefined;
  /** Undefined while there is no gateway, or it cannot be reached. */
  link: GatewayLink | undefined;

  readonly #statistics = new Map<number, IndexStatistics>();
  readonly #hiddenKeys = new HiddenKeys();
  readonly #closing = new AbortController();
  #linked = new Signal();
  #lastTransaction = 0;

  readonly statistics: Statistics = { ofIndex: (id) => this.#statistics.get(id) };
  readonly sequences: Sequences = {
    next: (sequence) => this.#insist((service) => service.nextValue({ sequence })),
    set: (sequence, value, isCalled) =>
      this.#insist((service) => service.setValue({ sequence, value, isCalled })),
    state: (sequence) => this.#insist((service) => service.sequenceState({ sequence })),
  };

  constructor(readonly member: Member) {
    this.replicas = new ReplicaReads(member);
    this.#keepLinked().catch((error: unknown) => {
      if (!this.#closing.signal.aborted) throw error;
    });
  }

  get nodeCount(): number {
    return this.member.registry.layout!.groups.length - 1;
  }

  /** The error for a client, while the node has taken itself out of service. */
  get refusal(): SqlError | undefined {
    const { node, trouble } = this.member;
    if (!trouble) return undefined;
    return new SqlError(SqlState.cannotConnectNow, `node ${node} has stopped serving: ${trouble}`, {
      hint: "Connect to another node.",
    });
  }

  /** They come with each statement's timestamp. */
  refreshStatistics(): Task {
    return FINISHED;
  }

  begin(options: TransactionOptions): Transaction {
    return new RemoteTransaction(this, ++this.#lastTransaction, options);
  }

  allocateId(): Task<number> {
    return this.#insist((service) => service.allocateId());
  }

  allocateHiddenKeys(count: number): number {
    const first = this.#hiddenKeys.take(count);
    this.link?.send(this.#hiddenKeys.refill(this.link.service));
    return first;
  }

  divideKeys(index: IndexLayout, ranges: readonly KeyRange[], division: KeyDivision): Task<KeyRange[]> {
    return this.#insist((service) => service.divideKeys({ index, ranges, division }));
  }

  setVersionRetention(micros: number): Task {
    return this.#insist((service) => service.setVersionRetention({ micros }));
  }

  listLocks(): Task<ListedLock[]> {
    return this.#insist((service) => service.listLocks());
  }

  /** Only replicas are called from here, so a link is no more than its group's id. */
  linkTo(id: number): GroupLink {
    return {
      id,
      leader: undefined,
      reach() {
        throw new Error("a root called a group's leader");
      },
    };
  }

  /** To the other nodes' `neighbourhood`, in the same order for all. It is lost if there is no link. */
  broadcast(message: unknown): void {
    this.link?.send(this.link.service.broadcast({ message }));
  }

  *reachGateway(): Task<GatewayLink> {
    for (const deadline = performance.now() + PATIENCE_MS; !this.link?.isOpen;) {
      if (this.#closing.signal.aborted)
        throw new SqlError(SqlState.adminShutdown, "the server is shutting down");
      if (this.refusal) throw this.refusal;
      if (performance.now() > deadline) {
        throw new SqlError(SqlState.systemError, "the cluster has had no gateway for too long", {
          hint: "It needs etcd, and a replica of every group. See the nodes' logs.",
        });
      }
      yield* sleep(this.runtime, POLL_MS, this.#linked.promise);
    }
    return this.link;
  }

  /** For a node that is starting, which waits for the others as long as it takes. */
  async untilLinked(signal: AbortSignal | undefined): Promise<void> {
    while (!this.link) {
      signal?.throwIfAborted();
      await runTaskAsync(sleep(this.runtime, POLL_MS, this.#linked.promise));
    }
  }

  close(): void {
    this.#closing.abort();
    this.link?.close();
  }

  /** For a request that is safe to repeat. */
  *#insist<T>(request: (service: RootService) => Task<T>): Task<T> {
    for (;;) {
      const { service } = yield* this.reachGateway();
      try {
        return yield* request(service);
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        yield* sleep(this.runtime, POLL_MS);
      }
    }
  }

  async #keepLinked(): Promise<void> {
    const { member } = this;
    const { registry, peers, node } = member;
    const { signal } = this.#closing;
    for (; ; await registry.next(signal)) {
      const head = registry.headOf(SYSTEM_GROUP);
      if (!head || head.isReleased || member.trouble) continue;
      let isFirstCatalog = true;
      const link: GatewayLink = new GatewayLink(
        peers.connect(head.node, { kind: "root", node }),
        (notice) => {
          this.#hear(link, notice, isFirstCatalog);
          isFirstCatalog &&= notice[0] !== "catalog";
        },
      );
      const unwatch = registry.watch(() => {
        if (signal.aborted || member.trouble || registry.headOf(SYSTEM_GROUP)!.epoch !== head.epoch)
          link.close();
      });
      await this.#use(link);
      unwatch();
    }
  }

  async #use(link: GatewayLink): Promise<void> {
    try {
      await runTaskAsync(link.service.open());
      await runTaskAsync(this.#hiddenKeys.refill(link.service));
    } catch {
      return link.close();
    }
    this.link = link;
    this.#linked.resolve();
    this.#linked = new Signal();
    this.neighbourhood?.onLinked();
    await link.closed.promise;
    this.link = undefined;
    this.neighbourhood?.onUnlinked(this.advisoryLocks.takeHolders());
  }

  #hear(link: GatewayLink, notice: RootNotice, isFirstCatalog: boolean): void {
    switch (notice[0]) {
      case "catalog":
        this.catalog = (isFirstCatalog ? Catalog.EMPTY : this.catalog).apply(notice[1]);
        return link.send(link.service.acknowledge());
      case "shards":
        return void (this.shardMap = ShardMap.EMPTY.apply(notice[1]));
      case "statistics":
        return notice[1].forEach(([id, statistics]) => this.#statistics.set(id, statistics));
      case "retention":
        return void (this.versionRetentionMicros = notice[1]);
      case "transaction":
        return link.transactions.get(notice[1])?.hear(notice[2]);
      case "message":
        return this.neighbourhood?.onMessage(notice[1], notice[2]);
      default:
        return unreachable(notice);
    }
  }
}
