// PL/pgSQL's blocks and control structures, by recursive descent over PostgreSQL's own tokens.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { fieldsOf } from "../nodes.js";
import { parseExpression } from "../parse.js";
import { readCondition, readDiagnostics, readRaise } from "./conditions.js";
import { readDeclarations } from "./declarations.js";
import {
  readCursorArguments,
  readExecute,
  readFetch,
  readOpen,
  readSource,
  readSqlCommand,
} from "./queries.js";
import { plpgsqlError, Reader } from "./reader.js";
import type { Block, Body, Branch, Command, Handler, Heading, Loop, Statement } from "./syntax.js";

const CONFLICT_RULES = { error: "error", use_variable: "useVariable", use_column: "useColumn" } as const;

export function parseBody(text: string, heading: Heading): Body {
  try {
    const reader = new Reader(text, heading);
    const conflicts = readOptions(reader);
    const block = readBlock(reader, readLabel(reader));
    reader.accept(";");
    if (!reader.atEnd) throw reader.syntaxError();
    return {
      block,
      slotCount: reader.slotCount,
      writesAtCursors: reader.writesAtCursors,
      shadowed: reader.shadowed,
      scalarTargets: reader.scalarTargets,
      returnsSet: heading.returns === "set",
      mayEndTransaction: reader.mayEndTransaction,
      conflicts,
    };
  } catch (error) {
    // It would point into the body or a part of it, and not into the client's statement.
    if (error instanceof SqlError) error.fields.location = undefined;
    throw error;
  }
}

/** The other options only change how much an error's message says. */
function readOptions(reader: Reader): Body["conflicts"] {
  let conflicts: Body["conflicts"] = "error";
  while (reader.accept("#")) {
    if (reader.accept("print_strict_params") || reader.accept("option")) reader.name();
    else {
      reader.expect("variable_conflict");
      const rule = Object.entries(CONFLICT_RULES).find(([word]) => reader.accept(word));
      if (!rule) throw reader.syntaxError();
      conflicts = rule[1];
    }
  }
  return conflicts;
}

function readLabel(reader: Reader): string | undefined {
  if (!reader.accept("<<")) return undefined;
  const label = reader.name();
  reader.expect(">>");
  return label;
}

function readEndLabel(reader: Reader, label: string | undefined): void {
  const given = reader.atStatementEnd ? label : reader.name();
  if (given === label) return;
  throw plpgsqlError(
    label
      ? `end label "${given}" differs from block's label "${label}"`
      : `end label "${given}" specified for unlabeled block`,
  );
}

function readBlock(reader: Reader, label: string | undefined): Block {
  return reader.within(label, false, () => {
    const declarations = reader.accept("declare") ? readDeclarations(reader) : [];
    reader.expect("begin");
    const body = readStatements(reader);
    const exceptions = reader.accept("exception") ? readExceptions(reader) : undefined;
    reader.expect("end");
    readEndLabel(reader, label);
    return { kind: "block", label, declarations, body, exceptions };
  });
}

function readExceptions(reader: Reader): Block["exceptions"] {
  const [sqlState, message] = ["sqlstate", "sqlerrm"].map((name) => reader.declare({ name, constant: true }));
  const handlers: Handler[] = [];
  do {
    reader.expect("when");
    const conditions: string[] = [];
    do conditions.push(reader.accept("others") ? "others" : readCondition(reader).code);
    while (reader.accept("or"));
    reader.expect("then");
    handlers.push({ conditions, body: readStatements(reader) });
  } while (reader.at("when"));
  return { sqlState, message, handlers };
}

function readStatements(reader: Reader): Statement[] {
  const statements: Statement[] = [];
  while (!reader.atAny(["end", "else", "elsif", "elseif", "when", "exception"]) || isAssignment(reader)) {
    if (reader.accept("null", ";")) continue;
    const { line } = reader;
    statements.push({ ...readCommand(reader), line });
    reader.expect(";");
  }
  return statements;
}

/** Most of the language's keywords may also name variables. */
const isAssignment = (reader: Reader): boolean => [":=", "=", "[", "."].includes(reader.peek(1)!);

