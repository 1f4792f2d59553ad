// PREPARE, EXECUTE and DEALLOCATE.
import type { ExecuteStmt } from "@pgsql/types";
import { resolveContextOf } from "../../exec/session.js";
import { listOf } from "../../planner/parser/nodes.js";
import { resolveTypeName } from "../../planner/resolver/index.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { unknown } from "../../sql/types/pseudo.js";
import { resolveCached } from "../session/plan-cache.js";
import { expectSameFields, type Prepared } from "../session/prepared.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import type { Handler, Invocation } from "../session/statement.js";
import { innerStatement } from "./dispatch.js";
import { evaluateAs } from "./evaluate.js";
import { query } from "./query.js";

/** Throws if DDL has broken a prepared query, or changed its columns. */
export function expectStillValid(session: Session, { statement, parameterTypes, fields }: Prepared): void {
  if (statement?.handler === query)
    expectSameFields(fields, resolveCached(session, statement, parameterTypes).fields);
}

export const prepare: Handler = {
  *run(session, invocation) {
    session.refuseInMaintenance("execute PREPARE");
    const node = invocation.statement.body("PrepareStmt");
    const statement = innerStatement(invocation.statement, node.query!);
    const context = resolveContextOf({ session, environment: session.environment() });
    const declared = listOf(node.argtypes, "TypeName")
      .map((name) => resolveTypeName(name, context).type)
      .map((type) => (type === unknown ? undefined : type));
    const { parameterTypes, fields } = statement.handler.describe!(session, statement, declared);
    const { queryText: text, statementStart: preparedAt } = session;
    session.prepared.add(node.name!, { statement, parameterTypes, fields, text, preparedAt, fromSql: true });
    return { tag: "PREPARE" };
  },
};

/** The prepared statement that an EXECUTE names, with its arguments evaluated. */
export function* invocationOfExecute(
  session: Session,
  { name = "", params = [] }: ExecuteStmt,
): Task<Invocation> {
  const { statement, parameterTypes } = session.prepared.expectCurrent(name, session.catalog);
  if (!statement) throw new SqlError(SqlState.wrongObjectType, `prepared statement "${name}" is empty`);
  let parameters: Row = [];
  if (parameterTypes.length > 0) {
    if (params.length !== parameterTypes.length) {
      throw new SqlError(
        SqlState.syntaxError,
        `wrong number of parameters for prepared statement "${name}"`,
        {
          detail: `Expected ${parameterTypes.length} parameters but got ${params.length}.`,
        },
      );
    }
    const assignments = params.map((node, index) => ({
      node,
      target: { name: `$${index + 1}`, type: parameterTypes[index], typmod: -1 },
    }));
    [parameters] = yield* runStatement(session, (context) => evaluateAs(context, assignments, 1));
  }
  return { statement, parameterTypes, parameters };
}

export const execute: Handler = {
  describe: (session, statement) => ({
    parameterTypes: [],
    fields: session.prepared.find(statement.body("ExecuteStmt").name!)?.fields,
  }),

  *run(session, { statement }) {
    const node = statement.body("ExecuteStmt");
    const invocation = yield* invocationOfExecute(session, node);
    const { handler } = invocation.statement;
    try {
      if (handler === execute) throw new SqlError(SqlState.wrongObjectType, "cannot EXECUTE another EXECUTE");
      expectStillValid(session, session.prepared.expectCurrent(node.name!, session.catalog));
      return yield* session.run(invocation);
    } catch (error) {
      // It is a place in the text of the PREPARE.
      if (error instanceof SqlError) error.fields.location = undefined;
      throw error;
    }
  },
};

export const deallocate: Handler = {
  *run({ prepared }, { statement }) {
    const { name } = statement.body("DeallocateStmt");
    if (name === undefined) {
      prepared.removeAll();
      return { tag: "DEALLOCATE ALL" };
    }
    prepared.expect(name);
    prepared.remove(name);
    return { tag: "DEALLOCATE" };
  },
};
