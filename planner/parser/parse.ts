// Text to syntax trees, by PostgreSQL's own grammar. Every location counts UTF-8 bytes of the user's text.
import type { Node, RawStmt, SelectStmt } from "@pgsql/types";
import { hasSqlDetails, loadModule, parseSync, scanSync } from "libpg-query";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { checkText, tooDeeplyNested, tooManyParts } from "./limits.js";
import { fieldsOf } from "./nodes.js";
import { HINT_COMMENT, translateSpannerSyntax, type Translation } from "./spanner-syntax.js";

export interface ParsedStatement {
  readonly node: Node;
  /** This statement alone, without its semicolon. */
  readonly text: string;
  /** Where `text` begins in the whole text, which is what the tree's locations count from. */
  readonly location: number;
  /** Then `text` is not PostgreSQL's, and no part of it can be kept in the catalog as it is. */
  readonly isGoogleSql?: boolean;
}

export const loadParser = (): Promise<void> => loadModule();

export function parseStatements(text: string): ParsedStatement[] {
  if (text === "") return [];
  const size = checkText(text);
  const bytes = size === text.length ? undefined : Buffer.from(text);
  return parseEitherSpelling(text).map(({ stmt, stmt_location: location = 0, stmt_len: length }) => {
    const end = length ? location + length : size;
    return {
      node: stmt!,
      text: bytes?.toString("utf8", location, end) ?? text.slice(location, end),
      location,
    };
  });
}

/** For SQL that the catalog holds, such as a default. */
export function parseExpression(sql: string): Node {
  const select: SelectStmt = fieldsOf(parseStatements(`SELECT ${sql}`)[0].node, "SelectStmt")!;
  return fieldsOf(select.targetList![0], "ResTarget")!.val!;
}

const SPANNER_SPELLING = /unnest|array\s*<|@\s*\{|\b(create|alter|stream|bundle)\b/i;

function parseEitherSpelling(text: string): RawStmt[] {
  let translation: Translation;
  try {
    const statements = parsePostgres(text);
    if (/\$\d+[a-z_]/i.test(text)) refuseJunkAfterParameters(text);
    if (!text.includes(HINT_COMMENT)) return statements;
    translation = translateSpannerSyntax(text);
  } catch (error) {
    const refused = error instanceof SqlError && error.message.startsWith("syntax error");
    if (!refused || !SPANNER_SPELLING.test(text)) throw error;
    translation = translateOrThrow(text, error);
  }
  const statements = parsePostgres(translation.text);
  translation.amend(statements);
  return statements;
}

/** The library's scanner, unlike PostgreSQL's, reads `$1a` as a parameter with an alias. */
function refuseJunkAfterParameters(text: string): void {
  const { tokens } = scanSync(text);
  for (const [index, { text: spelling, start, end }] of tokens.entries()) {
    const next = tokens.at(index + 1);
    if (!/^\$\d+$/.test(spelling) || next?.start !== end || !/^\w/.test(next.text)) continue;
    throw new SqlError(
      SqlState.syntaxError,
      `trailing junk after parameter at or near "${spelling}${next.text}"`,
      { location: start },
    );
  }
}

/** Of the two grammars' complaints, the one that got further is the more useful. */
function translateOrThrow(text: string, refusal: SqlError): Translation {
  try {
    return translateSpannerSyntax(text);
  } catch (error) {
    const further = error instanceof SqlError && error.fields.location! >= refusal.fields.location!;
    throw further ? error : refusal;
  }
}

function parsePostgres(text: string): RawStmt[] {
  try {
    return parseSync(text).stmts ?? [];
  } catch (error) {
    if ((error as Error).message.includes("ran out of WASM memory")) throw tooManyParts();
    if (!hasSqlDetails(error)) throw error;
    const { message, cursorPosition, fileName } = error.sqlDetails!;
    if (/^(memory exhausted|stack depth limit)/.test(message)) throw tooDeeplyNested();
    const code = codeOf(message, fileName);
    const located = cursorPosition > 0 || / at (or near|end of input)/.test(message);
    throw new SqlError(code, message, { location: located ? byteOffset(text, cursorPosition) : undefined });
  }
}

/** The parser reports no SQLSTATE, so the errors that are not syntax errors are told by their wording. */
const ERROR_CODES: readonly (readonly [RegExp, string])[] = [
  [/ at or near | at end of input$/, SqlState.syntaxError],
  [/^LIMIT #,# syntax/, SqlState.syntaxError],
  [
    /not (yet )?(implemented|supported)|no longer supported|constraints cannot be marked/,
    SqlState.featureNotSupported,
  ],
  [/^(aggregates cannot have output|constraints cannot be altered)/, SqlState.featureNotSupported],
  [/^frame (start|end)/, SqlState.windowingError],
  [
    /^(precision for type float|unrecognized partitioning strategy|unrecognized JSON encoding)/,
    SqlState.invalidParameterValue,
  ],
  [/^column number must be in range/, SqlState.invalidParameterValue],

  [/^invalid byte sequence/, SqlState.characterNotInRepertoire],
  [/^role name .* is reserved|cannot be used as a role name/, SqlState.reservedName],
  [/^(modulus|remainder) for hash partition provided more than once/, SqlState.duplicateObject],
  [/^out of memory/, SqlState.outOfMemory],
];

function codeOf(message: string, fileName: string | undefined): string {
  // The same words from the scanner are about E'…', and from elsewhere about U&'…'.
  if (message === "invalid Unicode escape" && fileName === "scan.l") return SqlState.invalidEscapeSequence;
  return ERROR_CODES.find(([pattern]) => pattern.test(message))?.[1] ?? SqlState.syntaxError;
}

function byteOffset(text: string, codePoints: number): number {
  let index = 0;
  for (let count = 0; count < codePoints && index < text.length; count++) {
    index += text.codePointAt(index)! > 0xffff ? 2 : 1;
  }
  return Buffer.byteLength(text.slice(0, index));
}
