// BEGIN, COMMIT, ROLLBACK and savepoints.
import type { Node, TransactionStmt } from "@pgsql/types";
import { listOf } from "../../planner/parser/nodes.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Result } from "../session/result.js";
import type { Session } from "../session/session.js";
import type { Handler } from "../session/statement.js";
import { constantText } from "./set.js";

export function onlyInBlock(command: string): SqlError {
  return new SqlError(SqlState.noActiveSqlTransaction, `${command} can only be used in transaction blocks`);
}

/** `ISOLATION LEVEL`, `READ ONLY` and `DEFERRABLE` are other spellings of three settings, or of their defaults. */
export function applyModes(
  session: Session,
  modes: readonly Node[] | undefined,
  prefix: "" | "default_",
): void {
  for (const { defname, arg } of listOf(modes, "DefElem"))
    session.setSetting(prefix + defname!, constantText(arg!), false);
}

function begin(session: Session, { options }: TransactionStmt): void {
  if (session.block.status === "explicit") {
    session.warn(SqlState.activeSqlTransaction, "there is already a transaction in progress");
  }
  if (options) applyModes(session, options, "");
  session.block.status = "explicit";
}

function* end(session: Session, command: "COMMIT" | "ROLLBACK", chain: boolean): Task<Result> {
  const { block } = session;
  const { modes, status } = block;
  if (status === "implicit") {
    if (chain) throw onlyInBlock(`${command} AND CHAIN`);
    session.warn(SqlState.noActiveSqlTransaction, "there is no transaction in progress");
  }
  const commits = command === "COMMIT" && status !== "failed";
  yield* commits ? block.commit() : block.rollback();
  if (chain) {
    block.open();
    block.setModes(modes);
    block.status = "explicit";
  }
  return { tag: commits ? "COMMIT" : "ROLLBACK" };
}

export const transactionControl: Handler = {
  endsFailure: (statement) => /_(COMMIT|ROLLBACK|ROLLBACK_TO)$/.test(statement.body("TransactionStmt").kind!),

  *run(session, { statement }) {
    const node = statement.body("TransactionStmt");
    const { block } = session;
    switch (node.kind) {
      case "TRANS_STMT_BEGIN":
      case "TRANS_STMT_START":
        begin(session, node);
        return { tag: node.kind === "TRANS_STMT_BEGIN" ? "BEGIN" : "START TRANSACTION" };
      case "TRANS_STMT_COMMIT":
        return yield* end(session, "COMMIT", node.chain ?? false);
      case "TRANS_STMT_ROLLBACK":
        return yield* end(session, "ROLLBACK", node.chain ?? false);
      case "TRANS_STMT_SAVEPOINT":
        if (block.status === "implicit") throw onlyInBlock("SAVEPOINT");
        block.savepoint(node.savepoint_name!);
        return { tag: "SAVEPOINT" };
      case "TRANS_STMT_RELEASE":
        if (block.status === "implicit") throw onlyInBlock("RELEASE SAVEPOINT");
        block.release(node.savepoint_name!);
        return { tag: "RELEASE" };
      case "TRANS_STMT_ROLLBACK_TO":
        if (block.status === "implicit") throw onlyInBlock("ROLLBACK TO SAVEPOINT");
        yield* block.rollbackTo(node.savepoint_name!);
        return { tag: "ROLLBACK" };
      default:
        throw unsupported("PREPARE TRANSACTION");
    }
  },
};
