// The options for replication, and their checks.
import { resolve } from "node:path";
import { parseAddress } from "../cluster/replication/network/networks.js";
import type { MachineOptions, ReplicationOptions } from "../cluster/replication/options.js";
import { StartError } from "./errors.js";
import { isLoopback, isWildcard } from "./network/exposure.js";

export interface ReplicationStartOptions {
  /** Replicates the data. The members' URLs, separated by commas; or one such list for each of several etcd clusters. */
  readonly etcd?: string | readonly string[];
  /** How many copies each group has. 3 by default, or `nodes` if that is less. */
  readonly replicas?: number;
  /** The cluster's name in etcd. By default a random one, or `spandrel` with `listen`. */
  readonly cluster?: string;
  /** A folder with `ca.crt`, `node.crt` and `node.key` for etcd. Defaults to `certs`. */
  readonly etcdCerts?: string;
  /** Makes this one node of a cluster of machines: the `host:port` at which the others reach it. */
  readonly listen?: string;
  /** With `listen`: this machine's folder from `spandrel certs`. */
  readonly certs?: string;
  /** With `listen`: how many milliseconds a machine's clock may be off. 10 by default. */
  readonly clockBound?: number;
  /** With `listen`: the node whose place this empty directory takes. */
  readonly replace?: number;
}

const MAX_REPLICAS = 9;
const DEFAULT_CLOCK_BOUND_MS = 10;
const MAX_CLOCK_BOUND_MS = 1000;

function checkedUrl(text: string, allowPlaintext: boolean): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password)
    throw new StartError("etcd passwords are not supported; use --etcd-certs");
  if (!url || !/^https?:$/.test(url.protocol) || !url.port || url.pathname !== "/")
    throw new StartError(`--etcd takes URLs such as https://10.0.0.1:2379, not "${text}"`);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (url.protocol === "https:" || allowPlaintext || host === "localhost" || isLoopback(host))
    return url.origin;
  throw new StartError(
    `all commits pass through etcd, so ${url.host}, beyond loopback, needs https, or --allow-plaintext on a network that you trust`,
  );
}

function machineOf({
  listen,
  certs,
  clockBound = DEFAULT_CLOCK_BOUND_MS,
  replace,
}: ReplicationStartOptions): MachineOptions {
  const address = parseAddress(listen!);
  if (!address || address.port < 1 || address.port > 65535 || isWildcard(address.host))
    throw new StartError(`--listen takes the host:port at which other nodes reach this one, not "${listen}"`);
  if (!certs)
    throw new StartError(
      "nodes need certificates: make them with spandrel certs, and name this one's with --certs",
    );
  if (!(clockBound >= 1 && clockBound <= MAX_CLOCK_BOUND_MS))
    throw new StartError(`--clock-bound must be from 1 to ${MAX_CLOCK_BOUND_MS} milliseconds`);
  if (replace !== undefined && !Number.isInteger(replace))
    throw new StartError("--replace takes a node's id");
  return { listen: listen!, certs: resolve(certs), clockBoundMicros: 1000 * clockBound, replaces: replace };
}

export function replicationOf(
  options: ReplicationStartOptions & { readonly allowPlaintext?: boolean },
  nodes: number,
): ReplicationOptions | undefined {
  const { replicas, cluster, listen, certs, etcdCerts = certs } = options;
  const lists = [options.etcd ?? []].flat();
  if (replicas !== undefined && !(Number.isInteger(replicas) && replicas >= 1 && replicas <= MAX_REPLICAS))
    throw new StartError(`replicas must be a whole number from 1 to ${MAX_REPLICAS}`);
  if (listen === undefined && (certs ?? options.clockBound ?? options.replace) !== undefined)
    throw new StartError("--certs, --clock-bound and --replace need --listen");
  if (lists.length === 0) {
    if ((replicas ?? 1) === 1 && (cluster ?? listen ?? etcdCerts) === undefined) return undefined;
    throw new StartError("replication needs etcd: name its members with --etcd");
  }
  if (listen !== undefined && nodes > 0)
    throw new StartError("--listen makes this one node, and does not go with --nodes");
  if (listen === undefined && nodes < (replicas ?? 1))
    throw new StartError(`each replica needs a node of its own: give --nodes ${replicas ?? 3} or more`);
  if (cluster !== undefined && !/^[\w.-]{1,64}$/.test(cluster))
    throw new StartError("a cluster's name is up to 64 letters, digits, dots, dashes and underscores");
  return {
    etcd: lists.map((list) =>
      list.split(",").map((url) => checkedUrl(url.trim(), options.allowPlaintext === true)),
    ),
    etcdCerts: etcdCerts && resolve(etcdCerts),
    cluster,
    replicas,
    machine: listen === undefined ? undefined : machineOf(options),
  };
}
