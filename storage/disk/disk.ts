// All that a store asks of the machine: an ordered map of bytes, with ASCII keys.

/** An undefined value deletes the key. */
export type DiskChange = readonly [key: string, value: Buffer | undefined];
export type DiskEntry = readonly [key: string, value: Buffer];

export interface Disk {
  /** Where it is, for messages. */
  readonly name: string;
  get(key: string): Buffer | undefined;
  /** The entries from `start` up to but not including `end`, in order, some at a time. */
  entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]>;
  /**
   * Atomic. Only one may be in flight, and none may follow one that failed.
   * Without `sync`, a power loss may undo it.
   */
  write(changes: readonly DiskChange[], sync: boolean): Promise<void>;
  /**
   * How far the log is known to have reached. It is kept outside the map, which cannot tell by itself that it has
   * lost its newest entries. It is not synced, so after a power loss it may be too low, but it is never too high.
   */
  readonly witness: number;
  setWitness(position: number): void;
  /** Gives the space of deleted entries between these keys back to the file system. */
  reclaim(start: string, end: string): Promise<void>;
  close(): Promise<void>;
}

/** Sorts as the number does. */
export const numberKey = (value: number): string => value.toString(16).padStart(12, "0");

/** The bounds of all keys that begin with `prefix`. */
export const keysUnder = (prefix: string): [start: string, end: string] => [prefix, `${prefix}\x7f`];
