// All that a store asks of the machine: an ordered map of bytes. Keys are strings with one byte per character.

/** An undefined value deletes the key. */
export type DiskChange = readonly [key: string, value: Buffer | undefined];

export interface Disk {
  /** Where it is, for messages. */
  readonly name: string;
  get(key: string): Buffer | undefined;
  /** The entries from `start` up to but not including `end`, in order, some at a time. */
  entries(start: string, end: string): AsyncIterable<readonly (readonly [key: string, value: Buffer])[]>;
  /**
   * Atomic. Only one may be in flight, and none may follow one that failed.
   * Without `sync`, a power loss may undo it.
   */
  write(changes: readonly DiskChange[], sync: boolean): Promise<void>;
  close(): Promise<void>;
}
