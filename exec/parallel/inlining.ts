// Has V8 inline less while workers are at a query, when its optimizing compiler takes its time from theirs.
//
// A batch's loops are generated whole, so inlining gains them little, and what it copies is compiled again after each
// change in the vectors that they meet. Short statements are chains of small calls, and need the usual budget.
import { channel } from "node:diagnostics_channel";
import { setFlagsFromString } from "node:v8";

/** In bytes of bytecode for each optimized function. The first is V8's own. */
const USUAL_BUDGET = 920;
const SMALL_BUDGET = 200;
/** Compilation lags behind the query that caused it. */
const LINGER_MS = 1000;

/** Found by its name, since the command and the server's bundle each have a copy of this module. */
export const workersWanted = channel("spandrel:workers-wanted");

const setBudget = (bytes: number): void =>
  setFlagsFromString(`--max-inlined-bytecode-size-cumulative=${bytes}`);

/** For a process that is ours alone. */
export function tuneInlining(): void {
  let restoring: NodeJS.Timeout | undefined;
  function restore(): void {
    restoring = undefined;
    setBudget(USUAL_BUDGET);
  }
  workersWanted.subscribe(() => {
    if (!restoring) setBudget(SMALL_BUDGET);
    restoring = restoring?.refresh() ?? setTimeout(restore, LINGER_MS).unref();
  });
}
