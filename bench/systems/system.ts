// A running database, empty at first, that the benchmark owns.

export const SYSTEM_NAMES = ["spandrel", "postgres", "duckdb"] as const;
export type SystemName = (typeof SYSTEM_NAMES)[number];
export type TextRow = readonly (string | null)[];

export interface SystemOptions {
  readonly nodes: number;
  readonly memory?: string;
  readonly externalDirectory?: string;
  /** Its members' URLs, for a replicated server. */
  readonly etcd?: string;
}

export interface System {
  readonly name: SystemName;
  readonly title: string;
  /** For other clients, if it is a server. */
  readonly url?: string;
  query(sql: string): Promise<TextRow[]>;
  /** Loads a file whose fields are separated by `|`. */
  copy(table: string, path: string): Promise<void>;
  memoryBytes?(): number | undefined;
  peakMemoryBytes?(): number | undefined;
  diskBytes?(): Promise<number>;
  /** Also removes its data. */
  stop(): Promise<void>;
}

/** A peer or a tool is not installed. The run goes on without it. */
export class NotInstalled extends Error {}
