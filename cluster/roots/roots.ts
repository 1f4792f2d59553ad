// The gateway's links to the nodes that have clients, itself included.
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { GatewayDuties } from "../cluster.js";
import type { Gateway } from "../gateway.js";
import type { Term } from "../replication/replica/term.js";
import { messageOf, sleep, type Log } from "../runtime.js";
import type { Channel } from "../transport/channel.js";
import { RootLink } from "./root-link.js";

/** For what no request of a root's has caused. */
const UPDATE_MS = 100;
/** A root that is slower may for a moment describe a statement, or admit a user, by the catalog as it was. */
const ACKNOWLEDGEMENT_MS = 1000;

export interface RootsOptions {
  readonly gateway: Gateway;
  /** As the leader of the system group. */
  readonly term: Term;
  readonly clockBoundMicros: number;
  readonly duties: GatewayDuties;
  readonly log: Log;
}

export class Roots {
  readonly #links = new Map<number, RootLink>();
  /** By node. A link is cleaned up after before that node's next one is served. */
  readonly #changes = new Map<number, Promise<void>>();
  readonly #timer = setInterval(() => this.#links.forEach((link) => link.update()), UPDATE_MS);
  #isClosed = false;

  constructor(readonly options: RootsOptions) {
    options.term.signal.addEventListener("abort", () => void this.close());
  }

  accept(channel: Channel, node: number): void {
    this.#change(node, async () => {
      await this.#drop(node);
      if (this.#isClosed) return channel.close();
      const link: RootLink = new RootLink(this, node, channel, () =>
        this.#change(node, async () => (this.#links.get(node) === link ? this.#drop(node) : undefined)),
      );
      this.#links.set(node, link);
    });
  }

  /** To every root but its sender. */
  broadcast(from: number, message: unknown): void {
    for (const [node, link] of this.#links) if (node !== from) link.tell(["message", from, message]);
  }

  /** A gateway whose lease has run out may have a successor, whose commits it would not see. */
  *untilEntitled(): Task {
    const { term } = this.options;
    while (!term.hasLease) yield* term.nextWrite();
  }

  /** Returns once the timestamp is in the past by every clock that is within the bound. */
  *waitOut(timestamp: number): Task {
    const { gateway, clockBoundMicros } = this.options;
    for (let ahead; (ahead = timestamp + 2 * clockBoundMicros - gateway.runtime.nowMicros()) >= 0;)
      yield* sleep(gateway.runtime, Math.ceil(ahead / 1000));
  }

  /** Returns once every root has the latest catalog. */
  *spreadCatalog(): Task {
    const acknowledged = Promise.all([...this.#links.values()].map((link) => link.untilCatalogIsKnown()));
    yield* sleep(this.options.gateway.runtime, ACKNOWLEDGEMENT_MS, acknowledged);
  }

  /** No root is answered from this moment. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    for (const [node, link] of this.#links) {
      link.hangUp();
      this.#change(node, () => this.#drop(node));
    }
    await Promise.all(this.#changes.values());
  }

  #change(node: number, change: () => Promise<void>): void {
    const report = (error: unknown): void => {
      if (!this.#isClosed) this.options.log(`could not clean up after node ${node}: ${messageOf(error)}`);
    };
    this.#changes.set(node, (this.#changes.get(node) ?? Promise.resolve()).then(change).catch(report));
  }

  async #drop(node: number): Promise<void> {
    const link = this.#links.get(node);
    if (!link) return;
    this.#links.delete(node);
    await link.close();
    if (this.#isClosed) return;
    this.broadcast(node, undefined);
    await runTaskAsync(this.options.duties.dropTemporaryObjectsOf(node));
  }
}
