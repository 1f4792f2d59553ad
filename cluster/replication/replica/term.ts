// One leader's time at the head of a group's log. One write is in flight, and the records that arrive meanwhile make the next entry.
//
// Invariant: a record is durable once etcd has all the pieces of its entry. The lease runs from before a write was first
// sent, and a rival counts from after it saw that write, so two leases never overlap while clocks tick at about the same rate.
import { wait, type Task } from "../../../sql/tasks/task.js";
import { Completion } from "../../../storage/disk/completion.js";
import { ByteWriter } from "../../../storage/format/bytes.js";
import { Unavailable } from "../../errors.js";
import { Signal } from "../../runtime.js";
import { cutIntoPieces, LEASE_MS, type GroupLog, type Head, type Standing } from "../etcd/group-log.js";

const RENEWAL_MS = LEASE_MS / 4;
/** What etcd spends on a piece besides its bytes. */
const PIECE_OVERHEAD_BYTES = 256;
/** A leader that cannot hand its lease over in this time lets it run out. */
const RESIGNATION_MS = 1000;
const DURABLE = Promise.resolve();

export interface TermHost {
  readonly node: number;
  readonly owner: string;
  /** As of all the records so far. Undefined if nothing new can be promised. */
  standing(): Standing | undefined;
  /** Called before anyone who waits for a record is told. */
  onEnd(reason: Error): void;
}

export class Term {
  /** The last that etcd has confirmed. */
  head: Head;
  /** The highest safe time that it has sent. Nothing may commit at or below it. */
  promisedTime: number;
  readonly #gathered = new ByteWriter();
  readonly #pieces: Buffer[] = [];
  /** The index of the last piece that has been cut. */
  #position: number;
  #queued: Completion | undefined;
  #inFlight: Completion | undefined;
  #wake = new Signal();
  #renewed = new Signal();
  /** How many bytes the log held up to each index that is not truncated, counting from the start of the term. */
  readonly #sizes: { readonly index: number; readonly bytes: number }[];
  #writtenBytes: number;
  #freedBytes = 0;
  readonly #ended = new AbortController();
  readonly #failed = new Completion();
  #isResigning = false;
  readonly #writing: Promise<void>;

  private constructor(
    private readonly log: GroupLog,
    private readonly host: TermHost,
    head: Head,
    private leaseEnd: number,
  ) {
    this.head = head;
    this.promisedTime = head.safeTime;
    this.#position = head.index;
    this.#writtenBytes = head.bytes;
    this.#sizes = [{ index: head.index, bytes: head.bytes }];
    this.#writing = this.#keepWriting().catch((error: unknown) => this.abort(error as Error));
  }

  /** For a replica that has applied `seen`, and has seen no other head for longer than a lease, unless it is released. */
  static async claim(
    log: GroupLog,
    seen: Head,
    host: TermHost,
    signal: AbortSignal,
  ): Promise<Term | undefined> {
    const { index, bytes, safeTime, mapVersion } = seen;
    const { node, owner } = host;
    const head = {
      epoch: seen.epoch + 1,
      beat: 0,
      index,
      bytes,
      node,
      owner,
      isReleased: false,
      safeTime,
      mapVersion,
    };
    const sentAt = performance.now();
    return (await log.advance(seen, head, undefined, signal))
      ? new Term(log, host, head, sentAt + LEASE_MS)
      : undefined;
  }

  get hasLease(): boolean {
    return performance.now() < this.leaseEnd;
  }

