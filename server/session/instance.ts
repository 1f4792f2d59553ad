// What all the sessions of one server share.
import type { Engine } from "../../exec/engine.js";
import type { Workspace } from "../../exec/spill/workspace.js";
import type { Log } from "../monitoring/log.js";
import { Monitor } from "../monitoring/monitor.js";
import type { SettingValues } from "../settings/values.js";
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
  #lastProcessId = 0;

  constructor(
    readonly engine: Engine,
    readonly settings: SettingValues,
    readonly workspace: Workspace,
    readonly log: Log,
  ) {}

  nextProcessId(): number {
    return ++this.#lastProcessId;
  }
}
