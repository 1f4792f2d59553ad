// The clusters that are measured, all on this machine and with three etcd members.
import { spawnSync } from "node:child_process";
import { ETCD_PROGRAM, EtcdCluster, LOOPBACK, type Host } from "../../conformance/harness/etcd.js";
import { MachineCluster, type Machine } from "../../conformance/harness/machines.js";
import { startSpandrel } from "../systems/spandrel.js";
import { NotInstalled, type System } from "../systems/system.js";
import { connectOverWire } from "../systems/wire.js";

export const NODES = 3;
export const REPLICAS = 3;
export const SYSTEM_GROUP = 0;
const ETCD_MEMBERS = 3;

const loopbacks = (count: number): Host[] => new Array<Host>(count).fill(LOOPBACK);

function requireEtcd(): void {
  if (spawnSync(ETCD_PROGRAM, ["--version"]).error)
    throw new NotInstalled("there is no etcd on the PATH, or in ETCD");
}

/** `spandrel start --nodes 3 --etcd …`. */
export async function startReplicated(): Promise<System> {
  requireEtcd();
  const etcd = await EtcdCluster.start(loopbacks(ETCD_MEMBERS));
  try {
    const system = await startSpandrel({ nodes: NODES, etcd: etcd.urls });
    return { ...system, title: `${REPLICAS} replicas`, stop: () => system.stop().finally(() => etcd.stop()) };
  } catch (error) {
    await etcd.stop();
    throw error;
  }
}

/** So many times `spandrel node`. */
export async function startMachines(count: number): Promise<MachineCluster> {
  requireEtcd();
  const cluster = new MachineCluster();
  try {
    await cluster.start(loopbacks(count), loopbacks(ETCD_MEMBERS));
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** The cluster as the clients of one node see it. */
export async function enterThrough(cluster: MachineCluster, { url }: Machine): Promise<System> {
  return {
    name: "spandrel",
    title: `${cluster.machines.length} × spandrel node`,
    ...(await connectOverWire(url)),
    stop: () => cluster.stop(),
  };
}
