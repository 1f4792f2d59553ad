// The process's worker threads. They start when a large scan first asks for them, and end after a while without
// work. No query waits for them to start: until they are ready it runs on the main thread.
import { availableParallelism } from "node:os";
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from "node:worker_threads";
import { unpack } from "../../sql/core/portable.js";
import type { PieceRequest } from "../copy/plain-piece.js";
import { Arena } from "./arena.js";
import { Lender } from "./loans.js";
import type { ErrandRequest, Looped, Reply, Request, Sifted } from "./protocol.js";

const IDLE_MS = 60_000;
/** The main thread does all the reading, and cannot keep more than these busy. */
const MAX_WORKERS = 7;
/** A worker takes about a tenth of this. */
const MEMORY_PER_WORKER = 2 ** 29;
const MAX_ARENA_BYTES = 2 ** 30;
/** One that is further behind would find that others have taken every batch. */
const MAX_JOBS_PER_WORKER = 4;

export interface PoolOptions {
  /** The process's, of which workers take a share. */
  readonly memoryBytes: number;
  /** The nodes and their gateway divide the cores evenly. */
  readonly nodeCount: number;
  readonly log: (line: string) => void;
}

export type JobResult = Sifted | Looped | { readonly error: unknown };

/** The threads that are ready, and the memory that they share. */
export interface Crew {
  readonly threads: readonly WorkerThread[];
  readonly arena: Arena;
  readonly lender: Lender;
}

export class WorkerThread {
  state: "starting" | "ready" | "ended" = "starting";
  jobsDone = 0;
  readonly #thread: Worker;
  readonly #port: MessagePort;
  readonly #jobs: ((result: JobResult) => void)[] = [];

  constructor(memory: SharedArrayBuffer, log: PoolOptions["log"]) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1.on("message", (reply: Reply) => this.#receive(reply));
    this.#thread = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: { port: port2, memory },
      transferList: [port2],
      execArgv: [],
    });
    this.#thread
      .on("error", (error: Error) => log(`a worker thread failed: ${error.message}`))
      .on("exit", () => this.#onExit());
    this.#thread.unref();
    this.#port.unref();
  }

  /** Takes a reply, if one has come, without waiting for the event loop. */
  poll(): boolean {
    const received = this.#jobs.length > 0 ? receiveMessageOnPort(this.#port) : undefined;
    if (received) this.#receive(received.message as Reply);
    return received !== undefined;
  }

  hasRoom(): boolean {
    if (this.#jobs.length >= MAX_JOBS_PER_WORKER) this.poll();
    return this.state === "ready" && this.#jobs.length < MAX_JOBS_PER_WORKER;
  }

  /**
   * `onResult` is for a request that is a job. Memory is copied and never transferred, in either direction: once a
   * thread has detached one buffer, V8 checks for that at every use of a typed array there.
   */
  send(request: Request | PieceRequest | ErrandRequest, onResult?: (result: JobResult) => void): void {
    if (onResult) this.#jobs.push(onResult);
    if (this.state === "ended") this.#onExit();
    else this.#port.postMessage(request);
  }

  stop(): void {
    void this.#thread.terminate();
  }

  #receive(reply: Reply): void {
    if (this.state === "ended") return;
    if (reply.kind === "ready") this.state = "ready";
    else if (reply.kind !== "failure") this.#settleNext(reply);
    else this.#settleNext({ error: reply.packed ? unpack(reply.packed) : new Error(reply.stack) });
  }

  #settleNext(result: JobResult): void {
    this.jobsDone++;
    this.#jobs.shift()!(result);
  }

  #onExit(): void {
    this.state = "ended";
    while (this.#jobs.length > 0)
      this.#settleNext({ error: new Error("a worker thread ended during the statement") });
  }
}

class Pool {
  workerCount = 0;
  #options: PoolOptions | undefined;
  #started: Crew | undefined;
  #passes = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  get threads(): readonly WorkerThread[] {
    return this.#started?.threads ?? [];
  }

  /** Until this is called there are none. It takes effect when the threads next start. */
  configure(options: PoolOptions): void {
    this.#options = options;
    const cores = Math.max(1, Math.floor(availableParallelism() / (options.nodeCount + 1)));
    this.workerCount = Math.min(cores - 1, MAX_WORKERS, Math.floor(options.memoryBytes / MEMORY_PER_WORKER));
  }

  /** Undefined if no thread is ready. Otherwise the caller must `release` them. */
  acquire(): Crew | undefined {
    const started = (this.#started ??= this.#start(this.#options!));
    const threads = started.threads.filter((thread) => thread.state === "ready");
    if (threads.length === 0) return undefined;
    this.#passes++;
    return { ...started, threads };
  }

  release(): void {
    this.#passes--;
    this.#idleTimer!.refresh();
  }

  #start({ memoryBytes, log }: PoolOptions): Crew {
    const memory = new SharedArrayBuffer(
      2 ** 20 * Math.ceil(Math.min(memoryBytes / 8, MAX_ARENA_BYTES) / 2 ** 20),
    );
    this.#idleTimer = setTimeout(() => this.#stopIfIdle(), IDLE_MS).unref();
    return {
      threads: Array.from({ length: this.workerCount }, () => new WorkerThread(memory, log)),
      arena: new Arena(memory),
      lender: new Lender(memoryBytes / 16),
    };
  }

  #stopIfIdle(): void {
    if (this.#passes > 0) return;
    for (const thread of this.threads) thread.stop();
    this.#started = undefined;
  }
}

export const pool = new Pool();
