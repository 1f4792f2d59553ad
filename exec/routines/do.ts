import type { DoStmt } from "@pgsql/types";
import { fieldsOf, listOf } from "../../planner/parser/nodes.js";
import { builtInLanguage, requireBuiltIn } from "../../sql/access/built-ins.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../session.js";
import { runInlineBlock } from "./plpgsql/function.js";

export function runDo({ args }: DoStmt, context: StatementContext): Task {
  const options = new Map(
    listOf(args, "DefElem").map(({ defname, arg }) => [defname, fieldsOf(arg, "String")!.sval ?? ""]),
  );
  if (options.size < args!.length)
    throw new SqlError(SqlState.syntaxError, "conflicting or redundant options");
  const text = options.get("as");
  if (text === undefined) throw new SqlError(SqlState.syntaxError, "no inline code specified");
  const language = options.get("language") ?? "plpgsql";
  requireBuiltIn(context.session.authority, builtInLanguage(language));
  if (language === "plpgsql") return runInlineBlock(text, context);
  if (language !== "sql")
    throw new SqlError(SqlState.undefinedObject, `language "${language}" does not exist`);
  throw new SqlError(SqlState.featureNotSupported, 'language "sql" does not support inline code execution');
}
