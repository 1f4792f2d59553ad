// DO and CALL.
import { runDo } from "../../exec/routines/do.js";
import { forEachRow, startQuery } from "../../exec/routines/nested.js";
import type { Row } from "../../sql/core/value.js";
import { compile, currentProgram, resolveCached } from "../session/plan-cache.js";
import { runProcedure } from "../session/procedure-transactions.js";
import { listedRows } from "../session/result.js";

import type { Handler } from "../session/statement.js";

export const doBlock: Handler = {
  *run(session, { statement }) {
    yield* runProcedure(session, (context) => runDo(statement.body("DoStmt"), context));
    return { tag: "DO" };
  },
};

export const callProcedure: Handler = {
  describe: resolveCached,

  run: (session, { statement, parameterTypes, parameters }) =>
    runProcedure(session, function* (context) {
      const plan = resolveCached(session, statement, parameterTypes);
      const { program } =
        currentProgram(plan, session.engine.statistics, parameters) ??
        (yield* compile(plan, context, parameters));
      const outcome = startQuery(program, context, parameters, true);
      const rows: Row[] = [];
      yield* forEachRow(outcome, (row) => rows.push(row));
      return { tag: "CALL", rows: outcome.fields && listedRows(outcome.fields, rows) };
    }),
};
