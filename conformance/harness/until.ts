import { setTimeout as delay } from "node:timers/promises";

/** Asks again and again. Only the test's own time limit gives up. */
export async function until(isDone: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await isDone())) await delay(10);
}
