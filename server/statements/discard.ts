// DISCARD, with which a connection pool makes a session as good as new.
import { dropTemporarySchema } from "../../exec/ddl/temporary.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { runStatement } from "../session/run-statement.js";
import type { Handler } from "../session/statement.js";

export const discard: Handler = {
  *run(session, { statement }) {
    const target = statement.body("DiscardStmt").target!;
    const all = target === "DISCARD_ALL";
    if (all) {
      if (session.inTransactionBlock) {
        throw new SqlError(
          SqlState.activeSqlTransaction,
          "DISCARD ALL cannot run inside a transaction block",
        );
      }
      session.portals.closeNamed();
      session.setSetting("session_authorization", null, false);
      session.settings.resetAll();
      session.prepared.removeAll();
      session.listener.unlisten();
      session.engine.advisoryLocks.unlockAll(session.processId);
    }
    if (all || target === "DISCARD_SEQUENCES") session.lastSequenceValues.clear();
    if ((all || target === "DISCARD_TEMP") && session.hasTemporarySchema) {
      yield* runStatement(session, dropTemporarySchema);
    }
    // Cached plans are checked at each use, so DISCARD PLANS has none to discard.
    return { tag: target.replace("_", " ") };
  },
};
