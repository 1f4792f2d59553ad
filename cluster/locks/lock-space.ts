// The locks on one set of names, such as an index's keys, and the queue for them.
//
// Invariant: locks are granted first come, first served, except that nobody queues behind a request that
// is itself waiting for them. A released lock goes straight to the waiter, so none can be overtaken.
import type { Key, KeyRange } from "../../sql/data/key.js";
import { covers, type LockMode } from "./modes.js";

export type LockName = Key | number;

/** Owners with the same id never exclude each other. */
export class LockOwner {
  /** In the order in which they were granted. */
  readonly locks: Lock[] = [];

  constructor(readonly id: number) {}

  /** Releases what was taken by this command and later ones. */
  release(fromCommand = 0): void {
    let contended: Set<LockSpace> | undefined;
    while (this.locks.length > 0 && this.locks[this.locks.length - 1].command >= fromCommand) {
      const lock = this.locks.pop()!;
      lock.space.remove(lock);
      if (lock.space.waiters.length > 0) (contended ??= new Set()).add(lock.space);
    }
    if (contended) for (const space of contended) space.grantWaiters();
  }
}

/** A request, and once it is granted, the lock itself. It is on one `name`, or else on a `range` of keys. */
export class Lock {
  /** The next lock on the same name. */
  next: Lock | undefined = undefined;
  range: KeyRange | undefined = undefined;
  /** The ids of the columns that a range lock reads, or that a write changes. Undefined for all of them. */
  columns: readonly number[] | undefined = undefined;
  /** A range that stands for many keys. It leaves out those that others had locked before it. */
  isEscalated = false;
  /** Once such a range is granted, the names that it leaves out. */
  leftOut: ReadonlySet<LockName> | undefined = undefined;

  constructor(
    readonly space: LockSpace,
    readonly owner: LockOwner,
    readonly mode: LockMode,
    readonly command: number,
    readonly name: LockName,
  ) {}
}

export interface Waiter {
  readonly request: Lock;
  granted(): void;
}

const contains = (range: KeyRange, name: LockName): boolean => range.start <= name && name < range.end;

function overlap(left: Lock, right: Lock): boolean {
  if (!left.range) return right.range ? contains(right.range, left.name) : left.name === right.name;
  if (!right.range) return contains(left.range, right.name);
  return left.range.start < right.range.end && right.range.start < left.range.end;
}

const modesConflict = (held: Lock, request: Lock): boolean =>
  held.owner.id !== request.owner.id && (held.mode.conflicts & request.mode.bit) !== 0;

function excludes(held: Lock, request: Lock): boolean {
  if (!modesConflict(held, request) || !overlap(held, request)) return false;
  if (request.isEscalated && !held.range) return false;
  const read = held.range && held.columns;
  return !read || !request.columns || request.columns.some((column) => read.includes(column));
}

export class LockSpace {
  readonly waiters: Waiter[] = [];
  readonly #byName = new Map<LockName, Lock>();
  readonly #ranges = new Map<LockOwner, Lock[]>();
  /** Set while every lock on a name is this owner's, which spares its bulk writes a search of them. */
  #soleOwner: LockOwner | undefined = undefined;

  get isUnused(): boolean {
    return this.#byName.size === 0 && this.#ranges.size === 0 && this.waiters.length === 0;
  }

  get hasRangeLocks(): boolean {
    return this.#ranges.size > 0;
  }

