// What `new Pool` takes, checked and with its defaults.
import pg from "pg";
import { parse } from "pg-connection-string";
import { invalidArgument, requireWholeNumber } from "./errors.js";

/** A row of `spandrel.nodes`. */
export interface NodeDescription {
  readonly nodeId: number;
  readonly address: string | null;
}

/** Those of `pg.Pool` hold for each node's connections. */
export interface PoolOptions extends Omit<pg.PoolConfig, "Client" | "pipeline"> {
  /** Nodes to start from, as `host:port`. By default the one that the other options name. */
  readonly nodes?: readonly string[];
  /** Where this process reaches a node, if not at the address that the cluster gives. Null leaves it out. */
  readonly addressOf?: (node: NodeDescription) => string | null | undefined;
  /** How long anything is tried again, from its first failure. */
  readonly retryTimeoutMillis?: number;
  /** How long a node may take to accept a connection, and how often a silent or dead one is tried. */
  readonly nodeTimeoutMillis?: number;
  /** How old the list of nodes and a table's shards may grow before they are read again. */
  readonly refreshMillis?: number;
}

export interface Settings extends Required<Omit<PoolOptions, keyof pg.PoolConfig>> {
  readonly connection: pg.PoolConfig;
}

/** A host may be a name, an IPv6 address in brackets, or a socket's folder. */
export function parseAddress(address: string): { host: string; port: number } {
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(address) ?? [];
  if (!host) throw invalidArgument(`a node's address must be "host:port", not "${address}"`);
  return { host, port: requireWholeNumber("a node's port", Number(port), 1, 65_535) };
}

function defaultAddress(connection: pg.PoolConfig): string {
  const { host, port } = new pg.Client(connection);
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function settingsFrom(options: PoolOptions): Settings {
  const {
    nodes,
    addressOf = ({ address }) => address,
    retryTimeoutMillis = 30_000,
    nodeTimeoutMillis = 5000,
    refreshMillis = 5000,
    connectionString,
    ...others
  } = options;
  // pg would let the string's host win over each node's.
  const connection = { ...others, ...(connectionString ? parse(connectionString) : {}) } as pg.PoolConfig;
  if (nodes && (!Array.isArray(nodes) || nodes.length === 0))
    throw invalidArgument("nodes must be a list of at least one address");
  return {
    connection,
    nodes: nodes ?? [defaultAddress(connection)],
    addressOf,
    retryTimeoutMillis: requireWholeNumber("retryTimeoutMillis", retryTimeoutMillis, 0),
    nodeTimeoutMillis: requireWholeNumber("nodeTimeoutMillis", nodeTimeoutMillis, 1),
    refreshMillis: requireWholeNumber("refreshMillis", refreshMillis, 1),
  };
}
