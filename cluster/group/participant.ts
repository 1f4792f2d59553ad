// What one group knows of one transaction. It is all in memory until the transaction prepares.
import type { ScanRequest } from "../../exec/engine.js";
import type { KeyRange } from "../../sql/data/key.js";
import type { WriteSet } from "../../storage/store.js";
import { LockOwner } from "../locks/lock-space.js";
import type { Signal } from "../runtime.js";
import type { Shard } from "../shards/shard-map.js";
import { ReadSet } from "./read-set.js";

export class Participant extends LockOwner {
  readonly reads = new ReadSet();
  writes: WriteSet | undefined = undefined;
  /** The ids of the indexes that have bulk writes not yet flushed. */
  unflushed: Set<number> | undefined = undefined;
  /** Its commit comes to this group, and can wait there for whatever it has seen to be durable. */
  hasLocked = false;
  /** Set while it is committing: the least timestamp that it may commit at. */
  preparedAt: number | undefined = undefined;
  /** Made by the first reader who waits for that. */
  preparedAtChanged: Signal | undefined = undefined;
  /** It is prepared, and has not written everything yet. */
  hasReserved = false;
  /** The timestamp that it has been validated at and accepted for. */
  votedAt: number | undefined = undefined;
  /** Whether the log has a prepare record for it. */
  isLogged = false;
  /** The shards that have left the group since it began. Changes to them can no longer be seen here. */
  lostShards: Shard[] | undefined = undefined;
  /** The ranges that it has read under shared locks. */
  lockedReads: Pick<ScanRequest, "index" | "ranges">[] | undefined = undefined;
  /** It has written a row whose lock it could not wait for, and must not commit. */
  lacksLock = false;
  hasEnded = false;

  mayHaveWritten(indexId: number, ranges: readonly KeyRange[]): boolean {
    return this.hasReserved || (this.writes?.overlaps(indexId, ranges) ?? false);
  }
}
