// How the gateway gets a group a leader. Without replicas, it starts the node that has the group's number.
import type { GroupLink, Leader } from "../calls/router.js";

/** One run of a node. */
export interface RunningNode {
  readonly id: number;
  readonly pid: number;
  /** Of its store, if the launcher started it. */
  readonly directory?: string;
  readonly leader: Leader;
  /** Resolves when it can serve no more, with the reason if one is known. */
  readonly ended: Promise<Error | undefined>;
  /** Resolves when it has let go of its store. It may have ended already. */
  stop(): Promise<void>;
}

export interface NodeContext {
  readonly id: number;
  /** For a node in the gateway's own process. */
  readonly linkToPeer: (group: number) => GroupLink;
  readonly onLongWait: () => void;
}

/** The signal is aborted when the gateway wants a leader no longer. */
export type Launcher = (context: NodeContext, signal: AbortSignal) => Promise<RunningNode>;
