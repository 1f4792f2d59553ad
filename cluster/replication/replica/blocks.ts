// The blocks of bulk writes go from node to node. The log only names them.
//
// Invariant: most replicas have a block on their disks before the log names it, and each keeps it until a checkpoint of its own has the rows.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { runTaskAsync } from "../../../sql/tasks/scheduler.js";
import { wait, type Task } from "../../../sql/tasks/task.js";
import type { ReplicaStore } from "../../../storage/replica/replica-store.js";
import { unlessUnavailable } from "../../concurrency.js";
import { Signal, sleep, systemRuntime } from "../../runtime.js";
import { majorityOf } from "../layout.js";
import type { NodeService } from "../node-service.js";
import type { ReplicaHost } from "./host.js";

const RETRY_MS = 100;
const PATIENCE_MS = 60_000;

/** False if the other node lacks some. */
export function* pullBlocks(
  store: ReplicaStore,
  group: number,
  from: NodeService,
  blockIds: readonly number[],
): Task<boolean> {
  for (let ids; (ids = store.lacking(blockIds)).length > 0;) {
    const shipped = yield* from.readBlobs({ group, ids });
    if (shipped.length === 0) return false;
    yield* wait(store.addBlobs(shipped));
  }
  yield* store.keep(blockIds);
  return true;
}

/** Returns once most replicas have the blocks, counting this one. The others go on fetching them. */
export function* shareBlocks(
  host: ReplicaHost,
  group: number,
  ids: readonly number[],
  signal: AbortSignal,
): Task {
  const nodes = host.registry.nodesOf(group);
  const deadline = performance.now() + PATIENCE_MS;
  let missing = majorityOf(nodes.length) - 1;
  const settled = new Signal();

  function* offer(node: number): Task {
    while (missing > 0 && !signal.aborted && performance.now() < deadline) {
      const request = host.peers.serviceOf(node).fetchBlocks({ group, ids, from: host.node });
      if (yield* unlessUnavailable(request)) {
        if (--missing === 0) settled.resolve();
        return;
      }
      yield* sleep(systemRuntime, RETRY_MS);
    }
  }

  const offers = nodes.filter((node) => node !== host.node).map((node) => runTaskAsync(offer(node)));
  yield* wait(Promise.race([settled.promise, Promise.allSettled(offers)]));
  signal.throwIfAborted();
  if (missing <= 0) return;
  throw new SqlError(SqlState.systemError, `too few replicas of group ${group} are up to take a bulk write`, {
    hint: "See spandrel.replicas.",
  });
}
