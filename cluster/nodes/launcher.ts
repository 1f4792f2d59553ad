// How the gateway starts a node. Each node leads the one group that has its number.
import type { GroupLink, Leader } from "../calls/router.js";

/** One run of a node. */
export interface RunningNode {
  readonly pid: number;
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

export type Launcher = (context: NodeContext) => Promise<RunningNode>;
