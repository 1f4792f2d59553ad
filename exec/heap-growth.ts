// Keeps full garbage collections rare while columns stream through the process.
//
// V8 counts typed arrays' memory against the old generation's limit, and sets that limit barely above a heap that is
// not itself growing. A scan's short-lived buffers then start a full collection before a young one has had its turn.
// And once vectors have stayed in the cache, V8 would put all later ones in the old generation, with their buffers.
import { availableParallelism } from "node:os";
import { getHeapStatistics, setFlagsFromString } from "node:v8";

/** With its garbage. A larger heap has room enough under V8's own rule, and tripling it would be costly. */
const MAX_SMALL_HEAP_BYTES = 384 * 2 ** 20;
const SMALL_HEAP_GROWTH_PERCENT = 200;
const V8_DECIDES = 0;
const CHECK_INTERVAL_MS = 500;

/** For a process that is ours alone. */
export function tuneGarbageCollector(): void {
  setFlagsFromString("--no-allocation-site-pretenuring");
  // With no core to spare, waiting for helper threads makes a collection of young objects slower than doing it alone.
  if (availableParallelism() <= 2) setFlagsFromString("--no-parallel-scavenge");
  let current = V8_DECIDES;
  function adjust(): void {
    const percent =
      getHeapStatistics().used_heap_size < MAX_SMALL_HEAP_BYTES ? SMALL_HEAP_GROWTH_PERCENT : V8_DECIDES;
    if (percent !== current) setFlagsFromString(`--heap-growing-percent=${(current = percent)}`);
  }
  setInterval(adjust, CHECK_INTERVAL_MS).unref();
}
