// A whole server in this process, with sizes so small that a dozen rows span blocks, folds, chunks and spills.
// Its disks and its network are in memory, so a node can be crashed in the middle of a query, and be back at once.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type pg from "pg";
import "../../cluster/admin/functions.js";
import "../../cluster/admin/node-views.js";
import "../../cluster/admin/views.js";
import type { Tuning } from "../../cluster/runtime.js";
import { OPERATOR_SHARE, workspaceIn } from "../../exec/spill/workspace.js";
import { bootstrapCatalog } from "../../exec/ddl/bootstrap.js";
import "../../exec/system/index.js";
import { Exposure } from "../../server/network/exposure.js";
import { Listener } from "../../server/network/listener.js";
import { configure } from "../../server/options.js";
import { Instance } from "../../server/session/instance.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { MemoryCluster } from "../cluster/memory-cluster.js";
import { connectTo } from "../harness/databases.js";
import type { Random } from "../simulation/random.js";

/** Shortens the pauses before a node is started again. */
const TIMER_SPEED = 20;
const LOGGED_CHARACTERS = 1200;

export interface Sizes {
  readonly nodes: number;
  /** What an operator may hold before it spills. */
  readonly operatorBytes: number;
  readonly tuning: Tuning;
}

/** `scale` is for tables of about so many dozens of rows. */
export function randomSizes(random: Random, scale: number): Sizes {
  return {
    nodes: random.pick([0, 0, 0, 2, 3]),
    operatorBytes: random.pick([2 ** 24, 2 ** 24, 2 ** 24, 1024 * scale]),
    tuning: {
      firstChunkRows: random.pick([1, 2, 64]) * scale,
      storeLimits: {
        blockRows: random.pick([3 * scale, 8 * scale, 8192]),
        foldVersions: random.pick([2 * scale, 6 * scale, 1024]),
        foldScanCost: random.pick([200 * scale, 2 ** 30]),
        largeValueBytes: random.pick([scale === 1 ? 16 : 4096, 4096]),
        appendRows: random.pick([2, 1024]),
        logBytes: random.pick([2048 * scale, 2 ** 24]),
      },
    },
  };
}

const logged = new Set<string>();

/** Shrinking meets the same internal error hundreds of times. */
function logOnce(line: string): void {
  const gist = line.replace(/[\d:]+/g, "").slice(0, LOGGED_CHARACTERS / 4);
  if (!logged.has(gist)) console.error(line.slice(0, LOGGED_CHARACTERS));
  logged.add(gist);
}

export class MiniatureServer {
  /** How many nodes it has lost in the middle of a query. */
  crashes = 0;
  readonly #cluster: MemoryCluster;
  readonly #directory = mkdtempSync(join(tmpdir(), "spandrel-miniature-"));
  #listener: Listener | undefined;

  constructor(private readonly sizes: Sizes) {
    this.#cluster = new MemoryCluster(sizes.nodes, Infinity, sizes.tuning);
    this.#cluster.timerSpeed = TIMER_SPEED;
  }

  /** Starts it, or crashes all of it and starts it again. Earlier connections are ended. */
  async restart(): Promise<pg.Client> {
    await this.#listener?.close();
    await (this.#listener ? this.#cluster.crashAndReopen() : this.#cluster.open());
    const { gateway } = this.#cluster;
    if (!this.#listener) await runTaskAsync(bootstrapCatalog(gateway, undefined));
    const { settings, exposure, log } = configure({ trust: true, log: logOnce });
    const workspace = workspaceIn(this.#directory, this.sizes.operatorBytes / OPERATOR_SHARE);
    this.#listener = await Listener.open(await Exposure.check(exposure), 0);
    this.#listener.serve(new Instance(gateway, settings, workspace, log));
    return connectTo(`postgres://postgres@${this.#listener.address}/postgres?sslmode=disable`);
  }

  /** Runs `work`, and crashes a node in place of one of its replies, if it makes so many. */
  async crashingDuring<Result>({ node, reply }: Crash, work: () => Promise<Result>): Promise<Result> {
    if (node > this.sizes.nodes) return work();
    const disarm = this.#cluster.crashAtReply(node, reply);
    return work().finally(() => (this.crashes += Number(disarm())));
  }

  async stop(): Promise<void> {
    await this.#listener?.close();
    await this.#cluster.close();
    rmSync(this.#directory, { recursive: true, force: true });
  }
}

export interface Crash {
  readonly node: number;
  /** From 0. */
  readonly reply: number;
}
