// When a replica tries to take over its group. Only the wait for the lease matters to safety. The rest keeps replicas
// from trying at the same moment, and gives each group the leader that it should have.
import { LEASE_MS, type Head } from "../etcd/group-log.js";
import { homeOf } from "../layout.js";
import type { Seen } from "../registry.js";
import { isSound } from "../status.js";
import type { ReplicaHost } from "./host.js";

/** Allows for clocks that tick at different rates. */
const LEASE_MARGIN = 1.1;
const TURN_MS = 200;
/** Nodes that start together have heard of each other by then. */
const SETTLING_MS = 2000;

export function isTimeToClaim(host: ReplicaHost, group: number, { value: head, since }: Seen<Head>): boolean {
  const { registry, node } = host;
  const now = performance.now();
  const vacantMs = now - since - (head.isReleased ? 0 : LEASE_MARGIN * LEASE_MS);
  if (vacantMs < 0 || !host.mayLead(group)) return false;
  const home = homeOf(registry.layout!, group);
  if (node !== home && node !== head.successor && now - host.startedAt < SETTLING_MS) return false;

  const preferred = new Set([head.successor ?? home, home, ...registry.nodesOf(group)]);
  const able = [...preferred].filter(
    (other) => other === node || isSound(registry.liveReplica(group, other)),
  );
  const hasLetGo = (other: number): boolean => registry.liveStatusOf(other)?.owner === head.owner;
  const turns = [...able.filter((other) => !hasLetGo(other)), ...able.filter(hasLetGo)];
  return vacantMs >= turns.indexOf(node) * TURN_MS;
}
