// EXPLAIN, and EXPLAIN ANALYZE, which runs the statement and drops its rows.
import type { ExplainStmt } from "@pgsql/types";
import { performance } from "node:perf_hooks";
import { checkRequirements } from "../../exec/access/statements.js";
import { booleanOption, optionText } from "../../exec/copy/statement-options.js";
import { Profile } from "../../exec/profile.js";
import { planQuery } from "../../exec/program.js";
import type { StatementContext } from "../../exec/session.js";
import { explain as explainLines, type ExplainOptions } from "../../planner/explain/explain.js";
import { fieldsOf, listOf } from "../../planner/parser/nodes.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { definedTypeNamed } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { text } from "../../sql/types/text.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { resolveCached } from "../session/plan-cache.js";
import { listedRows, type ResultField } from "../session/result.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import type { Handler, Invocation, Statement } from "../session/statement.js";
import { commandName, innerStatement } from "./dispatch.js";
import { invocationOfExecute } from "./prepare.js";
import { drain, query } from "./query.js";

interface Options extends ExplainOptions {
  readonly analyze: boolean;
  readonly summary: boolean;
  readonly genericPlan: boolean;
}

const SWITCHES = ["analyze", "verbose", "costs", "timing", "summary", "generic_plan", "buffers"];
const UNSUPPORTED_SWITCHES = ["settings", "wal", "memory", "serialize"];

function readOptions({ options }: ExplainStmt): Options {
  const switches = new Map<string, boolean>();
  let format = "text";
  for (const option of listOf(options, "DefElem")) {
    const { defname: name = "", location } = option;
    if (name === "format") format = optionText(option);
    else if (SWITCHES.includes(name)) switches.set(name, booleanOption(option));
    else if (!UNSUPPORTED_SWITCHES.includes(name)) {
      throw new SqlError(SqlState.syntaxError, `unrecognized EXPLAIN option "${name}"`, { location });
    } else if (booleanOption(option)) throw unsupported(`EXPLAIN option ${name.toUpperCase()}`, { location });
  }
  if (format === "xml" || format === "yaml") throw unsupported(`EXPLAIN format ${format.toUpperCase()}`);
  if (format !== "text" && format !== "json") {
    throw invalidParameter(`unrecognized value for EXPLAIN option "format": "${format}"`);
  }
  const analyze = switches.get("analyze") ?? false;
  const genericPlan = switches.get("generic_plan") ?? false;
  if (switches.get("timing") && !analyze) throw invalidParameter("EXPLAIN option TIMING requires ANALYZE");
  if (genericPlan && analyze)
    throw invalidParameter("EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together");
  const [verbose, costs, timing] = ["verbose", "costs", "timing"].map((name) => switches.get(name));
  return {
    format,
    analyze,
    genericPlan,
    verbose,
    costs,
    timing,
    summary: switches.get("summary") ?? analyze,
  };
}

function planFields({ format }: Options): ResultField[] {
  return [{ name: "QUERY PLAN", type: (format === "json" && definedTypeNamed("json")) || text, typmod: -1 }];
}

function explainedQuery(statement: Statement): Statement {
  const node = statement.body("ExplainStmt").query!;
  const inner = innerStatement(statement, fieldsOf(node, "DeclareCursorStmt")?.query ?? node);
  if (inner.handler !== query) throw unsupported(`EXPLAIN of ${commandName(node)}`);
  return inner;
}

function* describePlan(
  session: Session,
  { statement, parameterTypes, parameters }: Invocation,
  options: Options,
  context: StatementContext,
): Task<string[]> {
  const startMs = performance.now();
  const { resolved } = resolveCached(session, statement, parameterTypes ?? (options.genericPlan ? [] : null));
  checkRequirements(resolved, session);
  const program = yield* planQuery(resolved, context, options.genericPlan ? undefined : parameters);
  const plannedMs = performance.now();
  const planningTimeMs = options.summary ? plannedMs - startMs : undefined;
  if (!options.analyze) return explainLines(program.query, { ...options, planningTimeMs });
  const profile = new Profile();
  yield* drain(program.run(context, parameters, { profile }));
  const executionTimeMs = options.summary ? performance.now() - plannedMs : undefined;
  return explainLines(program.query, { ...options, planningTimeMs, executionTimeMs }, (plan) =>
    profile.countersOf(plan),
  );
}

export const explain: Handler = {
  describe(session, statement, declared) {
    const node = statement.body("ExplainStmt");
    const fields = planFields(readOptions(node));
    if (fieldsOf(node.query, "ExecuteStmt")) return { parameterTypes: [], fields };
    return {
      parameterTypes: resolveCached(session, explainedQuery(statement), declared).parameterTypes,
      fields,
    };
  },

  *run(session, invocation) {
    const node = invocation.statement.body("ExplainStmt");
    const options = readOptions(node);
    const execute = fieldsOf(node.query, "ExecuteStmt");
    const explained = execute
      ? yield* invocationOfExecute(session, execute)
      : { ...invocation, statement: explainedQuery(invocation.statement) };
    if (explained.statement.handler !== query)
      throw unsupported("EXPLAIN of a statement that is not a query");
    const lines = yield* runStatement(session, (context) =>
      describePlan(session, explained, options, context),
    );
    const rows = listedRows(
      planFields(options),
      lines.map((line) => [line]),
    );
    return { tag: "EXPLAIN", rows };
  },
};
