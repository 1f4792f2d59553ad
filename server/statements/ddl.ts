import type { Node } from "@pgsql/types";
import { executeDdl } from "../../exec/ddl/execute.js";
import { resolveContextOf } from "../../exec/session.js";
import { fieldsOf } from "../../planner/parser/nodes.js";
import { resolveStatement } from "../../planner/resolver/statement.js";
import type { SqlType } from "../../sql/core/type.js";
import { runStatement } from "../session/run-statement.js";
import type { Handler } from "../session/statement.js";
import { invocationOfExecute } from "./prepare.js";

/** The query of CREATE TABLE AS or SELECT INTO, which is the only DDL that can have parameters. */
function sourceQuery(node: Node): Node | undefined {
  const select = fieldsOf(node, "SelectStmt");
  return select
    ? { SelectStmt: { ...select, intoClause: undefined } }
    : fieldsOf(node, "CreateTableAsStmt")?.query;
}

export const ddl: Handler = {
  describe(session, { parsed }, declared) {
    const source = sourceQuery(parsed.node);
    if (!fieldsOf(source, "SelectStmt")) return { parameterTypes: [] };
    const context = resolveContextOf({ session, environment: session.environment() });
    return { parameterTypes: resolveStatement(source!, context, declared).parameterTypes };
  },

  *run(session, invocation) {
    let { parsed } = invocation.statement;
    let { parameterTypes, parameters } = invocation;
    const createAs = fieldsOf(parsed.node, "CreateTableAsStmt");
    const execute = fieldsOf(createAs?.query, "ExecuteStmt");
    if (execute) {
      const source = yield* invocationOfExecute(session, execute);
      parsed = {
        ...parsed,
        node: { CreateTableAsStmt: { ...createAs, query: source.statement.parsed.node } },
      };
      ({ parameterTypes, parameters } = source);
    }
    const bound = parameterTypes
      ? { types: parameterTypes as readonly SqlType[], values: parameters }
      : undefined;
    const tag = yield* runStatement(session, (context) => executeDdl(parsed, context, bound));
    if (tag === "ALTER ROLE") session.block.onCommit(() => session.instance.onRoleChanged?.());
    // PostgreSQL runs an EXECUTE even WITH NO DATA, and so counts its rows.
    return { tag: execute && createAs?.into?.skipData ? "SELECT 0" : tag };
  },
};
