// Which handler runs which kind of statement.
import type { Node } from "@pgsql/types";
import { isDdl } from "../../exec/ddl/execute.js";
import { kindOf, type NodeKind } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { unsupported } from "../../sql/core/errors.js";
import { Statement, type Handler } from "../session/statement.js";
import { copy } from "./copy.js";
import { currentOfIn, writeCurrentRow } from "./current-of.js";
import { closeCursor, declareCursor, fetch } from "./cursors.js";
import { ddl } from "./ddl.js";
import { discard } from "./discard.js";

import { explain } from "./explain.js";
import { listen, notify, unlisten } from "./notify.js";
import { deallocate, execute, prepare } from "./prepare.js";
import { query } from "./query.js";
import { callProcedure, doBlock } from "./routines.js";
import { setConstraints } from "./set-constraints.js";
import { set, show } from "./set.js";
import { transactionControl } from "./transaction-control.js";

const refusal: Handler = {
  *run(_session, { statement }) {
    throw unsupported(commandName(statement.parsed.node));
  },
};

/** A commit is durable once it is acknowledged, and storage checkpoints by itself, so this is only a hint. */
const checkpoint: Handler = {
  *run() {
    return { tag: "CHECKPOINT" };
  },
};

/** `CreatePublicationStmt` is CREATE PUBLICATION. */
export function commandName(node: Node): string {
  return kindOf(node)
    .replace(/Stmt$/, "")
    .replace(/Trig$/, "Trigger")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toUpperCase();
}

function sessionHandler(kind: NodeKind): Handler | undefined {
  switch (kind) {
    case "SelectStmt":
    case "InsertStmt":
    case "UpdateStmt":
    case "DeleteStmt":
    case "MergeStmt":
      return query;
    case "TransactionStmt":
      return transactionControl;
    case "ConstraintsSetStmt":
      return setConstraints;
    case "VariableSetStmt":
      return set;
    case "VariableShowStmt":
      return show;
    case "PrepareStmt":
      return prepare;
    case "ExecuteStmt":
      return execute;
    case "DeallocateStmt":
      return deallocate;
    case "DeclareCursorStmt":
      return declareCursor;
    case "FetchStmt":
      return fetch;
    case "ClosePortalStmt":
      return closeCursor;
    case "DiscardStmt":
      return discard;
    case "CallStmt":
      return callProcedure;
    case "DoStmt":
      return doBlock;
    case "ExplainStmt":
      return explain;
    case "CopyStmt":
      return copy;
    case "CheckPointStmt":
      return checkpoint;
    case "ListenStmt":
      return listen;
    case "UnlistenStmt":
      return unlisten;
    case "NotifyStmt":
      return notify;
    default:
      return undefined;
  }
}

export function statementFor(parsed: ParsedStatement): Statement {
  if (currentOfIn(parsed.node)) return new Statement(parsed, writeCurrentRow);
  return new Statement(parsed, isDdl(parsed.node) ? ddl : (sessionHandler(kindOf(parsed.node)) ?? refusal));
}

/** The statement that `outer` holds as `node`. It is made once, so that its plans are kept. */
export function innerStatement(outer: Statement, node: Node): Statement {
  return (outer.inner ??= statementFor({ ...outer.parsed, node }));
}
