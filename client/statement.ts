import { createRequire } from "node:module";
import type pg from "pg";
import { invalidArgument } from "./errors.js";

/** As pg takes it: a text, or that with its values and options. */
export type Statement = string | pg.QueryConfig | pg.QueryArrayConfig;

/** What pg sends for a value: text, or bytes in the binary format. */
export const { prepareValue } = createRequire(import.meta.url)("pg/lib/utils.js") as {
  prepareValue(value: unknown): string | Buffer | null;
};

/** A copy, since pg writes into the object that it is given. */
export function statementOf(statement: Statement, values: unknown[] | undefined): pg.QueryConfig {
  if (typeof statement === "string") return { text: statement, values };
  if (typeof statement?.text !== "string" || "submit" in statement)
    throw invalidArgument(
      "a statement must be a text, or a plain object with one. For a cursor, use stream()",
    );
  return { ...statement, values: values ?? statement.values };
}
