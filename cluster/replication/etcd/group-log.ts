// One group's log as etcd holds it: numbered pieces, and a head that says how many there are and who may add more.
//
// Invariant: the head changes only from a value that its writer has seen, and never has the same value twice. That one
// comparison appends, renews the lease, takes it over and gives it up.
import type { Etcd } from "./client.js";
import type { Keys } from "./keys.js";

/** A leader may serve reads for this long after it began a write that succeeded. */
export const LEASE_MS = 2000;
/** Larger requests slow etcd down by more than their size. */
const PIECE_BYTES = 64 * 1024;
const PIECES_PER_READ = 256;
/** A piece's first byte. One that lacks `FIRST` goes on with the piece before it. */
const FIRST = 1;
const LAST = 2;

/** Up to where a replica that has applied a head may serve reads. */
export interface Standing {
  /** Every commit at or below it is in the log up to the head. */
  readonly safeTime: number;
  /** The version of the shard map by which the group had all the rows of its shards. -1 if none is known. */
  readonly mapVersion: number;
}

export interface Head extends Standing {
  /** Counts the leaders so far. */
  readonly epoch: number;
  /** Counts the writes of this epoch. */
  readonly beat: number;
  /** Of the last piece. */
  readonly index: number;
  /** About how much of etcd the pieces that are not truncated take. */
  readonly bytes: number;
  /** The leader, and which run of its process that is. */
  readonly node: number;
  readonly owner: string;
  /** The leader has stopped, so nobody need wait for its lease to end. */
  readonly isReleased: boolean;
  readonly successor?: number;
}

export interface Piece {
  readonly index: number;
  readonly isFirst: boolean;
  readonly isLast: boolean;
  readonly bytes: Buffer;
}

/** The pieces that a replica needs next are gone. */
export class LogTruncated extends Error {}

export const logIsLost = (): Error =>
  new Error("etcd has lost entries of the log that this replica has applied");

export function cutIntoPieces(entry: Buffer): Buffer[] {
  const pieces: Buffer[] = [];
  for (let start = 0; start < entry.length; start += PIECE_BYTES) {
    const end = start + PIECE_BYTES;
    const flags = (start === 0 ? FIRST : 0) | (end >= entry.length ? LAST : 0);
    pieces.push(Buffer.concat([Buffer.of(flags), entry.subarray(start, end)]));
  }
  return pieces;
}

export class GroupLog {
  constructor(
    readonly group: number,
    private readonly etcd: Etcd,
    private readonly keys: Keys,
  ) {}

  /** Does nothing if it has a head. */
  async create(node: number, index: number, signal: AbortSignal): Promise<void> {
    const head: Head = {
      epoch: 0,
      beat: 0,
      index,
      bytes: 0,
      node,
      owner: "",
      isReleased: true,
      safeTime: 0,
      mapVersion: -1,
    };
    await this.etcd.swap(
      this.keys.head(this.group),
      { expected: undefined, value: JSON.stringify(head) },
      signal,
    );
  }

  /** As it is now, where the registry has it as it was a moment ago. */
  async readHead(signal: AbortSignal): Promise<Head> {
    return JSON.parse((await this.etcd.get(this.keys.head(this.group), signal))!) as Head;
  }

  /** False if someone else has changed the head. `next` may have been in its place before they did. */
  advance(seen: Head, next: Head, piece: Buffer | undefined, signal: AbortSignal): Promise<boolean> {
    const alongside = piece && [[this.keys.piece(this.group, next.index), piece] as const];
    const change = { expected: JSON.stringify(seen), value: JSON.stringify(next), alongside };
    return this.etcd.swap(this.keys.head(this.group), change, signal);
  }

  /** For one who knows that the leader serves no more. */
  release(seen: Head, successor: number | undefined, signal: AbortSignal): Promise<boolean> {
    return this.advance(
      seen,
      { ...seen, beat: seen.beat + 1, isReleased: true, successor },
      undefined,
      signal,
    );
  }

  /** The first few of the pieces from `first` to `last`. */
  async read(first: number, last: number, signal: AbortSignal): Promise<Piece[]> {
    const count = Math.min(last - first + 1, PIECES_PER_READ);
    const { entries } = await this.etcd.read(this.keys.pieces(this.group, first, first + count - 1), signal);
    if (entries.length < count) throw new LogTruncated(`the log no longer has entry ${first}`);
    return entries.map(({ value }, position) => ({
      index: first + position,
      isFirst: (value[0] & FIRST) !== 0,
      isLast: (value[0] & LAST) !== 0,
      bytes: value.subarray(1),
    }));
  }

  truncate(through: number, signal: AbortSignal): Promise<void> {
    return this.etcd.delete(this.keys.pieces(this.group, 0, through), signal);
  }
}