  /** Grants the lock if it need not wait. */
  tryLock(request: Lock): boolean {
    const isUncontended =
      !request.range &&
      this.#ranges.size === 0 &&
      this.waiters.length === 0 &&
      !this.#byName.has(request.name);
    if (isUncontended) {
      this.#noteOwner(request.owner);
      this.#byName.set(request.name, request);
      request.owner.locks.push(request);
      return true;
    }
    if (this.#isBlocked(request, this.waiters.length)) return false;
    this.#grant(request);
    return true;
  }

  /** Whether the owner has locked this very name, at least as strongly. */
  holds(owner: LockOwner, name: LockName, mode: LockMode): boolean {
    for (let lock = this.#byName.get(name); lock; lock = lock.next)
      if (lock.owner === owner && covers(lock.mode, mode)) return true;
    return false;
  }

  /** The names in the request's range on which others have locks that its mode excludes. */
  namesLockedAgainst(request: Lock): Set<LockName> {
    const names = new Set<LockName>();
    if (request.owner === this.#soleOwner) return names;
    for (const lock of this.granted())
      if (modesConflict(lock, request) && overlap(lock, request)) names.add(lock.name);
    return names;
  }

  /** Those on names. */
  *granted(): Iterable<Lock> {
    for (const first of this.#byName.values())
      for (let lock: Lock | undefined = first; lock; lock = lock.next) yield lock;
  }

  /** The ids of the owners that a waiter is waiting for. */
  blockersOf(waiter: Waiter): number[] {
    const blockers = new Set<number>();
    this.#someBlocker(waiter.request, this.waiters.indexOf(waiter), (lock) => {
      blockers.add(lock.owner.id);
      return false;
    });
    return [...blockers];
  }

  cancel(waiter: Waiter): void {
    const position = this.waiters.indexOf(waiter);
    if (position < 0) return;
    this.waiters.splice(position, 1);
    this.grantWaiters();
  }

  grantWaiters(): void {
    for (let position = 0; position < this.waiters.length;) {
      const waiter = this.waiters[position];
      if (this.#isBlocked(waiter.request, position)) position++;
      else {
        this.waiters.splice(position, 1);
        this.#grant(waiter.request);
        waiter.granted();
      }
    }
  }

  remove(lock: Lock): void {
    if (lock.range) {
      const ranges = this.#ranges.get(lock.owner)!;
      ranges.splice(ranges.lastIndexOf(lock), 1);
      if (ranges.length === 0) this.#ranges.delete(lock.owner);
      return;
    }
    let previous = this.#byName.get(lock.name)!;
    if (previous !== lock) {
      while (previous.next !== lock) previous = previous.next!;
      previous.next = lock.next;
    } else if (lock.next) this.#byName.set(lock.name, lock.next);
    else this.#byName.delete(lock.name);
  }

  #noteOwner(owner: LockOwner): void {
    if (owner !== this.#soleOwner) this.#soleOwner = this.#byName.size === 0 ? owner : undefined;
  }

  #grant(request: Lock): void {
    if (request.range) {
      if (request.isEscalated) request.leftOut = this.namesLockedAgainst(request);
      const ranges = this.#ranges.get(request.owner);
      if (ranges) ranges.push(request);
      else this.#ranges.set(request.owner, [request]);
    } else {
      if (this.holds(request.owner, request.name, request.mode)) return;
      this.#noteOwner(request.owner);
      request.next = this.#byName.get(request.name);
      this.#byName.set(request.name, request);
    }
    request.owner.locks.push(request);
  }

  #isBlocked(request: Lock, waitersAhead: number): boolean {
    return this.#someBlocker(request, waitersAhead, () => true);
  }

  #someBlocker(request: Lock, waitersAhead: number, test: (blocker: Lock) => boolean): boolean {
    if (this.#someHolder(request, test)) return true;
    if (waitersAhead === 0 || this.#isUpgrade(request)) return false;
    const isOurs = (lock: Lock): boolean => lock.owner.id === request.owner.id;
    for (let position = 0; position < waitersAhead; position++) {
      const earlier = this.waiters[position].request;
      if (excludes(earlier, request) && !this.#someHolder(earlier, isOurs) && test(earlier)) return true;
    }
    return false;
  }

  #someHolder(request: Lock, test: (holder: Lock) => boolean): boolean {
    const blocks = (first: Lock | undefined): boolean => {
      for (let lock = first; lock; lock = lock.next) if (excludes(lock, request) && test(lock)) return true;
      return false;
    };
    if (!request.range) {
      if (blocks(this.#byName.get(request.name))) return true;
    } else if (!request.isEscalated) {
      for (const first of this.#byName.values()) if (blocks(first)) return true;
    }
    for (const [owner, ranges] of this.#ranges) {
      if (owner === request.owner) continue;
      for (const lock of ranges)
        if (!(lock.leftOut?.has(request.name) && this.#isUpgrade(request)) && blocks(lock)) return true;
    }
    return false;
  }

  #isUpgrade(request: Lock): boolean {
    if (request.range) return false;
    for (let lock = this.#byName.get(request.name); lock; lock = lock.next)
      if (lock.owner.id === request.owner.id) return true;
    return false;
  }
}
