// A node that is reached through channels: one from its gateway, and any number from its peers.
import type { Task } from "../../sql/tasks/task.js";
import type { Disk } from "../../storage/disk/disk.js";
import { openStore } from "../../storage/open.js";
import type { GroupLink, Leader } from "../calls/router.js";
import { Group } from "../group/group.js";
import { Signal, type Runtime } from "../runtime.js";
import type { Channel, PeerNetwork } from "../transport/channel.js";
import { packError } from "../transport/messages.js";
import { RemoteGroup } from "../transport/remote-group.js";
import { ChannelServer, sendToClient } from "../transport/serve.js";
import type { Store } from "../../storage/store.js";

export interface NodeOptions {
  readonly id: number;
  readonly runtime: Runtime;
  readonly gateway: Channel;
  readonly peers: PeerNetwork;
  readonly openDisk: () => Promise<Disk>;
  readonly memoryBytes: number;
}

/** Connects on demand. If the peer is down the request fails, and its caller tries again. */
class PeerLink implements GroupLink {
  readonly isPeer = true;
  #remote: RemoteGroup | undefined;

  constructor(
    readonly id: number,
    private readonly network: PeerNetwork,
  ) {}

  get leader(): Leader {
    if (!this.#remote?.isOpen) this.#remote = new RemoteGroup(this.id, this.network.connect(this.id));
    return this.#remote;
  }

  *reach(): Task<Leader> {
    return this.leader;
  }
}

/**
 * Serves until the gateway's channel closes or the store fails. The caller must then end the node, and with it
 * all its channels: the transactions that it knew are over.
 */
export async function serveNode({
  id,
  runtime,
  gateway,
  peers,
  openDisk,
  memoryBytes,
}: NodeOptions): Promise<void> {
  const ended = new Signal();
  function fail(error: unknown): void {
    sendToClient(gateway, ["failed", packError(error)]);
    ended.resolve();
  }

  let store: Store;
  try {
    store = await openStore({
      disk: await openDisk(),
      memoryBytes,
      limits: runtime.tuning?.storeLimits,
      onFailure: fail,
    });
  } catch (error) {
    return fail(error);
  }

  const links = new Map<number, PeerLink>();
  function linkToPeer(peer: number): GroupLink {
    if (!links.has(peer)) links.set(peer, new PeerLink(peer, peers));
    return links.get(peer)!;
  }
  const group = new Group({
    id,
    store,
    runtime,
    linkToPeer,
    onLongWait: () => sendToClient(gateway, ["notice"]),
  });
  peers.accept((channel) => new ChannelServer(channel, group));
  new ChannelServer(gateway, group, ended.resolve);
  await ended.promise;
  group.abandon();
}
