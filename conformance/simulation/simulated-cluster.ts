// The real gateway and nodes, on simulated processes, drives and channels. The seed picks its size, its limits and its faults.
import { Gateway } from "../../cluster/gateway.js";
import { inProcessLauncher } from "../../cluster/nodes/in-process.js";
import type { Launcher } from "../../cluster/nodes/launcher.js";
import { serveNode } from "../../cluster/nodes/serve-node.js";
import { Signal, type Tuning } from "../../cluster/runtime.js";
import { SYSTEM_GROUP, systemStoreOn } from "../../cluster/system/system-log.js";
import type { Channel } from "../../cluster/transport/channel.js";
import { RemoteGroup } from "../../cluster/transport/remote-group.js";
import type { Disk } from "../../storage/disk/disk.js";
import type { Limits } from "../../storage/limits.js";
import { Drive, MountedDrive } from "./disk.js";
import { connect } from "./network.js";
import { SimulatedProcess, type WallClock } from "./process.js";
import type { Random } from "./random.js";
import type { World } from "./world.js";

const MEMORY_BYTES = 16 << 20;
/** Faults do not stop this many starts in a row, so the cluster has refused its own disks. */
const MAX_STARTS = 30;
const YEAR_2025_MICROS = 789e12;

/** Chances for each step, message or write. */
export interface Faults {
  readonly nodeCrash: number;
  readonly gatewayCrash: number;
  readonly lostMessage: number;
  readonly failedWrite: number;
}

export const NO_FAULTS: Faults = { nodeCrash: 0, gatewayCrash: 0, lostMessage: 0, failedWrite: 0 };

/** Small enough for a few dozen rows to be folded, spilled and checkpointed many times. */
function randomLimits(random: Random): Partial<Limits> {
  return {
    blockRows: random.pick([4, 16]),
    foldVersions: random.pick([4, 16, 1024]),
    logBytes: random.pick([600, 3000, 1e6]),
    deltasPerSegment: 2,
    pendingBytes: random.pick([1000, 1e6, 1e6]),
    appendRows: 2,
  };
}

interface Node {
  readonly process: SimulatedProcess;
  accept?: (channel: Channel) => void;
}

/** One run of the gateway. */
export interface Server {
  readonly gateway: Gateway;
  readonly process: SimulatedProcess;
  readonly ended: Promise<void>;
}

export class SimulatedCluster {
  faults = NO_FAULTS;
  readonly clock: WallClock = { offsetMicros: YEAR_2025_MICROS };
  /** 0 for one process. */
  readonly nodeCount: number;
  readonly #tuning: Tuning;
  readonly #shardBytes: number;
  readonly #drives = new Map<number, Drive>();
  readonly #nodes = new Map<number, Node>();
  #gatewayProcess: SimulatedProcess | undefined;

  constructor(private readonly world: World) {
    const { random } = world;
    this.nodeCount = random.pick([0, 1, 2, 2, 3, 3]);
    this.#shardBytes = random.pick([64, Infinity]);
    this.#tuning = {
      storeLimits: randomLimits(random),
      firstChunkRows: random.pick([3, 8192]),
      escalationLocks: random.pick([6, 16_384, 16_384]),
    };
  }

  /** Starts gateways until one comes up. */
  async start(): Promise<Server> {
    for (let attempt = 1; ; attempt++) {
      const process = (this.#gatewayProcess = this.#spawn("gateway", () => this.faults.gatewayCrash));
      const ended = new Signal();
      process.onEnd(() => ended.resolve());
      const hadFaults = this.faults !== NO_FAULTS;
      try {
        const gateway = await Promise.race([this.#openGateway(process), ended.promise]);
        if (gateway) return { gateway, process, ended: ended.promise };
      } catch (error) {
        if (!hadFaults || attempt >= MAX_STARTS) throw error;
        this.world.log(() => `the gateway could not start: ${(error as Error).message}`);
        process.end("exit");
      }
    }
  }

  /** Of every process at one instant. */
  losePower(): void {
    this.world.count("power losses everywhere");
    for (const { process } of this.#nodes.values()) process.end("power loss");
    this.#gatewayProcess?.end("power loss");
  }

  #spawn(name: string, crashChance: () => number): SimulatedProcess {
    return new SimulatedProcess(this.world, name, this.clock, this.#tuning, crashChance);
  }

  async #mount(group: number, owner: SimulatedProcess): Promise<Disk> {
    if (!owner.isAlive) return new Promise(() => {});
    if (!this.#drives.has(group)) this.#drives.set(group, new Drive(this.world, `disk ${group}`));
    return new MountedDrive(this.#drives.get(group)!, owner, () => this.faults.failedWrite);
  }

  #openGateway(runtime: SimulatedProcess): Promise<Gateway> {
    const openDisk = (group: number): Promise<Disk> => this.#mount(group, runtime);
    const inProcess = inProcessLauncher({ runtime, openDisk, memoryBytes: MEMORY_BYTES });
    return Gateway.open({
      runtime,
      openSystemStore: systemStoreOn(() => openDisk(SYSTEM_GROUP), runtime),
      launcher: this.nodeCount > 0 ? this.#launcherFor(runtime) : inProcess,
      groupCount: Math.max(this.nodeCount, 1),
      shardBytes: this.#shardBytes,
      log: (message) => this.world.log(() => `gateway: ${message}`),
    });
  }

  #connect(from: SimulatedProcess, to: SimulatedProcess): [Channel, Channel] {
    return connect(from, to, () => this.faults.lostMessage);
  }

  #connectToPeer(from: SimulatedProcess, id: number): Channel {
    const peer = this.#nodes.get(id);
    const [near, far] = this.#connect(from, peer?.process ?? from);
    if (peer?.accept && peer.process.isAlive) peer.accept(far);
    else near.close();
    return near;
  }

  #launcherFor(gateway: SimulatedProcess): Launcher {
    return async ({ id, onLongWait }) => {
      if (!gateway.isAlive) return new Promise(() => {});
      // The lock on its folder keeps a node from starting before the last one has gone.
      this.#nodes.get(id)?.process.end("exit");
      const process = this.#spawn(`node ${id}`, () => this.faults.nodeCrash);
      const node: Node = { process };
      this.#nodes.set(id, node);
      const exited = new Signal();
      process.onEnd(() => exited.resolve());
      const [gatewayEnd, nodeEnd] = this.#connect(gateway, process);
      void serveNode({
        id,
        runtime: process,
        gateway: nodeEnd,
        peers: {
          connect: (peer) => this.#connectToPeer(process, peer),
          accept: (accept) => (node.accept = accept),
        },
        openDisk: () => this.#mount(id, process),
        memoryBytes: MEMORY_BYTES,
      }).then(() => setImmediate(() => process.end("exit")));
      const leader = new RemoteGroup(id, gatewayEnd, onLongWait);
      function stop(): Promise<void> {
        gatewayEnd.close();
        return exited.promise;
      }
      return { id, pid: id, leader, ended: leader.closed.promise, stop };
    };
  }
}
