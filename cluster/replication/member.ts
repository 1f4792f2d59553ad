// One node of a replicated cluster: its replicas, its connections, and what it tells etcd of itself.
import { join } from "node:path";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { Signal, sleep, systemRuntime, type Log } from "../runtime.js";
import { SYSTEM_GROUP, SYSTEM_MEMORY_BYTES } from "../system/system-log.js";
import type { Channel } from "../transport/channel.js";
import { ChannelServer } from "../transport/serve.js";
import { unfitness } from "./fitness.js";
import { GATEWAY_NODE } from "./layout.js";
import { awaitGreeting, type Greeting } from "./network/greeting.js";
import type { Network } from "./network/networks.js";
import { Peers } from "./network/peers.js";
import { NodeService } from "./node-service.js";
import type { Registry } from "./registry.js";
import type { ReplicaHost } from "./replica/host.js";
import { Replica } from "./replica/replica.js";
import { isSound, type NodeStatus } from "./status.js";

const STATUS_MS = 1000;
const FAREWELL_MS = 1000;
/** etcd forgets what was replaced or deleted this long ago. */
const COMPACTION_MS = 5000;
/** A leader that the gateway has not reached in this time lets another try. */
const UNREACHED_MS = 6000;

export const replicaDirectory = (nodeDirectory: string, group: number): string =>
  join(nodeDirectory, "replicas", String(group));

export interface MemberOptions {
  readonly node: number;
  /** Unique to this run of its process. */
  readonly owner: string;
  readonly directory: string;
  /** For all of its stores together. */
  readonly memoryBytes: number;
  readonly restarts: number;
  readonly registry: Registry;
  readonly network: Network;
  readonly log: Log;
  /** For a node that takes clients on a machine of its own. */
  readonly machine?: { readonly clientAddress: string; readonly clockBoundMicros: number };
}

export class Member implements ReplicaHost {
  readonly node: number;
  readonly registry: Registry;
  readonly log: Log;
  readonly owner: string;
  readonly startedAt = performance.now();
  readonly peers: Peers;
  readonly replicas = new Map<number, Replica>();
  /** Why it serves nothing for now. */
  trouble: string | undefined;
  /** Set while the gateway runs here. */
  acceptRoot: ((channel: Channel, node: number) => void) | undefined;
  readonly #channels = new Set<ChannelServer>();
  #changed = new Signal();
  #hasBeenUp = false;
  #isClosed = false;
  #lastCompaction = { at: performance.now(), revisions: [] as readonly number[] };
  readonly #cleanups: (() => void)[] = [];

