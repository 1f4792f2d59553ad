// A whole statement, from its syntax tree to a typed plan.
import type { Node } from "@pgsql/types";
import type { Viewer } from "../../sql/access/policies.js";
import type { SqlType } from "../../sql/core/type.js";
import "../../sql/library.js";
import type { GoogleSqlStatement } from "../parser/googlesql/nodes.js";
import { kindOf } from "../parser/nodes.js";
import { tooDeeplyNested } from "../parser/limits.js";
import type { Query } from "../plan/query.js";
import type { ResolveContext } from "../resolve-context.js";
import { asGoogleSqlShows } from "./googlesql/results.js";
import { resolveQuery, type ResolvedQuery } from "./query/query.js";
import { resolveProcedureCall } from "./routines/procedures.js";
import { Scope } from "./scope.js";
import { StatementState } from "./state.js";

const COMMANDS = new Map<string, Query["command"]>([
  ["SelectStmt", "SELECT"],
  ["CallStmt", "SELECT"],
  ["InsertStmt", "INSERT"],
  ["UpdateStmt", "UPDATE"],
  ["DeleteStmt", "DELETE"],
  ["MergeStmt", "MERGE"],
]);

/** Undefined for a statement that the resolver does not plan, such as DDL. */
export const commandOf = (node: Node): Query["command"] | undefined => COMMANDS.get(kindOf(node));

/** `node` is a SELECT or DML. A parameter without a type gets one from its use; with null, there may be none. */
export function resolveStatement(
  node: Node,
  context: ResolveContext,
  parameterTypes: readonly (SqlType | undefined)[] | null,
): Query {
  const scope = newScope(context, parameterTypes);
  try {
    return resolveWholeStatement(node, scope);
  } catch (error) {
    // Walks over the syntax alone do not count their depth.
    throw (error as Error).message === "Maximum call stack size exceeded" ? tooDeeplyNested() : error;
  }
}

export function resolveWholeStatement(node: Node, scope: Scope): Query {
  if ("CallStmt" in node) return finishCallStatement(resolveProcedureCall(node.CallStmt, scope), scope);
  const query = resolveQuery(node, scope);
  const [{ isGoogleSql }] = Object.values(node) as GoogleSqlStatement[];
  return finishQuery(commandOf(node)!, isGoogleSql ? asGoogleSqlShows(query, node, scope) : query, scope);
}

/** A procedure without output parameters has no result set. */
export function finishCallStatement(call: ResolvedQuery, scope: Scope): Query {
  const query = finishQuery("SELECT", call, scope);
  return call.outputs.length > 0 ? query : { ...query, results: undefined };
}

/** The outermost scope of a new statement. */
export function newScope(
  context: ResolveContext,
  parameterTypes: readonly (SqlType | undefined)[] | null = null,
): Scope {
  return Scope.root(new StatementState(context, parameterTypes));
}

export function finishQuery(
  command: Query["command"],
  { plan, outputs }: ResolvedQuery,
  { state }: Scope,
): Query {
  const results = outputs.map(({ name, column, origin }) => ({
    name,
    column,
    typmod: column.typmod,
    collation: state.columnCollations.get(column.id),
    origin,
  }));
  return {
    command,
    plan,
    results: command === "SELECT" || results.length > 0 ? results : undefined,
    parameterTypes: state.parameterTypes(),
    writtenTables: [...state.writtenTables],
    dependencies: [...state.dependencies],
    rowTypes: state.rowTypes.size > 0 ? [...state.rowTypes.values()] : undefined,
    files: state.files.length > 0 ? state.files : undefined,
    fileVersions: state.fileVersions.length > 0 ? state.fileVersions : undefined,
    requirements: state.requirements.list(),
    viewer: state.dependsOnViewer ? asOfNow(state.context.viewer) : undefined,
    columnCount: state.columnCount,
  };
}

function asOfNow(viewer: Viewer | undefined): Viewer | null {
  return viewer ? { authority: viewer.authority, acceptsRowSecurity: viewer.acceptsRowSecurity } : null;
}
