// Three nodes and three etcd members, each in a network namespace. `ROUNDS` and `SEED` make the run longer, or another.
import { setTimeout as delay } from "node:timers/promises";
import { MachineCluster } from "../harness/machines.js";
import { until } from "../harness/until.js";
import { Random } from "../simulation/random.js";
import { hasNamespaces, Namespaces } from "./namespaces.js";
import { Workloads } from "./workloads.js";

const CLOCK_BOUND_MS = 20;
/** Longer than a lease, so that others take over. */
const FAULT_MS = 5000;
const ROUNDS = Number(process.env.ROUNDS ?? 1);
const random = new Random(Number(process.env.SEED ?? 1));

const cluster = new MachineCluster(["--clock-bound", String(CLOCK_BOUND_MS)]);
const workloads = new Workloads(random);
let network;

const otherThan = (machine) => cluster.machines.filter((other) => other !== machine).map(({ host }) => host);

/** Each gives what ends it, if healing the network does not. */
const faultsOn = (etcdHosts) => ({
  "a leader is cut off from everything": (leader) =>
    network.cut([leader.host], [...otherThan(leader), ...etcdHosts]),
  "a leader is cut off from etcd": (leader) => network.cut([leader.host], etcdHosts),
  "a leader is cut off from the other nodes": (leader) => network.cut([leader.host], otherThan(leader)),
  "a leader is cut off from one other node": (leader) =>
    network.cut([leader.host], [random.pick(otherThan(leader))]),
  "a leader and an etcd member are in the minority": (leader) =>
    network.cut([leader.host, etcdHosts[0]], [...otherThan(leader), ...etcdHosts.slice(1)]),
  "a leader is paused": ({ command }) => {
    command.child.kill("SIGSTOP");
    return () => command.child.kill("SIGCONT");
  },
  "a leader is killed": async (leader) => {
    await leader.halt();
    return () => leader.start();
  },
  "etcd members are killed": async () => {
    const first = random.int(0, 2);
    const members = [first, (first + 1) % 3].slice(0, random.int(1, 2));
    for (const member of members) await cluster.etcd.kill(member);
    return () => Promise.all(members.map((member) => cluster.etcd.revive(member)));
  },
});

afterAll(async () => {
  const stopped = workloads.stop();
  await cluster.stop();
  await stopped;
  network?.remove();
});

(hasNamespaces() ? test : test.skip)(
  "bank and list histories are strictly serializable through partitions, pauses, kills and skew",
  async () => {
    network = new Namespaces();
    const [nodeHosts, etcdHosts] = [0, 1].map(() => [0, 1, 2].map(() => network.add()));
    await cluster.start(nodeHosts, etcdHosts);
    await workloads.start(cluster.machines);
    for (let round = 0; round < ROUNDS; round++) {
      for (const inflict of Object.values(faultsOn(etcdHosts))) {
        for (const machine of cluster.machines)
          machine.setSkew(random.int(3 - CLOCK_BOUND_MS, CLOCK_BOUND_MS - 3));
        // Half of the time it is the gateway.
        const end = await inflict(await cluster.leaderOf(random.chance(0.5) ? 0 : random.int(1, 3)));
        await delay(FAULT_MS);
        network.heal();
        await end?.();
        await cluster.untilWhole();
        const { commits } = workloads;
        await until(() => workloads.commits > commits + 100);
      }
    }
    await workloads.stop();
    await expect(workloads.verify(cluster.machines[0])).resolves.toBeUndefined();
    for (const group of [0, 1, 2, 3])
      expect(await cluster.machines[0].query(`SELECT * FROM spandrel.check_store(${group})`)).toEqual([]);
  },
  ROUNDS * 300_000,
);