function readCommand(reader: Reader): Command {
  if (isAssignment(reader)) return readAssignment(reader);
  const label = readLabel(reader);
  if (reader.atAny(["declare", "begin"])) return readBlock(reader, label);
  if (reader.atAny(["loop", "while", "for", "foreach"]))
    return reader.within(label, true, () => readLoop(reader, label));
  if (label !== undefined) throw reader.syntaxError();

  const keyword = reader.peek()!;
  reader.mayEndTransaction ||= reader.atAny(["commit", "rollback", "call", "do"]);
  const read = COMMANDS.get(keyword);
  if (!read) return readSqlCommand(reader);
  reader.expect(keyword);
  return reader.within(undefined, false, () => read(reader));
}

const COMMANDS = new Map<string, (reader: Reader) => Command>([
  ["if", readIf],
  ["case", readCase],
  ["exit", (reader) => readJump(reader, "exit")],
  ["continue", (reader) => readJump(reader, "continue")],
  ["return", readReturn],
  ["raise", readRaise],
  ["assert", readAssert],
  [
    "perform",
    (reader) => ({
      kind: "run",
      source: { kind: "static", sql: reader.expressionUntil(";") },
      discards: true,
    }),
  ],
  ["execute", readExecute],
  ["get", readDiagnostics],
  ["open", readOpen],
  ["fetch", (reader) => readFetch(reader, false)],
  ["move", (reader) => readFetch(reader, true)],
  ["close", (reader) => ({ kind: "close", cursor: reader.variable() })],
  ["commit", (reader) => readTransactionEnd(reader, "commit")],
  ["rollback", (reader) => readTransactionEnd(reader, "rollback")],
]);

function readAssignment(reader: Reader): Command {
  const named = reader.target();
  const rest = reader.at("[")
    ? fieldsOf(parseExpression(`x${reader.textUntil(":=", "=")}`), "A_Indirection")?.indirection
    : [];
  if (!rest) throw reader.syntaxError();
  if (!reader.accept(":=")) reader.expect("=");
  return {
    kind: "assign",
    target: { ...named, path: [...named.path, ...rest] },
    value: reader.expressionUntil(";"),
  };
}

function readIf(reader: Reader): Command {
  const branches: Branch[] = [];
  do {
    const when = reader.expressionUntil("then");
    reader.expect("then");
    branches.push({ when, body: readStatements(reader) });
  } while (reader.accept("elsif") || reader.accept("elseif"));
  const otherwise = reader.accept("else") ? readStatements(reader) : [];
  reader.expect("end", "if");
  return { kind: "if", branches, otherwise };
}

const CASE_OPERAND = "case operand";

function readCase(reader: Reader): Command {
  const value = reader.at("when") ? undefined : reader.expressionUntil("when");
  const operand = value && { value, variable: reader.declare({ name: CASE_OPERAND }) };
  const branches: Branch[] = [];
  do {
    reader.expect("when");
    const test = reader.textUntil("then");
    reader.expect("then");
    const when = reader.sql(operand ? `SELECT "${CASE_OPERAND}" IN (${test})` : `SELECT ${test}`);
    branches.push({ when, body: readStatements(reader) });
  } while (reader.at("when"));
  const otherwise = reader.accept("else") ? readStatements(reader) : undefined;
  reader.expect("end", "case");
  return { kind: "case", operand, branches, otherwise };
}

type LoopHead = Loop extends infer Each ? (Each extends Loop ? Omit<Each, "label" | "body"> : never) : never;

function readLoop(reader: Reader, label: string | undefined): Loop {
  let head: LoopHead = { kind: "while" };
  if (reader.accept("while")) head = { kind: "while", condition: reader.expressionUntil("loop") };
  else if (reader.accept("for")) head = readFor(reader);
  else if (reader.accept("foreach")) head = readForEach(reader);
  reader.expect("loop");
  const body = readStatements(reader);
  reader.expect("end", "loop");
  readEndLabel(reader, label);
  return { ...head, label, body };
}