  private constructor(private readonly options: MemberOptions) {
    ({ node: this.node, owner: this.owner, registry: this.registry, log: this.log } = options);
    this.peers = new Peers({ ...options, accept: (channel) => this.#accept(channel) });
  }

  static async start(options: MemberOptions): Promise<Member> {
    const member = new Member(options);
    try {
      member.#cleanups.push(await options.network.listen((channel) => member.#accept(channel)));
    } catch (error) {
      member.peers.close();
      throw error;
    }
    member.#cleanups.push(options.registry.watch(() => member.#review()));
    member.#review();
    void member.#keepAnnouncing();
    return member;
  }

  directoryOf(group: number): string {
    return replicaDirectory(this.options.directory, group);
  }

  memoryBytesOf(group: number): number {
    if (group === SYSTEM_GROUP) return SYSTEM_MEMORY_BYTES;
    const { groups, replicas } = this.registry.layout!;
    const held = groups.filter(({ nodes }, id) => id !== SYSTEM_GROUP && nodes.includes(this.node));
    return Math.floor(this.options.memoryBytes / Math.max(held.length, replicas));
  }

  mayLead(group: number): boolean {
    if (this.trouble || this.#isClosed) return false;
    // On one machine, the gateway stays in the process that has the clients.
    const hasFixedGateway = this.registry.layout!.nodes.includes(GATEWAY_NODE);
    return group !== SYSTEM_GROUP || !hasFixedGateway || this.node === GATEWAY_NODE;
  }

  announce(): void {
    this.#changed.resolve();
  }

  /** Hands over the groups that it leads. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.announce();
    for (const cleanup of this.#cleanups) cleanup();
    const farewell = this.registry.publish(
      this.node,
      { ...this.#status(), state: "down" },
      AbortSignal.timeout(FAREWELL_MS),
    );
    await Promise.allSettled([farewell, ...[...this.replicas.values()].map((replica) => replica.close())]);
    this.peers.close();
    await Promise.all([...this.#channels].map((server) => server.close()));
  }

  #accept(channel: Channel): void {
    awaitGreeting(channel, (greeting, rest) => {
      if (!this.#serve(greeting, rest)) rest.close();
    });
  }

  #serve({ cluster, to, purpose }: Greeting, channel: Channel): boolean {
    if (cluster !== this.registry.layout!.id || to !== this.node || this.#isClosed) return false;
    if (purpose.kind === "node") return this.#serveNode(channel);
    if (this.trouble) return false;
    if (purpose.kind === "root") {
      this.acceptRoot?.(channel, purpose.node);
      return this.acceptRoot !== undefined;
    }
    const open = this.replicas.get(purpose.group)?.open;
    if (purpose.kind === "reader") open?.readers.accept(channel);
    else open?.leadership?.attach(channel, purpose.epoch);
    return (purpose.kind === "reader" ? open : open?.leadership) !== undefined;
  }

  #serveNode(channel: Channel): true {
    const service = new NodeService(this);
    const server: ChannelServer = new ChannelServer(channel, service, () => {
      this.#channels.delete(server);
      NodeService.release(service);
    });
    this.#channels.add(server);
    return true;
  }

  /** After each answer from etcd, and each time that there is none. */
  #review(): void {
    for (const [group, { nodes }] of this.registry.layout!.groups.entries())
      if (nodes.includes(this.node) && !this.replicas.has(group))
        this.replicas.set(group, new Replica(this, group));
    const { machine } = this.options;
    if (machine) this.#setTrouble(unfitness(this, machine.clockBoundMicros));
    for (const replica of this.replicas.values()) {
      replica.retireIfCondemned();
      const { open } = replica;
      if (open?.leadership && (this.trouble || this.#isUnreached(replica))) void open.retire();
    }
    this.#compactIfDue();
  }

  #setTrouble(trouble: string | undefined): void {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    this.log(
      trouble ? `node ${this.node} has stopped serving: ${trouble}` : `node ${this.node} serves again`,
    );
    for (const { open } of this.replicas.values()) void open?.readers.endAll();
    this.announce();
  }

  #isUnreached({ group, open }: Replica): boolean {
    const idleSince = open?.leadership?.idleSince;
    if (!this.options.machine || group === SYSTEM_GROUP || idleSince === undefined) return false;
    const hasRival = this.registry
      .nodesOf(group)
      .some((node) => node !== this.node && isSound(this.registry.liveReplica(group, node)));
    return hasRival && performance.now() - idleSince > UNREACHED_MS;
  }

  #compactIfDue(): void {
    const { registry } = this;
    const { at, revisions } = this.#lastCompaction;
    if (performance.now() - at < COMPACTION_MS) return;
    this.#lastCompaction = { at: performance.now(), revisions: registry.revisions };
    if (registry.layout!.nodes.find((node) => registry.liveStatusOf(node)) !== this.node) return;
    for (const [position, revision] of revisions.entries()) void registry.etcds[position].compact(revision);
  }

  #status(): NodeStatus {
    const { directory, restarts, network, machine } = this.options;
    const replicas = [...this.replicas.values()].map(({ status }) => status);
    this.#hasBeenUp ||= replicas.every(({ role }) => role === "leader" || role === "follower");
    return {
      state: this.trouble ? "stopped" : this.#hasBeenUp ? "up" : "starting",
      trouble: this.trouble,
      pid: process.pid,
      owner: this.owner,
      restarts,
      address: network.address,
      clientAddress: machine?.clientAddress,
      directory,
      replicas,
    };
  }

  async #keepAnnouncing(): Promise<void> {
    while (!this.#isClosed) {
      this.#changed = new Signal();
      await this.registry.publish(this.node, this.#status()).catch(() => undefined);
      await runTaskAsync(sleep(systemRuntime, STATUS_MS, this.#changed.promise));
    }
  }
}
