// Founds a cluster in etcd, joins one, and adds nodes and replicas to it.
//
// Invariant: a directory that has had stores of its own founds its cluster from them. It is marked first, so that it is
// never again written without etcd, and its stores are moved last, so that a crash at any step can be taken up again.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { syncDirectory } from "../../storage/disk/files.js";
import { openLevelDisk } from "../../storage/disk/level-disk.js";
import { sealStore } from "../../storage/replica/seal.js";
import { SYSTEM_GROUP } from "../system/system-log.js";
import type { Put } from "./etcd/client.js";
import { forgetIdentity, readIdentity, writeIdentity, type Identity } from "./identity.js";
import { completed, GATEWAY_NODE, type Layout } from "./layout.js";
import { replicaDirectory } from "./member.js";
import { refusal } from "./refusal.js";
import { SILENCE_MS, type Registry } from "./registry.js";
import type { NodeStatus } from "./status.js";

const SEALING_MEMORY_BYTES = 256 << 20;

export interface Founding {
  readonly node: number;
  readonly nodes: readonly number[];
  readonly replicas: number;
  /** Which node gets the store that the directory has for a group. */
  readonly heirOf: (group: number) => number;
  readonly directoryOf: (node: number) => string;
  readonly alongside?: readonly Put[];
}

/** The folders of an unreplicated server's stores that are still there, by group. */
export function unreplicatedStores(directory: string): Map<number, string> {
  const groups = join(directory, "groups");
  const stores = (existsSync(groups) ? readdirSync(groups) : []).map(
    (name) => [Number(name), join(groups, name)] as const,
  );
  const system = join(directory, "system");
  return new Map([...(existsSync(system) ? [[SYSTEM_GROUP, system] as const] : []), ...stores]);
}

/** Each etcd cluster is marked with its place before a group is put in it. In the wrong one, a log would begin afresh. */
async function markEtcds({ etcds, keys, layout, signal }: Registry, id: string): Promise<void> {
  for (const [position, etcd] of etcds.entries()) {
    const value = String(position);
    const isInUse = layout?.groups.some((group) => group.etcd === position);
    if (!(await etcd.swap(keys.place(id), { expected: isInUse ? value : undefined, value }, signal)))
      throw refusal(
        `${etcd.name} is not this cluster's etcd number ${position + 1}; name them in the order that it was started with`,
      );
  }
}

async function changeLayout(registry: Registry, next: Layout, alongside?: readonly Put[]): Promise<boolean> {
  await markEtcds(registry, next.id);
  const expected = registry.layout && JSON.stringify(registry.layout);
  const value = JSON.stringify(completed(next, registry.etcds.length));
  const isChanged =
    value === expected ||
    (await registry.etcds[0].swap(registry.keys.layout, { expected, value, alongside }, registry.signal));
  await registry.refresh();
  return isChanged;
}

/** Undefined if another has founded a cluster of that name. */
export async function found(
  directory: string,
  registry: Registry,
  founding: Founding,
): Promise<Identity | undefined> {
  const { node, nodes, replicas, heirOf } = founding;
  const { cluster } = registry.keys;
  const id = readIdentity(directory)?.id ?? randomUUID();
  writeIdentity(directory, { cluster, id, node, isEnrolled: false });
  const stores = unreplicatedStores(directory);
  if (!registry.layout) {
    const groups = [];
    for (let group = SYSTEM_GROUP; group <= Math.max(SYSTEM_GROUP, ...stores.keys()); group++) {
      const store = stores.get(group);
      if (!store && stores.size > 0) {
        forgetIdentity(directory);
        throw refusal(`the store of group ${group} is missing from ${directory}; restore it from a backup`);
      }
      const start = store
        ? await sealStore({ disk: await openLevelDisk(store), memoryBytes: SEALING_MEMORY_BYTES })
        : 0;
      groups.push({ etcd: group % registry.etcds.length, nodes: [heirOf(group)], start });
    }
    await changeLayout(registry, { id, replicas, nodes, groups }, founding.alongside);
  }
  if (registry.layout!.id !== id) {
    forgetIdentity(directory);
    return undefined;
  }
  for (const [group, store] of stores) {
    const destination = replicaDirectory(founding.directoryOf(heirOf(group)), group);
    mkdirSync(dirname(destination), { recursive: true, mode: 0o700 });
    renameSync(store, destination);
    for (const moved of [destination, store]) syncDirectory(dirname(moved));
  }
  return writeIdentity(directory, { cluster, id, node, isEnrolled: true });
}

export const nameIsTaken = ({ keys, etcds }: Registry): Error =>
  refusal(
    `${etcds[0].name} already has a cluster named "${keys.cluster}"; choose another name with --cluster`,
  );

/** What holds a node's address from the moment that it is in the layout. */
export function firstStatus(registry: Registry, node: number, address: string): Put {
  const status: NodeStatus = {
    state: "down",
    pid: 0,
    owner: "",
    restarts: -1,
    address,
    directory: "",
    replicas: [],
  };
  return [registry.keys.node(node), JSON.stringify(status)];
}

async function requireDown(registry: Registry, node: number): Promise<void> {
  if (!registry.layout!.nodes.includes(node)) throw refusal(`there is no node ${node} to replace`);
  if (registry.liveStatusOf(node)) await delay(SILENCE_MS + 500);
  if (registry.liveStatusOf(node))
    throw refusal(`node ${node} is still running; stop it before you replace it`);
}

/** An empty directory takes the place of the node that it `replaces` or that had its address, or else becomes a new node. */
export async function enlist(
  directory: string,
  registry: Registry,
  address: string,
  replaces: number | undefined,
): Promise<Identity> {
  for (;;) {
    const layout = registry.layout!;
    if (layout.nodes.includes(GATEWAY_NODE) || unreplicatedStores(directory).size > 0)
      throw nameIsTaken(registry);
    const known =
      replaces ?? layout.nodes.find((node) => registry.statuses.get(node)?.value.address === address);
    const node = known ?? Math.max(...layout.nodes) + 1;
    if (known !== undefined) await requireDown(registry, known);
    else if (
      !(await changeLayout(registry, { ...layout, nodes: [...layout.nodes, node] }, [
        firstStatus(registry, node, address),
      ]))
    )
      continue;
    // Two that join at the same moment propose the same layout.
    if (known === undefined && registry.statuses.get(node)?.value.address !== address) continue;
    return writeIdentity(directory, {
      cluster: registry.keys.cluster,
      id: layout.id,
      node,
      isEnrolled: true,
    });
  }
}

/** Checks that etcd has the directory's cluster, and gives that more nodes or replicas if they are asked for. */
export async function grow(
  registry: Registry,
  { id }: Identity,
  wanted: { nodes?: readonly number[]; replicas?: number },
): Promise<void> {
  for (;;) {
    const { layout, etcds, keys } = registry;
    if (layout?.id !== id)
      throw refusal(
        `${etcds[0].name} does not have this directory's cluster "${keys.cluster}"; name the etcd that it was started with`,
      );
    const { nodes = layout.nodes, replicas = layout.replicas } = wanted;
    if (layout.groups.some(({ etcd }) => etcd >= etcds.length))
      throw refusal("this cluster keeps groups in more etcd clusters than --etcd names");
    if (nodes.length < layout.nodes.length || replicas < layout.replicas) {
      const count = layout.nodes.filter((node) => node !== GATEWAY_NODE).length;
      throw refusal(
        `this cluster has ${count} nodes and ${layout.replicas} replicas, and cannot have fewer; restore a backup into a smaller one`,
      );
    }
    if (await changeLayout(registry, { ...layout, nodes, replicas })) return;
  }
}
