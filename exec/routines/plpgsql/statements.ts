// The statements that are no part of control flow. Each is a task that compiled code delegates to.
import type { Block, Command, Loop } from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { transactionControlOf } from "../nested.js";
import type { Activation } from "./activation.js";
import { close, fetch, open } from "./cursors.js";
import { assert, getDiagnostics, raise } from "./messages.js";
import { runSql } from "./queries.js";
import { returnQuery } from "./results.js";

type Compiled = "assign" | "if" | "case" | "exit" | "continue" | "return" | "returnNext";
export type Action = Exclude<Command, Block | Loop | { kind: Compiled }>;

export function runAction(activation: Activation, command: Action): Task<unknown> {
  switch (command.kind) {
    case "returnQuery":
      return returnQuery(activation, command.source);
    case "run":
      return runSql(activation, command);
    case "raise":
      return raise(activation, command);
    case "assert":
      return assert(activation, command);
    case "diagnostics":
      return getDiagnostics(activation, command);
    case "open":
      return open(activation, command);
    case "fetch":
      return fetch(activation, command);
    case "close":
      return close(activation, command);
    case "reraise":
      throw (
        activation.caught ??
        new SqlError(
          SqlState.stackedDiagnosticsAccessedWithoutActiveHandler,
          "RAISE without parameters cannot be used outside an exception handler",
        )
      );
    case "commit":
    case "rollback":
      return endTransaction(activation, command);
  }
}

function endTransaction(
  { context, writingLoops }: Activation,
  { kind, chains }: Extract<Command, { chains: boolean }>,
): Task {
  const transactions = transactionControlOf(context);
  if (!transactions)
    throw new SqlError(SqlState.invalidTransactionTermination, "invalid transaction termination");
  if (writingLoops > 0) {
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      "cannot perform transaction commands inside a cursor loop that is not read-only",
    );
  }
  if (transactions.guardedBlocks === 0) return transactions.end(kind === "commit", chains);
  throw new SqlError(
    SqlState.invalidTransactionTermination,
    `cannot ${kind === "commit" ? "commit" : "roll back"} while a subtransaction is active`,
  );
}
