// The statements that run SQL, and those on cursors.
import type { CurrentOfExpr, DeleteStmt, Node, UpdateStmt } from "@pgsql/types";
import { fieldsOf, kindOf, nameNode, namesOf } from "../../../planner/parser/nodes.js";
import { parseStatements, type ParsedStatement } from "../../../planner/parser/parse.js";
import { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type {
  Command,
  Declaration,
  QuerySource,
  Sql,
  Target,
} from "../../../planner/parser/plpgsql/syntax.js";
import type { Expr } from "../../../planner/plan/expr.js";

import { resolveProcedureCall } from "../../../planner/resolver/routines/procedures.js";
import {
  commandOf,
  finishCallStatement,
  resolveWholeStatement,
} from "../../../planner/resolver/statement.js";
import { recordField } from "../../../sql/arrays/syntax.js";

import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Row } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";

import { isDdl } from "../../ddl/execute.js";
import {
  forEachRow,
  startUtility,
  transactionControlOf,
  withinOneTransaction,
  withoutRows,
  type BoundValues,
  type Outcome,
  type RowsOutcome,
} from "../nested.js";
import type { Activation, TypedValue } from "./activation.js";
import { isChecked, reportExtraCheck } from "./extra-checks.js";
import { assignRow, assignValue, declare, evaluate, evaluateText } from "./values.js";

type Of<Kind> = Extract<Command, { kind: Kind }>;

const isQuery = (node: Node): boolean => commandOf(node) !== undefined && !isDdl(node);

export function* start(activation: Activation, source: QuerySource, isCursor = false): Task<Outcome> {
  switch (source.kind) {
    case "static":
      return yield* startStatic(activation, source.sql, isCursor);
    case "dynamic":
      return yield* startDynamic(activation, source);
    case "bound": {
      const { parameters, query } = source.cursor;
      for (const [index, parameter] of parameters.entries()) {
        yield* declare(activation, argumentFor(parameter, source.args[index]), query.scope);
      }
      return yield* startStatic(activation, query, isCursor);
    }
  }
}

const argumentDeclarations = new WeakMap<Sql, Declaration>();

/** The same object each time, so that it is compiled once. */
function argumentFor(parameter: Declaration, initial: Sql): Declaration {
  if (!argumentDeclarations.has(initial)) argumentDeclarations.set(initial, { ...parameter, initial });
  return argumentDeclarations.get(initial)!;
}

function* startStatic(activation: Activation, sql: Sql, isCursor: boolean): Task<Outcome> {
  const { node } = sql;
  const { nested } = activation.context.session;
  if (isQuery(node) && !currentOf(node)) {
    // A bound cursor's query is also run without a cursor, so the plan with keys is kept under another key.
    return yield* activation.startQuery(isCursor ? node : sql, sql.scope, ({ scope }) => {
      const query = resolveWholeStatement(node, scope);
      return isCursor && query.command === "SELECT" && query.results ? nested.withRowKeys(query) : query;
    });
  }
  const { statement, parameters } = withVariablesBound(activation, sql);
  // SET TRANSACTION must come before the transaction's first use.
  const context = "VariableSetStmt" in node ? activation.context : yield* activation.nextStatement();
  return yield* startUtility(statement, context, activation.routine.isVolatile, parameters);
}

const writeIn = (node: Node): UpdateStmt | DeleteStmt | undefined =>
  fieldsOf(node, "UpdateStmt") ?? fieldsOf(node, "DeleteStmt");
const currentOf = (node: Node): CurrentOfExpr | undefined =>
  fieldsOf(writeIn(node)?.whereClause, "CurrentOfExpr");

/** The query within a statement that DDL or the session resolves by itself. */
function queryWithin(node: Node): Node | undefined {
  const write = writeIn(node);
  if (write) return { [kindOf(node)]: { ...write, whereClause: undefined } } as Node;
  const query = (fieldsOf(node, "CreateTableAsStmt") ?? fieldsOf(node, "ExplainStmt"))?.query;
  return query && isQuery(query) ? query : undefined;
}

