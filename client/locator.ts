// Finds the node that holds a statement's key: from its text to a hint, to a key, to a group, to an address.
//
// Invariant: any node runs any statement, so what is remembered here may be stale or missing and cost only a hop.
// It is read again in the background, and a statement waits only for what has never been read.
import { LRUCache } from "lru-cache";
import pg from "pg";
import type { LocationHint } from "../sql/catalog/client-answers.js";
import { firstEndingAfter, MAX_KEY, type KeyRange } from "../sql/data/key.js";
import type { Nodes } from "./nodes.js";

// Naming pg_catalog makes these PostgreSQL's in a session of any dialect.
const NODES = `SELECT n.node_id::pg_catalog.int4, n.address, g.group_id
  FROM spandrel.nodes n LEFT JOIN spandrel.groups g ON g.leader_node_id = n.node_id`;
const HINT = "SELECT spandrel.location_hint($1::pg_catalog.text)";
const SHARDS = "SELECT pg_catalog.encode(start_key, 'hex'), group_id FROM spandrel.shard_starts($1)";

const MAX_TEXTS = 2000;
const MAX_CHARACTERS = 4e6;
const MAX_TABLES = 1000;
const NO_HINT: LocationHint = { onlyReads: false };
/** A fetch costs several promises even when it finds its entry. */
const IF_FRESH = { allowStale: false, noDeleteOnStaleGet: true };

interface Shard extends KeyRange {
  readonly group: string;
}

/** The address of each group's leader. */
type Leaders = ReadonlyMap<string, string>;

let keys: typeof import("./keys.js") | undefined;

export class Locator {
  readonly #leaders: LRUCache<"cluster", Leaders>;
  readonly #hints: LRUCache<string, LocationHint>;
  readonly #shards: LRUCache<number, readonly Shard[]>;

  constructor(private readonly nodes: Nodes) {
    const ttl = nodes.settings.refreshMillis;
    const refreshed = { ttl, allowStale: true, noDeleteOnFetchRejection: true, ignoreFetchAbort: true };
    this.#leaders = new LRUCache({ ...refreshed, max: 1, fetchMethod: () => this.#readLeaders() });
    this.#shards = new LRUCache({
      ...refreshed,
      max: MAX_TABLES,
      fetchMethod: (oid) => this.#readShards(oid),
    });
    this.#hints = new LRUCache({
      ignoreFetchAbort: true,
      max: MAX_TEXTS,
      maxSize: MAX_CHARACTERS,
      sizeCalculation: (_, text) => text.length + 1,
      fetchMethod: (text, _, { options }) =>
        this.#readHint(text).catch((error: unknown) => {
          if (!(error instanceof pg.DatabaseError)) throw error;
          options.ttl = ttl;
          return NO_HINT;
        }),
    });
  }

  /** Undefined if any node will do. A text without parameters is seldom sent twice, and is not worth a hint. */
  async addressFor(text?: string, values?: readonly unknown[]): Promise<string | undefined> {
    const leaders = this.#leaders.get("cluster", IF_FRESH) ?? (await this.#leaders.forceFetch("cluster"));
    if (leaders.size < 2 || !text || !values?.length) return undefined;
    const { relation, key: parts } = this.#hints.get(text) ?? (await this.#hints.forceFetch(text));
    if (relation === undefined || !parts) return undefined;
    const shards = this.#shards.get(relation, IF_FRESH) ?? (await this.#shards.forceFetch(relation));
    // The table has been dropped, or the role may no longer read it.
    if (shards.length === 0) this.#hints.delete(text);
    const key = (keys ??= await import("./keys.js")).keyFor(parts, values);
    const shard = key === undefined ? undefined : shards.at(firstEndingAfter(shards, key));
    return shard && leaders.get(shard.group);
  }

  /** Asks anew, since a wrong yes could repeat a write. */
  async onlyReads(text: string): Promise<boolean> {
    return (await this.#readHint(text).catch(() => NO_HINT)).onlyReads;
  }

  async #readLeaders(): Promise<Leaders> {
    const rows = await this.nodes.read<[string, string | null, string | null]>(NODES);
    const leaders = new Map<string, string>();
    const addresses = new Set<string>();
    for (const [nodeId, given, group] of rows) {
      const address = this.nodes.settings.addressOf({ nodeId: Number(nodeId), address: given });
      if (address) addresses.add(address);
      if (address && group) leaders.set(group, address);
    }
    this.nodes.setMembers([...addresses]);
    return leaders;
  }

  async #readHint(text: string): Promise<LocationHint> {
    const [[hint]] = await this.nodes.read<[string]>(HINT, [text]);
    return JSON.parse(hint) as LocationHint;
  }

  async #readShards(relation: number): Promise<readonly Shard[]> {
    const rows = await this.nodes.read<[string, string]>(SHARDS, [relation]);
    const starts = rows.map(([start]) => Buffer.from(start, "hex").toString("latin1"));
    return rows.map(([, group], n) => ({ start: starts[n], end: starts[n + 1] ?? MAX_KEY, group }));
  }
}
