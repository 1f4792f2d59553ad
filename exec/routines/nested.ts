// Statements that run within another statement, on behalf of a routine.
import { fieldsOf } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Query } from "../../planner/plan/query.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Environment, ValueSettings } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field } from "../../sql/core/type.js";
import type { Integer, Row, Value } from "../../sql/core/value.js";
import { rowsOf, type Stream } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { decimalOfFixed } from "../../sql/types/fixed.js";
import { numeric } from "../../sql/types/numeric.js";
import { executeDdl, isDdl } from "../ddl/execute.js";
import type { DataAccess } from "../engine.js";
import type { Program } from "../program.js";
import { enterStatement, type ExecutionSession, type StatementContext } from "../session.js";
import { runDo } from "./do.js";

export interface BoundValues {
  readonly types: readonly Field["type"][];
  readonly values: readonly Value[];
}

/** A statement that has been started. Its rows hold declared types, never the fixed-scale form of numeric. */
export interface Outcome {
  /** Absent if it is not the kind of statement that has rows. */
  readonly fields?: readonly Field[];
  /** Must be read to its end if the statement writes. Returns the number of rows affected, if it is that kind. */
  readonly rows: Generator<Row | Wait, number | undefined, void>;
  /** For a cursor whose last columns are row keys: the table of each. */
  readonly keyTables?: readonly number[];
}

export type RowsOutcome = Outcome & { readonly fields: readonly Field[] };

/** What a routine needs of the session that only the server can give. */
export interface RoutineHost {
  /** As they are now, which a SET or a COMMIT within the routine may have changed. */
  readonly settings: ValueSettings;
  readonly transactionStart: number;
  /** Runs a statement that is neither a query nor DDL, such as SET, NOTIFY or FETCH. */
  run(statement: ParsedStatement, parameters?: BoundValues): Task<Outcome>;
  /** Meanwhile the session counts as being in a transaction block, which LOCK needs and VACUUM refuses. */
  asNested<Result>(task: Task<Result>): Task<Result>;
  /** Adds to a cursor's query the results that WHERE CURRENT OF needs. */
  withRowKeys(query: Query): Query;
  /** Reads all the rows, since the statement that they come from may end before the cursor does. Gives its name. */
  openCursor(name: string | null, outcome: RowsOutcome, scrollable: boolean): Task<string>;
  closeCursor(name: string): void;
  /** Gives what undoes all that is done from now on. */
  savepoint(): () => Task;
}

/** Given to a procedure or a DO block that may end its transaction. */
export interface TransactionControl {
  /** From then on, the statement that called the routine is gone, and the two methods below take its place. */
  readonly hasEnded: boolean;
  /** How many things are running that a transaction's end may not cut through, such as blocks with exception handlers. */
  guardedBlocks: number;
  /** Begins another at once. `chains` gives it the same modes. */
  end(commits: boolean, chains: boolean): Task;
  current(): Task<StatementContext>;
  /** Runs a statement as a client's is run: again, if it meets newer data. */
  statement<Result>(attempt: () => Task<Result>): Task<Result>;
}

/** Each level of calls takes a few dozen frames of JavaScript's stack. */
const MAX_CALL_DEPTH = 200;

interface NestedEnvironment extends Environment {
  readonly callDepth?: number;
  /** How many of those calls are of triggers. */
  triggerDepth?: number;
  readonly transactions?: TransactionControl;
  /** The context of the functions that are called under it, once one has been. */
  callees?: StatementContext;
  /** The same context for a function that is called as a trigger. */
  asTrigger?: StatementContext;
}

/** Spelled out, because copying objects of many shapes by spreading them costs more than a whole call. */
function nestedContext(
  { session, environment }: StatementContext,
  access: DataAccess,
  callDepth: number | undefined,
  transactions: TransactionControl | undefined,
): StatementContext {
  const { settings, transactionStart } = session.nested;
  const { statementStart, triggerDepth }: NestedEnvironment = environment;
  const inner = {
    settings,
    transactionStart,
    statementStart,
    session,
    callDepth,
    triggerDepth,
    transactions,
    callees: undefined,
    asTrigger: undefined,
    statement: undefined,
  };
  const context = { session, environment: inner satisfies Required<Environment>, access };
  enterStatement(context);
  return context;
}

