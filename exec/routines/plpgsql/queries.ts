// The statements that run SQL, and those on cursors.
import type { Node } from "@pgsql/types";
import { fieldsOf, nameNode, namesOf } from "../../../planner/parser/nodes.js";
import { parseStatements, type ParsedStatement } from "../../../planner/parser/parse.js";
import { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type {
  Command,
  Declaration,
  QuerySource,
  Sql,
  Target,
  Variable,
} from "../../../planner/parser/plpgsql/syntax.js";
import type { Expr } from "../../../planner/plan/expr.js";
import { resolveQuery } from "../../../planner/resolver/query/query.js";
import { resolveProcedureCall } from "../../../planner/resolver/routines/procedures.js";
import {
  commandOf,
  finishCallStatement,
  resolveWholeStatement,
} from "../../../planner/resolver/statement.js";
import { recordField } from "../../../sql/arrays/syntax.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Row } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { int4 } from "../../../sql/types/integer.js";
import { refcursor } from "../../../sql/types/refcursor.js";
import { isDdl } from "../../ddl/execute.js";
import {
  forEachRow,
  startUtility,
  transactionControlOf,
  withinOneTransaction,
  withoutRows,
  type BoundValues,
  type Outcome,
} from "../nested.js";
import type { Activation, TypedValue } from "./activation.js";
import { isChecked, reportExtraCheck } from "./extra-checks.js";
import { assignRow, assignValue, declare, evaluate, evaluateAs, evaluateText } from "./values.js";

type Of<Kind> = Extract<Command, { kind: Kind }>;

const isQuery = (node: Node): boolean => commandOf(node) !== undefined && !isDdl(node);

export function* start(activation: Activation, source: QuerySource): Task<Outcome> {
  switch (source.kind) {
    case "static":
      return yield* startStatic(activation, source.sql);
    case "dynamic":
      return yield* startDynamic(activation, source);
    case "bound": {
      const { parameters, query } = source.cursor;
      for (const [index, parameter] of parameters.entries()) {
        yield* declare(activation, argumentFor(parameter, source.args[index]), query.scope);
      }
      return yield* startStatic(activation, query);
    }
  }
}

const argumentDeclarations = new WeakMap<Sql, Declaration>();

/** The same object each time, so that it is compiled once. */
function argumentFor(parameter: Declaration, initial: Sql): Declaration {
  if (!argumentDeclarations.has(initial)) argumentDeclarations.set(initial, { ...parameter, initial });
  return argumentDeclarations.get(initial)!;
}

function* startStatic(activation: Activation, sql: Sql): Task<Outcome> {
  const { node } = sql;
  if (isQuery(node)) {
    return yield* activation.startQuery(sql, sql.scope, ({ scope }) => resolveWholeStatement(node, scope));
  }
  const { statement, parameters } = fieldsOf(node, "CreateTableAsStmt")
    ? withVariablesBound(activation, sql)
    : { statement: sql, parameters: undefined };
  // SET TRANSACTION must come before the transaction's first use.
  const context = "VariableSetStmt" in node ? activation.context : yield* activation.nextStatement();
  return yield* startUtility(statement, context, activation.routine.isVolatile, parameters);
}

/** DDL resolves its query by itself, so the variables in that of CREATE TABLE AS are turned into `$n` first. */
function withVariablesBound(
  activation: Activation,
  sql: Sql,
): { statement: ParsedStatement; parameters: BoundValues } {
  const node = structuredClone(sql.node);
  activation.shareValues();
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
  const query = fieldsOf(node, "CreateTableAsStmt")!.query!;
  const { slots, slotTypes } = activation.resolve(
    sql.scope,
    ({ scope }) => isQuery(query) && resolveQuery(query, scope),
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

export function* startRows(activation: Activation, source: QuerySource): Task<Required<Outcome>> {
  const { fields, rows } = yield* start(activation, source);
  if (!fields)
    throw new SqlError(
      SqlState.invalidCursorDefinition,
      "cannot open a statement that returns no rows as a cursor",
    );
  return { fields, rows };
}

/** SELECT … INTO reads no further than it must. A statement that writes always runs to its end. */
function* readFirstRows(outcome: Outcome, stopAfter: number): Task<{ first?: Row; count: number }> {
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
  if (!into && fields && !discards) {
    throw new SqlError(SqlState.syntaxError, "query has no destination for result data", {
      hint: "If you want to discard the results of a SELECT, use PERFORM instead.",
    });
  }
  const command = source.kind === "static" ? commandOf(source.sql.node) : undefined;
  const onlyReads =
    command === "SELECT" && !fieldsOf((source as { sql: Sql }).sql.node, "SelectStmt")!.withClause;
  const { first, count } = yield* readFirstRows(
    outcome,
    into && onlyReads ? 1 + Number(into.strict || isChecked(session, "too_many_rows")) : Infinity,
  );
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

function cursorName(activation: Activation, { slot, name }: Variable): string | null {
  if (activation.types[slot].type === refcursor) return activation.values[slot] as string | null;
  throw new SqlError(SqlState.datatypeMismatch, `variable "${name}" must be of type cursor or refcursor`);
}

export function* open(activation: Activation, { cursor, source, scrollable }: Of<"open">): Task {
  const name = cursorName(activation, cursor);
  if (name === null && cursor.constant)
    throw new SqlError(SqlState.errorInAssignment, `variable "${cursor.name}" is declared CONSTANT`);
  const outcome = yield* startRows(activation, source);
  activation.values[cursor.slot] = yield* activation.context.session.nested.openCursor(
    name,
    outcome,
    scrollable,
  );
}

/** Runs the SQL command of which `words` come before the cursor's name. */
function onCursor(activation: Activation, words: string, cursor: Variable): Task<Outcome> {
  const name = cursorName(activation, cursor);
  if (name === null)
    throw new SqlError(SqlState.nullValueNotAllowed, `cursor variable "${cursor.name}" is null`);
  return activation.context.session.nested.run(parseStatements(`${words} ${quoteIdentifier(name)}`)[0]);
}

export function* fetch(
  activation: Activation,
  { cursor, direction, count: position, targets }: Of<"fetch">,
): Task {
  const distance = position ? yield* evaluateAs(activation, position, int4) : "";
  if (distance === null)
    throw new SqlError(SqlState.nullValueNotAllowed, "relative or absolute cursor position is null");
  const outcome = yield* onCursor(
    activation,
    `${targets ? "FETCH" : "MOVE"} ${direction} ${distance} FROM`,
    cursor,
  );
  const { first, count } = yield* readFirstRows(outcome, Infinity);
  if (targets) yield* assignRow(activation, targets, outcome.fields!, first);
  activation.rowCount = count;
  activation.setFound(count > 0);
}

export function* close(activation: Activation, { cursor }: Of<"close">): Task {
  yield* onCursor(activation, "CLOSE", cursor);
}
