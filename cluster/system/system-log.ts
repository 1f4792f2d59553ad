// The system group's durable state: named values, changed atomically by records in its log.
//
// Invariant: a write that fails with anything but 08007 did not happen. A disk that reports a failure may
// still have taken the record, so the store is reopened to find out. While that takes long, nothing may
// commit; and if the record then turns out to be there, nothing may until the server is restarted.
import type { SqlError } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Disk } from "../../storage/disk/disk.js";
import { openStore } from "../../storage/open.js";
import type { Damage, Store } from "../../storage/store.js";
import { outcomeUnknown } from "../errors.js";
import { messageOf, Signal, sleep, type Log, type Runtime } from "../runtime.js";

export const SYSTEM_GROUP = 0;
export const SYSTEM_MEMORY_BYTES = 16 << 20;
/** Writers wait for so many attempts to reopen it. */
const PATIENT_ATTEMPTS = 6;
const REOPEN_RETRY_MS = 500;

export type EntryKind =
  "setting" | "object" | "version" | "shards" | "leftover" | "sequence" | "decision" | "stream";

/** An undefined value deletes the entry. */
export type EntryChange = readonly [kind: EntryKind, name: string | number, value: unknown];

export interface SystemLogOptions {
  readonly runtime: Runtime;
  readonly openSystemStore: (onFailure: (cause: SqlError) => void) => Promise<Store>;
  readonly log: Log;
}

/** For a system group that has one copy. */
export function systemStoreOn(
  openDisk: () => Promise<Disk>,
  runtime: Runtime,
): SystemLogOptions["openSystemStore"] {
  const limits = runtime.tuning?.storeLimits;
  return async (onFailure) =>
    openStore({ disk: await openDisk(), memoryBytes: SYSTEM_MEMORY_BYTES, limits, onFailure });
}

/** A packed value is a view of a much larger buffer, which it would keep alive. */
const entryOf = ([kind, name, value]: EntryChange): [string, Uint8Array | undefined] => [
  `${kind}/${name}`,
  value === undefined ? undefined : new Uint8Array(pack(value)),
];

export class SystemLog {
  /** Set while the log may have a record that its writer was not told of. */
  fatalFailure: SqlError | undefined;
  /** Resolves when `fatalFailure` is cleared: none of those records is there. */
  healed = new Signal();
  #store!: Store;
  #lastRecord = 0;
  #lastDurableRecord = 0;
  #reopening: Promise<void> | undefined;
  readonly #closed = new Signal();
  #isClosed = false;
  /** Set while the store is being reopened. */
  #failure: SqlError | undefined;
  /** The number of the last record that the store turned out to have after its last failure, if that was learnt in time. */
  #survivor: Promise<number | undefined> | undefined;

  private constructor(private readonly options: SystemLogOptions) {}

  static async open(options: SystemLogOptions): Promise<SystemLog> {
    const log = new SystemLog(options);
    await log.#openStore();
    log.#lastDurableRecord = log.#lastRecord;
    return log;
  }

  /** The highest timestamp that any record was given. */
  get lastTimestamp(): number {
    return this.#store.lastTimestamp;
  }

  /** Includes records that are not durable yet. */
  get<T>(kind: EntryKind, name: string | number): T | undefined {
    const packed = this.#store.metadata.get(`${kind}/${name}`);
    return packed && unpack<T>(packed);
  }

  /** For the kinds whose entries are numbered. In order of number. */
  list<T>(kind: EntryKind): [number, T][] {
    const prefix = `${kind}/`;
    return [...this.#store.metadata]
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, packed]): [number, T] => [Number(name.slice(prefix.length)), unpack<T>(packed)])
      .sort(([left], [right]) => left - right);
  }

  /** Orders a record in the log at once, and resolves when it is durable. */
  async append(changes: readonly EntryChange[], timestamp = this.lastTimestamp): Promise<void> {
    if (this.#failure) throw this.#failure;
    const record = ++this.#lastRecord;
    const metadata = [...changes.map(entryOf), entryOf(["setting", "lastRecord", record])];
    this.#store.commit(undefined, timestamp, { metadata });
    try {
      await this.#store.durable();
      this.#lastDurableRecord = record;
    } catch (error) {
      const survivor = await this.#survivor;
      if (survivor === undefined) throw outcomeUnknown(messageOf(error));
      if (record > survivor) throw error;
    }
  }

  *write(changes: readonly EntryChange[], timestamp?: number): Task {
    yield* waitUninterruptibly(this.append(changes, timestamp));
  }

  verify(): Task<Damage[]> {
    return this.#store.verify();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#closed.resolve();
    await this.#reopening;
    await this.#store.close();
  }

  async #openStore(): Promise<void> {
    this.#store = await this.options.openSystemStore((cause) => this.#fail(cause));
    this.#lastRecord = this.get<number>("setting", "lastRecord") ?? 0;
  }

  #fail(cause: SqlError): void {
    if (this.#failure || this.#isClosed || !this.#store) return;
    this.#failure = cause;
    const survivor = new Signal<number | undefined>();
    this.#survivor = survivor.promise;
    this.#reopening = this.#reopen(cause, survivor);
  }

  async #reopen(cause: SqlError, survivor: Signal<number | undefined>): Promise<void> {
    const { runtime, log } = this.options;
    log(`the system group stopped (${cause.message}); opening it again`);
    await this.#store.close().catch(() => undefined);
    for (let attempt = 1; !(await this.#tryToOpen()); attempt++) {
      if (attempt === PATIENT_ATTEMPTS || this.#isClosed) {
        this.fatalFailure = cause;
        survivor.resolve(undefined);
      }
      if (this.#isClosed) return;
      await runTaskAsync(sleep(runtime, REOPEN_RETRY_MS, this.#closed.promise));
    }
    if (this.fatalFailure && this.#lastRecord > this.#lastDurableRecord)
      return log("a commit whose outcome was unknown has succeeded; restart the server to go on writing");
    this.#lastDurableRecord = this.#lastRecord;
    this.#failure = this.fatalFailure = undefined;
    survivor.resolve(this.#lastRecord);
    this.healed.resolve();
    this.healed = new Signal();
  }

  #tryToOpen(): Promise<boolean> {
    return this.#openStore().then(
      () => true,
      () => false,
    );
  }
}
