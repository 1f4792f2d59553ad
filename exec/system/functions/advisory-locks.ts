// Advisory locks. A key is one int8 or two int4s, and the two kinds never meet; nor do the keys of two databases.
import { SqlState } from "../../../sql/core/errors.js";
import { scalar, waitingScalar } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Integer, Value } from "../../../sql/core/value.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4, int8 } from "../../../sql/types/integer.js";
import { voidType } from "../../../sql/types/pseudo.js";
import type { AdvisoryLockRequest } from "../../engine.js";
import { sessionOf, type ExecutionSession } from "../../session.js";

const TRAITS = { volatility: "volatile", needsSession: true } as const;
const KEYS: readonly SqlType[][] = [[int8], [int4, int4]];

const lockName = (session: ExecutionSession, key: readonly Value[]): string =>
  [session.databaseOid, ...(key as readonly Integer[])].join("/");

function defineLock(args: SqlType[], request: Omit<AdvisoryLockRequest, "name">): void {
  const { noWait, scope, shared } = request;
  waitingScalar<SqlType[], SqlType>({
    ...TRAITS,
    name: `pg_${noWait ? "try_" : ""}advisory_${scope === "transaction" ? "xact_" : ""}lock${shared ? "_shared" : ""}`,
    args,
    returns: noWait ? bool : voidType,
    *run(...key) {
      const session = sessionOf(this);
      const granted = yield* session.engine.advisoryLocks.lock(session.transaction, {
        ...request,
        name: lockName(session, key),
      });
      if (granted && scope === "session") session.preventRetry();
      return noWait ? granted : "";
    },
  });
}

function defineUnlock(args: SqlType[], shared: boolean): void {
  waitingScalar({
    ...TRAITS,
    name: shared ? "pg_advisory_unlock_shared" : "pg_advisory_unlock",
    args,
    returns: bool,
    *run(...key) {
      const session = sessionOf(this);
      session.preventRetry();
      if (yield* session.engine.advisoryLocks.unlock(session.processId, lockName(session, key), shared))
        return true;
      const message = `you don't own a lock of type ${shared ? "ShareLock" : "ExclusiveLock"}`;
      session.notice({ severity: "WARNING", code: SqlState.warning, message });
      return false;
    },
  });
}

for (const args of KEYS) {
  for (const shared of [false, true]) {
    defineUnlock(args, shared);
    for (const noWait of [false, true]) {
      defineLock(args, { shared, noWait, scope: "session" });
      defineLock(args, { shared, noWait, scope: "transaction" });
    }
  }
}

scalar({
  ...TRAITS,
  name: "pg_advisory_unlock_all",
  args: [],
  returns: voidType,
  run() {
    const session = sessionOf(this);
    session.preventRetry();
    session.engine.advisoryLocks.unlockAll(session.processId);
    return "";
  },
});
