// How a gateway or a node reaches the groups.
import type { Task } from "../../sql/tasks/task.js";
import type { Group } from "../group/group.js";
import type { GroupService } from "../group/protocol.js";
import type { Runtime } from "../runtime.js";
import type { ShardMap } from "../shards/shard-map.js";

/** One run of a group's node. Locks and unprepared writes end with it, so its identity is the group's epoch. */
export interface Leader {
  readonly service: GroupService;
  /** Set if it is in this process. */
  readonly local: Group | undefined;
  /** Lets a remote leader drop a large object that requests have shared with it. */
  forget?(shared: object): void;
}

export interface GroupLink {
  readonly id: number;
  /** Undefined while the group is down. */
  readonly leader: Leader | undefined;
  /** Set on a node, which does not learn when another is down, and so cannot wait for it. */
  readonly isPeer?: true;
  /** Waits until the group is up. */
  reach(): Task<Leader>;
}

/** What a read is made in the name of when no group need know its transaction. */
export const NO_TRANSACTION = 0;

export interface ReplicaChoice {
  readonly group: number;
  readonly timestamp: number;
  /** Of the map that the keys were routed by. */
  readonly mapVersion: number;
  readonly needsLeader: boolean;
  /** How often these keys have failed in a row. Each time another replica gets them. */
  readonly failures: number;
}

export interface ReplicaChooser {
  /** Waits until there is one that may serve the read. It answers `runChunk` only. */
  choose(choice: ReplicaChoice): Task<Leader>;
}

export interface Router {
  readonly runtime: Runtime;
  readonly shardMap: ShardMap;
  linkTo(group: number): GroupLink;
}
