// The process's worker threads. They start when a large scan first asks for them, and end after a while without
// work. No query waits for them to start: until they are ready it runs on the main thread.
import { availableParallelism } from "node:os";
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from "node:worker_threads";
import { unpack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { Arena, type Pin } from "./arena.js";
import type { Reply, Request } from "./protocol.js";

const IDLE_MS = 60_000;
/** The main thread does all the reading, and cannot keep more than these busy. */
const MAX_WORKERS = 7;
/** A worker takes about a tenth of this. */
const MEMORY_PER_WORKER = 2 ** 29;
const MAX_ARENA_BYTES = 2 ** 30;
/** One to work on and one waiting, so that a worker never idles while the main thread is in a batch of its own. */
const MAX_JOBS_PER_WORKER = 2;

export interface PoolOptions {
  /** The server's, of which workers take a share. */
  readonly memoryBytes: number;
  readonly log: (line: string) => void;
}

export class Job implements Pin {
  lowest = Infinity;
  outcome: { readonly batches: readonly Batch[] } | { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;

  settled(): Promise<void> {
    return new Promise((resolve) => (this.outcome ? resolve() : (this.#wake = resolve)));
  }

  settle(outcome: NonNullable<Job["outcome"]>): void {
    this.outcome = outcome;
    this.#wake?.();
  }
}

export class WorkerThread {
  state: "starting" | "ready" | "ended" = "starting";
  jobsDone = 0;
  readonly #thread: Worker;
  readonly #port: MessagePort;
  readonly #jobs: Job[] = [];

  constructor(
    readonly arena: Arena,
    log: PoolOptions["log"],
  ) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1.on("message", (reply: Reply) => this.#receive(reply));
    this.#thread = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: { port: port2, memory: arena.memory },
      transferList: [port2],
      execArgv: [],
    });
    this.#thread
      .on("error", (error: Error) => log(`a worker thread failed: ${error.message}`))
      .on("exit", () => this.#onExit());
    this.#thread.unref();
    this.#port.unref();
  }

  /** Also takes the replies that have come, without waiting for the event loop. */
  hasRoom(): boolean {
    for (let received; this.#jobs.length > 0 && (received = receiveMessageOnPort(this.#port));)
      this.#receive(received.message as Reply);
    return this.state === "ready" && this.#jobs.length < MAX_JOBS_PER_WORKER;
  }

  send(request: Request, job?: Job): void {
    if (job) this.#jobs.push(job);
    if (this.state === "ended") this.#onExit();
    else this.#port.postMessage(request);
  }

  stop(): void {
    void this.#thread.terminate();
  }

  #receive(reply: Reply): void {
    if (this.state === "ended") return;
    if (reply.kind === "ready") this.state = "ready";
    else if (reply.kind === "batches")
      this.#settleNext({ batches: unpack<Batch[]>(Buffer.from(reply.packed.buffer)) });
    else this.#settleNext({ error: reply.packed ? unpack(reply.packed) : new Error(reply.stack) });
  }

  #settleNext(outcome: NonNullable<Job["outcome"]>): void {
    const job = this.#jobs.shift()!;
    this.arena.pins.delete(job);
    this.jobsDone++;
    job.settle(outcome);
  }

  #onExit(): void {
    this.state = "ended";
    while (this.#jobs.length > 0)
      this.#settleNext({ error: new Error("a worker thread ended during the statement") });
  }
}

class Pool {
  threads: readonly WorkerThread[] = [];
  #options: PoolOptions | undefined;
  #workerCount = 0;
  #passes = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  /** Until this is called there are none. It takes effect when the threads next start. */
  configure(options: PoolOptions): void {
    this.#options = options;
    this.#workerCount = Math.min(
      availableParallelism() - 1,
      MAX_WORKERS,
      Math.floor(options.memoryBytes / MEMORY_PER_WORKER),
    );
  }

  /** The threads that are ready. If there are any, the caller must `release` them. */
  acquire(): WorkerThread[] {
    if (!this.#options || this.#workerCount === 0) return [];
    if (this.threads.length === 0) this.#start(this.#options);
    const ready = this.threads.filter((thread) => thread.state === "ready");
    if (ready.length > 0) this.#passes++;
    return ready;
  }

  release(): void {
    this.#passes--;
    this.#idleTimer!.refresh();
  }

  #start({ memoryBytes, log }: PoolOptions): void {
    const arena = new Arena(Math.min(memoryBytes / 8, MAX_ARENA_BYTES));
    this.threads = Array.from({ length: this.#workerCount }, () => new WorkerThread(arena, log));
    this.#idleTimer = setTimeout(() => this.#stopIfIdle(), IDLE_MS).unref();
  }

  #stopIfIdle(): void {
    if (this.#passes > 0) return;
    for (const thread of this.threads) thread.stop();
    this.threads = [];
  }
}

export const pool = new Pool();
