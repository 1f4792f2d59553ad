// The statements that run SQL: plain commands, PERFORM, EXECUTE and those on cursors.
import { SqlState } from "../../../sql/core/errors.js";
import { readScrolling } from "./declarations.js";
import { plpgsqlError, type Reader } from "./reader.js";
import type { BoundCursor, Command, Into, QuerySource, Sql, Variable } from "./syntax.js";

function readInto(reader: Reader): Into {
  const strict = reader.accept("strict");
  return { strict, targets: reader.list(() => reader.target()) };
}

/** INTO may stand anywhere in the command, which is what is left without it. */
export function readSqlCommand(reader: Reader): Command {
  const start = reader.position;
  const definesRoutine = reader.at("create");
  let into: Into | undefined;
  let depth = 0;
  while (depth > 0 || !reader.at(";")) {
    if (reader.atEnd) throw reader.syntaxError();
    const { position } = reader;
    if (reader.at("into") && !["insert", "merge"].includes(reader.peek(-1)!)) {
      if (into) throw plpgsqlError('INTO specified more than once at or near "into"');
      reader.expect("into");
      into = readInto(reader);
      reader.overwriteSince(position);
      continue;
    }
    reader.writesAtCursors ||= reader.at("where", "current", "of");
    if (reader.at("(") || (definesRoutine && reader.atAny(["begin", "case"]))) depth++;
    if (reader.at(")") || (definesRoutine && reader.at("end"))) depth--;
    reader.position++;
  }
  if (reader.position === start) throw reader.syntaxError();
  return {
    kind: "run",
    source: { kind: "static", sql: reader.sql(reader.textSince(start)) },
    into,
    discards: false,
  };
}

export function readExecute(reader: Reader): Command {
  const text = reader.expressionUntil(";", "into", "using");
  let into: Into | undefined;
  let using: Sql[] | undefined;
  while (!reader.at(";")) {
    if (!into && reader.accept("into")) into = readInto(reader);
    else if (!using && reader.accept("using")) using = reader.expressionsUntil(";", "into");
    else throw reader.syntaxError();
  }
  return { kind: "run", source: { kind: "dynamic", text, using: using ?? [] }, into, discards: true };
}

/** A query, or EXECUTE and its text. */
export function readSource(reader: Reader, end: string): QuerySource {
  if (!reader.accept("execute")) return { kind: "static", sql: reader.sql(reader.textUntil(end)) };
  const text = reader.expressionUntil(end, "using");
  return { kind: "dynamic", text, using: reader.accept("using") ? reader.expressionsUntil(end) : [] };
}

export function readCursorArguments(reader: Reader, name: string, cursor: BoundCursor): QuerySource {
  const { parameters } = cursor;
  if (reader.accept("(") !== parameters.length > 0)
    throw plpgsqlError(`cursor "${name}" has ${parameters.length > 0 ? "" : "no "}arguments`);
  const args: Sql[] = [];
  for (const index of parameters.keys()) {
    if (index > 0 && !reader.accept(",")) throw plpgsqlError(`not enough arguments for cursor "${name}"`);
    const given = [":=", "=>"].includes(reader.peek(1)!) ? reader.name() : undefined;
    if (given !== undefined) reader.position++;
    const position =
      given === undefined ? index : parameters.findIndex(({ variable }) => variable.name === given);
    if (position < 0) throw plpgsqlError(`cursor "${name}" has no argument named "${given}"`);
    if (position in args)
      throw plpgsqlError(
        `value for parameter "${parameters[position].variable.name}" of cursor "${name}" specified more than once`,
      );
    args[position] = reader.expressionUntil(",", ")");
  }
  if (parameters.length > 0 && !reader.accept(")"))
    throw plpgsqlError(`too many arguments for cursor "${name}"`);
  return { kind: "bound", cursor, args };
}

export function readOpen(reader: Reader): Command {
  const variable: Variable = reader.variable();
  const { cursor, name } = variable;
  if (cursor)
    return {
      kind: "open",
      cursor: variable,
      source: readCursorArguments(reader, name, cursor),
      scrollable: cursor.scrollable,
    };
  const scrollable = readScrolling(reader);
  reader.expect("for");
  return { kind: "open", cursor: variable, source: readSource(reader, ";"), scrollable };
}

function readDirection(reader: Reader): { direction: string; count?: Sql } {
  const countFollows = (): boolean => !reader.atAny(["from", "in"]);
  const word = reader.peek()!;
  if (["next", "prior", "first", "last", "all"].some((each) => reader.accept(each)))
    return { direction: word };
  if (["absolute", "relative", "forward", "backward"].some((each) => reader.accept(each))) {
    if (reader.accept("all")) return { direction: `${word} all` };
    return { direction: word, count: countFollows() ? reader.expressionUntil("from", "in") : undefined };
  }
  const namesCursor = ["into", ";", "."].includes(reader.peek(1)!);
  return countFollows() && !namesCursor
    ? { direction: "forward", count: reader.expressionUntil("from", "in") }
    : { direction: "next" };
}

export function readFetch(reader: Reader, isMove: boolean): Command {
  const { direction, count } = readDirection(reader);
  if (!reader.accept("from")) reader.accept("in");
  const cursor = reader.variable();
  if (isMove) return { kind: "fetch", cursor, direction, count };
  if (direction.endsWith("all") || (count && direction.endsWith("ward"))) {
    throw plpgsqlError("FETCH statement cannot return multiple rows", SqlState.featureNotSupported);
  }
  reader.expect("into");
  return { kind: "fetch", cursor, direction, count, targets: reader.list(() => reader.target()) };
}
