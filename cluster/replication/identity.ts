// Which replicated cluster a data directory belongs to, and as which node. It is one JSON file.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writeDurably } from "../../storage/disk/files.js";

const IDENTITY_FILE = "cluster.json";

export interface Identity {
  /** Its keys in etcd are under this name. */
  readonly cluster: string;
  /** The layout's. */
  readonly id: string;
  readonly node: number;
  /** False while the directory is founding the cluster. */
  readonly isEnrolled: boolean;
}

export function readIdentity(directory: string): Identity | undefined {
  const text = readIfPresent(join(directory, IDENTITY_FILE));
  return text === undefined ? undefined : (JSON.parse(text) as Identity);
}

export function writeIdentity(directory: string, identity: Identity): Identity {
  writeDurably(directory, IDENTITY_FILE, `${JSON.stringify(identity)}\n`);
  return identity;
}

export function forgetIdentity(directory: string): void {
  rmSync(join(directory, IDENTITY_FILE));
}
