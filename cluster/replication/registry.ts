// What etcd says of the cluster, as of a moment ago: its layout, its nodes and the heads of its logs.
//
// It asks ten times a second for what has changed. A watch would send every append to every node, and can stay silent
// when its member is cut off. Nothing that it says is relied on for safety: the heads' comparisons are.
import { setTimeout as delay } from "node:timers/promises";
import { Signal, type Log } from "../runtime.js";
import { Etcd, type KeyValue } from "./etcd/client.js";
import { GroupLog, type Head } from "./etcd/group-log.js";
import { Keys } from "./etcd/keys.js";
import type { Layout } from "./layout.js";
import type { Certificates } from "./network/certificates.js";
import { refusal } from "./refusal.js";
import type { NodeStatus, ReplicaStatus } from "./status.js";

const POLL_MS = 100;
const FIRST_ANSWER_MS = 15_000;
/** A node writes its status every second. */
export const SILENCE_MS = 3500;
/** All the logs in one etcd cluster together stay within half of its default quota. */
const ETCD_BUDGET_BYTES = 2 ** 30;
const MAX_LOG_BYTES = 128 * 2 ** 20;

export interface RegistryOptions {
  readonly cluster: string;
  /** The members' URLs, for each etcd cluster. */
  readonly etcd: readonly (readonly string[])[];
  readonly etcdCertificates: Certificates | undefined;
  readonly log: Log;
}

export interface Seen<Value> {
  readonly value: Value;
  /** When this process first saw it, by `performance.now()`. */
  readonly since: number;
}

export class Registry {
  readonly keys: Keys;
  /** Undefined only until the cluster has been founded. */
  layout: Layout | undefined;
  readonly statuses = new Map<number, Seen<NodeStatus>>();
  readonly heads = new Map<number, Seen<Head>>();
  /** When the first etcd cluster last answered. */
  #heardAt = 0;
  /** Counted in this process's own turns, so that a pause of its own is no silence. */
  #silentTurns = 0;
  readonly #timer = setInterval(() => this.#tick(), POLL_MS);
  readonly #revisions: number[];
  readonly #closing = new AbortController();
  readonly #watchers = new Set<() => void>();

  private constructor(
    readonly etcds: readonly Etcd[],
    cluster: string,
  ) {
    this.keys = new Keys(cluster);
    this.#revisions = etcds.map(() => 0);
  }

  static async open({
    cluster,
    etcd,
    etcdCertificates: certificates,
    log,
  }: RegistryOptions): Promise<Registry> {
    const etcds = await Promise.all(etcd.map((urls) => Etcd.connect({ urls, certificates, log })));
    const registry = new Registry(etcds, cluster);
    try {
      await registry.refresh(AbortSignal.timeout(FIRST_ANSWER_MS));
    } catch {
      registry.close();
      const silent = etcds.find(({ trouble }) => trouble) ?? etcds[0];
      throw refusal(`cannot reach ${silent.name}: ${silent.trouble}`);
    }
    for (const position of etcds.keys()) void registry.#keepPolling(position);
    return registry;
  }

  /** Aborted when it is closed. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** How long the first etcd cluster has not answered. */
  get silentMs(): number {
    return this.#silentTurns * POLL_MS;
  }

  async refresh(signal = this.signal): Promise<void> {
    await Promise.all(this.etcds.map((_, position) => this.#poll(position, signal)));
  }

  /** Resolves after the next answer from etcd, or after a while without one. */
  async next(signal: AbortSignal): Promise<void> {
    const woken = new Signal();
    const timer = setTimeout(woken.resolve, 2 * POLL_MS);
    const unwatch = this.watch(woken.resolve);
    await woken.promise;
    clearTimeout(timer);
    unwatch();
    signal.throwIfAborted();
  }

  /** Calls back after each answer from etcd, and often while there is none, until told to stop. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  logOf(group: number, layout = this.layout!): GroupLog {
    return new GroupLog(group, this.etcds[layout.groups[group].etcd], this.keys);
  }

  headOf(group: number): Head | undefined {
    return this.heads.get(group)?.value;
  }

  nodesOf(group: number): readonly number[] {
    return this.layout!.groups[group]?.nodes ?? [];
  }

  /** How much of etcd a group's log may take before its writers wait. */
  capacityOf(group: number): number {
    const { groups } = this.layout!;
    const sharing = groups.filter(({ etcd }) => etcd === groups[group].etcd).length;
    return Math.min(MAX_LOG_BYTES, ETCD_BUDGET_BYTES / sharing);
  }

  /** Undefined if the node has stopped, or has not been heard of lately. */
  liveStatusOf(node: number): NodeStatus | undefined {
    const seen = this.statuses.get(node);
    return seen && seen.value.state !== "down" && this.#heardAt - seen.since < SILENCE_MS
      ? seen.value
      : undefined;
  }

  liveReplica(group: number, node: number): ReplicaStatus | undefined {
    return this.liveStatusOf(node)?.replicas.find((replica) => replica.group === group);
  }

  publish(node: number, status: NodeStatus, signal = this.signal): Promise<void> {
    return this.etcds[0].put(this.keys.node(node), JSON.stringify(status), signal);
  }

  get revisions(): readonly number[] {
    return [...this.#revisions];
  }

  close(): void {
    this.#closing.abort();
    clearInterval(this.#timer);
    for (const etcd of this.etcds) etcd.close();
  }

  #tick(): void {
    if (++this.#silentTurns > 2) for (const watcher of this.#watchers) watcher();
  }

  async #keepPolling(position: number): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      await delay(POLL_MS, undefined, { signal })
        .then(() => this.#poll(position, signal))
        .catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
    }
  }

  async #poll(position: number, signal: AbortSignal): Promise<void> {
    const { entries, revision } = await this.etcds[position].read(
      this.keys.state,
      signal,
      this.#revisions[position],
    );
    const now = performance.now();
    if (position === 0) [this.#heardAt, this.#silentTurns] = [now, 0];
    if (revision > this.#revisions[position]) {
      this.#revisions[position] = revision;
      for (const entry of entries) this.#note(entry, now);
    }
    for (const watcher of this.#watchers) watcher();
  }

  #note({ key, value }: KeyValue, since: number): void {
    const { kind, id } = this.keys.parse(key);
    const parsed: unknown = JSON.parse(value.toString());
    if (kind === "layout") this.layout = parsed as Layout;
    else if (kind === "node") this.statuses.set(id, { value: parsed as NodeStatus, since });
    else if (kind === "head") this.heads.set(id, { value: parsed as Head, since });
  }
}
