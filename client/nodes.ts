// Chooses a node for each piece of work, and another when that one fails.
import { setMaxListeners } from "node:events";
import type pg from "pg";
import { ClientError, isConflict, outcomeUnknown } from "./errors.js";
import { Node, type Lease } from "./node.js";
import type { Settings } from "./options.js";
import { Retries } from "./retries.js";

/** For the client's own statements, whatever parsers the application has set. */
export const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

export class Nodes {
  readonly #ending = new AbortController();
  readonly #byAddress = new Map<string, Node>();
  readonly #closing = new Set<Promise<void>>();
  #members: readonly Node[] = [];
  #turn = 0;
  #hasConnected = false;

  constructor(readonly settings: Settings) {
    setMaxListeners(0, this.ended);
    for (const address of settings.nodes) this.#nodeAt(address);
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** The nodes that the cluster says it has. Those that the pool started from are kept, as a last resort. */
  setMembers(addresses: readonly string[]): void {
    if (this.ended.aborted) return;
    this.#members = addresses.map((address) => this.#nodeAt(address));
    for (const node of this.#byAddress.values())
      if (!addresses.includes(node.address) && !this.settings.nodes.includes(node.address)) this.#close(node);
  }

  newRetries(signal?: AbortSignal): Retries {
    return new Retries(this.settings.retryTimeoutMillis, signal);
  }

  /** A pool that has never connected is probably misconfigured, and tries each node only once. */
  async connect(preferred: string | undefined, retries: Retries): Promise<Lease> {
    for (;;) {
      let failure: unknown;
      for (const node of this.#candidates(preferred)) {
        this.ended.throwIfAborted();
        try {
          const lease = await node.connect();
          this.#hasConnected = true;
          return lease;
        } catch (error) {
          if (!node.isUnavailableBy(error)) throw error;
          node.suspect();
          failure = error;
        }
      }
      this.ended.throwIfAborted();
      if (!this.#hasConnected) throw failure;
      await retries.pauseAfter(failure);
    }
  }

  /** For work that leaves no transaction open. Before it is repeated, `mayRepeat` is asked whether it only reads. */
  async run<Result>(
    preferred: string | undefined,
    work: (client: pg.ClientBase) => Promise<Result>,
    mayRepeat?: () => Promise<boolean>,
  ): Promise<Result> {
    for (const retries = this.newRetries(); ;) {
      const lease = await this.connect(preferred, retries);
      try {
        const result = await work(lease.client);
        lease.release(true);
        return result;
      } catch (error) {
        const isLost = lease.isLostBy(error);
        lease.release(false);
        if (!isLost && !isConflict(error)) throw error;
        if (mayRepeat && !(await mayRepeat())) throw isLost ? outcomeUnknown(error) : error;
        await retries.pauseAfter(error);
      }
    }
  }

  /** Runs one of the client's own queries anywhere. */
  async read<Row extends (string | null)[]>(text: string, values?: unknown[]): Promise<Row[]> {
    const config = { text, values, types: AS_TEXT, rowMode: "array" } as const;
    return (await this.run(undefined, (client) => client.query<Row>(config))).rows;
  }

  async end(): Promise<void> {
    this.#ending.abort(new ClientError("08003", "the pool has been ended"));
    for (const node of this.#byAddress.values()) this.#close(node);
    await Promise.all(this.#closing);
  }

  #nodeAt(address: string): Node {
    let node = this.#byAddress.get(address);
    if (!node) this.#byAddress.set(address, (node = new Node(address, this.settings)));
    return node;
  }

  #close(node: Node): void {
    this.#byAddress.delete(node.address);
    const closing = node.end().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  /** The best first, and the others in turn. */
  *#candidates(preferred: string | undefined): Iterable<Node> {
    const first = preferred === undefined ? undefined : this.#byAddress.get(preferred);
    if (first && !first.isDown) yield first;
    const all = [...this.#byAddress.values()];
    const members = this.#members.filter(({ isDown }) => !isDown);
    const best = members.length > 0 ? members : all.filter(({ isDown }) => !isDown);
    const start = this.#turn++ % Math.max(best.length, 1);
    const others = all.sort((left, right) => Number(left.isDown) - Number(right.isDown));
    yield* new Set([...best.slice(start), ...best.slice(0, start), ...others]);
  }
}