export function withTransactionControl(
  context: StatementContext,
  transactions: TransactionControl,
): StatementContext {
  return nestedContext(context, context.access, 0, transactions);
}

export const transactionControlOf = ({ environment }: StatementContext): TransactionControl | undefined =>
  (environment as NestedEnvironment).transactions;

export function* withinOneTransaction<Result>(context: StatementContext, task: Task<Result>): Task<Result> {
  const transactions = transactionControlOf(context) ?? { guardedBlocks: 0 };
  transactions.guardedBlocks++;
  try {
    return yield* task;
  } finally {
    transactions.guardedBlocks--;
  }
}

/** The context in which a routine's body runs. Control over transactions passes only from procedure to procedure. */
export function enterRoutine(caller: StatementContext, isProcedure = false): StatementContext {
  const outer: NestedEnvironment = caller.environment;
  const callDepth = (outer.callDepth ?? 0) + 1;
  if (callDepth > MAX_CALL_DEPTH) {
    throw new SqlError(SqlState.statementTooComplex, "stack depth limit exceeded", {
      detail: `Function calls may be nested ${MAX_CALL_DEPTH} deep.`,
    });
  }
  if (isProcedure) return nestedContext(caller, caller.access, callDepth, outer.transactions);
  const isReusable =
    outer.callees?.access === caller.access &&
    outer.callees.environment.settings === caller.session.nested.settings;
  if (!isReusable) outer.callees = nestedContext(caller, caller.access, callDepth, undefined);
  return outer.callees!;
}

export function enterTrigger(firing: StatementContext): StatementContext {
  const routine = enterRoutine(firing);
  const outer: NestedEnvironment = routine.environment;
  if (outer.asTrigger) return outer.asTrigger;
  const context = nestedContext(routine, routine.access, outer.callDepth, undefined);
  (context.environment as NestedEnvironment).triggerDepth = triggerDepthOf(firing.environment) + 1;
  return (outer.asTrigger = context);
}

export const triggerDepthOf = ({ triggerDepth = 0 }: NestedEnvironment): number => triggerDepth;

/** A volatile routine's statement sees all that was written before it. Others see what their caller sees. */
export function* nextStatement(routine: StatementContext, isVolatile: boolean): Task<StatementContext> {
  if (!isVolatile) return routine;
  const { callDepth, transactions }: NestedEnvironment = routine.environment;
  const { access } = transactions?.hasEnded ? yield* transactions.current() : routine;
  return nestedContext(routine, yield* access.nextCommand(false), callDepth, transactions);
}

function checkMayWrite(command: string, isVolatile: boolean): void {
  if (!isVolatile)
    throw new SqlError(SqlState.featureNotSupported, `${command} is not allowed in a non-volatile function`);
}

/** The `origin.columnId` of what `withRowKeys` adds. */
const ROW_KEY = 0;

/** The same list for each run, so that the row type made from it can be remembered. */
const resultFields = new WeakMap<Program, readonly Field[]>();

export function startQuery(
  program: Program,
  context: StatementContext,
  parameters: readonly Value[],
  isVolatile: boolean,
): Outcome {
  const { command, writtenTables, results } = program.query;
  if (writtenTables.length > 0)
    checkMayWrite(command === "SELECT" ? "SELECT FOR UPDATE" : command, isVolatile);
  if (results && !resultFields.has(program))
    resultFields.set(
      program,
      results.map(({ name, column, typmod }) => ({ name, type: column.type, typmod })),
    );
  const outcome = outcomeOf(resultFields.get(program), program.run(context, parameters));
  const keys =
    results?.at(-1)?.origin?.columnId === ROW_KEY &&
    results.filter(({ origin }) => origin?.columnId === ROW_KEY);
  return keys ? { ...outcome, keyTables: keys.map(({ origin }) => origin!.table) } : outcome;
}

