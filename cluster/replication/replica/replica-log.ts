// The log as a replica's store sees it. While the replica follows, that is only a position.
import type { Task } from "../../../sql/tasks/task.js";
import type { SharedLog } from "../../../storage/replica/replica-store.js";
import type { Term } from "./term.js";

export interface ReplicaLogHost {
  /** How much of etcd the log may take. */
  capacity(): number;
  share(blockIds: readonly number[]): Task;
}

export class ReplicaLog implements SharedLog {
  /** Of the last entry that the store was given by another leader. */
  position = 0;
  /** Of the store's last checkpoint. */
  saved = 0;
  term: Term | undefined;

  constructor(private readonly host: ReplicaLogHost) {}

  get isDurable(): boolean {
    return this.term?.isDurable ?? true;
  }

  get isFull(): boolean {
    return this.term !== undefined && this.term.retainedBytes > this.host.capacity();
  }

  async *open(position: number): AsyncIterable<readonly Buffer[]> {
    this.position = this.saved = position;
  }

  append(record: Buffer): void {
    this.term!.append(record);
  }

  durable(): Promise<void> {
    return this.term?.durable() ?? Promise.resolve();
  }

  cut(): number {
    return this.term?.cut() ?? this.position;
  }

  /** The leader truncates it, by what all the replicas have saved. */
  async trim(position: number): Promise<void> {
    this.saved = position;
  }

  *waitForRoom(): Task {
    while (this.isFull) yield* this.term!.nextWrite();
  }

  share(blockIds: readonly number[]): Task {
    return this.host.share(blockIds);
  }

  async close(): Promise<void> {
    await this.term?.resign(undefined);
  }
}
