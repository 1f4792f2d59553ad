// Which nodes hold which groups. Consensus is etcd's, so a group can be given a replica at any time, with no protocol.
import { SYSTEM_GROUP } from "../system/system-log.js";

/** The gateway of a server on one machine. It holds the system group only. */
export const GATEWAY_NODE = 0;

export interface GroupLayout {
  /** The position of its etcd cluster among those given. */
  readonly etcd: number;
  readonly nodes: readonly number[];
  /** Where its log begins. A store that was there before the cluster has all that is below. */
  readonly start: number;
}

export interface Layout {
  /** Tells the cluster from another that has had its name. */
  readonly id: string;
  /** How many each group should have. */
  readonly replicas: number;
  readonly nodes: readonly number[];
  /** By id, so the system group is first. */
  readonly groups: readonly GroupLayout[];
}

export const majorityOf = (count: number): number => Math.floor(count / 2) + 1;

/** The node that leads the group whenever it can. */
export function homeOf({ groups }: Layout, group: number): number {
  const { nodes } = groups[group];
  return nodes.includes(group) ? group : nodes[0];
}

/** Gives each node a group with its number, and each group its replicas, on the nodes that have the fewest. */
export function completed(layout: Layout, etcdClusters: number): Layout {
  const dataNodes = layout.nodes.filter((node) => node !== GATEWAY_NODE);
  const groups = layout.groups.map((group) => ({ ...group, nodes: [...group.nodes] }));
  for (const node of dataNodes) {
    groups[node] ??= { etcd: node % etcdClusters, nodes: [], start: 0 };
    if (!groups[node].nodes.includes(node)) groups[node].nodes.push(node);
  }
  const loadOf = (node: number): number =>
    groups.filter(({ nodes }, group) => group !== SYSTEM_GROUP && nodes.includes(node)).length;
  for (let size = 1; size <= layout.replicas; size++) {
    for (const [group, { nodes }] of groups.entries()) {
      const inRingOrder = [
        ...dataNodes.filter((node) => node > group),
        ...dataNodes.filter((node) => node <= group),
      ];
      const [idlest] = inRingOrder
        .filter((node) => !nodes.includes(node))
        .sort((a, b) => loadOf(a) - loadOf(b));
      if (nodes.length < size && idlest !== undefined) nodes.push(idlest);
    }
  }
  return { ...layout, groups };
}
