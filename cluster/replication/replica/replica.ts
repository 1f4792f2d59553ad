// Keeps one replica of a group open for as long as its node runs, and has it rebuilt when its store will not do.
import { mkdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { Unavailable } from "../../errors.js";
import { messageOf, Signal } from "../../runtime.js";
import { LogTruncated } from "../etcd/group-log.js";
import type { ReplicaStatus } from "../status.js";
import type { ReplicaHost } from "./host.js";
import { OpenReplica } from "./open-replica.js";
import { rebuild, sourceFor } from "./rebuild.js";

const RETRY_MS = 500;

const isDamage = (error: unknown): boolean =>
  error instanceof SqlError && error.code === SqlState.dataCorrupted;

export class Replica {
  #open: OpenReplica | undefined;
  #opened = new Signal();
  /** As of the last time that it was open. */
  #saved = 0;
  /** Why it is to be replaced by a copy. */
  #fault: Error | undefined;
  #isRebuilding = false;
  #trouble: string | undefined;
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;

  constructor(
    private readonly host: ReplicaHost,
    readonly group: number,
  ) {
    this.#running = this.#run();
  }

  /** Undefined while it is being opened, closed or rebuilt. */
  get open(): OpenReplica | undefined {
    return this.#open?.signal.aborted ? undefined : this.#open;
  }

  get fault(): Error | undefined {
    return this.#fault;
  }

  get status(): ReplicaStatus {
    const { open, group } = this;
    return {
      group,
      role: open?.role ?? (this.#isRebuilding ? "rebuilding" : "catching up"),
      applied: open?.applied ?? this.#saved,
      saved: open?.log.saved ?? this.#saved,
      safeTime: open?.standing?.safeTime ?? 0,
      isDamaged: this.#fault !== undefined,
      trouble: this.#trouble,
    };
  }

  /** Undefined if it is closed first. */
  async untilLeading(): Promise<OpenReplica | undefined> {
    while (!this.open?.leadership && !this.#closing.signal.aborted)
      await Promise.race([this.#opened.promise, ...(this.open ? [this.open.leading.promise] : [])]);
    return this.#closing.signal.aborted ? undefined : this.open;
  }

  /** While no other replica can be copied, it goes on serving what it can. */
  condemn(fault: Error): void {
    this.#fault ??= fault;
    this.host.announce();
    this.retireIfCondemned();
  }

  retireIfCondemned(): void {
    if (!this.#fault || sourceFor(this.host, this.group) === undefined) return;
    if (this.open?.leadership) void this.open.retire();
    else this.open?.end(this.#fault);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#opened.resolve();
    await this.#open?.retire();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        const source = this.#fault && sourceFor(this.host, this.group);
        if (source !== undefined) await this.#rebuild(source);
        if (this.#fault instanceof LogTruncated)
          throw new Error(`${this.#fault.message}, and no other replica is up`);
        await this.#serve();
      } catch (error) {
        if (isDamage(error) || error instanceof LogTruncated) this.#fault ??= error as Error;
        if (this.#fault === error && sourceFor(this.host, this.group) !== undefined) continue;
        this.#report(error);
        await delay(RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async #serve(): Promise<void> {
    const open = (this.#open = await OpenReplica.open(this.host, this.group, (error) => this.condemn(error)));
    this.#trouble = undefined;
    this.#opened.resolve();
    this.#opened = new Signal();
    if (this.#closing.signal.aborted) await open.retire();
    const reason = await open.run();
    this.#saved = open.log.saved;
    this.host.announce();
    if (!(reason instanceof Unavailable)) throw reason;
  }

  async #rebuild(source: number): Promise<void> {
    const { host, group } = this;
    host.log(`copying group ${group} from node ${source} to node ${host.node}: ${this.#fault!.message}`);
    // So that the leader keeps the log meanwhile.
    this.#saved = 0;
    this.#isRebuilding = true;
    host.announce();
    try {
      mkdirSync(host.directoryOf(group), { recursive: true, mode: 0o700 });
      await rebuild(host, group, source, this.#closing.signal);
      this.#fault = undefined;
    } finally {
      this.#isRebuilding = false;
    }
  }

  #report(error: unknown): void {
    const trouble = messageOf(error);
    if (trouble === this.#trouble || this.#closing.signal.aborted) return;
    this.#trouble = trouble;
    this.host.log(`node ${this.host.node}'s replica of group ${this.group} is out of service: ${trouble}`);
    this.host.announce();
  }
}
