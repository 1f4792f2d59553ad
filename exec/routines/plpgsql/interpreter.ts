// Runs PL/pgSQL's statements. Control flow is interpreted; every expression and query is compiled.
import { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type {
  Block,
  Branch,
  Command,
  Handler,
  Loop,
  Statement,
} from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Value } from "../../../sql/core/value.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import { describedRecord } from "../../../sql/types/described-record.js";
import { text } from "../../../sql/types/text.js";
import { transactionControlOf, withinOneTransaction } from "../nested.js";
import { LATER, type Activation } from "./activation.js";
import { close, fetch, open } from "./cursors.js";
import { roundsOf } from "./loops.js";
import { assert, getDiagnostics, raise } from "./messages.js";
import { runSql } from "./queries.js";
import { asSetMember, outputsOf, resultOf, returnQuery } from "./results.js";
import { assign, assignNow, declare, evaluate, isTrue, resolveValue } from "./values.js";

/** How a statement ends, if not by going on to the next. */
export type Jump =
  | { readonly kind: "exit" | "continue"; readonly label?: string }
  | { readonly kind: "return"; readonly value?: Value };

const NO_NAMES = Namespace.root("");

function* runAll(activation: Activation, statements: readonly Statement[]): Task<Jump | undefined> {
  for (const statement of statements) {
    activation.line = statement.line;
    const now = runNow(activation, statement);
    if (now === undefined) continue;
    if (now !== LATER && "kind" in now) return now;
    const jump = yield* now === LATER ? run(activation, statement) : runAll(activation, now);
    if (now === LATER) activation.mayHaveChanged();
    if (jump) return jump;
  }
  return undefined;
}

/** Does the simplest statements without a generator. For an IF it gives the statements to run. */
function runNow(
  activation: Activation,
  command: Command,
): Jump | readonly Statement[] | typeof LATER | undefined {
  switch (command.kind) {
    case "assign":
      return assignNow(activation, command.target, command) ? undefined : LATER;
    case "if": {
      if (command.branches.length > 1) return LATER;
      const holds = activation.computeNow(command.branches[0].when);
      if (holds === LATER) return LATER;
      const chosen = holds === true ? command.branches[0].body : command.otherwise;
      return chosen.length > 0 ? chosen : undefined;
    }
    case "exit":
    case "continue": {
      const holds = command.condition ? activation.computeNow(command.condition) : true;
      if (holds === LATER) return LATER;
      return holds === true ? command : undefined;
    }
    case "return": {
      if (activation.routine.returnType === describedRecord) return LATER;
      const value = command.value && activation.computeNow(command.value);
      return value === LATER ? LATER : { kind: "return", value };
    }
    default:
      return LATER;
  }
}

function run(activation: Activation, command: Command): Task<Jump | void> {
  switch (command.kind) {
    case "assign":
      return assign(activation, command.target, command, ({ scope }) => resolveValue(command.value, scope));
    case "block":
      return runBlock(activation, command);
    case "if":
      return runBranch(activation, command.branches, command.otherwise);
    case "case":
      return runCase(activation, command);
    case "while":
    case "forRange":
    case "forRows":
    case "forEach":
      return runLoop(activation, command);
    case "exit":
    case "continue":
      return jumpIf(activation, command);
    case "return":
    case "returnNext":
      return runReturn(activation, command);
    case "returnQuery":
      return returnQuery(activation, command.source);
    case "run":
      return runSql(activation, command);
    case "raise":
      return raise(activation, command);
    case "assert":
      return assert(activation, command);
    case "diagnostics":
      return getDiagnostics(activation, command);
    case "open":
      return open(activation, command);
    case "fetch":
      return ignoringResult(fetch(activation, command));
    case "close":
      return close(activation, command);
    case "reraise":
      throw (
        activation.caught ??
        new SqlError(
          SqlState.stackedDiagnosticsAccessedWithoutActiveHandler,
          "RAISE without parameters cannot be used outside an exception handler",
        )
      );
    case "commit":
    case "rollback":
      return endTransaction(activation, command);
  }
}

