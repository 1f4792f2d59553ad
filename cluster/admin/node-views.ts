// The views of a cluster's nodes, groups and replicas.
import { sessionOf } from "../../exec/session.js";
import type { Row } from "../../sql/core/value.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import type { Gateway } from "../gateway.js";
import { GATEWAY_NODE } from "../replication/layout.js";
import type { Registry } from "../replication/registry.js";
import { SYSTEM_GROUP } from "../system/system-log.js";
import { gatewayOf } from "./functions.js";
import { defineView, leaderOf } from "./views.js";

interface NodeDescription {
  readonly id: number;
  readonly pid: number | undefined;
  readonly state: string;
  readonly restarts: number;
  readonly directory: string | undefined;
  readonly clientAddress?: string;
  readonly trouble?: string;
}

function describeNodes({ replication, groups }: Gateway): NodeDescription[] {
  if (!replication)
    return groups.map(({ id, node, state, restarts }) => ({
      id,
      pid: node?.pid,
      state,
      restarts,
      directory: node?.directory,
    }));
  const { registry, peers } = replication.member;
  return registry
    .layout!.nodes.filter((id) => id !== GATEWAY_NODE)
    .map((id) => {
      const last = registry.statuses.get(id)?.value;
      const live = registry.liveStatusOf(id);
      const isReady = peers.isResponsive(id) && id <= groups.length;
      const state = live?.state === "up" && !isReady ? "starting" : (live?.state ?? "down");
      return {
        ...last,
        id,
        pid: live?.pid,
        state,
        restarts: Math.max(last?.restarts ?? 0, 0),
        directory: last?.directory,
      };
    });
}

defineView(
  0,
  "nodes",
  { node_id: int4, pid: int4, state: text, restarts: int4, address: text, data_dir: text, problem: text },
  function* () {
    const { superuser } = sessionOf(this).authority;
    return describeNodes(gatewayOf(this)).map(
      ({ id, pid, state, restarts, clientAddress, directory, trouble }) => [
        id,
        pid ?? null,
        state,
        restarts,
        clientAddress ?? null,
        (superuser && directory) || null,
        (superuser && trouble) || null,
      ],
    );
  },
);

defineView(1, "groups", { group_id: int4, leader_node_id: int4, epoch: int4 }, function* () {
  const gateway = gatewayOf(this);
  return gateway.groups.map(({ id, restarts }) => [
    id,
    leaderOf(gateway, id),
    gateway.replication?.member.registry.headOf(id)?.epoch ?? restarts + 1,
  ]);
});

function describeReplica(registry: Registry, group: number, node: number, showsTrouble: boolean): Row {
  const replica = registry.liveReplica(group, node);
  const head = registry.headOf(group);
  if (!replica) return [group, node, "down", null, null, null, null];
  const { role, applied, safeTime, isDamaged, trouble } = replica;
  // A leader that has been paused or cut off has not said that it is one no longer.
  const isDeposed = role === "leader" && head?.node !== node;
  const problem =
    (showsTrouble ? trouble : undefined) ?? (isDamaged ? "it needs a copy of another replica" : null);
  const hasSafeTime = group !== SYSTEM_GROUP && safeTime > 0;
  return [
    group,
    node,
    isDeposed ? "catching up" : role,
    applied,
    hasSafeTime ? safeTime : null,
    head?.bytes ?? 0,
    problem,
  ];
}

defineView(
  4,
  "replicas",
  {
    group_id: int4,
    node_id: int4,
    role: text,
    log_position: int8,
    safe_time: timestamptz,
    log_bytes: int8,
    problem: text,
  },
  function* () {
    const registry = gatewayOf(this).replication?.member.registry;
    const { superuser } = sessionOf(this).authority;
    return (registry?.layout!.groups ?? []).flatMap(({ nodes }, group) =>
      nodes
        .toSorted((left, right) => left - right)
        .map((node) => describeReplica(registry!, group, node, superuser)),
    );
  },
);
