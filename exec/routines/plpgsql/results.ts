// RETURN, RETURN NEXT and RETURN QUERY.
import type { QuerySource, Sql } from "../../../planner/parser/plpgsql/syntax.js";
import { plain } from "../../../planner/resolver/build.js";

import { isRowType } from "../../../planner/resolver/typing/kinds.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { describedRecord } from "../../../sql/types/described-record.js";

import { record } from "../../../sql/types/record.js";
import { forEachRow } from "../nested.js";
import type { Activation } from "./activation.js";
import { start } from "./queries.js";
import { convert, resolveValue, undescribed } from "./values.js";

/** A result's columns are not converted: they must have the declared types. */
function checkColumns(given: readonly Typed[], expected: readonly Typed[], message: string): void {
  const differing = given.findIndex(({ type }, index) => type.oid !== expected[index]?.type.oid);
  if (given.length === expected.length && differing < 0) return;
  const detail =
    given.length === expected.length
      ? `Returned type ${given[differing].type.displayName} does not match expected type ${expected[differing].type.displayName} in column ${differing + 1}.`
      : `Number of returned columns (${given.length}) does not match expected column count (${expected.length}).`;
  throw new SqlError(SqlState.datatypeMismatch, message, { detail });
}

export function outputsOf(activation: Activation): Value {
  const {
    routine: { outputSlots, isProcedure },
    values,
  } = activation;
  activation.shareValues();
  return outputSlots.length === 1 && !isProcedure
    ? values[outputSlots[0]]
    : outputSlots.map((slot) => values[slot]);
}

export function* resultOf(activation: Activation, sql: Sql): Task<Value> {
  const { returnType } = activation.routine;
  const describes = returnType === describedRecord;
  const result = yield* activation.evaluate(sql, sql.scope, ({ scope }) => {
    const given = resolveValue(sql, scope);
    if (activation.routine.body.returnsSet && given.kind === "Parameter" && given.type === record)
      throw new SqlError(
        SqlState.objectNotInPrerequisiteState,
        "the record of RETURN NEXT is not assigned yet",
      );
    if (describes) return convert(given, plain(record), scope);
    const isNullLiteral = given.kind === "Constant" && given.value === null;
    if (isRowType(returnType) && !isNullLiteral) checkRow(given.type, returnType);
    return convert(given, plain(returnType), scope);
  });
  const { type, value } = undescribed(result);
  return describes && value !== null ? { type, row: value } : value;
}

function checkRow(type: SqlType, expected: SqlType): void {
  if (!isRowType(type))
    throw new SqlError(
      SqlState.datatypeMismatch,
      "cannot return non-composite value from function returning composite type",
    );
  const [given, wanted] = [type, expected].map((each) => baseType(each).fields);
  if (given && wanted)
    checkColumns(given, wanted, "returned record type does not match expected record type");
}

/** A set has no NULL rows, only rows of NULLs. */
export function asSetMember({ routine }: Activation, value: Value): Value {
  return value ?? baseType(routine.returnType).fields?.map(() => null) ?? null;
}

export function* returnQuery(activation: Activation, source: QuerySource): Task {
  const { returnType } = activation.routine;
  const outcome = yield* start(activation, source);
  if (!outcome.fields)
    throw new SqlError(SqlState.syntaxError, "the statement of RETURN QUERY does not return tuples");
  if (returnType === describedRecord)
    throw unsupported(
      "RETURN QUERY in a function that returns record, called without a column definition list",
    );
  const isRow = isRowType(returnType);
  const expected = isRow ? (baseType(returnType).fields ?? outcome.fields) : [plain(returnType)];
  checkColumns(outcome.fields, expected, "structure of query does not match function result type");
  activation.rowCount = yield* forEachRow(outcome, (row) => activation.results.push(isRow ? row : row[0]));
  activation.setFound(activation.rowCount > 0);
}
