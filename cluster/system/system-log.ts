// The system group's durable state: named values, changed atomically by records in its log.
//
// Invariant: a write that fails with anything but 08007 did not happen. A disk that reports a failure may
// still have taken the record, so the store is reopened to find out. If it cannot be, nothing more may commit.
import type { SqlError } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { Disk } from "../../storage/disk/disk.js";
import { openStore } from "../../storage/open.js";
import type { Store } from "../../storage/store.js";
import { outcomeUnknown } from "../errors.js";
import { messageOf, sleep, type Log, type Runtime } from "../runtime.js";

const MEMORY_BYTES = 16 << 20;
const REOPEN_ATTEMPTS = 10;
const REOPEN_RETRY_MS = 500;

export type EntryKind =
  "setting" | "object" | "version" | "shards" | "leftover" | "provisional" | "sequence" | "decision";

/** An undefined value deletes the entry. */
export type EntryChange = readonly [kind: EntryKind, name: string | number, value: unknown];

export interface SystemLogOptions {
  readonly runtime: Runtime;
  readonly openSystemDisk: () => Promise<Disk>;
  readonly log: Log;
}

/** A packed value is a view of a much larger buffer, which it would keep alive. */
const entryOf = ([kind, name, value]: EntryChange): [string, Uint8Array | undefined] => [
  `${kind}/${name}`,
  value === undefined ? undefined : new Uint8Array(pack(value)),
];

export class SystemLog {
  /** Set for good if the store failed and could not be reopened. */
  fatalFailure: SqlError | undefined;
  #store!: Store;
  #lastRecord = 0;
  /** Set while the store is being reopened. */
  #failure: SqlError | undefined;
  /** The number of the last record that the store turned out to have after its last failure. */
  #survivor: Promise<number> | undefined;

  private constructor(private readonly options: SystemLogOptions) {}

  static async open(options: SystemLogOptions): Promise<SystemLog> {
    const log = new SystemLog(options);
    await log.#openStore();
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
    } catch (error) {
      if (record > ((await this.#survivor) ?? 0)) throw error;
    }
  }

  *write(changes: readonly EntryChange[], timestamp?: number): Task {
    yield* waitUninterruptibly(this.append(changes, timestamp));
  }

  async close(): Promise<void> {
    await this.#survivor?.catch(() => undefined);
    await this.#store.close();
  }

  async #openStore(): Promise<void> {
    const disk = await this.options.openSystemDisk();
    this.#store = await openStore({
      disk,
      memoryBytes: MEMORY_BYTES,
      limits: this.options.runtime.tuning?.storeLimits,
      onFailure: (cause) => this.#fail(cause),
    });
    this.#lastRecord = this.get<number>("setting", "lastRecord") ?? 0;
  }

  #fail(cause: SqlError): void {
    if (this.#failure || !this.#store) return;
    this.#failure = cause;
    this.#survivor = this.#reopen(cause);
    this.#survivor.catch(() => undefined);
  }

  async #reopen(cause: SqlError): Promise<number> {
    const { runtime, log } = this.options;
    log(`the system group stopped (${cause.message}); opening it again`);
    await this.#store.close().catch(() => undefined);
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#openStore();
        this.#failure = undefined;
        return this.#lastRecord;
      } catch (error) {
        if (attempt === REOPEN_ATTEMPTS) {
          log(`nothing can be committed until the server is restarted: ${messageOf(error)}`);
          this.fatalFailure = cause;
          throw outcomeUnknown(cause.message);
        }
        await runTaskAsync(sleep(runtime, REOPEN_RETRY_MS));
      }
    }
  }
}
