// Keeps one node running, and says who leads its group now.
//
// Invariant: a node is `up` only once every transaction that it had prepared has been finished, so it never
// serves a read or grants a lock that one of them should have held back.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { GroupLink, Leader } from "../calls/router.js";
import { isDiskFailure, Unavailable } from "../errors.js";
import { messageOf, Signal, sleep, type Log, type Runtime } from "../runtime.js";
import type { Launcher, NodeContext, RunningNode } from "./launcher.js";

/** How long a statement waits for a group before it gives up. */
const PATIENCE_MS = 60_000;
const FIRST_RETRY_MS = 50;
const MAX_RETRY_MS = 2000;
/** A node that lasted this long is started again at once. */
const STABLE_MICROS = 1_000_000;

export type NodeState = "starting" | "up" | "down";

export interface SupervisorOptions {
  readonly context: NodeContext;
  readonly runtime: Runtime;
  readonly launcher: Launcher;
  readonly log: Log;
  /** Its launcher waits for a leader and starts none, so even the first may be replaced by the next. */
  readonly isReplicated: boolean;
  /** Brings a node that has just opened its store up to date. */
  readonly recover: (leader: Leader) => Task;
}

export class Supervisor implements GroupLink {
  readonly id: number;
  leader: Leader | undefined;
  /** The node that is starting or up. */
  node: RunningNode | undefined;
  restarts = 0;

  #changed = new Signal();
  readonly #stopRequested = new Signal();
  readonly #stopping = new AbortController();
  #lastFailure: string | undefined;
  /** Why the last start failed, if waiting is unlikely to help. */
  #diskFailure: SqlError | undefined;
  #supervising: Promise<void> | undefined;

  constructor(private readonly options: SupervisorOptions) {
    this.id = options.context.id;
  }

  get state(): NodeState {
    return this.leader ? "up" : this.node ? "starting" : "down";
  }

  get #isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** A failure of the first start is the caller's to report, and is not retried. */
  async start(): Promise<void> {
    for (;;) {
      try {
        await this.#launch();
        break;
      } catch (error) {
        if (!(this.options.isReplicated && error instanceof Unavailable)) throw error;
        await this.#retire();
      }
    }
    this.#supervising = this.#supervise();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#stopRequested.resolve();
    this.#setLeader(undefined);
    await (this.#supervising ?? this.#retire());
  }

  *reach(): Task<Leader> {
    const { runtime } = this.options;
    const deadline = runtime.nowMicros() + PATIENCE_MS * 1000;
    while (!this.leader) {
      if (this.#isStopped) throw new SqlError(SqlState.adminShutdown, "the server is shutting down");
      if (this.#diskFailure) throw this.#diskFailure;
      const leftMs = (deadline - runtime.nowMicros()) / 1000;
      if (leftMs <= 0) {
        throw new SqlError(
          SqlState.systemError,
          `${this.options.isReplicated ? "group" : "node"} ${this.id} has been down for too long`,
          {
            detail: this.#lastFailure,
          },
        );
      }
      yield* sleep(runtime, leftMs, this.#changed.promise);
    }
    return this.leader;
  }

  /** Runs a request that is safe to repeat, on each new leader until one answers. */
  *insist<T>(request: (leader: Leader) => Task<T>): Task<T> {
    for (;;) {
      const leader = yield* this.reach();
      try {
        return yield* request(leader);
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        if (this.leader === leader) yield* sleep(this.options.runtime, FIRST_RETRY_MS, this.#changed.promise);
      }
    }
  }

  #setLeader(leader: Leader | undefined): void {
    this.leader = leader;
    this.#changed.resolve();
    this.#changed = new Signal();
  }

  async #launch(): Promise<void> {
    const node = (this.node = await this.options.launcher(this.options.context, this.#stopping.signal));
    let hasEnded = false;
    void node.ended.then(() => {
      hasEnded = true;
      if (this.leader === node.leader) this.#setLeader(undefined);
    });
    try {
      await Promise.race([runTaskAsync(this.options.recover(node.leader)), this.#stopRequested.promise]);
    } catch (error) {
      throw (error instanceof Unavailable && (await node.ended)) || error;
    }
    if (!hasEnded && !this.#isStopped) this.#setLeader(node.leader);
  }

  async #retire(): Promise<void> {
    const { node } = this;
    this.node = undefined;
    await node?.stop();
  }

  async #supervise(): Promise<void> {
    const { runtime, log } = this.options;
    let delayMs = 0;
    let failure = await this.#untilEnded();
    while (!this.#isStopped) {
      this.#lastFailure = failure;
      if (!this.options.isReplicated) log(`node ${this.id} stopped (${failure}); starting it again`);
      const startedAt = runtime.nowMicros();
      try {
        await this.#retire();
        if (delayMs > 0) await runTaskAsync(sleep(runtime, delayMs, this.#stopRequested.promise));
        if (this.#isStopped) break;
        this.restarts++;
        await this.#launch();
        this.#diskFailure = undefined;
        failure = await this.#untilEnded();
        const wasStable = runtime.nowMicros() - startedAt >= STABLE_MICROS + delayMs * 1000;
        delayMs = wasStable ? 0 : FIRST_RETRY_MS;
      } catch (error) {
        failure = messageOf(error);
        this.#diskFailure = isDiskFailure(error) ? error : undefined;
        this.#setLeader(undefined);
        delayMs = Math.min(Math.max(2 * delayMs, FIRST_RETRY_MS), MAX_RETRY_MS);
      }
    }
    await this.#retire();
  }

  async #untilEnded(): Promise<string> {
    const reason = await Promise.race([this.node!.ended, this.#stopRequested.promise]);
    return reason?.message ?? "its process ended";
  }
}
