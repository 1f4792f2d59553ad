// A group's log: the order in which its changes happened, kept until a checkpoint has them.
// Records are gathered into entries, each made durable with one sync. Positions number the entries from 1.

export interface Log {
  /** Gives the entries after `position`, each being some records. It is called once, before anything else. */
  open(position: number, trimmedThrough: number): AsyncIterable<readonly Buffer[]>;
  /** Copies the record. Throws if the log has failed. */
  append(record: Buffer): void;
  /** Resolves when every record so far is durable. */
  durable(): Promise<void>;
  readonly isDurable: boolean;
  /** Ends the entry that is being gathered, and gives the position of the last one. */
  cut(): number;
  /** Deletes the entries up to a position. */
  trim(position: number): Promise<void>;
  /** Saved by checkpoints and given to `open`, so that a trim that a crash cut short is finished. */
  readonly trimmedThrough: number;
}
