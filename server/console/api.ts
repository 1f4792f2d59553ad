// What the page and the server send each other, as JSON.

export interface Credentials {
  readonly user: string;
  readonly password: string;
  readonly database: string;
}

/** One second of the whole server. */
export interface Sample {
  readonly atMs: number;
  readonly statementsPerSecond: number;
  readonly errorsPerSecond: number;
  /** Left out if no statement ended. */
  readonly medianMs?: number;
  readonly p99Ms?: number;
}

export interface NodeState {
  readonly id: number;
  readonly state: string;
  readonly restarts: number;
}

export interface Shard {
  readonly id: number;
  readonly node: number;
  /** Null at an open end. */
  readonly startKey: string | null;
  readonly endKey: string | null;
  readonly rows: number | null;
  readonly bytes: number | null;
}

export interface ShardedTable {
  readonly name: string;
  /** In key order. */
  readonly shards: readonly Shard[];
}

export interface Activity {
  readonly pid: number;
  readonly user: string;
  readonly state: string;
  readonly elapsedMs: number;
  readonly query: string;
  /** The kind of lock that it waits for, and the sessions in its way. */
  readonly awaitedLock: string | null;
  readonly blockers: readonly number[];
}

export interface StatementTotals {
  readonly query: string;
  readonly calls: number;
  readonly totalMs: number;
  readonly meanMs: number;
  readonly rows: number;
}

/** What a node must be asked for is null while one does not answer. */
export interface Overview {
  readonly user: string;
  readonly database: string;
  readonly connections: number | null;
  readonly history: readonly Sample[];
  readonly nodes: readonly NodeState[];
  /** The largest of those that match the filter.  */
  readonly tables: readonly ShardedTable[] | null;
  readonly moreTables: number;
  /** The sessions that are not idle, and those in their way. */
  readonly activity: readonly Activity[] | null;
  readonly statements: readonly StatementTotals[];
}

/** As EXPLAIN's JSON has it. Any other text is a detail, and any other number a counter. */
export interface PlanNode {
  readonly "Node Type": string;
  readonly Subject?: string;
  readonly Plans?: readonly PlanNode[];
  readonly [label: string]: string | number | readonly PlanNode[] | undefined;
}

export interface Explanation {
  readonly Plan: PlanNode;
  readonly "Planning Time"?: number;
  readonly "Execution Time"?: number;
}

/** By path under `/api/`. Each is a POST, and all but the first need the token that it gives. */
export interface Calls {
  "sign-in": [request: Credentials, reply: { readonly token: string }];
  "sign-out": [request: object, reply: object];
  overview: [request: { readonly tableFilter: string }, reply: Overview];
  cancel: [request: { readonly pid: number }, reply: object];
  explain: [request: { readonly sql: string; readonly analyze: boolean }, reply: Explanation];
}