/** Only what follows IN tells whether the loop declares its variable or uses ones that exist. */
function readFor(reader: Reader): LoopHead {
  const start = reader.position;
  reader.textUntil("in");
  reader.expect("in");
  const afterIn = reader.position;
  const bound = ["(", "loop"].includes(reader.peek(1)!)
    ? reader.scope.find([reader.peek()!])?.variable
    : undefined;
  reader.textUntil("..", "loop");
  const isRange = reader.at("..");
  reader.position = start;

  if (!isRange && !bound?.cursor) {
    const targets = reader.list(() => reader.target());
    reader.expect("in");
    return { kind: "forRows", targets, source: readSource(reader, "loop") };
  }
  const name = reader.name();
  if (reader.position !== afterIn - 1)
    throw plpgsqlError(`${isRange ? "integer" : "cursor"} FOR loop must have only one target variable`);
  reader.expect("in");
  if (isRange) return readRange(reader, name);
  reader.position++;
  const source = readCursorArguments(reader, bound!.name, bound!.cursor!);
  const record = reader.declare({ name });
  return {
    kind: "forRows",
    source,
    record,
    cursor: bound,
    targets: [{ variable: record, path: [], scope: reader.scope }],
  };
}

function readRange(reader: Reader, name: string): LoopHead {
  const reverse = reader.accept("reverse");
  const from = reader.expressionUntil("..");
  reader.expect("..");
  const to = reader.expressionUntil("by", "loop");
  const step = reader.accept("by") ? reader.expressionUntil("loop") : undefined;
  return { kind: "forRange", reverse, from, to, step, counter: reader.declare({ name }) };
}

function readForEach(reader: Reader): LoopHead {
  const targets = reader.list(() => reader.target());
  const slice = reader.accept("slice") ? Number(reader.textUntil("in")) : 0;
  if (!Number.isInteger(slice)) throw reader.syntaxError();
  reader.expect("in", "array");
  return { kind: "forEach", targets, slice, array: reader.expressionUntil("loop") };
}

function readJump(reader: Reader, kind: "exit" | "continue"): Command {
  const label = reader.atAny([";", "when"]) ? undefined : reader.name();
  const place = reader.scope.enclosing(label);
  if (!place && label !== undefined)
    throw plpgsqlError(`there is no label "${label}" attached to any block or loop enclosing this statement`);
  if (!place) throw plpgsqlError(`${kind.toUpperCase()} cannot be used outside a loop`);
  if (kind === "continue" && !place.isLoop)
    throw plpgsqlError(`block label "${label}" cannot be used in CONTINUE`);
  return { kind, label, condition: reader.accept("when") ? reader.expressionUntil(";") : undefined };
}

const TAKES_NO_VALUE = {
  set: "returning set",
  setOfOutputs: "returning set",
  void: "returning void",
  outputs: "with OUT parameters",
};

function readReturn(reader: Reader): Command {
  const { returns } = reader.heading;
  const mismatch = (message: string): SqlError => plpgsqlError(message, SqlState.datatypeMismatch);
  const variant = ["next", "query"].find((word) => reader.accept(word));
  if (variant && !returns.startsWith("set"))
    throw mismatch(`cannot use RETURN ${variant.toUpperCase()} in a non-SETOF function`);
  if (variant === "query") return { kind: "returnQuery", source: readSource(reader, ";") };

  const kind = variant ? "returnNext" : "return";
  if (returns === (variant ? "set" : "value")) return { kind, value: reader.expressionUntil(";") };
  if (reader.at(";")) return { kind };
  if (reader.heading.isProcedure) throw plpgsqlError("RETURN cannot have a parameter in a procedure");
  throw mismatch(
    variant
      ? "RETURN NEXT cannot have a parameter in function with OUT parameters"
      : `RETURN cannot have a parameter in function ${TAKES_NO_VALUE[returns as "set"]}`,
  );
}

function readAssert(reader: Reader): Command {
  const condition = reader.expressionUntil(",", ";");
  return { kind: "assert", condition, message: reader.accept(",") ? reader.expressionUntil(";") : undefined };
}

function readTransactionEnd(reader: Reader, kind: "commit" | "rollback"): Command {
  reader.accept("and", "no", "chain");
  return { kind, chains: reader.accept("and", "chain") };
}
