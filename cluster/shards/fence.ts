// Empties a shard of transactions for the moment in which it changes groups, or a group while it changes leaders.
// Locks, pending writes and
// records of reads stay with the group that took them, so the move waits for those who have any, while
// newcomers wait for the move. Snapshot reads are never held up.
//
// Invariant: when `clear` has returned true, nothing can commit in the shard until the fence is lifted.
import type { KeyRange } from "../../sql/data/key.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { shardMoved } from "../errors.js";
import type { Gateway } from "../gateway.js";
import { Signal, sleep } from "../runtime.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import { rangesOverlap, type Shard } from "./shard-map.js";

const POLL_MS = 5;
/** How long transactions get to finish, and so how long newcomers may wait. */
const GRACE_POLLS = 200;

/** Some keys, as whether a shard has any of them. */
export type Area = (shard: Shard) => boolean;

/** Where a transaction has been. Shards are as they were then, and may have been split or merged since. */
export class Footprint {
  /** Whether it locked there, or only read. */
  readonly shards = new Map<Shard, boolean>();
  /** Shards have called other shards for it. */
  mayHaveReadAnywhere = false;

  constructor(readonly since: number) {}

  touches(area: Area, byLocking: boolean): boolean {
    if (this.mayHaveReadAnywhere && !byLocking) return true;
    for (const [visited, hasLocked] of this.shards)
      if ((hasLocked || !byLocking) && area(visited)) return true;
    return false;
  }
}

export const areaOf =
  (whole: Shard): Area =>
  (shard) =>
    shard.keyspace === whole.keyspace && rangesOverlap(shard, whole);

export class Fence {
  #raised: { readonly area: Area; readonly lifted: Signal; isSealed: boolean } | undefined;

  constructor(private readonly gateway: Gateway) {}

  /** Notes the visit, or else gives what to wait for before routing again. */
  tryEnter(
    transaction: GatewayTransaction,
    shards: readonly Shard[],
    locks: boolean,
  ): Promise<void> | undefined {
    const footprint = this.#footprintOf(transaction);
    const raised = this.#raised;
    if (raised && shards.some(raised.area)) {
      if (raised.isSealed || !footprint.touches(raised.area, false)) return raised.lifted.promise;
    }
    for (const shard of shards) {
      const hasLocked = footprint.shards.get(shard);
      if (hasLocked === undefined) this.gateway.balancer.noteVisit(shard);
      footprint.shards.set(shard, locks || hasLocked === true);
    }
    return undefined;
  }

  *enterRanges(transaction: GatewayTransaction, keyspace: number, ranges: readonly KeyRange[]): Task {
    for (;;) {
      const obstacle = this.tryEnter(
        transaction,
        this.gateway.shardMap.shardsOverlapping(keyspace, ranges),
        false,
      );
      if (!obstacle) return;
      yield* wait(obstacle);
    }
  }

  enterAnywhere(transaction: GatewayTransaction): void {
    this.#footprintOf(transaction).mayHaveReadAnywhere = true;
  }

  /**
   * Raises the fence and waits for the shard to empty. If it does not in time, gives false or, with `force`,
   * fails those who have locks in it. Those who only read fail if they go on to write.
   */
  *clear(area: Area, force: boolean): Task<boolean> {
    const { runtime } = this.gateway;
    const raised = (this.#raised = { area, lifted: new Signal(), isSealed: false as boolean });
    for (let poll = 0; this.#occupants(area, false).length > 0; poll++) {
      if (poll < GRACE_POLLS) yield* sleep(runtime, POLL_MS);
      else if (force) break;
      else return false;
    }
    raised.isSealed = true;
    for (const { state, members } of this.#occupants(area, true))
      if (state === "running") members.doom = shardMoved();
    while (this.#occupants(area, true).some(({ members }) => !members.doom)) yield* sleep(runtime, POLL_MS);
    return true;
  }

  lift(): void {
    this.#raised?.lifted.resolve();
    this.#raised = undefined;
  }

  /** Tells the shards that a transaction has been in for so long that it would probably outstay a move. */
  longOccupied(): (area: Area) => boolean {
    const longAgo = this.gateway.runtime.nowMicros() - (GRACE_POLLS * POLL_MS * 1000) / 2;
    const footprints = this.gateway.active.values().flatMap(({ footprint }) => footprint ?? []);
    const old = footprints.filter(({ since }) => since < longAgo);
    return (area) => old.some((footprint) => footprint.touches(area, false));
  }

  #footprintOf(transaction: GatewayTransaction): Footprint {
    return (transaction.footprint ??= new Footprint(this.gateway.runtime.nowMicros()));
  }

  #occupants(area: Area, byLocking: boolean): GatewayTransaction[] {
    return this.gateway.active.values().filter(({ footprint }) => footprint?.touches(area, byLocking));
  }
}
