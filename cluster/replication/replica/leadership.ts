// What a replica does while it leads: it serves one gateway at a time, and keeps the log short.
//
// Invariant: when a gateway's first request is served, no earlier gateway's request is running, and all that they did
// is durable. So what the log then lacks will never commit, just as if the node had been restarted.
import type { Task } from "../../../sql/tasks/task.js";
import type { ReplicaStore } from "../../../storage/replica/replica-store.js";
import { Unavailable } from "../../errors.js";
import { Group } from "../../group/group.js";
import { systemRuntime as runtime } from "../../runtime.js";
import { SYSTEM_GROUP } from "../../system/system-log.js";
import type { Channel } from "../../transport/channel.js";
import { ChannelServer, sendToClient } from "../../transport/serve.js";
import { majorityOf } from "../layout.js";
import type { ReplicaHost } from "./host.js";
import type { Term } from "./term.js";

/** One gateway's time at the group. */
interface Tenure {
  readonly group: Group;
  readonly server: ChannelServer;
}

export interface LeadershipOptions {
  readonly host: ReplicaHost;
  readonly id: number;
  readonly store: ReplicaStore;
  readonly term: Term;
  /** Stops the reads that have come from others than the gateway, at once. Resolves when they have ended. */
  readonly endReads: () => Promise<void>;
}

export class Leadership {
  #tenure: Tenure | undefined;
  /** Tenures begin and end one after another. */
  #changes = Promise.resolve();
  /** By `performance.now()`. Undefined while it has a gateway. */
  idleSince: number | undefined = performance.now();

  constructor(private readonly options: LeadershipOptions) {}

  get term(): Term {
    return this.options.term;
  }

  /** Undefined while no gateway is there. */
  get group(): Group | undefined {
    return this.#tenure?.group;
  }

  attach(channel: Channel, gatewayEpoch: number): void {
    this.#changes = this.#changes
      .then(() => this.#attach(channel, gatewayEpoch))
      .catch(() => channel.close());
  }

  /** Answers nothing more, from this moment. */
  async endTenure(): Promise<void> {
    const tenure = this.#tenure;
    if (!tenure) return;
    this.#tenure = undefined;
    this.idleSince = performance.now();
    await Promise.all([tenure.server.close(), this.options.endReads()]);
    tenure.group.dropTransactions();
    await this.term.durable().catch(() => undefined);
  }

  /** For a read that does not come from the gateway, whose own channel tells it when another has taken over. */
  *untilEntitledTo(timestamp: number): Task {
    const { term } = this;
    while (timestamp > term.head.safeTime && !term.hasLease) yield* term.nextWrite();
  }

  /** Deletes what every replica has saved or, from a long log, what most have. The others will need a copy. */
  async truncate(ownSaved: number): Promise<void> {
    const { host, id, term } = this.options;
    const { registry } = host;
    const savedBy = (node: number): number =>
      registry.statuses.get(node)?.value.replicas.find(({ group }) => group === id)?.saved ?? 0;
    const saved = registry.nodesOf(id).map((node) => (node === host.node ? ownSaved : savedBy(node)));
    const needed = term.retainedBytes > registry.capacityOf(id) / 2 ? majorityOf(saved.length) : saved.length;
    await term.truncate(Math.min(ownSaved, saved.sort((left, right) => right - left)[needed - 1]));
  }

  async #attach(channel: Channel, gatewayEpoch: number): Promise<void> {
    const { host, id, store, term, endReads } = this.options;
    // A deposed gateway would take its successor's prepared transactions for its own.
    const { epoch } = await host.registry.logOf(SYSTEM_GROUP).readHead(term.signal);
    if (epoch !== gatewayEpoch) throw new Unavailable("another gateway has taken over");
    await this.endTenure();
    await endReads();
    term.signal.throwIfAborted();
    const group = new Group({
      id,
      store,
      runtime,
      safeTime: term.promisedTime,
      linkToPeer: (peer) => host.peers.linkToLeader(peer),
      onLongWait: () => sendToClient(channel, ["notice"]),
    });
    const server = new ChannelServer(channel, group, () => {
      this.#changes = this.#changes.then(() => (this.group === group ? this.endTenure() : undefined));
    });
    this.#tenure = { group, server };
    this.idleSince = undefined;
  }
}
