// RAISE, GET DIAGNOSTICS, and the names of error conditions.
import { SqlState } from "../../../sql/core/errors.js";
import { plpgsqlError, type Reader } from "./reader.js";
import type { Command, Raise, Severity, Sql } from "./syntax.js";

const CODES = new Map<string, string>(
  Object.entries(SqlState).map(([name, code]) => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    code,
  ]),
);

export const isSqlState = (text: string): boolean => /^[0-9A-Z]{5}$/.test(text);

export function codeOfCondition(name: string): string {
  const code = CODES.get(name);
  if (!code) throw plpgsqlError(`unrecognized exception condition "${name}"`, SqlState.undefinedObject);
  return code;
}

export function readCondition(reader: Reader): { code: string; name: string } {
  if (!reader.accept("sqlstate")) {
    const name = reader.name();
    return { name, code: codeOfCondition(name) };
  }
  const code = reader.string();
  if (!isSqlState(code)) throw plpgsqlError(`invalid SQLSTATE code at or near "'${code}'"`);
  return { code, name: code };
}

const SEVERITIES = ["debug", "log", "info", "notice", "warning", "exception"];
const OPTIONS = [
  "errcode",
  "message",
  "detail",
  "hint",
  "column",
  "constraint",
  "datatype",
  "table",
  "schema",
];

export function readRaise(reader: Reader): Command {
  if (reader.at(";")) return { kind: "reraise" };
  const severity = (SEVERITIES.find((word) => reader.accept(word)) ?? "exception").toUpperCase() as Severity;
  const subject = readSubject(reader);
  const options = new Map<string, Sql>();
  if (reader.accept("using")) reader.list(() => readOption(reader, options));
  return { kind: "raise", severity, ...subject, options };
}

function readSubject(reader: Reader): Pick<Raise, "condition" | "format" | "args"> {
  if (reader.at("using")) return { args: [] };
  if (!/['$]$/.test(reader.peek() ?? "")) return { condition: readCondition(reader), args: [] };
  const format = reader.string();
  const args = reader.accept(",") ? reader.expressionsUntil(";", "using") : [];
  const expected = format.replaceAll("%%", "").split("%").length - 1;
  if (args.length !== expected)
    throw plpgsqlError(`too ${args.length < expected ? "few" : "many"} parameters specified for RAISE`);
  return { format, args };
}

function readOption(reader: Reader, options: Map<string, Sql>): void {
  const option = OPTIONS.find((word) => reader.accept(word));
  if (!option) throw plpgsqlError(`unrecognized RAISE statement option at or near "${reader.peek()}"`);
  if (options.has(option)) throw plpgsqlError(`RAISE option already specified: ${option.toUpperCase()}`);
  if (!reader.accept(":=")) reader.expect("=");
  options.set(option, reader.expressionUntil(",", ";"));
}

const CURRENT_ITEMS = ["row_count", "pg_routine_oid", "pg_context"];
const STACKED_ITEMS = [
  "returned_sqlstate",
  "message_text",
  "pg_exception_detail",
  "pg_exception_hint",
  "pg_exception_context",
  "column_name",
  "constraint_name",
  "pg_datatype_name",
  "table_name",
  "schema_name",
  "pg_context",
];

export function readDiagnostics(reader: Reader): Command {
  const stacked = reader.accept("stacked");
  if (!stacked) reader.accept("current");
  reader.expect("diagnostics");
  const items = reader.list(() => {
    const target = reader.target();
    if (target.path.length === 0) reader.scalarTargets.push(target.variable);
    if (!reader.accept(":=")) reader.expect("=");
    const item = reader.name();
    if ((stacked ? STACKED_ITEMS : CURRENT_ITEMS).includes(item)) return { target, item };
    throw plpgsqlError(
      `diagnostics item ${item.toUpperCase()} is not allowed in GET ${stacked ? "STACKED" : "CURRENT"} DIAGNOSTICS`,
    );
  });
  return { kind: "diagnostics", stacked, items };
}
