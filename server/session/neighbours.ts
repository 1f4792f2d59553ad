// The sessions on the other nodes of a cluster of machines, as this node's sessions need to know them.
import type { Neighbourhood, RootEngine } from "../../cluster/roots/root-engine.js";
import { nodeOfProcess } from "../../cluster/roots/protocol.js";
import type { PeerSession } from "../../exec/session.js";
import { SqlState, unreachable } from "../../sql/core/errors.js";
import { FatalError } from "../errors.js";
import type { Instance } from "./instance.js";
import type { Notification } from "./notifications.js";
import type { Session } from "./session.js";

type Description = Pick<PeerSession, "processId" | "databaseOid" | "sessionUserOid">;

type Message =
  | Readonly<{ kind: "opened"; sessions: readonly Description[]; isNewcomer: boolean }>
  | Readonly<{ kind: "closed" | "terminate"; processId: number }>
  /** With a secret, it comes from someone who has not signed in. */
  | Readonly<{ kind: "cancel"; processId: number; secret?: number }>
  | Readonly<{ kind: "notify"; key: string; notification: Notification }>;

const describe = ({ processId, databaseOid, sessionUserOid }: Session): Description => ({
  processId,
  databaseOid,
  sessionUserOid,
});

export class Neighbours implements Neighbourhood {
  readonly sessions = new Map<number, PeerSession>();

  constructor(
    private readonly instance: Instance,
    readonly engine: RootEngine,
  ) {
    engine.neighbourhood = this;
    this.onLinked();
  }

  send(message: Message): void {
    this.engine.broadcast(message);
  }

  introduce(sessions: Iterable<Session>, isNewcomer = false): void {
    this.send({ kind: "opened", sessions: Array.from(sessions, describe), isNewcomer });
  }

  onLinked(): void {
    this.introduce(this.instance.sessions.values(), true);
  }

  /** A session that has lost something must not go on as if it had not. */
  onUnlinked(lockHolders: ReadonlySet<number>): void {
    this.sessions.clear();
    for (const session of this.instance.sessions.values()) {
      const lost =
        (lockHolders.has(session.processId) && "advisory locks") ||
        (session.hasTemporarySchema && "temporary objects") ||
        (session.listener.channels.size > 0 && "notifications");
      if (!lost) continue;
      const message = `terminating connection because its ${lost} were lost with the link to the gateway`;
      session.client.close(new FatalError(SqlState.adminShutdown, message));
    }
  }

  onMessage(from: number, received: unknown): void {
    const message = received as Message | undefined;
    if (!message) {
      for (const processId of this.sessions.keys())
        if (nodeOfProcess(processId) === from) this.sessions.delete(processId);
      return;
    }
    const { sessions, channels } = this.instance;
    switch (message.kind) {
      case "opened":
        for (const description of message.sessions) this.#add(description);
        return message.isNewcomer ? this.introduce(sessions.values()) : undefined;
      case "closed":
        return void this.sessions.delete(message.processId);
      case "terminate":
        return sessions.get(message.processId)?.terminate();
      case "cancel": {
        const session = sessions.get(message.processId);
        if (message.secret === undefined || message.secret === session?.cancelSecret) session?.cancel();
        return;
      }
      case "notify":
        return channels.publish(message.key, message.notification);
      default:
        return unreachable(message);
    }
  }

  #add(description: Description): void {
    const { processId } = description;
    this.sessions.set(processId, {
      ...description,
      cancel: () => this.send({ kind: "cancel", processId }),
      terminate: () => this.send({ kind: "terminate", processId }),
    });
  }
}