/** Turns the variables in such a query into `$n`, and a cursor variable into the cursor's name. */
function withVariablesBound(
  activation: Activation,
  sql: Sql,
): { statement: ParsedStatement; parameters?: BoundValues } {
  if (!queryWithin(sql.node)) return { statement: sql };
  const node = structuredClone(sql.node);
  activation.shareValues();
  const position = currentOf(node);
  const cursor = position && sql.scope.find([position.cursor_name!])?.variable;
  if (cursor) position.cursor_name = (activation.values[cursor.slot] as string | null) ?? cursor.name;
  const replacements = new Map<Node, Node>();
  function syntaxOf(expr: Expr): Node | undefined {
    if (expr.kind === "Parameter") return { ParamRef: { number: expr.index + 1 } };
    if (expr.kind !== "Call" || expr.fn !== recordField) return undefined;
    const [row, position] = expr.args;
    const arg = syntaxOf(row);
    const name = position.kind === "Constant" && row.type.fields?.[position.value as number].name;
    return arg && name ? { A_Indirection: { arg, indirection: [nameNode(name)] } } : undefined;
  }
  function observe(syntax: Node, expr: Expr): void {
    const replacement = ("ColumnRef" in syntax || "ParamRef" in syntax) && syntaxOf(expr);
    if (replacement) replacements.set(syntax, replacement);
  }

  const { slots, slotTypes } = activation.resolve(
    sql.scope,
    ({ scope }) => resolveWholeStatement(queryWithin(node)!, scope),
    observe,
  );
  for (const [syntax, replacement] of replacements) {
    for (const kind of Object.keys(syntax)) Reflect.deleteProperty(syntax, kind);
    Object.assign(syntax, replacement);
  }
  return {
    statement: { ...sql, node },
    parameters: { types: slotTypes, values: slots.map((slot) => activation.values[slot]) },
  };
}

/** The text may hold several statements. The last one's outcome counts. */
function* startDynamic(
  activation: Activation,
  source: Extract<QuerySource, { kind: "dynamic" }>,
): Task<Outcome> {
  const text = yield* evaluateText(activation, source.text);
  if (text === null)
    throw new SqlError(SqlState.nullValueNotAllowed, "query string argument of EXECUTE is null");
  const args: TypedValue[] = [];
  for (const sql of source.using) args.push(yield* evaluate(activation, sql));
  const parameters = { types: args.map(({ type }) => type), values: args.map(({ value }) => value) };
  const { isVolatile } = activation.routine;
  let names = Namespace.root("");
  for (const [index, arg] of args.entries()) {
    const variable = { name: `$${index + 1}`, slot: activation.spareSlot + index };
    activation.set(variable, arg);
    names = names.with(variable.name, variable);
  }

  let outcome = withoutRows();
  for (const statement of parseStatements(text)) {
    yield* forEachRow(outcome, () => {});
    const { node } = statement;
    if (commandOf(node) && isDdl(node))
      throw new SqlError(SqlState.featureNotSupported, "EXECUTE of SELECT ... INTO is not implemented");
    outcome = isQuery(node)
      ? yield* activation.startQuery(undefined, names, ({ scope }) => resolveWholeStatement(node, scope))
      : yield* startUtility(statement, yield* activation.nextStatement(), isVolatile, parameters);
  }
  return outcome;
}

export function* startRows(activation: Activation, source: QuerySource, isCursor = false): Task<RowsOutcome> {
  const outcome = yield* start(activation, source, isCursor);
  const { fields } = outcome;
  if (!fields)
    throw new SqlError(
      SqlState.invalidCursorDefinition,
      "cannot open a statement that returns no rows as a cursor",
    );
  return { ...outcome, fields };
}

/** SELECT … INTO reads no further than it must. A statement that writes always runs to its end. */
export function* readFirstRows(outcome: Outcome, stopAfter: number): Task<{ first?: Row; count: number }> {
  let first: Row | undefined;
  let seen = 0;
  const count = yield* forEachRow(outcome, (row) => {
    first ??= row;
    if (++seen === stopAfter) outcome.rows.return(undefined);
  });
  return { first, count };
}

