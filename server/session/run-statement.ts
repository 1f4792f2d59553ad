// The loop around every statement that touches data: when the engine moves the transaction's timestamp
// forward, the statement is undone and run again, and the client never knows.
import { RerunStatement } from "../../exec/engine.js";
import type { StatementContext } from "../../exec/session.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Session } from "./session.js";

/**
 * `attempt` must send the client nothing. Its notices are held back, and dropped if it is run again.
 * `keepsAccess` says whether the outcome goes on reading, and will close the statement's `DataAccess` itself.
 */
export function* runStatement<Outcome>(
  session: Session,
  attempt: (context: StatementContext) => Task<Outcome>,
  keepsAccess?: (outcome: Outcome) => boolean,
): Task<Outcome> {
  const { block } = session;
  const { undoLength } = block;
  for (;;) {
    const access = yield* block.startStatement();
    let isKept = false;
    session.holdNotices();
    try {
      const outcome = yield* attempt({ session, environment: session.environment(), access });
      isKept = keepsAccess?.(outcome) ?? false;
      return outcome;
    } catch (error) {
      if (!(error instanceof RerunStatement)) throw error;
      session.dropHeldNotices();
    } finally {
      if (!isKept) access.close();
      session.releaseNotices();
    }
    block.unwindTo(undoLength);
    yield* block.transaction.undoStatement();
    session.checkInterrupts();
  }
}