/** `fields` have the types that the batches hold. */
export function outcomeOf(
  fields: readonly Field[] | undefined,
  batches: Stream<number | undefined>,
): Outcome {
  if (!fields?.some(({ type }) => type.scale !== undefined)) return { fields, rows: rowsIn(batches) };
  const declared = fields.map((field) =>
    field.type.scale === undefined ? field : { ...field, type: numeric },
  );
  return {
    fields: declared,
    rows: rowsIn(
      batches,
      fields.map(({ type }) => type.scale),
    ),
  };
}

function* rowsIn(
  batches: Stream<number | undefined>,
  scales?: readonly (number | undefined)[],
): Outcome["rows"] {
  try {
    for (let step = batches.next(); ; step = batches.next()) {
      if (step.done) return step.value;
      if (step.value instanceof Wait) yield step.value;
      else for (const row of rowsOf(step.value)) yield scales ? withoutFixedValues(row, scales) : row;
    }
  } finally {
    batches.return(undefined);
  }
}

function withoutFixedValues(row: Row, scales: readonly (number | undefined)[]): Row {
  return row.map((value, index) =>
    value === null || scales[index] === undefined ? value : decimalOfFixed(value as Integer, scales[index]),
  );
}

/** For any statement that the resolver does not plan. */
export function* startUtility(
  statement: ParsedStatement,
  context: StatementContext,
  isVolatile: boolean,
  parameters?: BoundValues,
): Task<Outcome> {
  if (!("VariableShowStmt" in statement.node))
    checkMayWrite(/\w+/.exec(statement.text)![0].toUpperCase(), isVolatile);
  const block = fieldsOf(statement.node, "DoStmt");
  if (block) {
    yield* runDo(block, context);
    return withoutRows();
  }
  if (!isDdl(statement.node)) return yield* context.session.nested.run(statement, parameters);
  const count = /\d+$/.exec(
    yield* context.session.nested.asNested(executeDdl(statement, context, parameters)),
  );
  return withoutRows(count ? Number(count[0]) : undefined);
}

function* noRows(count: number | undefined): Outcome["rows"] {
  return count;
}

export const withoutRows = (count?: number): Outcome => ({ rows: noRows(count) });

/** Gives the number of rows affected or, failing that, read. */
export function* forEachRow({ rows }: Outcome, use: (row: Row) => void): Task<number> {
  let count = 0;
  try {
    for (let step = rows.next(); ; step = rows.next()) {
      if (step.done) return step.value ?? count;
      if (step.value instanceof Wait) yield step.value;
      else {
        count++;
        use(step.value);
      }
    }
  } finally {
    rows.return(undefined);
  }
}

/** What a routine's plan was made under, and holds for. */
export class PlanningConditions {
  readonly #catalog: Catalog;
  readonly #userOid: number;
  readonly #acceptsRowSecurity: boolean;
  readonly #searchPath: readonly number[];
  readonly #userName: string;

  constructor(session: ExecutionSession) {
    this.#catalog = session.catalog;
    this.#userOid = session.userOid;
    this.#acceptsRowSecurity = session.acceptsRowSecurity;
    this.#searchPath = session.searchPath();
    this.#userName = session.userName;
  }

  holdFor(session: ExecutionSession): boolean {
    const path = session.searchPath();
    return (
      session.catalog === this.#catalog &&
      session.userOid === this.#userOid &&
      session.acceptsRowSecurity === this.#acceptsRowSecurity &&
      session.userName === this.#userName &&
      (path === this.#searchPath || path.join() === this.#searchPath.join())
    );
  }
}

/** Adds a line to an error's CONTEXT. */
export function addContext(error: unknown, line: string): void {
  if (error instanceof SqlError)
    error.fields.where = error.fields.where ? `${error.fields.where}\n${line}` : line;
}
