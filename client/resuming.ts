import type pg from "pg";
import { isConflict } from "./errors.js";
import type { Nodes } from "./nodes.js";

/**
 * Gives the items of `attempt`, and calls it again on another node whenever its own dies. It must go on from where
 * it had got to. The connection is given back when the signal or the pool's end comes, even if nobody is iterating.
 */
export async function* resuming<Item>(
  nodes: Nodes,
  preferred: string | undefined,
  signal: AbortSignal | undefined,
  attempt: (client: pg.PoolClient) => AsyncIterable<Item>,
): AsyncGenerator<Item, void> {
  const signals = signal ? [signal, nodes.ended] : [nodes.ended];
  function throwIfAborted(): void {
    for (const each of signals) each.throwIfAborted();
  }
  for (const retries = nodes.newRetries(signal); ;) {
    throwIfAborted();
    const lease = await nodes.connect(preferred, retries);
    const close = (): void => lease.release(false);
    for (const each of signals) each.addEventListener("abort", close);
    try {
      throwIfAborted();
      for await (const item of attempt(lease.client)) {
        throwIfAborted();
        retries.noteProgress();
        yield item;
      }
      return lease.release(true);
    } catch (error) {
      throwIfAborted();
      if (!lease.isLostBy(error) && !isConflict(error)) throw error;
      await retries.pauseAfter(error);
    } finally {
      for (const each of signals) each.removeEventListener("abort", close);
      close();
    }
  }
}
