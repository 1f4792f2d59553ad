// RAISE, ASSERT and GET DIAGNOSTICS.
import { codeOfCondition, isSqlState } from "../../../planner/parser/plpgsql/conditions.js";
import type { Command, Raise } from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState, type ErrorFields } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { int8, oid } from "../../../sql/types/integer.js";
import { text } from "../../../sql/types/text.js";
import type { Activation } from "./activation.js";
import { assignValue, evaluateText, isTrue } from "./values.js";

/** An error's fields, as RAISE … USING and GET STACKED DIAGNOSTICS call them. */
const FIELDS = [
  { field: "detail", option: "detail", item: "pg_exception_detail" },
  { field: "hint", option: "hint", item: "pg_exception_hint" },
  { field: "column", option: "column", item: "column_name" },
  { field: "constraint", option: "constraint", item: "constraint_name" },
  { field: "dataType", option: "datatype", item: "pg_datatype_name" },
  { field: "table", option: "table", item: "table_name" },
  { field: "schema", option: "schema", item: "schema_name" },
] as const;

export const placeOf = ({ routine, line }: Activation): string =>
  `PL/pgSQL function ${routine.description} line ${line}`;

export function* raise(activation: Activation, { severity, condition, format, args, options }: Raise): Task {
  const texts: string[] = [];
  for (const arg of args) texts.push((yield* evaluateText(activation, arg)) ?? "<NULL>");
  const given = new Map<string, string>();
  for (const [option, sql] of options) {
    const value = yield* evaluateText(activation, sql);
    if (value === null)
      throw new SqlError(SqlState.nullValueNotAllowed, "RAISE statement option cannot be null");
    if ((option === "errcode" && condition) || (option === "message" && format !== undefined)) {
      throw new SqlError(SqlState.syntaxError, `RAISE option already specified: ${option.toUpperCase()}`);
    }
    given.set(option, value);
  }

  const name = condition?.name ?? given.get("errcode");
  const fallback =
    severity === "EXCEPTION"
      ? SqlState.raiseException
      : severity === "WARNING"
        ? SqlState.warning
        : SqlState.successfulCompletion;
  const code = name === undefined ? fallback : isSqlState(name) ? name : codeOfCondition(name);
  const formatted = format?.replace(/%%?/g, (mark) => (mark === "%%" ? "%" : texts.shift()!));
  const message = formatted ?? given.get("message") ?? name ?? code;
  const fields: ErrorFields = Object.fromEntries(
    FIELDS.map(({ field, option }) => [field, given.get(option)]),
  );
  // The server retries what it takes for its own serialization failures and deadlocks.
  if (code.startsWith("40")) activation.context.session.preventRetry();
  if (severity === "EXCEPTION") throw new SqlError(code, message, fields);
  activation.context.session.notice({ severity, code, message, ...fields });
}

export function* assert(
  activation: Activation,
  { condition, message }: Extract<Command, { kind: "assert" }>,
): Task {
  if (/^(off|false|no|0)$/i.test(activation.context.session.getSetting("plpgsql.check_asserts") ?? ""))
    return;
  if (yield* isTrue(activation, condition)) return;
  throw new SqlError(
    SqlState.assertFailure,
    (message && (yield* evaluateText(activation, message))) ?? "assertion failed",
  );
}

function textItem(activation: Activation, item: string): string {
  if (item === "pg_context") return placeOf(activation);
  const { code, message, fields } = activation.caught!;
  if (item === "returned_sqlstate") return code;
  if (item === "message_text") return message;
  return fields[FIELDS.find((each) => each.item === item)?.field ?? "where"] ?? "";
}

export function* getDiagnostics(
  activation: Activation,
  { stacked, items }: Extract<Command, { kind: "diagnostics" }>,
): Task {
  if (stacked && !activation.caught) {
    throw new SqlError(
      SqlState.stackedDiagnosticsAccessedWithoutActiveHandler,
      "GET STACKED DIAGNOSTICS cannot be used outside an exception handler",
    );
  }
  for (const { target, item } of items) {
    if (item === "row_count") yield* assignValue(activation, target, int8, activation.rowCount);
    else if (item === "pg_routine_oid") yield* assignValue(activation, target, oid, activation.routine.oid);
    else yield* assignValue(activation, target, text, textItem(activation, item));
  }
}