  /** Aborted when the term ends. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get isDurable(): boolean {
    return !this.#hasUnwritten && !this.#inFlight;
  }

  get retainedBytes(): number {
    return this.#writtenBytes - this.#freedBytes;
  }

  get #hasUnwritten(): boolean {
    return this.#gathered.length > 0 || this.#pieces.length > 0;
  }

  /** Throws if the term ends first. */
  *nextWrite(): Task {
    yield* wait(this.#renewed.promise);
    this.signal.throwIfAborted();
  }

  append(record: Buffer): void {
    if (this.#isResigning || this.signal.aborted)
      throw new Unavailable(`group ${this.log.group} is changing its leader`);
    this.#gathered.rawBytes(record, 0, record.length);
  }

  durable(): Promise<void> {
    if (!this.#hasUnwritten) return this.#inFlight?.done ?? DURABLE;
    if (this.#ended.signal.aborted) return this.#failed.done;
    if (!this.#queued) setImmediate(this.#wake.resolve);
    return (this.#queued ??= new Completion()).done;
  }

  cut(): number {
    for (const piece of cutIntoPieces(this.#gathered.written)) {
      this.#pieces.push(piece);
      this.#position++;
      this.#writtenBytes += piece.length + PIECE_OVERHEAD_BYTES;
    }
    this.#gathered.clear();
    return this.#position;
  }

  /** Deletes the log up to a position. */
  async truncate(through: number): Promise<void> {
    const count = this.#sizes.findLastIndex(({ index }) => index <= through) + 1;
    if (count === 0) return;
    const { index, bytes } = this.#sizes.splice(0, count).at(-1)!;
    await this.log.truncate(index, this.#ended.signal);
    this.#freedBytes = Math.max(this.#freedBytes, bytes);
  }

  /** Writes what it has, and lets another take over at once. */
  async resign(successor: number | undefined): Promise<void> {
    if (this.#isResigning) return this.#failed.done.catch(() => undefined);
    const reason = new Unavailable(`group ${this.log.group} has changed its leader`);
    const timer = setTimeout(() => this.abort(reason), RESIGNATION_MS);
    this.#isResigning = true;
    this.leaseEnd = 0;
    this.#wake.resolve();
    await this.#writing;
    await this.log.release(this.head, successor, this.#ended.signal).catch(() => false);
    clearTimeout(timer);
    this.abort(reason);
  }

  /** Whether the records that were not yet durable are in the log, only the next leader can tell. */
  abort(reason: Error): void {
    if (this.#ended.signal.aborted) return;
    this.#ended.abort(reason);
    this.leaseEnd = 0;
    this.host.onEnd(reason);
    for (const completion of [this.#inFlight, this.#queued, this.#failed]) completion?.reject(reason);
    this.#wake.resolve();
    this.#renewed.resolve();
  }

  async #keepWriting(): Promise<void> {
    while (!this.#isResigning || this.#hasUnwritten) {
      if (!this.#queued && !this.#isResigning) await this.#rest();
      this.#ended.signal.throwIfAborted();
      await this.#writeAll();
    }
  }

  async #rest(): Promise<void> {
    const timer = setTimeout(this.#wake.resolve, this.leaseEnd - LEASE_MS + RENEWAL_MS - performance.now());
    await this.#wake.promise;
    clearTimeout(timer);
  }

  async #writeAll(): Promise<void> {
    const { safeTime, mapVersion } = this.host.standing() ?? this.head;
    this.promisedTime = Math.max(this.promisedTime, safeTime);
    const index = this.cut();
    const bytes = this.#writtenBytes;
    const pieces = this.#pieces.splice(0);
    this.#wake = new Signal();
    this.#inFlight = pieces.length > 0 ? (this.#queued ?? new Completion()) : undefined;
    this.#queued = undefined;
    const last = pieces.pop();
    for (const piece of pieces) await this.#write(piece, { safeTime: this.head.safeTime, mapVersion });
    await this.#write(last, { safeTime: this.promisedTime, mapVersion });
    if (last) this.#sizes.push({ index, bytes });
    this.#inFlight?.resolve();
    this.#inFlight = undefined;
  }

  async #write(piece: Buffer | undefined, standing: Standing): Promise<void> {
    const { head } = this;
    const next = {
      ...head,
      ...standing,
      beat: head.beat + 1,
      index: head.index + (piece ? 1 : 0),
      bytes: this.retainedBytes,
    };
    const sentAt = performance.now();
    if (!(await this.log.advance(head, next, piece, this.#ended.signal)))
      throw new Unavailable(`another node has taken over group ${this.log.group}`);
    this.head = next;
    if (!this.#isResigning) this.leaseEnd = sentAt + LEASE_MS;
    this.#renewed.resolve();
    this.#renewed = new Signal();
  }
}
