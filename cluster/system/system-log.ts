// The system group's durable state: named values, changed atomically by records in its log.
import { pack, unpack } from "../../sql/core/portable.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Store } from "../../storage/store.js";

export type EntryKind = "setting" | "object" | "version" | "shards" | "leftover" | "sequence" | "decision";

/** An undefined value deletes the entry. */
export type EntryChange = readonly [kind: EntryKind, name: string | number, value: unknown];

export class SystemLog {
  constructor(private readonly store: Store) {}

  /** The highest timestamp that any record was given. */
  get lastTimestamp(): number {
    return this.store.lastTimestamp;
  }

  get<T>(kind: EntryKind, name: string | number): T | undefined {
    const packed = this.store.metadata.get(`${kind}/${name}`);
    return packed && unpack<T>(packed);
  }

  /** For the kinds whose entries are numbered. In order of number. */
  list<T>(kind: EntryKind): [number, T][] {
    const prefix = `${kind}/`;
    return [...this.store.metadata]
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, packed]): [number, T] => [Number(name.slice(prefix.length)), unpack<T>(packed)])
      .sort(([left], [right]) => left - right);
  }

  /** Orders a record in the log, and gives a promise that it is durable. */
  append(changes: readonly EntryChange[], timestamp = this.store.lastTimestamp): Promise<void> {
    const metadata = changes.map(
      // A packed value is a view of a much larger buffer, which it would keep alive.
      ([kind, name, value]) =>
        [`${kind}/${name}`, value === undefined ? undefined : Uint8Array.from(pack(value))] as const,
    );
    this.store.commit(undefined, timestamp, { metadata });
    return this.store.durable();
  }

  *write(changes: readonly EntryChange[], timestamp?: number): Task {
    yield* waitUninterruptibly(this.append(changes, timestamp));
  }

  close(): Promise<void> {
    return this.store.close();
  }
}
