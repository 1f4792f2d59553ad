// The gateway's side of replication: it runs on the system group's leader, and looks after the groups' leaders and replicas.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Damage, Store } from "../../storage/store.js";
import { unlessUnavailable } from "../concurrency.js";
import { Gateway } from "../gateway.js";
import type { Supervisor } from "../nodes/supervisor.js";
import { messageOf, sleep, systemRuntime as runtime } from "../runtime.js";
import { Comparison } from "./comparison.js";
import { homeOf } from "./layout.js";
import { leaderLauncher } from "./leader-launcher.js";
import type { Member } from "./member.js";
import type { OpenReplica } from "./replica/open-replica.js";
import { ReplicaReads } from "./replica-reads.js";
import { isSound } from "./status.js";

const ROUND_MS = 500;
/** Handing a group back makes its new transactions wait, so it is not tried again soon. */
const REST_MS = 10_000;
const HANDOVER_MS = 2000;
const COMPARISON_MS = 24 * 3600_000;

export class Replication {
  readonly reads: ReplicaReads;
  readonly #restsUntil = new Map<number, number>();
  #gateway!: Gateway;

  private constructor(readonly member: Member) {
    this.reads = new ReplicaReads(member);
  }

  /**
   * `next` gives this node's replica of the system group once that leads: at the start and, if it can, after a term has
   * ended. Aborting the signal gives up waiting for the groups.
   */
  static async openGateway(
    member: Member,
    options: {
      next: () => Promise<OpenReplica | undefined>;
      shardBytes: number;
      signal: AbortSignal | undefined;
    },
  ): Promise<Gateway> {
    const { shardBytes, signal } = options;
    let system: OpenReplica | undefined;
    async function openSystemStore(onFailure: (cause: SqlError) => void): Promise<Store> {
      const opened = await options.next();
      if (!opened) throw new Error("this node no longer leads the system group");
      system = opened;
      const fail = (): void => onFailure(new SqlError(SqlState.systemError, messageOf(opened.signal.reason)));
      opened.signal.addEventListener("abort", fail);
      return opened.store;
    }
    const replication = new Replication(member);
    const gateway = await Gateway.open({
      runtime,
      openSystemStore,
      launcher: leaderLauncher(member, () => system!.leadership!.term.head.epoch),
      groupCount: member.registry.layout!.groups.length - 1,
      shardBytes,
      replication,
      signal,
      log: member.log,
    });
    replication.#gateway = gateway;
    gateway.background.repeat(ROUND_MS, () => replication.#round());
    gateway.background.repeat(COMPARISON_MS, () => replication.#compareAll());
    return gateway;
  }

  compare(group: number): Task<Damage[]> {
    return new Comparison(this.#gateway, this.member, group).run();
  }

  *#compareAll(): Task {
    for (const group of this.member.registry.layout!.groups.keys())
      for (const { message } of yield* this.compare(group)) this.member.log(message);
  }

  *#round(): Task {
    const gateway = this.#gateway;
    if (gateway.groups.length < this.member.registry.layout!.groups.length - 1) yield* gateway.addGroup();
    for (const link of gateway.groups) if (this.#shouldGoHome(link)) yield* this.#sendHome(link);
  }

  #shouldGoHome({ id, leader, node }: Supervisor): boolean {
    const { registry, peers } = this.member;
    const home = homeOf(registry.layout!, id);
    return (
      leader !== undefined &&
      node!.id !== home &&
      performance.now() >= (this.#restsUntil.get(id) ?? 0) &&
      registry.liveStatusOf(home)?.state === "up" &&
      isSound(registry.liveReplica(id, home)) &&
      peers.isResponsive(home)
    );
  }

  /** It fails no transaction: if the group does not empty in time, it stays where it is. */
  *#sendHome(link: Supervisor): Task {
    const { registry, peers } = this.member;
    const { id: group } = link;
    const node = link.node!;
    const successor = homeOf(registry.layout!, group);
    const hasGone = yield* this.#gateway.resharder.whileEmpty(group, function* () {
      yield* unlessUnavailable(peers.serviceOf(node.id).resign({ group, successor }));
      yield* sleep(runtime, HANDOVER_MS, node.ended);
    });
    const isHome = hasGone && (yield* link.reach()) && link.node?.id === successor;
    if (!isHome) this.#restsUntil.set(group, performance.now() + REST_MS);
  }
}
