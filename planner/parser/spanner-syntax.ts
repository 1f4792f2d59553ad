// Spanner's spellings that PostgreSQL gives no other meaning.
//
// They are overwritten with PostgreSQL's, or blanked out and put back into the tree after parsing.
// Only text that PostgreSQL's grammar refuses, or that holds a hint comment, comes here.
import type { Node, RangeVar, RawStmt } from "@pgsql/types";
import { unsupported } from "../../sql/core/errors.js";
import { readChangeStreamStatement } from "./change-streams.js";
import { fieldsOf, forEachObject, listOf } from "./nodes.js";
import { parseExpression } from "./parse.js";
import { readBundleStatement } from "./proto-bundles.js";
import {
  readHint,
  readHintList,
  readInterleave,
  readPrimaryKey,
  readRowDeletionPolicy,
  readSpannerAlteration,
} from "./spanner-clauses.js";
import type {
  SpannerConstraint,
  SpannerCreateStmt,
  SpannerIndexStmt,
  SpannerRangeVar,
} from "./spanner-nodes.js";
import { Tokens } from "./tokens.js";

/** Something to put back into the statement that covers `location`. */
interface Amendment {
  readonly location: number;
  apply(statement: Node): void;
}

export interface Translation {
  readonly text: string;
  amend(statements: readonly RawStmt[]): void;
}

export const HINT_COMMENT = "/*@";

export function translateSpannerSyntax(text: string): Translation {
  const tokens = new Tokens(text);
  const amendments: Amendment[] = [];
  while (!tokens.atEnd) translateStatement(tokens, amendments);
  for (const comment of tokens.comments) {
    if (!comment.text.startsWith(HINT_COMMENT) || !/\bforce_index\b/i.test(comment.text)) continue;
    const hints = new Tokens(comment.text.slice(HINT_COMMENT.length, -"*/".length));
    forceIndex(readHintList(hints), comment.start, amendments);
  }
  return {
    text: tokens.text,
    amend(statements) {
      for (const { location, apply } of amendments) {
        const owner = statements.findLast((statement) => (statement.stmt_location ?? 0) <= location);
        if (owner) apply(owner.stmt!);
      }
    },
  };
}

function translateStatement(tokens: Tokens, amendments: Amendment[]): void {
  translateWholeStatement(tokens, amendments);
  if (tokens.accept("alter", "table")) translateAlteration(tokens, amendments);
  const created = createdObject(tokens, amendments);
  let depth = 0;
  while (!tokens.atStatementEnd) {
    if (translateExpression(tokens, amendments)) continue;
    if (created === "table" && depth === 1 && translateColumnList(tokens, amendments)) continue;
    if (created && depth === 0 && tokens.peek(-1) === ")") translateTail(tokens, created, amendments);
    if (created === "index" && tokens.at(",", "interleave", "in")) translateTail(tokens, created, amendments);
    if (tokens.atStatementEnd) break;
    if (tokens.at("(")) depth++;
    if (tokens.at(")")) depth--;
    tokens.position++;
  }
  tokens.position++;
}

