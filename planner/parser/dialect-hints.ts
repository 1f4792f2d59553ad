// Advice for a statement that failed in one dialect, and looks as if it was meant for the other.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { functionsNamed } from "../../sql/core/function.js";
import { GOOGLESQL_SCHEMA } from "../../sql/googlesql/declare.js";
import { parseInDialect, type Dialect } from "./dialects.js";

/** A hint is not worth parsing more than this a second time. */
const MAX_CHARACTERS = 65_536;
const FOR_POSTGRES =
  "This looks like PostgreSQL's dialect. To use that, SET spandrel.dialect = 'postgresql'.";
const FOR_GOOGLESQL = "This looks like GoogleSQL. To use that dialect, SET spandrel.dialect = 'googlesql'.";
/** GoogleSQL's functions that are syntax, and so not in the library. */
const FORMS =
  /^(safe_\w+|if|ifnull|countif|logical_(and|or)|array_(concat_agg|filter|transform)|pending_commit_timestamp|struct)$/;

function isRefusedBy(dialect: Dialect, text: string): boolean {
  try {
    parseInDialect(text, dialect);
    return false;
  } catch (error) {
    if (error instanceof SqlError) return error.code === SqlState.syntaxError;
    throw error;
  }
}

function isOnlyGoogleFunction(name: string): boolean {
  const schemas = functionsNamed(name).map(({ schema }) => schema);
  return FORMS.test(name) || (schemas.includes(GOOGLESQL_SCHEMA) && !schemas.includes("pg_catalog"));
}

/** PostgreSQL's grammar takes `@name` and backquotes for operators, and "a string" for a name. */
function looksLikeGoogleSql({ code, fields: { location, hint } }: SqlError, text: string): boolean {
  if (location === undefined) return false;
  const bytes = Buffer.from(text);
  const [before, after] = [bytes.toString("utf8", 0, location), bytes.toString("utf8", location)];
  if (code === SqlState.invalidSchemaName) return /^safe\./i.test(after);
  if (code === SqlState.undefinedFunction)
    return (
      /^[<>=!]*[@`][a-z_]/i.test(after) ||
      isOnlyGoogleFunction(/^\w+(?=\s*\()/.exec(after)?.[0].toLowerCase() ?? "")
    );
  if (code !== SqlState.undefinedColumn) return false;
  const isCompared = /(?:[<>=]|\blike|\b(?:in|values)\s*\()$/i.test(before.trimEnd().slice(-20));
  return /[@`]/.test(before.slice(-1)) || (isCompared && !hint && /^"[^"]*"(?!\.)/.test(after));
}

/** `text` is the one that the error's location counts in. */
export function addDialectHint(error: SqlError, text: string, dialect: Dialect): void {
  if (dialect === "rvl" || !/^(42|3F)/.test(error.code) || text.length > MAX_CHARACTERS) return;
  const other = dialect === "postgresql" ? "googlesql" : "postgresql";
  const isSuspect =
    error.code === SqlState.syntaxError
      ? isRefusedBy(dialect, text)
      : other === "googlesql" && looksLikeGoogleSql(error, text);
  if (!isSuspect || isRefusedBy(other, text)) return;
  error.fields.hint = [error.fields.hint, other === "googlesql" ? FOR_GOOGLESQL : FOR_POSTGRES]
    .filter(Boolean)
    .join(" ");
}
