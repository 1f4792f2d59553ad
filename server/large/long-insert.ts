// An INSERT with a great many rows of VALUES. Planning cannot be done in slices, so it is planned for its first rows
// and then fed like a COPY, with rows that are planned and computed a few at a time.
//
// Invariant: each row goes through the same resolver as in the whole statement, and reads the same snapshot.
import type { InsertStmt, Node } from "@pgsql/types";
import { planQuery } from "../../exec/program.js";
import { resolveContextOf, type StatementContext } from "../../exec/session.js";
import { isBareValues, unevenValues } from "../../planner/dml/insert.js";
import { fieldsOf, itemsOf } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Plan } from "../../planner/plan/plan.js";
import type { Query } from "../../planner/plan/query.js";
import { inputsOf, mapInputs } from "../../planner/plan/walk.js";
import { resolveStatement } from "../../planner/resolver/statement.js";
import type { Stream } from "../../sql/data/batch.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { compile, resolveCached } from "../session/plan-cache.js";
import type { Result } from "../session/result.js";
import type { Session } from "../session/session.js";
import { SpooledRows } from "../session/spooled-rows.js";
import { Statement } from "../session/statement.js";
import { drain, query, runAttempts } from "../statements/query.js";

const VALUES_PER_SLICE = 2000;
/** With fewer, the resolver makes no Values of them. */
const MIN_ROWS = 2;

type Values = Extract<Plan, { kind: "Values" }>;

const isRowList = (plan: Plan): plan is Values => plan.kind === "Values" && plan.rows.length >= MIN_ROWS;

const rowListIn = (plan: Plan): Values | undefined =>
  isRowList(plan) ? plan : inputsOf(plan).map(rowListIn).find(Boolean);

function fed(resolved: Query): Query {
  const rows = rowListIn(resolved.plan)!;
  const replace = (plan: Plan): Plan =>
    plan === rows ? { kind: "Feed", columns: rows.columns } : mapInputs(plan, replace);
  return { ...resolved, plan: replace(resolved.plan) };
}

function withRows(insert: InsertStmt, valuesLists: Node[]): Node {
  const select = fieldsOf(insert.selectStmt, "SelectStmt");
  return { InsertStmt: { ...insert, selectStmt: { SelectStmt: { ...select, valuesLists } } } };
}

function inSlices(rows: readonly Node[]): Node[][] {
  const length = Math.max(Math.floor(VALUES_PER_SLICE / itemsOf(rows[0]).length), MIN_ROWS);
  const count = Math.max(Math.floor(rows.length / length), 1);
  return Array.from({ length: count }, (_, slice) =>
    rows.slice(slice * length, slice === count - 1 ? undefined : (slice + 1) * length),
  );
}

function* computeRows(context: StatementContext, insert: InsertStmt, slices: readonly Node[][]): Stream {
  let width: number | undefined;
  for (const slice of slices) {
    const resolved = resolveStatement(withRows(insert, slice), resolveContextOf(context), null);
    const plan = rowListIn(resolved.plan)!;
    if (plan.columns.length !== (width ??= plan.columns.length)) throw unevenValues(slice[0]);
    const results = plan.columns.map((column) => ({ name: column.name, column, typmod: column.typmod }));
    const program = yield* planQuery(
      { ...resolved, command: "SELECT", plan, results, writtenTables: [] },
      context,
    );
    yield* program.run(context, []);
    yield* pause();
  }
}

function* insertFed(
  session: Session,
  head: Statement,
  context: StatementContext,
  feed: Stream,
): Task<Result> {
  const plan = resolveCached(session, head, null);
  const { program, types } = yield* compile(plan, context, []);
  const stream = program.run(context, [], { feed });
  const tag = "INSERT 0";
  if (!plan.fields) return { tag, count: (yield* drain(stream)) ?? 0 };
  const spool = session.newSpool();
  yield* drain(stream, spool);
  return { tag, count: 0, rows: new SpooledRows(plan.fields, types, spool) };
}

/** Undefined for any other statement. It must have no parameters. */
export function asLongInsert(parsed: ParsedStatement): Statement | undefined {
  const insert = fieldsOf(parsed.node, "InsertStmt");
  const select = fieldsOf(insert?.selectStmt, "SelectStmt");
  if (!insert || insert.withClause || !select || !isBareValues(select)) return undefined;
  const slices = inSlices(select.valuesLists!);
  if (slices.length === 1) return undefined;
  const head = new Statement({ ...parsed, node: withRows(insert, slices[0].slice(0, MIN_ROWS)) }, query, fed);
  return new Statement(parsed, {
    describe: (session, _statement, declared) => resolveCached(session, head, declared),
    run: (session) =>
      runAttempts(session, (context) =>
        insertFed(session, head, context, computeRows(context, insert, slices)),
      ),
  });
}
