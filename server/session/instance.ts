// What all the sessions of one server share.
import { PROCESS_IDS_PER_NODE } from "../../cluster/roots/protocol.js";
import { RootEngine } from "../../cluster/roots/root-engine.js";
import type { Engine } from "../../exec/engine.js";
import type { PeerSession } from "../../exec/session.js";
import type { ExternalDirectory } from "../../exec/external/directory.js";
import type { Workspace } from "../../exec/spill/workspace.js";
import type { Log } from "../monitoring/log.js";
import { Monitor } from "../monitoring/monitor.js";
import type { SettingValues } from "../settings/values.js";
import { Neighbours } from "./neighbours.js";
import { Channels } from "./notifications.js";
import type { Session } from "./session.js";
import { StatementCaches } from "./statement-cache.js";

export class Instance {
  /** By process id. */
  readonly sessions = new Map<number, Session>();
  readonly statements = new StatementCaches();
  readonly channels = new Channels();
  readonly monitor = new Monitor();
  /** Called once a change to a role has committed. */
  onRoleChanged: (() => void) | undefined;
  /** Set on a node of a cluster of machines. */
  readonly neighbours: Neighbours | undefined;
  readonly #processIdBase: number = 0;
  externalDirectory: ExternalDirectory | undefined;
  #lastProcessId = 0;

  constructor(
    readonly engine: Engine,
    readonly settings: SettingValues,
    readonly workspace: Workspace,
    readonly log: Log,
  ) {
    if (!(engine instanceof RootEngine)) return;
    this.#processIdBase = engine.member.node * PROCESS_IDS_PER_NODE;
    this.neighbours = new Neighbours(this, engine);
  }

  nextProcessId(): number {
    for (;;) {
      this.#lastProcessId = (this.#lastProcessId % (PROCESS_IDS_PER_NODE - 1)) + 1;
      const processId = this.#processIdBase + this.#lastProcessId;
      if (!this.sessions.has(processId)) return processId;
    }
  }

  addSession(session: Session): void {
    this.sessions.set(session.processId, session);
    this.neighbours?.introduce([session]);
  }

  removeSession({ processId }: Session): void {
    this.sessions.delete(processId);
    this.neighbours?.send({ kind: "closed", processId });
  }

  /** On every node. */
  *peers(): Iterable<PeerSession> {
    yield* this.sessions.values();
    yield* this.neighbours?.sessions.values() ?? [];
  }
}
