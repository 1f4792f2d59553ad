// One server with two nodes, and a proxy for each node to be reached at.
import type pg from "pg";
import { Pool, type PoolOptions } from "../../client/index.js";
import { startServer, type TestServer } from "../harness/server.js";
import { NodeProxy } from "./proxy.js";

export class ProxiedCluster {
  server!: TestServer;
  /** A connection that passes no proxy. */
  direct!: pg.Client;
  proxies: NodeProxy[] = [];
  readonly #pools: Pool[] = [];

  async start(sql: string): Promise<void> {
    this.server = await startServer({ nodes: 2 });
    this.direct = await this.server.connect();
    await this.direct.query(sql);
  }

  /** Splits a table or an index, and moves the keys from there on to node 2. `at` is SQL. */
  async spread(relation: string, at: string): Promise<void> {
    await this.direct.query(`SELECT spandrel.split('${relation}', ${at})`);
    const shards = "spandrel.shards WHERE table_name = $1 AND end_key IS NULL";
    await this.direct.query(`SELECT spandrel.move(shard_id, 2) FROM ${shards}`, [relation]);
  }

  async startProxies(): Promise<void> {
    this.proxies = await Promise.all([1, 2].map(() => new NodeProxy(() => this.server.port).start()));
  }

  /** It knows only the first node to begin with. */
  newPool(options: PoolOptions = {}): Pool {
    const { proxies } = this;
    const pool = new Pool({
      ...this.server.config,
      nodes: [proxies[0].address],
      addressOf: ({ nodeId }) => proxies[nodeId - 1].address,
      ...options,
    });
    this.#pools.push(pool);
    return pool;
  }

  /** The number of the node that a statement is routed to, or 0. */
  async nodeFor(pool: Pool, text: string, values: unknown[]): Promise<number> {
    const address = await pool.locate(text, values);
    return this.proxies.findIndex((proxy) => proxy.address === address) + 1;
  }

  /** The proxy that has been sent this text. */
  proxyThatSaw(text: string): NodeProxy {
    return this.proxies.find((proxy) => proxy.saw(text) > 0)!;
  }

  async stopPoolsAndProxies(): Promise<void> {
    await Promise.all(this.#pools.splice(0).map((pool) => pool.end()));
    for (const proxy of this.proxies) proxy.kill();
  }
}
