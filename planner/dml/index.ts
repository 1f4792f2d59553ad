// Resolves the statements that write rows.
import type { Node } from "@pgsql/types";
import { unsupported } from "../../sql/core/errors.js";
import { kindOf } from "../parser/nodes.js";
import type { ResolvedQuery, Scope } from "../resolver/index.js";
import { resolveInsert } from "./insert.js";
import { resolveMerge } from "./merge.js";
import { readsItsTarget } from "./row-security.js";
import { resolveDelete, resolveUpdate } from "./update.js";

export { resolveCopyFrom } from "./insert.js";

/** `scope` already has the statement's WITH clause. */
export function resolveModification(node: Node, scope: Scope): ResolvedQuery {
  scope.level.readsTarget = readsItsTarget(node);
  scope.level.isMerge = "MergeStmt" in node;
  if ("InsertStmt" in node) return resolveInsert(node.InsertStmt, scope);
  if ("UpdateStmt" in node) return resolveUpdate(node.UpdateStmt, scope);
  if ("DeleteStmt" in node) return resolveDelete(node.DeleteStmt, scope);
  if ("MergeStmt" in node) return resolveMerge(node.MergeStmt, scope);
  throw unsupported(`${kindOf(node)} as a query`);
}
