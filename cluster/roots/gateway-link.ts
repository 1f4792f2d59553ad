// A root's end of one channel to the gateway.
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Channel } from "../transport/channel.js";
import { RemoteService } from "../transport/remote-service.js";
import { ROOT_METHODS, type RootNotice } from "./protocol.js";
import type { RemoteTransaction } from "./remote-transaction.js";
import type { RootService } from "./root-service.js";

export class GatewayLink extends RemoteService<RootService> {
  /** Those that may yet be told of their state. */
  readonly transactions = new Map<number, RemoteTransaction>();

  constructor(channel: Channel, onNotice: (notice: RootNotice) => void) {
    super("the gateway", ROOT_METHODS, channel, (notice) => onNotice(notice as RootNotice));
  }

  /** For a request whose only failure is the link's, which undoes all that the root held anyway. */
  send(request: Task<unknown>): void {
    runTaskAsync(request).catch(() => undefined);
  }
}
