// Loops over rows and arrays. Each is a generator that sets the loop's variables and then yields for one round of the body.
import type { Loop, Variable } from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type Field } from "../../../sql/core/type.js";
import type { Row } from "../../../sql/core/value.js";
import { Wait } from "../../../sql/tasks/task.js";
import type { SqlArray } from "../../../sql/types/array.js";
import { record } from "../../../sql/types/record.js";
import { transactionControlOf } from "../nested.js";
import type { Activation } from "./activation.js";
import { fetch, open } from "./cursors.js";
import { startRows } from "./queries.js";
import { assignRow, assignValue, evaluate } from "./values.js";

type Rounds = Generator<Wait | undefined, void, void>;
type Of<Kind> = Extract<Loop, { kind: Kind }>;

export function roundsOf(activation: Activation, loop: Of<"forRows" | "forEach">): Rounds {
  return loop.kind === "forRows" ? overRows(activation, loop) : overArray(activation, loop);
}

export function checkedBound(value: number | null, what: string): number {
  if (value !== null) return value;
  throw new SqlError(SqlState.nullValueNotAllowed, `${what} of FOR loop cannot be null`);
}

export function checkedStep(step: number): number {
  if (step > 0) return step;
  throw new SqlError(SqlState.invalidParameterValue, "BY value of FOR loop must be greater than zero");
}

function* overRows(activation: Activation, loop: Of<"forRows">): Rounds {
  if (loop.record) {
    activation.set(loop.record, { type: record, value: null });
    activation.isRecord[loop.record.slot] = true;
  }
  if (loop.cursor && activation.routine.body.writesAtCursors)
    return yield* overCursor(activation, loop, loop.cursor);
  const { fields, rows } = yield* startRows(activation, loop.source);
  // The body's statements must not begin before one that writes has ended, nor end the transaction under one that reads.
  const transactions = transactionControlOf(activation.context);
  const outlivesStatement =
    transactions && (transactions.hasEnded || activation.routine.body.mayEndTransaction);
  const onlyReads =
    loop.source.kind === "bound" || (loop.source.kind === "static" && "SelectStmt" in loop.source.sql.node);
  const streams = onlyReads && !outlivesStatement;
  const held: Row[] = [];
  let isEmpty = true;
  for (const item of rows) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    isEmpty = false;
    if (streams) yield* roundFor(activation, loop, fields, item);
    else held.push(item);
  }
  const writes = Number(loop.source.kind === "static" && !onlyReads);
  activation.writingLoops += writes;
  try {
    for (const row of held) yield* roundFor(activation, loop, fields, row);
  } finally {
    activation.writingLoops -= writes;
  }
  if (isEmpty) yield* assignRow(activation, loop.targets, fields, undefined);
}

/** With a real cursor, for WHERE CURRENT OF to refer to. */
function* overCursor(activation: Activation, { source, targets }: Of<"forRows">, cursor: Variable): Rounds {
  const given = activation.values[cursor.slot];
  yield* open(activation, { cursor, source, scrollable: false });
  const name = activation.values[cursor.slot] as string;
  try {
    while (yield* fetch(activation, { cursor, direction: "next", targets })) yield;
  } finally {
    activation.context.session.nested.closeCursor(name);
    activation.values[cursor.slot] = given;
  }
}

function* roundFor(
  activation: Activation,
  { targets }: Of<"forRows">,
  fields: readonly Field[],
  row: Row,
): Rounds {
  yield* assignRow(activation, targets, fields, row);
  yield;
}

function* overArray(activation: Activation, { targets, slice, array: sql }: Of<"forEach">): Rounds {
  const given = yield* evaluate(activation, sql);
  const type = baseType(given.type);
  const array = given.value as SqlArray | null;
  if (array === null) throw new SqlError(SqlState.nullValueNotAllowed, "FOREACH expression must not be null");
  if (!type.element)
    throw new SqlError(
      SqlState.datatypeMismatch,
      `FOREACH expression must yield an array, not type ${type.displayName}`,
    );
  if (slice > array.dimensions.length) {
    throw new SqlError(
      SqlState.arraySubscriptError,
      `slice dimension (${slice}) is out of the valid range 0..${array.dimensions.length}`,
    );
  }
  const takesArrays =
    targets.length === 1 && baseType(activation.types[targets[0].variable.slot].type).element !== undefined;
  if (takesArrays !== slice > 0) {
    const message =
      slice > 0
        ? "FOREACH ... SLICE loop variable must be of an array type"
        : "FOREACH loop variable must not be of an array type";
    throw new SqlError(SqlState.datatypeMismatch, message);
  }

  const first = array.dimensions.length - slice;
  const shape = { dimensions: array.dimensions.slice(first), lowerBounds: array.lowerBounds.slice(first) };
  const size = shape.dimensions.reduce((product, length) => product * length, 1);
  const { fields } = baseType(type.element);
  for (let start = 0; start < array.elements.length; start += size) {
    const element = array.elements[start];
    if (slice > 0)
      yield* assignValue(activation, targets[0], type, {
        ...shape,
        elements: array.elements.slice(start, start + size),
      });
    else if (targets.length > 1 && fields)
      yield* assignRow(activation, targets, fields, (element as Row | null) ?? undefined);
    else yield* assignValue(activation, targets[0], type.element, element);
    yield;
  }
}
