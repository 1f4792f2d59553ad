// The real gateway and nodes in one process, on memory disks and channels that a test can hold up or break.
import { Gateway } from "../../cluster/gateway.js";
import { inProcessLauncher } from "../../cluster/nodes/in-process.js";
import type { Launcher } from "../../cluster/nodes/launcher.js";
import { serveNode } from "../../cluster/nodes/serve-node.js";
import { Signal, systemRuntime, type Runtime, type Tuning } from "../../cluster/runtime.js";
import { SYSTEM_GROUP, systemStoreOn } from "../../cluster/system/system-log.js";
import type { Channel, ChannelListener } from "../../cluster/transport/channel.js";
import { unpackMessage } from "../../cluster/transport/messages.js";
import { RemoteGroup } from "../../cluster/transport/remote-group.js";
import type { Disk } from "../../storage/disk/disk.js";
import { MemoryDisk } from "../../storage/disk/memory-disk.js";

const MEMORY_BYTES = 16 << 20;
const DEFAULT_TUNING: Tuning = {
  firstChunkRows: 64,
  escalationLocks: 256,
  storeLimits: { blockBytes: 1024 },
};

/** Stops something at a chosen point, until it is released. */
export class Hold {
  readonly #reached = new Signal();
  readonly #released = new Signal();
  readonly reached = this.#reached.promise;
  readonly release = this.#released.resolve;

  arrive(): Promise<void> {
    this.#reached.resolve();
    return this.#released.promise;
  }
}

class MemoryChannel implements Channel {
  other!: MemoryChannel;
  /** Asked of each message that this end sends. One that is held holds up those behind it. */
  holdFor: ((message: Uint8Array) => Hold | undefined) | undefined;
  #listener: ChannelListener | undefined;
  #isOpen = true;
  readonly #listening = new Signal();
  #sent: Promise<void> = Promise.resolve();

  static pair(): [MemoryChannel, MemoryChannel] {
    const [near, far] = [new MemoryChannel(), new MemoryChannel()];
    near.other = far;
    far.other = near;
    return [near, far];
  }

  listen(listener: ChannelListener): void {
    this.#listener = listener;
    this.#listening.resolve();
  }

