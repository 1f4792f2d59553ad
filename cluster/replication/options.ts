// What a replicated server is told of etcd and of its peers. It is plain data, and has been checked.
import { readCertificates } from "./network/certificates.js";
import { refusal } from "./refusal.js";
import type { Log } from "../runtime.js";
import type { Identity } from "./identity.js";
import { Registry } from "./registry.js";

export const DEFAULT_REPLICAS = 3;

export interface EtcdAccess {
  /** The members' URLs, for each etcd cluster. */
  readonly etcd: readonly (readonly string[])[];
  /** A folder of certificates. */
  readonly etcdCerts: string | undefined;
}

export interface ReplicationOptions extends EtcdAccess {
  readonly cluster: string | undefined;
  readonly replicas: number | undefined;
  /** Set for a node on a machine of its own. */
  readonly machine: MachineOptions | undefined;
}

export interface MachineOptions {
  /** Where the other nodes reach it. */
  readonly listen: string;
  /** A folder of certificates. */
  readonly certs: string;
  readonly clockBoundMicros: number;
  readonly replaces: number | undefined;
}

export function openRegistry({ etcd, etcdCerts }: EtcdAccess, cluster: string, log: Log): Promise<Registry> {
  return Registry.open({
    cluster,
    etcd,
    etcdCertificates: etcdCerts ? readCertificates(etcdCerts) : undefined,
    log,
  });
}

/** A directory keeps the name that it was first started with. */
export function clusterName(
  identity: Identity | undefined,
  { cluster }: ReplicationOptions,
  byDefault: string,
): string {
  if (identity && cluster !== undefined && cluster !== identity.cluster)
    throw refusal(`this data directory belongs to the cluster "${identity.cluster}", not "${cluster}"`);
  return identity?.cluster ?? cluster ?? byDefault;
}
