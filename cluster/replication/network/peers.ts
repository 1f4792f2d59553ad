// One node's connections to the others, and which of those answer.
import { runTaskAsync } from "../../../sql/tasks/scheduler.js";
import { wait } from "../../../sql/tasks/task.js";
import type { GroupLink } from "../../calls/router.js";
import { systemRuntime } from "../../runtime.js";
import type { Channel } from "../../transport/channel.js";
import { RemoteGroup } from "../../transport/remote-group.js";
import { RemoteService } from "../../transport/remote-service.js";
import { NODE_METHODS, type NodeService } from "../node-service.js";
import type { Registry } from "../registry.js";
import { channelToSelf, greet, type Purpose } from "./greeting.js";
import type { Network } from "./networks.js";

const PING_MS = 250;
/** Counted in this node's own turns, so that a pause of its own makes nobody slow. */
const SLOW_TURNS = 6;

/** How far the other's clock is ahead, at least and at most. */
export type ClockOffset = readonly [leastMicros: number, mostMicros: number];

class Peer {
  /** Pings have their own channel, so that they never queue behind blocks. */
  pings: RemoteService<NodeService> | undefined;
  requests: RemoteService<NodeService> | undefined;
  readonly readers = new Map<number, RemoteGroup>();
  isPinging = false;
  hasRefused = false;
  silentTurns = 0;
  offset: ClockOffset | undefined;

  closeAll(): void {
    for (const remote of [this.pings, this.requests, ...this.readers.values()]) remote?.close();
  }
}

export interface PeersOptions {
  readonly node: number;
  readonly registry: Registry;
  readonly network: Network;
  /** Takes the other end of a channel to this node itself. */
  readonly accept: (channel: Channel) => void;
}

export class Peers {
  readonly #peers = new Map<number, Peer>();
  readonly #timer = setInterval(() => this.#pingAll(), PING_MS);
  #isClosed = false;

  constructor(private readonly options: PeersOptions) {}

  /** A channel to a node that is not there closes. */
  connect(to: number, purpose: Purpose): Channel {
    const { node, registry, network, accept } = this.options;
    const address = registry.statuses.get(to)?.value.address;
    const greeting = { cluster: registry.layout!.id, to, purpose };
    if (to !== node && address && !this.#isClosed) return greet(network.connect(address), greeting);
    const [near, far] = channelToSelf();
    accept(far);
    return greet(near, greeting);
  }

  connectToNode(node: number): RemoteService<NodeService> {
    return new RemoteService(`node ${node}`, NODE_METHODS, this.connect(node, { kind: "node" }));
  }

  serviceOf(node: number): NodeService {
    const peer = this.#peer(node);
    if (!peer.requests?.isOpen) peer.requests = this.connectToNode(node);
    return peer.requests.service;
  }

  /** Its requests fail as soon as the node is found to be slow. */
  readerAt(node: number, group: number): RemoteGroup {
    const { readers } = this.#peer(node);
    if (!readers.get(group)?.isOpen)
      readers.set(group, new RemoteGroup(group, this.connect(node, { kind: "reader", group })));
    return readers.get(group)!;
  }

  /** For a shard that calls others. If the leader is down the request fails, and its caller tries again. */
  linkToLeader(id: number): GroupLink {
    const { registry } = this.options;
    const leader = (): RemoteGroup => this.readerAt(registry.headOf(id)?.node ?? -1, id);
    return {
      id,
      isPeer: true,
      get leader() {
        return leader();
      },
      // The last poll may be from before the group changed its leader.
      *reach() {
        yield* wait(registry.refresh());
        return leader();
      },
    };
  }

  isResponsive(node: number): boolean {
    const { hasRefused, silentTurns } = this.#peer(node);
    return !hasRefused && silentTurns < SLOW_TURNS;
  }

  silentMsOf(node: number): number {
    return this.#peer(node).silentTurns * PING_MS;
  }

  clockOffsetOf(node: number): ClockOffset | undefined {
    return this.isResponsive(node) ? this.#peer(node).offset : undefined;
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    for (const peer of this.#peers.values()) peer.closeAll();
  }

  #peer(node: number): Peer {
    if (!this.#peers.has(node)) this.#peers.set(node, new Peer());
    return this.#peers.get(node)!;
  }

  #pingAll(): void {
    for (const node of this.options.registry.layout!.nodes) {
      if (node === this.options.node) continue;
      const peer = this.#peer(node);
      if (++peer.silentTurns >= SLOW_TURNS) for (const reader of peer.readers.values()) reader.close();
      if (!peer.isPinging) void this.#ping(node, peer);
    }
  }

  async #ping(node: number, peer: Peer): Promise<void> {
    if (!peer.pings?.isOpen) peer.pings = this.connectToNode(node);
    peer.isPinging = true;
    const sentAt = systemRuntime.nowMicros();
    const theirs = await runTaskAsync(peer.pings.service.clock()).catch(() => undefined);
    peer.isPinging = false;
    peer.hasRefused = theirs === undefined;
    if (theirs === undefined) return;
    peer.silentTurns = 0;
    peer.offset = [theirs - systemRuntime.nowMicros(), theirs - sentAt];
  }
}
