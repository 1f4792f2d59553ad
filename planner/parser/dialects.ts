// Which grammar reads each statement of a text.
//
// GoogleSQL has queries, DML and Spanner's DDL. What it lacks, such as SET, BEGIN and COPY, PostgreSQL's grammar reads in
// every session. So it does a statement about `pg_catalog`, which is how tools and drivers look at the schema.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { inPostgresSpelling, readDdl } from "./googlesql/ddl/statements.js";
import { Lexer, type Token } from "./googlesql/lexer.js";
import { Reader } from "./googlesql/reader.js";
import { atQueryOrDml, readQueryOrDml } from "./googlesql/statements.js";
import { checkText } from "./limits.js";
import { fieldsOf, forEachObject } from "./nodes.js";
import { parseStatements, type ParsedStatement } from "./parse.js";
import { atRvlQuery, readRvlQuery, readTemplateStatement, TEMPLATE_STATEMENT } from "./rvl/statements.js";

export const DIALECTS = ["postgresql", "googlesql", "rvl"] as const;
export type Dialect = (typeof DIALECTS)[number];

/** A pure function, whose result is plain data. A SET of the dialect holds for the rest of the text. */
export function parseInDialect(text: string, initial: Dialect): ParsedStatement[] {
  if (
    initial === "postgresql" &&
    !TEMPLATE_STATEMENT.test(text) &&
    !/\bspandrel"?\."?dialect\b[^;]*;\s*\S/i.test(text)
  )
    return parseStatements(text);
  checkText(text);
  const lexer = new Lexer(text);
  const statements: ParsedStatement[] = [];
  for (let [start, dialect] = [0, initial]; start < text.length;) {
    const read =
      dialect === "postgresql" && !isAboutTemplate(text, start)
        ? readPostgres(lexer, start)
        : readGoogleSql(lexer, start, dialect);
    for (const statement of read.statements) {
      statements.push(statement);
      dialect = dialectSetBy(statement.node) ?? dialect;
    }
    start = read.end + 1;
  }
  return statements;
}

function isAboutTemplate(text: string, start: number): boolean {
  const statement = text.slice(start, postgresEnd(text, start));
  return statement.replace(/^(?:\s|--.*|\/\*[^]*?\*\/)*/, "").search(TEMPLATE_STATEMENT) === 0;
}

function dialectSetBy(node: Node): Dialect | undefined {
  const { name, args } = fieldsOf(node, "VariableSetStmt") ?? {};
  const value =
    name?.toLowerCase() === "spandrel.dialect" ? fieldsOf(args?.[0], "A_Const")?.sval?.sval : undefined;
  return DIALECTS.find((dialect) => dialect === value?.toLowerCase());
}

interface Read {
  readonly statements: readonly ParsedStatement[];
  /** The offset of its semicolon, or the text's length. */
  readonly end: number;
}

/** The pieces of PostgreSQL's text that may hide a semicolon, and words, so that a prefix is seen only at their start. */
const POSTGRES_PIECE =
  /--[^\n\r]*|\/\*.*?(?:\*\/|$)|e'(?:[^'\\]|\\.|'')*'?|'[^']*'?|"[^"]*"?|(\$(?:[a-z_]\w*)?\$).*?(?:\1|$)|[\w$]+|[;()]/gis;

function postgresEnd(text: string, start: number): number {
  let depth = 0;
  let isAtomic = false;
  POSTGRES_PIECE.lastIndex = start;
  for (let match; (match = POSTGRES_PIECE.exec(text));) {
    const piece = match[0].toLowerCase();
    if (piece === ";" && depth <= 0) return match.index;
    isAtomic ||= piece === "atomic";
    if (piece === "(" || piece === "atomic" || (isAtomic && piece === "case")) depth++;
    if (piece === ")" || (isAtomic && piece === "end")) depth--;
  }
  return text.length;
}

/** Parses a part of a text, which begins at the byte `origin`. */
function parsePart(part: string, origin: number): ParsedStatement[] {
  try {
    return parseStatements(part).map((statement) => {
      forEachObject(statement.node, (fields: { location?: number }) => {
        if (fields.location !== undefined && fields.location >= 0) fields.location += origin;
      });
      return { ...statement, location: statement.location + origin };
    });
  } catch (error) {
    if (error instanceof SqlError && error.fields.location !== undefined) error.fields.location += origin;
    throw error;
  }
}

function readPostgres(lexer: Lexer, start: number): Read {
  const end = postgresEnd(lexer.text, start);
  return { statements: parsePart(lexer.text.slice(start, end), lexer.locationOf(start)), end };
}

/** Whether any token from here to the statement's end passes the test. */
function mentions(reader: Reader, isIt: (offset: number) => boolean): boolean {
  for (let offset = 0; reader.peek(offset) !== undefined && reader.peek(offset) !== ";"; offset++)
    if (isIt(offset)) return true;
  return false;
}

