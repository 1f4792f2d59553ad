// CREATE, ALTER and DROP CHANGE STREAM, which both dialects read here. PostgreSQL has no node for them.
import type { Node, RangeVar } from "@pgsql/types";
import { unsupported } from "../../sql/core/errors.js";
import { readRelationName } from "./spanner-clauses.js";
import type { TokenCursor } from "./token-cursor.js";

export interface WatchedTableSyntax {
  readonly relation: RangeVar;
  readonly columns?: readonly string[];
}

export interface StreamOptionSyntax {
  readonly name: string;
  /** In lower case, without quotes. Absent to reset it. */
  readonly value?: string;
  readonly location: number;
}

export interface ChangeStreamStmt {
  readonly verb: "create" | "alter" | "drop";
  readonly name: string;
  /** IF EXISTS, or IF NOT EXISTS. */
  readonly isConditional: boolean;
  /** Absent if the statement leaves them as they are. */
  readonly tables?: "all" | readonly WatchedTableSyntax[];
  readonly options?: readonly StreamOptionSyntax[];
}

/** Reads one token, and gives its text in lower case and without any quotes of a string. */
type ReadLiteral = () => string;

export const changeStreamStatementOf = (node: Node): ChangeStreamStmt | undefined =>
  (node as { ChangeStreamStmt?: ChangeStreamStmt }).ChangeStreamStmt;

function readTables(tokens: TokenCursor): NonNullable<ChangeStreamStmt["tables"]> {
  if (tokens.accept("all")) return "all";
  const readColumns = (): string[] => (tokens.at(")") ? [] : tokens.list(() => tokens.name()));
  return tokens.list(() => ({
    relation: readRelationName(tokens),
    columns: tokens.at("(") ? tokens.parenthesized(readColumns) : undefined,
  }));
}

/** Without `readLiteral`, they are only names. */
function readOptions(tokens: TokenCursor, readLiteral?: ReadLiteral): StreamOptionSyntax[] {
  function readOption(): StreamOptionSyntax {
    const { location } = tokens;
    const name = tokens.name();
    if (!readLiteral) return { name, location };
    tokens.expect("=");
    if (tokens.atStatementEnd || tokens.at(")")) throw tokens.syntaxError();
    return { name, location, value: tokens.accept("null") ? undefined : readLiteral() };
  }
  return tokens.parenthesized(() => tokens.list(readOption));
}

type Clauses = Pick<ChangeStreamStmt, "tables" | "options">;

function readCreation(tokens: TokenCursor, readLiteral: ReadLiteral): Clauses {
  const tables = tokens.accept("for") ? readTables(tokens) : [];
  return { tables, options: tokens.acceptOneOf("options", "with") && readOptions(tokens, readLiteral) };
}

function readAlteration(tokens: TokenCursor, readLiteral: ReadLiteral): Clauses {
  if (tokens.accept("drop", "for", "all")) return { tables: [] };
  if (tokens.accept("reset")) return { options: readOptions(tokens) };
  tokens.expect("set");
  if (tokens.accept("for")) return { tables: readTables(tokens) };
  tokens.accept("options");
  return { options: readOptions(tokens, readLiteral) };
}

/** Undefined, having read nothing, unless such a statement is next. */
export function readChangeStreamStatement(tokens: TokenCursor, readLiteral: ReadLiteral): Node | undefined {
  const verb = (["create", "alter", "drop"] as const).find((word) => tokens.accept(word, "change", "stream"));
  if (!verb) return undefined;
  const isConditional =
    verb === "create" ? tokens.accept("if", "not", "exists") : tokens.accept("if", "exists");
  const { schemaname, relname, location } = readRelationName(tokens);
  if (schemaname !== undefined)
    throw unsupported("a change stream in a schema", { location, hint: "A stream belongs to its database." });
  const clauses =
    verb === "drop" ? {} : (verb === "create" ? readCreation : readAlteration)(tokens, readLiteral);
  if (!tokens.atStatementEnd) throw tokens.syntaxError();
  const statement: ChangeStreamStmt = { verb, name: relname!, isConditional, ...clauses };
  return { ChangeStreamStmt: statement } as unknown as Node;
}
