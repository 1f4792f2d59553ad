// Chooses the replica that runs a chunk of a snapshot read: this node's own, then the leader, then the other followers.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { Leader, ReplicaChoice, ReplicaChooser } from "../calls/router.js";
import type { Member } from "./member.js";
import { isSound } from "./status.js";

const PATIENCE_MS = 60_000;

export class ReplicaReads implements ReplicaChooser {
  constructor(private readonly member: Member) {}

  *choose(choice: ReplicaChoice): Task<Leader> {
    const { registry, peers } = this.member;
    for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline;) {
      const nodes = this.#candidates(choice);
      if (nodes.length > 0) return peers.readerAt(nodes[choice.failures % nodes.length], choice.group);
      yield* wait(registry.next(registry.signal));
    }
    throw new SqlError(
      SqlState.systemError,
      `no replica of group ${choice.group} has answered for too long`,
      {
        hint: "See spandrel.replicas.",
      },
    );
  }

  #candidates({ group, timestamp, mapVersion, needsLeader }: ReplicaChoice): number[] {
    const { registry, peers, node: self } = this.member;
    const head = registry.headOf(group);
    if (!head) return [];
    const isSafe = !needsLeader && head.safeTime >= timestamp && head.mapVersion === mapVersion;
    const able = isSafe
      ? registry.nodesOf(group).filter((node) => isSound(registry.liveReplica(group, node)))
      : [];
    const inOrder = new Set([
      ...(able.includes(self) ? [self] : []),
      ...(head.isReleased ? [] : [head.node]),
      ...able,
    ]);
    return [...inOrder].filter((node) => peers.isResponsive(node));
  }
}
