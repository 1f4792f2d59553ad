// All that a store asks of the machine: an ordered map of bytes, with ASCII keys, and a place for its log.

/** An undefined value deletes the key. */
export type DiskChange = readonly [key: string, value: Buffer | undefined];
export type DiskEntry = readonly [key: string, value: Buffer];

export type LogEntry = readonly [position: number, records: Buffer];

/** Apart from the map, so that a commit never queues behind blocks. Nothing orders the writes of the two. */
export interface LogDevice {
  /** In order, some at a time, leaving out what is torn or damaged. It is read once, first, and is durable afterwards. */
  entries(): AsyncIterable<readonly LogEntry[]>;
  /** Resolves once the entry is durable. Only one may be in flight, and none may follow one that failed. */
  append(position: number, records: Buffer): Promise<void>;
  /** Deletes some or all of the entries up to a position. */
  trim(position: number): Promise<void>;
}

export interface Disk {
  /** Where it is, for messages. */
  readonly name: string;
  readonly log: LogDevice;
  get(key: string): Buffer | undefined;
  /** Reads off the main thread. A disk that would gain nothing by that leaves it out. */
  getMany?(keys: string[]): Promise<(Buffer | undefined)[]>;
  /** The entries from `start` up to but not including `end`, in order, some at a time. */
  entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]>;
  /**
   * Atomic. Only one may be in flight, and none may follow one that failed.
   * Without `sync`, a power loss may undo it.
   */
  write(changes: readonly DiskChange[], sync: boolean): Promise<void>;
  /**
   * How far the log is known to have reached. It is kept outside the log, which cannot tell by itself that it has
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
