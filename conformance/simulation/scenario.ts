// One seed: clients and a resharder work while faults strike. Then the faults stop, and the cluster must finish its
// work, come back from a last power loss, and give a history that checks.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import { CELLS, createCells } from "../cluster/cells.js";
import { checkHistory } from "./history.js";
import type { Random } from "./random.js";
import { NO_FAULTS, SimulatedCluster, type Faults, type Server } from "./simulated-cluster.js";
import { isAbort, isUnknownOutcome, LAST_CELL, Workload } from "./workload.js";
import type { World } from "./world.js";

const TRANSACTIONS = 40;
/** In virtual time. */
const LIMIT_MS = 600_000;

/** Each kind is absent from some seeds, so that the others get far enough to meet rare states. */
function randomFaults(random: Random): Faults {
  return {
    nodeCrash: random.pick([0, 0.002, 0.01]),
    gatewayCrash: random.pick([0, 0.001, 0.004]),
    lostMessage: random.pick([0, 0, 0.004]),
    failedWrite: random.pick([0, 0, 0.004]),
  };
}

class Scenario {
  readonly #cluster: SimulatedCluster;
  readonly #workload: Workload;
  #transactionsLeft = TRANSACTIONS;

  constructor(private readonly world: World) {
    this.#cluster = new SimulatedCluster(world);
    this.#workload = new Workload(world);
  }

  async run(): Promise<void> {
    const { random } = this.world;
    const cluster = this.#cluster;
    let server = await cluster.start();
    await createCells(server.gateway, [], Math.ceil(LAST_CELL / Math.max(1, cluster.nodeCount)));
    await runTaskAsync(server.gateway.setVersionRetention(random.pick([50e3, 3600e6])));
    await this.#workload.fill(server);

    cluster.faults = randomFaults(random);
    const clientCount = random.int(2, 6);
    for (;;) {
      const clients = Array.from({ length: clientCount }, () => this.#runClient(server));
      await Promise.race([Promise.all([...clients, this.#disturb(server)]), server.ended]);
      if (this.#transactionsLeft <= 0) break;
      server = await cluster.start();
    }

    cluster.faults = NO_FAULTS;
    const isServing = (): boolean => server.process.isAlive && !server.gateway.log.fatalFailure;
    // Until a store that failed to reopen has been tried again, its statements are refused with the cause.
    while (isServing() && server.gateway.groups.some(({ leader }) => !leader)) await this.world.sleep(1);
    if (isServing()) await this.#workload.readEverything(server);
    cluster.losePower();
    await this.#workload.readEverything(await cluster.start());
    checkHistory(this.#workload.attempts);
  }

  #isRunning(server: Server): boolean {
    return this.#transactionsLeft > 0 && server.process.isAlive;
  }

  async #runClient(server: Server): Promise<void> {
    while (this.#isRunning(server)) {
      if (--this.#transactionsLeft === 0) this.#cluster.faults = NO_FAULTS;
      await this.#workload.transact(server);
      // Some pauses are long enough for the housekeeping that runs each second.
      await this.world.sleep(this.world.latency(5));
    }
  }

  /** What an operator and the machine may do at any time. */
  async #disturb(server: Server): Promise<void> {
    const { world } = this;
    while (this.#isRunning(server)) {
      await world.sleep(world.latency(40));
      if (!this.#isRunning(server)) return;
      if (world.random.chance(0.04)) this.#cluster.losePower();
      else if (world.random.chance(0.1)) this.#cluster.clock.offsetMicros += world.random.int(-2e6, 2e6);
      else await this.#reshard(server);
    }
  }

  async #reshard({ gateway, process }: Server): Promise<void> {
    const { random } = this.world;
    const shard = random.pick(gateway.shardMap.shardsOf(CELLS.keyspace));
    const changes: Record<string, () => Task<unknown>> = {
      splits: () => gateway.resharder.split(CELLS, [[random.int(1, LAST_CELL)]], "user"),
      merges: () => gateway.resharder.merge(shard.id),
      moves: () =>
        gateway.resharder.move(shard.id, random.pick(gateway.groups).id, random.pick(["user", "balancer"])),
    };
    const kind = random.pick(["splits", "merges", "moves", "moves"]);
    this.world.log(() => `operator: ${kind}, shard ${shard.id}`);
    try {
      await runTaskAsync(changes[kind]());
      this.world.count(kind);
    } catch (error) {
      const hasNoNeighbour =
        error instanceof SqlError && error.code === SqlState.objectNotInPrerequisiteState;
      if (process.isAlive && !hasNoNeighbour && !isAbort(error) && !isUnknownOutcome(error)) throw error;
    }
  }
}

/** Throws if the cluster did anything wrong. */
export function runScenario(world: World): Promise<void> {
  return world.run(() => new Scenario(world).run(), LIMIT_MS);
}
