// DO and CALL.
import { planQuery } from "../../exec/program.js";
import { runDo } from "../../exec/routines/do.js";
import { forEachRow, startQuery } from "../../exec/routines/nested.js";
import { resolveContextOf } from "../../exec/session.js";
import type { Query } from "../../planner/plan/query.js";
import { resolveStatement } from "../../planner/resolver/statement.js";
import type { Row } from "../../sql/core/value.js";
import { runProcedure } from "../session/procedure-transactions.js";
import { listedRows, type ResultField } from "../session/result.js";

import type { Handler } from "../session/statement.js";

export const doBlock: Handler = {
  *run(session, { statement }) {
    yield* runProcedure(session, (context) => runDo(statement.body("DoStmt"), context));
    return { tag: "DO" };
  },
};

const outputsOf = ({ results }: Query): ResultField[] | undefined =>
  results?.map(({ name, column, typmod }) => ({ name, type: column.type, typmod }));

export const callProcedure: Handler = {
  describe(session, { parsed }, declared) {
    const query = resolveStatement(
      parsed.node,
      resolveContextOf({ session, environment: session.environment() }),
      declared,
    );
    return { parameterTypes: query.parameterTypes, fields: outputsOf(query) };
  },

  run: (session, { statement, parameterTypes, parameters }) =>
    runProcedure(session, function* (context) {
      const query = resolveStatement(statement.parsed.node, resolveContextOf(context), parameterTypes);
      const outcome = startQuery(yield* planQuery(query, context), context, parameters, true);
      const rows: Row[] = [];
      yield* forEachRow(outcome, (row) => rows.push(row));
      return { tag: "CALL", rows: outcome.fields && listedRows(outcome.fields, rows) };
    }),
};
