// Takes the exclusive lock that ends an online schema change. Writers queue behind a request for it, so it
// is asked for only briefly at a time, however long the transactions that are in the way run.
import { setTimeout as delay } from "node:timers/promises";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { Transaction } from "../engine.js";

const LOCK_WAIT_MS = 30;
const FIRST_REST_MS = 20;
const MAX_REST_MS = 1000;

/** The objects must already be locked against other schema changes. `beforeEachTry` does what keeps the lock short. */
export function* lockPolitely(
  transaction: Transaction,
  oids: readonly number[],
  beforeEachTry?: () => Task,
): Task {
  for (let restMs = FIRST_REST_MS; ; restMs = Math.min(2 * restMs, MAX_REST_MS)) {
    if (beforeEachTry) yield* beforeEachTry();
    const savepoint = transaction.savepoint();
    if (yield* upgradeAll(transaction, oids)) return;
    yield* transaction.rollbackTo(savepoint);
    yield* wait(delay(restMs));
  }
}

function* upgradeAll(transaction: Transaction, oids: readonly number[]): Task<boolean> {
  for (const oid of oids)
    if (!(yield* transaction.upgradeLock(oid, "accessExclusive", LOCK_WAIT_MS))) return false;
  return true;
}