const isAfterFrom = (reader: Reader, offset: number): boolean =>
  reader.peek(offset - 1) === "from" || reader.peek(offset - 1) === "join";

/** Decided by GoogleSQL's own tokens, so that nothing within one of its strings has a say. */
function isAboutCatalog(reader: Reader): boolean {
  const { start } = reader.token();
  try {
    return mentions(reader, (offset) => {
      const word = reader.peek(offset)!;
      return word === "pg_catalog" || (word.startsWith("pg_") && isAfterFrom(reader, offset));
    });
  } catch (error) {
    // It has no such tokens, as when a string spans lines.
    const { text } = reader.lexer;
    if (/\bpg_catalog\.|\b(from|join)\s+pg_/i.test(text.slice(start, postgresEnd(text, start)))) return true;
    throw error;
  }
}

/** Both dialects have `information_schema`, so a query of it is PostgreSQL's only if GoogleSQL's grammar refuses it. */
function readQueryUnlessPostgres(
  reader: Reader,
  read: (reader: Reader) => Node,
  mayGoOn: () => boolean,
): Node | undefined {
  const { position } = reader;
  try {
    const query = read(reader);
    if (!reader.atStatementEnd && !mayGoOn()) throw reader.syntaxError();
    return query;
  } catch (error) {
    if (!(error instanceof SqlError) || error.code !== SqlState.syntaxError) throw error;
    reader.position = position;
    const isSchema = (offset: number): boolean =>
      isAfterFrom(reader, offset) && reader.token(offset).value.toLowerCase() === "information_schema";
    if (mentions(reader, isSchema)) return undefined;
    throw error;
  }
}

/** Passes over the start of a statement of PostgreSQL's that holds a query, such as EXPLAIN, if it is one. */
function skipHead(reader: Reader): boolean {
  function skipPast(word: string): void {
    while (!reader.atStatementEnd && reader.take().key !== word);
  }
  if (reader.accept("prepare")) skipPast("as");
  else if (reader.accept("declare")) skipPast("for");
  else if (reader.accept("create", "materialized", "view") || atCreateTableAs(reader)) {
    skipPast("as");
    reader.foldsAliases = true;
  } else if (!reader.accept("explain")) return reader.accept("copy", "(");
  else if (reader.at("(") && !["select", "with", "("].includes(reader.peek(1)!)) skipPast(")");
  else while (reader.acceptOneOf("analyze", "analyse", "verbose"));
  return true;
}

function atCreateTableAs(reader: Reader): boolean {
  if (!reader.at("create") || !["table", "temp", "temporary"].includes(reader.peek(1)!)) return false;
  const words = Array.from({ length: 10 }, (_, offset) => reader.peek(offset)).join(" ");
  return /^create (temp |temporary )?table (if not exists )?\S+ (\. \S+ )?as /.test(words);
}

/** The statement around `query`, which stands in the text from `queryStart` up to the reader. */
function readAround(reader: Reader, first: Token, queryStart: Token, query: Node): Node {
  const { text } = reader.lexer;
  const { start, location } = reader.token();
  while (!reader.atStatementEnd) reader.position++;
  const placeholder = "SELECT".padEnd(location - queryStart.location);
  const outer =
    text.slice(first.start, queryStart.start) + placeholder + text.slice(start, reader.token().start);
  const [{ node }] = parsePart(outer, first.location);
  Object.assign(Object.values(node)[0], { query });
  return node;
}

function readAsGoogleSql(reader: Reader, first: Token, dialect: Dialect): Node | undefined {
  const hasHead = skipHead(reader);
  if (atQueryOrDml(reader) && isAboutCatalog(reader)) return undefined;
  const isRvl = dialect === "rvl" && atRvlQuery(reader);
  if (!isRvl && !atQueryOrDml(reader))
    return hasHead ? undefined : (readTemplateStatement(reader) ?? readDdl(reader));

  const queryStart = reader.token();
  const mayGoOn = (): boolean => hasHead && (reader.at(")") || reader.at("with"));
  const query = readQueryUnlessPostgres(reader, isRvl ? readRvlQuery : readQueryOrDml, mayGoOn);
  return query && hasHead ? readAround(reader, first, queryStart, query) : query;
}

function readGoogleSql(lexer: Lexer, from: number, dialect: Dialect): Read {
  lexer.moveTo(from);
  const reader = new Reader(lexer);
  const first = reader.token();
  const { start, location } = first;
  if (reader.atStatementEnd) return { statements: [], end: start };
  const node = readAsGoogleSql(reader, first, dialect);
  if (!node) {
    reader.position = 0;
    const respelled = inPostgresSpelling(reader);
    if (respelled === undefined) return readPostgres(lexer, start);
    return { statements: parsePart(respelled, location), end: reader.token().start };
  }
  if (!reader.atStatementEnd) throw reader.syntaxError();
  const end = reader.token().start;
  return { statements: [{ node, text: lexer.text.slice(start, end), location, isGoogleSql: true }], end };
}
