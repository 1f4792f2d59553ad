// Keeps blocks and their columns within a budget of bytes. A hit is one store, with no map and no list to reorder:
// what was used since it joined the queue is put back when it reaches the front. A reader may go on using what was evicted.
//
// A scan larger than the cache must not flush it. And displacing is dear: what has been cached is freed only by a full
// garbage collection, which costs as much as reading it several times. So a column displaces others only once it has been
// read that often while they went unused. Until then it passes through a small queue of its own.
import type { Block } from "./block.js";
import type { Descriptor } from "./descriptor.js";

/** So few that they are freed while young, which is far cheaper for the garbage collector. */
const MAX_PASSING_BYTES = 4 * 2 ** 20;
const PASSING_SHARE = 1 / 8;
/** How many cached entries a newcomer is compared with. */
const VICTIMS_TRIED = 4;
const MISSES_TO_DISPLACE = 4;

/** Times are counts of misses. */
export abstract class CacheEntry {
  lastUse = 0;
  queuedAt = 0;
  /** How often it has been refused a place, and the time of the first of those. */
  refusals = 0;
  firstRefusal = 0;
  bytes = 0;
  queue: Queue | undefined = undefined;
  previous: CacheEntry | undefined = undefined;
  next: CacheEntry | undefined = undefined;

  /** Lets go of what it stands for. */
  abstract drop(): void;
}

class Queue {
  bytes = 0;
  first: CacheEntry | undefined = undefined;
  #last: CacheEntry | undefined = undefined;

  push(entry: CacheEntry): void {
    entry.queue = this;
    entry.queuedAt = entry.lastUse;
    entry.previous = this.#last;
    if (this.#last) this.#last.next = entry;
    else this.first = entry;
    this.#last = entry;
    this.bytes += entry.bytes;
  }

  remove(entry: CacheEntry): void {
    const { previous, next } = entry;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    entry.queue = entry.previous = entry.next = undefined;
    this.bytes -= entry.bytes;
  }

  grow(entry: CacheEntry, bytes: number): void {
    entry.bytes += bytes;
    this.bytes += bytes;
  }

  putBack(entry: CacheEntry): void {
    this.remove(entry);
    this.push(entry);
  }
}

/** A stored block, loaded or not. As an entry it stands for the block's head, without which no column stays. */
export class BlockHandle extends CacheEntry {
  block: Block | undefined = undefined;

  constructor(
    readonly id: number,
    readonly descriptor: Descriptor,
  ) {
    super();
  }

  drop(): void {
    this.block?.leaveCache();
    this.block = undefined;
  }
}

export class BlockCache {
  now = 1;
  readonly #kept = new Queue();
  readonly #passing = new Queue();
  readonly #keptBytes: number;
  readonly #passingBytes: number;

  constructor(capacityBytes: number) {
    this.#passingBytes = Math.min(MAX_PASSING_BYTES, capacityBytes * PASSING_SHARE);
    this.#keptBytes = capacityBytes - this.#passingBytes;
  }

  get bytes(): number {
    return this.#kept.bytes + this.#passing.bytes;
  }

  /** Keeps it, whatever must go. */
  add(entry: CacheEntry, bytes: number): void {
    this.#makeRoom(bytes, Infinity);
    this.#enqueue(this.#kept, entry, bytes);
  }

  /** Keeps it if it has earned that, and otherwise only for a moment. */
  offer(entry: CacheEntry, bytes: number): void {
    const mayDisplace = entry.refusals === MISSES_TO_DISPLACE;
    const hasRoom = mayDisplace
      ? this.#makeRoom(bytes, entry.firstRefusal)
      : this.#kept.bytes + bytes <= this.#keptBytes;
    if (hasRoom || mayDisplace) entry.refusals = 0;
    if (hasRoom) return this.#enqueue(this.#kept, entry, bytes);
    if (entry.refusals++ === 0) entry.firstRefusal = this.now + 1;
    const passing = this.#passing;
    while (passing.first && passing.bytes + bytes > this.#passingBytes) this.evict(passing.first);
    this.#enqueue(passing, entry, bytes);
  }

  /** For memory that a cached entry has taken since it was added. */
  charge(entry: CacheEntry, bytes: number): void {
    entry.queue?.grow(entry, bytes);
    this.#makeRoom(0, Infinity);
  }

  /** Stops counting it, without dropping it. */
  forget(entry: CacheEntry): void {
    entry.queue?.remove(entry);
  }

  evict(entry: CacheEntry): void {
    if (!entry.queue) return;
    this.forget(entry);
    entry.drop();
  }

  #enqueue(queue: Queue, entry: CacheEntry, bytes: number): void {
    entry.bytes = bytes;
    entry.lastUse = ++this.now;
    queue.push(entry);
  }

  /** Evicts only what was last used before `time`. False if that is not enough. */
  #makeRoom(bytes: number, time: number): boolean {
    const kept = this.#kept;
    let spared = 0;
    while (kept.first && kept.bytes + bytes > this.#keptBytes) {
      const entry = kept.first;
      const isIdle = entry.lastUse === entry.queuedAt;
      if (isIdle && entry.lastUse < time) this.evict(entry);
      else {
        kept.putBack(entry);
        if (entry.lastUse >= time && ++spared === VICTIMS_TRIED) return false;
      }
    }
    return true;
  }
}