function endTransaction(
  { context, writingLoops }: Activation,
  { kind, chains }: Extract<Command, { chains: boolean }>,
): Task {
  const transactions = transactionControlOf(context);
  if (!transactions)
    throw new SqlError(SqlState.invalidTransactionTermination, "invalid transaction termination");
  if (writingLoops > 0) {
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      "cannot perform transaction commands inside a cursor loop that is not read-only",
    );
  }
  if (transactions.guardedBlocks === 0) return transactions.end(kind === "commit", chains);
  throw new SqlError(
    SqlState.invalidTransactionTermination,
    `cannot ${kind === "commit" ? "commit" : "roll back"} while a subtransaction is active`,
  );
}

function* ignoringResult(task: Task<unknown>): Task {
  yield* task;
}

function* jumpIf(
  activation: Activation,
  command: Extract<Command, { kind: "exit" | "continue" }>,
): Task<Jump | undefined> {
  return !command.condition || (yield* isTrue(activation, command.condition)) ? command : undefined;
}

function* runReturn(
  activation: Activation,
  { kind, value: sql }: Extract<Command, { kind: "return" | "returnNext" }>,
): Task<Jump | undefined> {
  if (kind === "return") return { kind, value: sql && (yield* resultOf(activation, sql)) };
  activation.results.push(
    sql ? asSetMember(activation, yield* resultOf(activation, sql)) : outputsOf(activation),
  );
  return undefined;
}

function* runBranch(
  activation: Activation,
  branches: readonly Branch[],
  otherwise: readonly Statement[] | undefined,
): Task<Jump | undefined> {
  for (const { when, body } of branches) {
    if (yield* isTrue(activation, when)) return yield* runAll(activation, body);
  }
  if (!otherwise)
    throw new SqlError(SqlState.caseNotFound, "case not found", {
      hint: "CASE statement is missing ELSE part.",
    });
  return yield* runAll(activation, otherwise);
}

function* runCase(
  activation: Activation,
  { operand, branches, otherwise }: Extract<Command, { kind: "case" }>,
): Task<Jump | undefined> {
  if (operand) activation.set(operand.variable, yield* evaluate(activation, operand.value));
  return yield* runBranch(activation, branches, otherwise);
}

function* runLoop(activation: Activation, loop: Loop): Task<Jump | undefined> {
  let ran = false;
  let leaving: Jump | undefined;
  for (const wait of roundsOf(activation, loop)) {
    if (wait) {
      yield wait;
      continue;
    }
    ran = true;
    if (activation.shouldPause()) yield* pause();
    const jump = yield* runAll(activation, loop.body);
    if (!jump) continue;
    const isOurs = jump.kind !== "return" && (jump.label === undefined || jump.label === loop.label);
    if (isOurs && jump.kind === "continue") continue;
    leaving = isOurs ? undefined : jump;
    break;
  }
  if (loop.kind !== "while") activation.setFound(ran);
  return leaving;
}

export function* runBlock(activation: Activation, block: Block): Task<Jump | undefined> {
  for (const declaration of block.declarations) yield* declare(activation, declaration, NO_NAMES);
  const jump = yield* block.exceptions
    ? runGuarded(activation, block.body, block.exceptions)
    : runAll(activation, block.body);
  return jump?.kind === "exit" && jump.label !== undefined && jump.label === block.label ? undefined : jump;
}

function handles({ conditions }: Handler, code: string): boolean {
  return conditions.some((condition) => {
    if (condition === "others") return code !== SqlState.queryCanceled && code !== SqlState.assertFailure;
    return condition === code || (condition.endsWith("000") && code.startsWith(condition.slice(0, 2)));
  });
}

/** What the body changed in the database is undone before a handler runs. Variables keep their values. */
function* runGuarded(
  activation: Activation,
  body: readonly Statement[],
  exceptions: NonNullable<Block["exceptions"]>,
): Task<Jump | undefined> {
  const rollBack = activation.context.session.nested.savepoint();
  try {
    return yield* withinOneTransaction(activation.context, runAll(activation, body));
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const handler = exceptions.handlers.find((each) => handles(each, error.code));
    if (!handler) throw error;
    yield* rollBack();
    activation.mayHaveChanged();
    activation.set(exceptions.sqlState, { type: text, value: error.code });
    activation.set(exceptions.message, { type: text, value: error.message });
    const outer = activation.caught;
    activation.caught = error;
    try {
      return yield* runAll(activation, handler.body);
    } finally {
      activation.caught = outer;
    }
  }
}