const callTargets = new WeakMap<Sql, Target[]>();

function targetOfArgument(argument: Node | undefined, { scope }: Sql): Target {
  const { fields } = fieldsOf(argument, "ColumnRef") ?? {};
  const names = fields ? namesOf(fields) : [`$${fieldsOf(argument, "ParamRef")?.number}`];
  const found = scope.find(names);
  if (!found)
    throw new SqlError(
      SqlState.syntaxError,
      "a procedure's output parameter needs a variable as its argument",
    );
  const { variable, length } = found;
  if (variable.constant)
    throw new SqlError(SqlState.errorInAssignment, `variable "${variable.name}" is declared CONSTANT`);
  return { variable, path: names.slice(length).map(nameNode), scope };
}

/** A procedure's outputs go to the variables that were its arguments. */
function* runCall(activation: Activation, sql: Sql): Task {
  const outcome = yield* activation.startQuery(sql, sql.scope, ({ scope }) => {
    const call = resolveProcedureCall(fieldsOf(sql.node, "CallStmt")!, scope);
    callTargets.set(
      sql,
      call.outputArguments.map((argument) => targetOfArgument(argument, sql)),
    );
    return finishCallStatement(call, scope);
  });
  const { first } = yield* readFirstRows(outcome, Infinity);
  for (const [index, target] of callTargets.get(sql)!.entries())
    yield* assignValue(activation, target, outcome.fields![index].type, first![index]);
}

export function runSql(activation: Activation, command: Of<"run">): Task {
  const { source } = command;
  const node = source.kind === "static" ? source.sql.node : undefined;
  if (source.kind === "static" && "CallStmt" in source.sql.node) return runCall(activation, source.sql);
  const transactions = transactionControlOf(activation.context);
  if (!transactions || fieldsOf(node, "DoStmt")) return runCommand(activation, command);
  if (!transactions.hasEnded || fieldsOf(node, "VariableSetStmt"))
    return runGuardedCommand(activation, command);
  return transactions.statement(() => runGuardedCommand(activation, command));
}

/** What EXECUTE calls may not end the transaction. */
const runGuardedCommand = (activation: Activation, command: Of<"run">): Task =>
  withinOneTransaction(activation.context, runCommand(activation, command));

function* runCommand(activation: Activation, { source, into, discards }: Of<"run">): Task {
  const { session } = activation.context;
  const outcome = yield* start(activation, source);
  const { fields } = outcome;
  if (into && !fields)
    throw new SqlError(SqlState.syntaxError, "INTO used with a command that cannot return data");
  const command = source.kind === "static" ? commandOf(source.sql.node) : undefined;
  const onlyReads =
    command === "SELECT" && !fieldsOf((source as { sql: Sql }).sql.node, "SelectStmt")!.withClause;
  const { first, count } = yield* readFirstRows(
    outcome,
    into && onlyReads ? 1 + Number(into.strict || isChecked(session, "too_many_rows")) : Infinity,
  );
  if (!into && fields && !discards) {
    throw new SqlError(SqlState.syntaxError, "query has no destination for result data", {
      hint: "If you want to discard the results of a SELECT, use PERFORM instead.",
    });
  }
  activation.rowCount = count;
  if (command) activation.setFound(count > 0);
  if (!into) return;
  if (into.strict && count === 0) throw new SqlError(SqlState.noDataFound, "query returned no rows");
  if (count > 1 && (into.strict || (command && command !== "SELECT"))) {
    throw new SqlError(SqlState.tooManyRows, "query returned more than one row", {
      hint: "Make sure the query returns a single row, or use LIMIT 1.",
    });
  }
  if (count > 1)
    reportExtraCheck(session, "too_many_rows", SqlState.tooManyRows, "query returned more than one row");
  yield* assignRow(activation, into.targets, fields!, first);
}
