// A group's log: the order in which its changes happened, kept until a checkpoint has them.
// Records are gathered into entries, each made durable with one sync. Positions number the entries from 1.

export interface Log {
  /** Gives the entries after `position`, each being some records. It is called once, before anything else. */
  open(position: number): AsyncIterable<readonly Buffer[]>;
  /** Copies the record. Throws if the log has failed. */
  append(record: Buffer): void;
  /** Has every record so far made durable, and resolves then. Until someone asks, they need not be. */
  durable(): Promise<void>;
  readonly isDurable: boolean;
  /** Ends the entry that is being gathered, and gives the position of the last one. */
  cut(): number;
  /** Says that the entries up to a position are no longer needed. */
  trim(position: number): Promise<void>;
  /** Finishes the writes that are under way. */
  close(): Promise<void>;
}
