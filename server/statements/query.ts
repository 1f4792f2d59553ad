// SELECT, INSERT, UPDATE, DELETE and MERGE.
//
// Invariant: no row is given out while the statement could still be rerun. One that writes or locks runs to its
// end first; one that only reads runs to its first rows, and goes on as its client asks for more.
import type { StatementContext } from "../../exec/session.js";
import type { Query } from "../../planner/plan/query.js";
import type { Value } from "../../sql/core/value.js";
import type { Stream } from "../../sql/data/batch.js";
import { finished, FINISHED, Wait, type Task } from "../../sql/tasks/task.js";
import {
  compile,
  currentProgram,
  resolveCached,
  type CachedPlan,
  type Compiled,
} from "../session/plan-cache.js";
import { StreamRows, type Result, type Rows } from "../session/result.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import type { Spool } from "../../exec/spill/spool.js";
import { SpooledRows } from "../session/spooled-rows.js";
import type { Handler, Invocation } from "../session/statement.js";
import { isToBePartitioned, runPartitionedDml } from "./partitioned-dml.js";

const TAGS: Record<Query["command"], string> = {
  SELECT: "SELECT",
  INSERT: "INSERT 0", // The 0 was once the new row's OID.
  UPDATE: "UPDATE",
  DELETE: "DELETE",
  MERGE: "MERGE",
};

/** Runs a stream to its end, and gives what it returns. */
export function* drain<Outcome>(stream: Stream<Outcome>, spool?: Spool): Task<Outcome> {
  try {
    for (;;) {
      const step = stream.next();
      if (step.done) return step.value;
      if (step.value instanceof Wait) yield step.value;
      else spool?.append(step.value);
    }
  } catch (error) {
    stream.return(undefined as Outcome);
    spool?.close();
    throw error;
  }
}

/** A `lazy` query that only reads does not even compute its first rows yet, as a cursor must not. */
export function runCompiled(
  session: Session,
  { fields, resolved }: CachedPlan,
  { program, types, onlyReads }: Compiled,
  parameters: readonly Value[],
  context: StatementContext,
  lazy = false,
): Task<Result> {
  if (onlyReads) session.block.willOnlyRead();
  const tag = TAGS[program.query.command];
  if (isToBePartitioned(session, resolved, context))
    return counted(tag, runPartitionedDml(session, resolved, context, parameters));
  const stream = program.run(context, parameters);
  if (!fields) return counted(tag, drain(stream));
  if (program.query.command !== "SELECT" || program.query.writtenTables.length > 0)
    return spooled(tag, stream, fields, types, session.newSpool());
  const rows = new StreamRows(fields, types, stream, context.access);
  const result = { tag, count: 0, rows };
  const waiting = lazy ? undefined : rows.prefetch();
  return waiting ? prefetched(result, waiting) : finished(result);
}

function* counted(tag: string, task: Task<number | undefined>): Task<Result> {
  return { tag, count: (yield* task) ?? 0 };
}

function* spooled(
  tag: string,
  stream: Stream<unknown>,
  fields: Rows["fields"],
  types: Rows["types"],
  spool: Spool,
): Task<Result> {
  yield* drain(stream, spool);
  return { tag, count: 0, rows: new SpooledRows(fields, types, spool) };
}

function* prefetched(result: Result & { rows: StreamRows }, first: Wait): Task<Result> {
  for (let waiting: Wait | undefined = first; waiting; waiting = result.rows.prefetch()) yield waiting;
  return result;
}

const keepsAccess = ({ rows }: Result): boolean => rows !== undefined && !(rows instanceof SpooledRows);

export function runAttempts(
  session: Session,
  attempt: (context: StatementContext) => Task<Result>,
): Task<Result> {
  return runStatement(session, attempt, keepsAccess);
}

function* planAndRun(
  session: Session,
  plan: CachedPlan,
  parameters: readonly Value[],
  context: StatementContext,
  lazy: boolean,
): Task<Result> {
  yield* session.engine.refreshStatistics();
  const compiled =
    currentProgram(plan, session.engine.statistics, parameters) ??
    (yield* compile(plan, context, parameters));
  return yield* runCompiled(session, plan, compiled, parameters, context, lazy);
}

function runPlanned(
  session: Session,
  invocation: Invocation,
  context: StatementContext,
  lazy: boolean,
): Task<Result> {
  const { engine } = session;
  const plan = resolveCached(session, invocation.statement, invocation.parameterTypes);
  const compiled =
    engine.refreshStatistics() === FINISHED && currentProgram(plan, engine.statistics, invocation.parameters);
  return compiled
    ? runCompiled(session, plan, compiled, invocation.parameters, context, lazy)
    : planAndRun(session, plan, invocation.parameters, context, lazy);
}

export function runQuery(session: Session, invocation: Invocation, lazy = false): Task<Result> {
  return runAttempts(session, (context) => runPlanned(session, invocation, context, lazy));
}

export const query: Handler = { describe: resolveCached, run: runQuery };
