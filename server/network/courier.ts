// Writing a reply to its socket takes as long as running a point statement. So while many clients keep the main thread
// busy, another thread writes their small replies. The courier starts on first need, and a lone client never meets it.
//
// Invariant: a socket has at most one parcel, which is settled before anything else is written to it and before its
// descriptor is closed. So replies keep their order, and none reaches a later owner of the same descriptor.
import type { Socket } from "node:net";
import { performance } from "node:perf_hooks";
import { Worker } from "node:worker_threads";
import { beforeClosing, descriptorOf, writeDirectly } from "../../cluster/transport/direct-sockets.js";
import { pool } from "../../exec/parallel/pool.js";
import { MAX_PARCEL_BYTES, Parcels, ParcelState, SLOT_COUNT } from "./parcels.js";

const REPLIES_PER_REVIEW = 512;
/** Of the main thread's time. The courier's own help lowers it. */
const BUSY_SHARE_TO_BEGIN = 0.85;
const BUSY_SHARE_TO_GO_ON = 0.6;
/** With more, the courier lacks a core, and the main thread writes. */
const MAX_BACKLOG = 6;

export class Courier {
  #parcels: Parcels | undefined;
  #isRunning = false;
  #isWanted = false;
  /** By slot, until its parcel is settled. */
  readonly #senders = new Array<Sender | undefined>(SLOT_COUNT).fill(undefined);
  /** How many parcels there have been. It wraps round. */
  posted = 0;
  #lastSender: Sender | undefined;
  #replies = 0;
  #lastReview = performance.eventLoopUtilization();

  constructor(
    readonly program: URL,
    readonly hasSpareCore: () => boolean,
  ) {}

  /** Gives the parcel's slot, or undefined if the caller must write the bytes itself. */
  post(sender: Sender, bytes: Buffer, length: number): number | undefined {
    if (sender === this.#lastSender) return undefined;
    this.#lastSender = sender;
    if (++this.#replies === REPLIES_PER_REVIEW) this.#review();
    if (!this.#isWanted || !this.#isRunning || length > MAX_PARCEL_BYTES) return undefined;
    const parcels = this.#parcels!;
    if (((this.posted - Atomics.load(parcels.passed, 0)) | 0) >= MAX_BACKLOG) return undefined;
    const descriptor = descriptorOf(sender.socket);
    if (descriptor === undefined) return undefined;
    const slot = this.posted & (SLOT_COUNT - 1);
    this.#senders[slot]?.settle();
    this.#senders[slot] = sender;
    const target = parcels.bytes[slot];
    for (let at = 0; at < length; at++) target[at] = bytes[at];
    parcels.descriptors[slot] = descriptor;
    parcels.lengths[slot] = length;
    Atomics.store(parcels.states, slot, ParcelState.posted);
    Atomics.store(parcels.posted, 0, (this.posted = (this.posted + 1) | 0));
    Atomics.notify(parcels.posted, 0);
    return slot;
  }

  /** Frees the slot, and gives the bytes that its socket has not taken. It waits for at most one write, which never blocks. */
  settle(slot: number): Buffer | undefined {
    const parcels = this.#parcels!;
    const { states, written, lengths, bytes } = parcels;
    parcels.deliver(slot);
    while (Atomics.load(states, slot) === ParcelState.taken) Atomics.wait(states, slot, ParcelState.taken);
    this.#senders[slot] = undefined;
    return written[slot] < lengths[slot]
      ? Buffer.from(bytes[slot].subarray(written[slot], lengths[slot]))
      : undefined;
  }

  #review(): void {
    const now = performance.eventLoopUtilization();
    const { utilization } = performance.eventLoopUtilization(now, this.#lastReview);
    this.#lastReview = now;
    this.#replies = 0;
    this.#isWanted = utilization > (this.#isWanted ? BUSY_SHARE_TO_GO_ON : BUSY_SHARE_TO_BEGIN);
    if (this.#isWanted && !this.#parcels && this.hasSpareCore()) this.#start();
  }

  #start(): void {
    this.#parcels = new Parcels();
    new Worker(this.program, { workerData: this.#parcels.memory, execArgv: [] })
      .on("message", (slot: number) => this.#senders[slot]?.settle())
      .on("online", () => (this.#isRunning = true))
      .on("error", () => {}) // An "exit" follows, after which the main thread writes every reply.
      .on("exit", () => {
        this.#isRunning = false;
        for (const sender of this.#senders) sender?.settle();
      })
      .unref();
  }
}

const processCourier = new Courier(
  new URL("./courier-thread.js", import.meta.url),
  () => pool.workerCount > 0,
);

/** Writes to one client's socket. */
export class Sender {
  #slot: number | undefined;

  constructor(
    readonly socket: Socket,
    readonly courier = processCourier,
  ) {
    beforeClosing(socket, () => this.settle());
  }

  /** As `writeDirectly`. */
  write(bytes: Buffer, length: number): void {
    this.settle();
    this.#slot = this.courier.post(this, bytes, length);
    if (this.#slot === undefined) writeDirectly(this.socket, bytes, length);
  }

  /** Afterwards all that was written is with the socket. */
  settle(): void {
    if (this.#slot === undefined) return;
    const rest = this.courier.settle(this.#slot);
    this.#slot = undefined;
    if (rest && this.socket.writable) this.socket.write(rest);
  }
}
