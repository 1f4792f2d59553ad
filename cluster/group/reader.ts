// One statement's scans of one group. In the common case a scan is the store's own, with nothing in between.
import type { ScanRequest, ShardReader } from "../../exec/engine.js";
import type { Stream } from "../../sql/data/batch.js";
import { MAX_KEY } from "../../sql/data/key.js";
import { wait } from "../../sql/tasks/task.js";
import type { Snapshot, Store } from "../../storage/store.js";
import type { Participant } from "./participant.js";
import type { View } from "./protocol.js";
import { narrowRead } from "./read-set.js";
import type { RowLocks } from "./row-locks.js";
import type { Visibility } from "./visibility.js";

export interface ReaderSource {
  readonly store: Store;
  readonly visibility: Visibility;
  readonly locks: RowLocks;
}

export class Reader implements ShardReader {
  readonly #source: ReaderSource;
  readonly #view: View;
  /** Always there unless the view's mode is `snapshot`. */
  readonly #participant: Participant | undefined;

  constructor(source: ReaderSource, view: View, participant: Participant | undefined) {
    this.#source = source;
    this.#view = view;
    this.#participant = participant;
    source.visibility.raiseFloor(view.timestamp);
  }

  scan(request: ScanRequest): Stream {
    if (this.#view.readMode === "locked") return this.#scanLocked(request);
    return this.#obstacle(request) ? this.#scanAfterWaiting(request) : this.#scanNow(request);
  }

  #obstacle(request: ScanRequest): Promise<void> | undefined {
    const { visibility } = this.#source;
    const { timestamp } = this.#view;
    return (
      visibility.preparedWrite(request, timestamp, this.#participant) ??
      (this.#participant?.hasLocked ? undefined : visibility.unsyncedCommit(timestamp))
    );
  }

  #snapshotAt(timestamp: number): Snapshot {
    return { timestamp, writes: this.#participant?.writes, command: this.#view.command };
  }

  #scanNow(request: ScanRequest): Stream {
    const { readMode, timestamp, command } = this.#view;
    if (readMode === "recorded") {
      if (request.order !== "any" && !request.lookups && request.ranges.length > 0)
        return this.#scanRecordingProgress(request);
      this.#participant!.reads.add(request, timestamp, command);
    }
    return this.#source.store.scan(request, this.#snapshotAt(timestamp));
  }

  /** A LIMIT reads only the start of its range, and must not conflict with changes to the rest. */
  *#scanRecordingProgress(request: ScanRequest): Stream {
    const { timestamp, command } = this.#view;
    const backward = request.order === "backward";
    const read = this.#participant!.reads.add(request, timestamp, command);
    const progress = { reached: backward ? MAX_KEY : "" };
    let isComplete = false;
    try {
      yield* this.#source.store.scan(request, this.#snapshotAt(timestamp), progress);
      isComplete = true;
    } finally {
      if (!isComplete) narrowRead(read, progress.reached, backward);
    }
  }

  *#scanAfterWaiting(request: ScanRequest): Stream {
    for (let obstacle = this.#obstacle(request); obstacle; obstacle = this.#obstacle(request))
      yield* wait(obstacle);
    yield* this.#scanNow(request);
  }

  /** The floor is above every commit, and under the lock none can follow. */
  *#scanLocked(request: ScanRequest): Stream {
    const { store, locks, visibility } = this.#source;
    yield* locks.lockRead(this.#participant!, this.#view, request);
    yield* store.scan(request, this.#snapshotAt(visibility.floor));
  }
}
