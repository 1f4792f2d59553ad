// What a replica needs of the node that holds it.
import type { Log } from "../../runtime.js";
import type { Peers } from "../network/peers.js";
import type { Registry } from "../registry.js";

export interface ReplicaHost {
  readonly node: number;
  /** Unique to this run of the process. */
  readonly owner: string;
  /** By `performance.now()`. */
  readonly startedAt: number;
  readonly registry: Registry;
  readonly peers: Peers;
  readonly log: Log;
  directoryOf(group: number): string;
  memoryBytesOf(group: number): number;
  mayLead(group: number): boolean;
  /** Something in a replica's status has changed that others should hear of at once. */
  announce(): void;
}
