// The processor time that each role spends on a transaction, and where that would stop a cluster of real machines.
import { readFileSync } from "node:fs";
import type { Machine, MachineCluster } from "../../conformance/harness/machines.js";
import { initialize, runScript } from "../pgbench/driver.js";
import type { PgbenchOptions } from "../pgbench/rates.js";
import { printTable, progress } from "../report.js";
import { whileRunning } from "../systems/start.js";
import { enterThrough, REPLICAS, startMachines, SYSTEM_GROUP } from "./clusters.js";

const SCRIPTS = ["select-only", "simple-update"];
const MODELLED_NODES = [10, 100];
const WARM_UP_SECONDS = 4;
/** Enough for the gateway, a root and each replica of a group to be different processes. */
const MACHINES = REPLICAS + 2;
const MICROS_PER_TICK = 10_000;

const ROLES = ["Root", "Gateway", "Leader", "Follower", "etcd member"] as const;
type Role = (typeof ROLES)[number];
/** Microseconds for each transaction. */
type Costs = Record<Role, number>;

/** User and system time of all its threads, as Linux tells it. */
function processorMicros(pid: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(afterName[11]) + Number(afterName[12])) * MICROS_PER_TICK;
}

/** Finds a group that has no replica on the gateway, and for clients a node with no other part. */
async function cast(
  cluster: MachineCluster,
): Promise<{ group: number; root: Machine; pids: Record<Role, number[]> }> {
  const gateway = await cluster.leaderOf(SYSTEM_GROUP);
  const [[group, nodes]] = (await gateway.query(`SELECT group_id, array_agg(node_id) FROM spandrel.replicas
    GROUP BY group_id HAVING bool_and(node_id <> ${gateway.id})`)) as [number, number[]][];
  const leader = await cluster.leaderOf(group);
  const followers = cluster.machines.filter((machine) => nodes.includes(machine.id) && machine !== leader);
  const root = cluster.machines.find((machine) => !nodes.includes(machine.id) && machine !== gateway)!;
  const pidsOf = (...machines: Machine[]): number[] => machines.map(({ command }) => command!.child.pid!);
  const pids = {
    Root: pidsOf(root),
    Gateway: pidsOf(gateway),
    Leader: pidsOf(leader),
    Follower: pidsOf(...followers),
    "etcd member": cluster.etcd.processIds,
  };
  return { group, root, pids };
}

async function measureCosts(cluster: MachineCluster, { seconds }: PgbenchOptions): Promise<Costs[]> {
  const { group, root, pids } = await cast(cluster);
  const system = await enterThrough(cluster, root);
  await initialize(system, 1, 1);
  await system.query(`SELECT spandrel.move(shard_id, ${group}) FROM spandrel.shards`);
  const spentSoFar = (role: Role): number =>
    pids[role].reduce((sum, pid) => sum + processorMicros(pid), 0) / pids[role].length;
  const costs: Costs[] = [];
  for (const script of SCRIPTS) {
    progress(`Processor time of ${script}`);
    // Most of a transaction's time is the wait for the clock bound, so it takes many clients to keep the nodes busy.
    const args = [`--builtin=${script}`, "--protocol=prepared", "--client=128"];
    await runScript(system, [...args, `--time=${WARM_UP_SECONDS}`]);
    const before = ROLES.map(spentSoFar);
    const { transactions } = await runScript(system, [...args, `--time=${seconds}`]);
    const spent = ROLES.map((role, position) => [role, (spentSoFar(role) - before[position]) / transactions]);
    costs.push(Object.fromEntries(spent) as Costs);
  }
  return costs;
}

/** Each node is given one core, and an equal share of clients, leaders and followers. */
export async function runModel(options: PgbenchOptions): Promise<void> {
  const costs = await whileRunning("nodes", startMachines(MACHINES), (cluster) =>
    measureCosts(cluster, options),
  );
  if (!costs) return;
  const row = (label: string, figure: (cost: Costs) => number): string[] => [
    label,
    ...costs.map((cost) => figure(cost).toFixed(0)),
  ];
  const ofNodes = (cost: Costs): number => cost.Root + cost.Leader + (REPLICAS - 1) * cost.Follower;
  printTable([
    ["Processor time for each transaction", ...SCRIPTS],
    ...ROLES.map((role) => row(`${role}, µs`, (cost) => cost[role])),
    row("Limit of the gateway, per second", (cost) => 1e6 / cost.Gateway),
    ...MODELLED_NODES.map((nodes) =>
      row(`Limit of ${nodes} nodes, per second`, (cost) => (nodes * 1e6) / ofNodes(cost)),
    ),
  ]);
}
