// A statement compiled for running, any number of times and by many sessions at once.
import type { Writable } from "../planner/dml/stored-row.js";
import { optimize } from "../planner/optimize.js";
import { parseStatements } from "../planner/parser/parse.js";
import { columnRef } from "../planner/plan/expr.js";
import type { RuleName } from "../planner/rules/rule-names.js";
import type { Query } from "../planner/plan/query.js";
import { resolveStatement } from "../planner/resolver/statement.js";
import { SqlError, SqlState } from "../sql/core/errors.js";
import type { SqlType } from "../sql/core/type.js";
import type { Row, Value } from "../sql/core/value.js";
import { rowsOf, type Stream } from "../sql/data/batch.js";
import type { Task } from "../sql/tasks/task.js";
import { checkRequirements, withoutUnreadableRow } from "./access/statements.js";
import { Compiler } from "./compiler.js";
import { noteLockIntents } from "./distributed/lookup.js";
import type { Aftermath } from "./dml/aftermath.js";
import { explainedDuplicate } from "./dml/violations.js";
import { operatorsIn, type Profile } from "./profile.js";
import { refuseChangedTables } from "./routines/tables-in-use.js";
import { consume, Run, type Operator } from "./run.js";
import "./routines/sql-function.js";
import { enterStatement, resolveContextOf, type StatementContext } from "./session.js";

export interface RunOptions {
  /** The batches of the plan's Feed. */
  readonly feed?: Stream;
  readonly profile?: Profile;
  /** For a foreign key's action: leaves what follows from it to the statement that it is part of. */
  readonly aftermath?: Aftermath;
}

export class Program {
  readonly #operator: Operator;

  /** Whether it writes, and does not only lock rows. */
  readonly #modifies: boolean;

  constructor(readonly query: Query) {
    this.#modifies =
      query.writtenTables.length > 0 && operatorsIn(query.plan).some(({ kind }) => kind === "Modify");
    this.#operator = this.#compile(false);
  }

  #compile(profiled: boolean): Operator {
    const { plan, results = [], command } = this.query;
    const outputs = results.map(({ column }) => columnRef(column));
    const compiler = new Compiler(profiled);
    noteLockIntents(compiler, plan);
    return compiler.operator(plan, outputs, command === "SELECT");
  }

  /** Gives batches of `query.results`, and returns how many rows a writing statement affected. */
  run(
    context: StatementContext,
    parameters: readonly Value[],
    options?: RunOptions,
  ): Stream<number | undefined> {
    checkRequirements(this.query, context.session);
    enterStatement(context);
    const run = new Run(parameters, context.environment, context.access);
    run.statement = context;
    run.feed = options?.feed;
    run.profile = options?.profile;
    run.aftermath = options?.aftermath;
    const operator = run.profile ? this.#compile(true) : this.#operator;
    if (this.query.writtenTables.length === 0) return operator(run) as Stream<undefined>;
    return this.#runWriting(operator, run, context);
  }

  *#runWriting(operator: Operator, run: Run, context: StatementContext): Stream<number | undefined> {
    const { session, access } = context;
    const { writtenTables } = this.query;
    const isOutermost = !run.aftermath;
    if (session.readOnly) this.#refuseUnlessTemporary(context);
    for (const table of writtenTables)
      yield* session.transaction.lockObject(table, this.#modifies ? "rowExclusive" : "rowShare");
    const { catalog } = session;
    try {
      yield* operator(run);
      yield* access.flushWrites();
    } catch (error) {
      throw withoutUnreadableRow(explainedDuplicate(error, context), session);
    }
    if (isOutermost && run.aftermath) yield* run.aftermath.settle(context);
    // Others can only have moved an index on by a phase, which a statement may be late to see.
    if (session.catalog !== catalog && session.transaction.hasChangedCatalog)
      refuseChangedTables(writtenTables, catalog, session.catalog);
    return this.query.command === "SELECT" ? undefined : run.affectedRows;
  }

  #refuseUnlessTemporary({ session }: StatementContext): void {
    const { command, writtenTables } = this.query;
    if (writtenTables.every((oid) => (session.catalog.get(oid) as Writable).persistence === "temporary"))
      return;
    const name = this.#modifies ? command : "SELECT FOR UPDATE";
    throw new SqlError(SqlState.readOnlySqlTransaction, `cannot execute ${name} in a read-only transaction`);
  }
}

export const compileQuery = (query: Query): Program => new Program(query);

/** `parameters` only guide estimates: the plan is right for any values. */
export function* planQuery(
  resolved: Query,
  { session, environment }: StatementContext,
  parameters?: readonly Value[],
  withoutRule?: RuleName,
): Task<Program> {
  const { engine, catalog } = session;
  yield* engine.refreshStatistics();
  const disabledRules = new Set(session.getSetting("spandrel.disabled_rules")?.split(/\s*,\s*/));
  if (withoutRule) disabledRules.add(withoutRule);
  return new Program(
    optimize(resolved, {
      catalog,
      statistics: engine.statistics,
      environment,
      disabledRules,
      parameters,
      nodeCount: engine.nodeCount,
    }),
  );
}

/** For SQL that the server itself composes. */
export function planText(
  context: StatementContext,
  sql: string,
  parameterTypes: readonly SqlType[] = [],
): Task<Program> {
  const [{ node }] = parseStatements(sql);
  return planQuery(
    resolveStatement(node, { ...resolveContextOf(context), isInternal: true }, parameterTypes),
    context,
  );
}

/** Parameters take the types that the resolver infers for them, and a numeric result may be in its fixed-scale form. */
export function* queryRows(
  context: StatementContext,
  sql: string,
  parameters: readonly Value[] = [],
): Task<Row[]> {
  const program = yield* planText(context, sql);
  const rows: Row[] = [];
  yield* consume(program.run(context, parameters), (batch) => rows.push(...rowsOf(batch)));
  return rows;
}
