// COMMIT and ROLLBACK within a procedure or a DO block, which is allowed when it is not in a transaction block.
import { RerunStatement, type DataAccess } from "../../exec/engine.js";
import { withTransactionControl, type TransactionControl } from "../../exec/routines/nested.js";
import type { StatementContext } from "../../exec/session.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import type { Task } from "../../sql/tasks/task.js";
import { tooLateToRerun } from "./result.js";
import { runStatement } from "./run-statement.js";
import type { Session } from "./session.js";

class Transactions implements TransactionControl {
  hasEnded = false;
  guardedBlocks = 0;
  readonly #session: Session;
  #current: StatementContext | undefined;
  #isInStatement = false;

  constructor(session: Session) {
    this.#session = session;
  }

  *end(commits: boolean, chains: boolean): Task {
    const session = this.#session;
    const { block } = session;
    const { modes } = block;
    this.close();
    this.hasEnded = true;
    session.notices.sendHeld();
    yield* commits ? block.commit() : block.rollback();
    block.open();
    block.startedAt = currentTimestamp();
    if (chains) block.setModes(modes);
  }

  *current(): Task<StatementContext> {
    const session = this.#session;
    const access: DataAccess = this.#current?.access ?? (yield* session.block.startStatement());
    session.block.runningAccess = access;
    return (this.#current ??= { session, environment: session.environment(), access });
  }

  *statement<Result>(attempt: () => Task<Result>): Task<Result> {
    if (this.#isInStatement) return yield* attempt();
    this.close();
    this.#isInStatement = true;
    try {
      return yield* runStatement(this.#session, (context) => {
        this.#current = context;
        return attempt();
      });
    } finally {
      this.#isInStatement = false;
      this.#current = undefined;
    }
  }

  close(): void {
    this.#current?.access.close();
    this.#current = undefined;
    // Otherwise the next statement would count as nested in one whose transaction is over.
    this.#session.block.runningAccess = undefined;
  }
}

/** Like `runStatement`. Once a transaction has ended within it, it can no longer be run again as a whole. */
export function runProcedure<Result>(
  session: Session,
  attempt: (context: StatementContext) => Task<Result>,
): Task<Result> {
  if (session.inTransactionBlock) return runStatement(session, attempt);
  return runStatement(session, function* (context) {
    const transactions = new Transactions(session);
    try {
      return yield* attempt(withTransactionControl(context, transactions));
    } catch (error) {
      throw transactions.hasEnded && error instanceof RerunStatement ? tooLateToRerun() : error;
    } finally {
      transactions.close();
    }
  });
}
