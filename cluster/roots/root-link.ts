// The gateway's end of one root's channel: what that root has been told, and what it holds.
import { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexStatistics } from "../../sql/catalog/statistics.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Gateway } from "../gateway.js";
import { Signal } from "../runtime.js";
import type { ShardMap } from "../shards/shard-map.js";
import type { GatheredStatistics } from "../statistics.js";
import type { Channel } from "../transport/channel.js";
import { ChannelServer, sendToClient } from "../transport/serve.js";
import type { HostedTransaction } from "./hosted-transaction.js";
import type { RootNotice } from "./protocol.js";
import { RootService } from "./root-service.js";
import type { Roots } from "./roots.js";

export class RootLink {
  readonly gateway: Gateway;
  readonly transactions = new Map<number, HostedTransaction>();
  /** The sessions that may hold advisory locks of their own. */
  readonly lockHolders = new Set<number>();
  /** The latest that the root has been sent. */
  catalog = Catalog.EMPTY;
  #shardMap: ShardMap | undefined;
  #retentionMicros: number | undefined;
  #statisticsVersion = -1;
  readonly #statistics = new Map<number, IndexStatistics>();
  /** For the catalogs that it has not acknowledged. */
  readonly #unacknowledged: Signal[] = [];
  readonly #server: ChannelServer;

  constructor(
    readonly roots: Roots,
    readonly node: number,
    private readonly channel: Channel,
    onClosed: () => void,
  ) {
    this.gateway = roots.options.gateway;
    this.#server = new ChannelServer(channel, new RootService(this), onClosed);
  }

  tell(notice: RootNotice): void {
    sendToClient(this.channel, ["notice", notice]);
  }

  /** Tells the root all that has changed. */
  update(): void {
    const { catalog, shardMap, versionRetentionMicros } = this.gateway;
    if (catalog !== this.catalog) {
      this.tell(["catalog", catalog.changesFrom(this.catalog)]);
      this.catalog = catalog;
      this.#unacknowledged.push(new Signal());
    }
    if (shardMap !== this.#shardMap) this.tell(["shards", (this.#shardMap = shardMap).whole()]);
    if (versionRetentionMicros !== this.#retentionMicros)
      this.tell(["retention", (this.#retentionMicros = versionRetentionMicros)]);
    this.#updateStatistics(this.gateway.statistics as GatheredStatistics);
  }

  noteAcknowledged(): void {
    this.#unacknowledged.shift()?.resolve();
  }

  async untilCatalogIsKnown(): Promise<void> {
    this.update();
    await this.#unacknowledged.at(-1)?.promise;
  }

  hangUp(): void {
    this.channel.close();
  }

  /** Rolls back what the root had begun. A commit that is under way ends first. */
  async close(): Promise<void> {
    for (const signal of this.#unacknowledged) signal.resolve();
    await this.#server.close();
    for (const transaction of this.transactions.values()) await runTaskAsync(transaction.abandon());
    for (const processId of this.lockHolders) this.gateway.advisoryLocks.unlockAll(processId);
  }

  #updateStatistics({ version, byIndex }: GatheredStatistics): void {
    if (version === this.#statisticsVersion) return;
    this.#statisticsVersion = version;
    const changed = [...byIndex].filter(([id, statistics]) => this.#statistics.get(id) !== statistics);
    for (const [id, statistics] of changed) this.#statistics.set(id, statistics);
    this.tell(["statistics", changed]);
  }
}
