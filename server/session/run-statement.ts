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
  const { undoLength, runningAccess: outer } = block;
  for (;;) {
    const access = yield* outer ? block.startNestedStatement(outer) : block.startStatement();
    let isKept = false;
    block.runningAccess = access;
    if (!outer) session.notices.hold();
    try {
      const outcome = yield* attempt({ session, environment: session.environment(), access });
      isKept = keepsAccess?.(outcome) ?? false;
      return outcome;
    } catch (error) {
      // A statement within a routine is rerun only as part of the one that called the routine.
      if (outer || !(error instanceof RerunStatement)) throw error;
      session.notices.dropHeld();
    } finally {
      block.runningAccess = outer;
      if (!isKept) access.close();
      if (!outer) session.notices.release();
    }
    block.unwindTo(undoLength);
    yield* block.transaction.undoStatement();
    session.checkInterrupts();
  }
}
