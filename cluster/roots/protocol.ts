// What a root asks of the gateway, and what the gateway tells it unasked.
//
// Invariant: a notice arrives before the answer to the request that caused it. So once a statement has its timestamp,
// its root has a shard map that is at least as new.
import type { TableLockMode, TransactionOptions } from "../../exec/engine.js";
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import type { IndexStatistics } from "../../sql/catalog/statistics.js";
import type { Batch } from "../../sql/data/batch.js";
import type { ShardMapUpdate } from "../shards/shard-map.js";
import type { AccessPosition } from "../transactions/access.js";
import type { MethodTable } from "../transport/remote-service.js";
import type { RootService } from "./root-service.js";

export const ROOT_METHODS: MethodTable<RootService> = {
  open: true,
  acknowledge: true,
  broadcast: true,
  allocateId: true,
  leaseHiddenKeys: true,
  divideKeys: true,
  setVersionRetention: true,
  listLocks: true,
  nextValue: true,
  setValue: true,
  sequenceState: true,
  unlock: true,
  unlockAll: true,
  transact: true,
};

/** Each node numbers its sessions within a range of this size. The first range is for the gateway's own work. */
export const PROCESS_IDS_PER_NODE = 2 ** 20;

export const nodeOfProcess = (processId: number): number => Math.floor(processId / PROCESS_IDS_PER_NODE);

/** A statement's view, by the number that the root gave the statement. */
export interface AccessName extends AccessPosition {
  readonly statement: number;
}

/** What every request of a transaction has. Its other fields are the step's own. */
export interface StepRequest {
  /** The root's number for it. */
  readonly transaction: number;
  readonly step: string;
  readonly options: TransactionOptions;
  /** Set if the running statement has read from replicas since the last request. */
  readonly hasRead: boolean;
}

export interface TransactionState {
  readonly age: number;
  readonly readTimestamp: number | undefined;
  readonly commitTimestamp: number | undefined;
  /** The running statement's. */
  readonly statementTimestamp: number | undefined;
  readonly hasWritten: boolean;
  readonly hasChangedCatalog: boolean;
  /** It has neither written nor locked rows, so no group need know of it. */
  readonly isDetached: boolean;
  readonly hasRefreshed: boolean;
  /** How its catalog differs from the latest. Undefined if it has the one that it had. */
  readonly catalog: readonly CatalogChange[] | undefined;
}

/** A part of what a stream gives. */
export interface StreamPart {
  readonly batches: readonly Batch[];
  /** Set in the last. */
  readonly end?: { readonly value: unknown };
}

export type RootNotice =
  | readonly [kind: "catalog", changes: readonly CatalogChange[]]
  | readonly [kind: "shards", whole: ShardMapUpdate]
  | readonly [kind: "statistics", changed: readonly (readonly [indexId: number, IndexStatistics])[]]
  | readonly [kind: "retention", micros: number]
  | readonly [kind: "transaction", id: number, state: TransactionState]
  /** Without a message, that node has lost its link. */
  | readonly [kind: "message", from: number, message: unknown];

export interface LockersRequest {
  readonly oids: readonly number[];
  readonly mode: TableLockMode;
}
