// OPEN, FETCH, MOVE and CLOSE. A routine's cursors are the session's, so a client can go on with one that is returned.
import { parseStatements } from "../../../planner/parser/parse.js";
import type { Command, Variable } from "../../../planner/parser/plpgsql/syntax.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { int4 } from "../../../sql/types/integer.js";
import { refcursor } from "../../../sql/types/refcursor.js";
import type { Outcome } from "../nested.js";
import type { Activation } from "./activation.js";
import { readFirstRows, startRows } from "./queries.js";
import { assignRow, evaluateAs } from "./values.js";

type Of<Kind> = Omit<Extract<Command, { kind: Kind }>, "kind">;

function cursorName(activation: Activation, { slot, name }: Variable): string | null {
  if (activation.types[slot].type === refcursor) return activation.values[slot] as string | null;
  throw new SqlError(SqlState.datatypeMismatch, `variable "${name}" must be of type cursor or refcursor`);
}

export function* open(activation: Activation, { cursor, source, scrollable }: Of<"open">): Task {
  const name = cursorName(activation, cursor);
  if (name === null && cursor.constant)
    throw new SqlError(SqlState.errorInAssignment, `variable "${cursor.name}" is declared CONSTANT`);
  const outcome = yield* startRows(activation, source, true);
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
): Task<boolean> {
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
  return count > 0;
}

export function* close(activation: Activation, { cursor }: Of<"close">): Task {
  yield* onCursor(activation, "CLOSE", cursor);
}