  send(message: Uint8Array): void {
    const hold = this.holdFor?.(message);
    this.#sent = this.#sent.then(async () => {
      await Promise.all([hold?.arrive(), this.other.#listening.promise]);
      if (this.#isOpen) this.other.#listener!.receive(message);
    });
  }

  close(): void {
    for (const end of [this, this.other]) {
      if (end.#isOpen) void end.#listening.promise.then(() => end.#listener!.closed());
      end.#isOpen = false;
    }
  }
}

/** One process's use of a disk. Once it has crashed, nothing more of it reaches the disk. */
class Mount {
  hasCrashed = false;
  hold: Hold | undefined;
  failure: Error | undefined;
  readonly disk: Disk;

  constructor(contents: MemoryDisk) {
    const guarded = async (write: () => Promise<void>): Promise<void> => {
      await this.hold?.arrive();
      if (this.hasCrashed) await new Promise(() => {});
      if (this.failure) throw this.failure;
      await write();
    };
    this.disk = {
      name: contents.name,
      get witness() {
        return contents.witness;
      },
      get: (key) => contents.get(key),
      entries: (start, end) => contents.entries(start, end),
      write: (changes, sync) => guarded(() => contents.write(changes, sync)),
      log: {
        entries: () => contents.log.entries(),
        append: (position, records) => guarded(() => contents.log.append(position, records)),
        trim: (position) => guarded(() => contents.log.trim(position)),
      },
      setWitness: (position) => {
        if (!this.hasCrashed) contents.setWitness(position);
      },
      reclaim: () => contents.reclaim(),
      close: () => contents.close(),
    };
  }
}

interface Node {
  readonly gatewayEnd: MemoryChannel;
  readonly channels: MemoryChannel[];
  accept?: (channel: Channel) => void;
}

export class MemoryCluster {
  gateway!: Gateway;
  /** Added to the wall clock. */
  clockStepMicros = 0;
  /** While it is set, no disk can be opened. */
  openFailure: Error | undefined;
  timerSpeed = 1;
  readonly logged: string[] = [];
  readonly #disks = new Map<number, MemoryDisk>();
  readonly #mounts = new Map<number, Mount>();
  readonly #nodes = new Map<number, Node>();
  readonly #runtime: Runtime;

  /** With 0 nodes there is one, which is called directly. */
  constructor(
    public nodes: number,
    private readonly shardBytes = Infinity,
    tuning = DEFAULT_TUNING,
  ) {
    this.#runtime = {
      nowMicros: () => systemRuntime.nowMicros() + this.clockStepMicros,
      setTimer: (delayMs, fire) => systemRuntime.setTimer(delayMs / this.timerSpeed, fire),
      tuning,
    };
  }

  async open(): Promise<this> {
    const runtime = this.#runtime;
    const openDisk = async (node: number): Promise<Disk> => this.#mount(node);
    this.gateway = await Gateway.open({
      runtime,
      openSystemStore: systemStoreOn(() => openDisk(SYSTEM_GROUP), runtime),
      launcher:
        this.nodes > 0 ? this.#launch : inProcessLauncher({ runtime, openDisk, memoryBytes: MEMORY_BYTES }),
      groupCount: Math.max(this.nodes, 1),
      shardBytes: this.shardBytes,
      log: (message) => this.logged.push(message),
    });
    return this;
  }

  close(): Promise<void> {
    return this.gateway.close();
  }

  /** Loses whatever the node has not written. The gateway starts it again. */
  crashNode(id: number): void {
    this.#mounts.get(id)!.hasCrashed = true;
    for (const channel of this.#nodes.get(id)?.channels ?? []) channel.close();
    this.#nodes.delete(id);
  }

  /** Crashes the gateway and the nodes at one instant, and opens the cluster again. */
  async crashAndReopen(): Promise<void> {
    for (const mount of this.#mounts.values()) mount.hasCrashed = true;
    void this.gateway.close(); // It never ends, since its disks no longer answer, but it stops the timers.
    for (const id of this.#nodes.keys()) this.crashNode(id);
    await this.open();
  }

  /** Holds the gateway's next request of that kind to a node, and all that follow it. */
  holdRequest(id: number, method: string, skip = 0): Hold {
    return this.#holdOn(this.#nodes.get(id)!.gatewayEnd, (message) => message[2] === method && skip-- === 0);
  }

  /** Lets that request through, and holds its reply. */
  holdReply(id: number, method: string): Hold {
    const { gatewayEnd } = this.#nodes.get(id)!;
    let request: unknown;
    gatewayEnd.holdFor = (packed) => {
      const message = unpackMessage<unknown[]>(packed);
      if (message[2] === method) request ??= message[1];
      return undefined;
    };
    return this.#holdOn(gatewayEnd.other, (message) => request !== undefined && message[1] === request);
  }

  /** Crashes the node in place of a reply to the gateway, after letting `skip` of them through. What it gives calls that off, and says whether it has happened. */
  crashAtReply(id: number, skip: number): () => boolean {
    const nodeEnd = this.#nodes.get(id)?.gatewayEnd.other;
    if (nodeEnd) void this.#holdOn(nodeEnd, () => skip-- === 0).reached.then(() => this.crashNode(id));
    return () => {
      const hasHappened = skip < 0;
      skip = Infinity;
      return hasHappened;
    };
  }

  loseDisk(id: number): void {
    this.#disks.delete(id);
  }

  holdWrites(id: number): Hold {
    return (this.#mounts.get(id)!.hold = new Hold());
  }

  /** Until the disk is next opened. */
  failWrites(id: number, error: Error): void {
    this.#mounts.get(id)!.failure = error;
  }

  #holdOn(channel: MemoryChannel, matches: (message: unknown[]) => boolean): Hold {
    const hold = new Hold();
    channel.holdFor = (packed) => {
      if (!matches(unpackMessage<unknown[]>(packed))) return undefined;
      channel.holdFor = undefined;
      return hold;
    };
    return hold;
  }

  #mount(id: number): Disk {
    if (this.openFailure) throw this.openFailure;
    if (!this.#disks.has(id)) this.#disks.set(id, new MemoryDisk(`disk ${id}`));
    const mount = new Mount(this.#disks.get(id)!);
    this.#mounts.set(id, mount);
    return mount.disk;
  }

  #connect(from: Node, to: number): Channel {
    const [near, far] = MemoryChannel.pair();
    const peer = this.#nodes.get(to);
    from.channels.push(near);
    peer?.channels.push(far);
    if (peer?.accept) peer.accept(far);
    else near.close();
    return near;
  }

  readonly #launch: Launcher = async ({ id, onLongWait }) => {
    const [gatewayEnd, nodeEnd] = MemoryChannel.pair();
    const node: Node = { gatewayEnd, channels: [nodeEnd] };
    const disk = this.#mount(id);
    this.#nodes.set(id, node);
    const stop = async (): Promise<void> => {
      if (this.#nodes.get(id) === node) this.crashNode(id);
    };
    void serveNode({
      id,
      runtime: this.#runtime,
      gateway: nodeEnd,
      peers: { connect: (to) => this.#connect(node, to), accept: (accept) => (node.accept = accept) },
      openDisk: async () => disk,
      memoryBytes: MEMORY_BYTES,
    }).then(() => setImmediate(() => void stop()));
    const leader = new RemoteGroup(id, gatewayEnd, onLongWait);
    return { id, pid: id, leader, ended: leader.closed.promise, stop };
  };
}