function readString(tokens: Tokens): string {
  if (!/^(e?'|\$\w*\$)/.test(tokens.peek() ?? "")) throw tokens.syntaxError();
  const literal = parseExpression(tokens.textSince(tokens.position++));
  return fieldsOf(literal, "A_Const")!.sval!.sval ?? "";
}

function translateWholeStatement(tokens: Tokens, amendments: Amendment[]): void {
  const { position, location } = tokens;
  const node =
    readBundleStatement(tokens, () => readString(tokens)) ??
    readChangeStreamStatement(tokens, () => {
      const literal = tokens.peek()!;
      tokens.position++;
      return literal.replace(/^'(.*)'$/s, "$1");
    });
  if (!node) return;
  tokens.overwriteSince(position, "SELECT");
  amendments.push({
    location,
    apply(statement) {
      Reflect.deleteProperty(statement, "SelectStmt");
      Object.assign(statement, node);
    },
  });
}

function translateAlteration(tokens: Tokens, amendments: Amendment[]): void {
  tokens.position += tokens.peek(1) === "." ? 3 : 1;
  const { position, location } = tokens;
  const command = readSpannerAlteration(tokens);
  if (!command) return;
  tokens.overwriteSince(position, "NOT OF"); // Any action that is short enough will do.
  amendments.push({
    location,
    apply: (statement) => (fieldsOf(statement, "AlterTableStmt")!.cmds![0] = { AlterTableCmd: command }),
  });
}

function createdObject(tokens: Tokens, amendments: Amendment[]): "table" | "index" | undefined {
  if (!tokens.accept("create")) return undefined;
  for (const word of ["temp", "temporary", "unlogged", "unique"]) tokens.accept(word);
  const { location } = tokens;
  if (tokens.accept("null_filtered")) {
    tokens.overwriteSince(tokens.position - 1);
    amendments.push({ location, apply: (statement) => (createdIndex(statement).nullFiltered = true) });
  }
  if (tokens.accept("table")) return "table";
  return tokens.accept("index") ? "index" : undefined;
}

const createdIndex = (statement: Node): SpannerIndexStmt => fieldsOf(statement, "IndexStmt")!;

function createdTable(statement: Node): SpannerCreateStmt {
  const table = fieldsOf(statement, "CreateStmt");
  if (!table) throw unsupported("PRIMARY KEY or INTERLEAVE in CREATE TABLE AS");
  return table;
}

function translateExpression(tokens: Tokens, amendments: Amendment[]): boolean {
  const { position, location } = tokens;
  if (tokens.at("not", "in", "unnest", "(") || tokens.at("in", "unnest", "(")) {
    const negated = tokens.accept("not");
    tokens.expect("in", "unnest");
    tokens.overwriteSince(position, negated ? " <>ALL" : " =ANY");
  } else if (tokens.accept("array", "<")) {
    while (!tokens.atStatementEnd && !tokens.at(">")) tokens.position++;
    if (tokens.position === position + 2) throw tokens.syntaxError();
    const element = tokens.textSince(position + 2);
    tokens.expect(">");
    tokens.overwriteSince(position, `${element}[]`);
  } else if (tokens.at("@", "{")) {
    forceIndex(readHint(tokens), location, amendments);
    tokens.overwriteSince(position);
  }
  return tokens.position > position;
}

/** On the table that is named last before `location`. */
function forceIndex(index: string | undefined, location: number, amendments: Amendment[]): void {
  if (index === undefined) return;
  amendments.push({
    location,
    apply(statement) {
      let nearest: SpannerRangeVar | undefined;
      forEachObject(statement, (object) => {
        const table = object as RangeVar;
        if (table.relname === undefined || table.location! > location) return;
        if (!nearest || table.location! > nearest.location!) nearest = table;
      });
      if (nearest) nearest.forcedIndex = index;
    },
  });
}

/** Within a table's parentheses: a trailing comma, and directions in the primary key. */
function translateColumnList(tokens: Tokens, amendments: Amendment[]): boolean {
  const { position, location } = tokens;
  if (tokens.at(",", ")")) {
    tokens.expect(",");
    tokens.overwriteSince(position);
  } else if (tokens.at("primary", "key", "(")) {
    const { descending } = blankPrimaryKey(tokens);
    amendments.push({
      location,
      apply(statement) {
        const constraints = listOf(createdTable(statement).tableElts, "Constraint");
        const key: SpannerConstraint = constraints.find((each) => each?.contype === "CONSTR_PRIMARY")!;
        key.descending = descending;
      },
    });
  }
  return tokens.position > position;
}

function blankPrimaryKey(tokens: Tokens): SpannerConstraint {
  return readPrimaryKey(tokens, () => tokens.overwriteSince(tokens.position - 1));
}

/** What follows the parentheses of CREATE TABLE and CREATE INDEX. */
function translateTail(tokens: Tokens, created: "table" | "index", amendments: Amendment[]): void {
  const { position, location } = tokens;
  if (created === "index" && tokens.accept("storing")) return tokens.overwriteSince(position, "INCLUDE");
  if (created === "table" && tokens.at("primary", "key")) {
    const key = blankPrimaryKey(tokens);
    amendments.push({
      location,
      apply: (statement) => (createdTable(statement).tableElts ??= []).push({ Constraint: key }),
    });
  }
  const interleave = readInterleave(tokens, created);
  if (interleave) {
    const owner = created === "table" ? createdTable : createdIndex;
    amendments.push({ location, apply: (statement) => (owner(statement).interleave = interleave) });
  }
  const policy = created === "table" ? readRowDeletionPolicy(tokens) : undefined;
  if (policy)
    amendments.push({ location, apply: (statement) => (createdTable(statement).rowDeletionPolicy = policy) });
  if (tokens.position > position) tokens.overwriteSince(position);
}
