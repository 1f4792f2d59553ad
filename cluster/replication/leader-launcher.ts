// How a gateway reaches replicated groups. It starts nothing: it waits for a replica to lead, and stays with it until another does.
import { runTaskAsync } from "../../sql/tasks/scheduler.js";
import { NO_TRANSACTION } from "../calls/router.js";
import type { Launcher } from "../nodes/launcher.js";
import { RemoteGroup } from "../transport/remote-group.js";
import type { Member } from "./member.js";

/** The epoch is the gateway's, as leader of the system group. */
export function leaderLauncher({ registry, peers }: Member, epochOf: () => number): Launcher {
  return async ({ id, onLongWait }, signal) => {
    for (; ; await registry.next(signal)) {
      const head = registry.headOf(id);
      if (!head || head.isReleased) continue;
      const channel = peers.connect(head.node, { kind: "gateway", group: id, epoch: epochOf() });
      const leader = new RemoteGroup(id, channel, onLongWait);
      const unwatch = registry.watch(() => {
        if (signal.aborted || registry.headOf(id)!.epoch !== head.epoch) leader.close();
      });
      void leader.closed.promise.then(unwatch);
      await runTaskAsync(leader.service.confirm({ transaction: NO_TRANSACTION })).catch(() => leader.close());
      if (!leader.isOpen) continue;
      return {
        id: head.node,
        pid: registry.statuses.get(head.node)?.value.pid ?? 0,
        leader,
        ended: leader.closed.promise,
        stop: async () => leader.close(),
      };
    }
  };
}
