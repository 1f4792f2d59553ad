// DECLARE sections.
import { SqlState, unsupported } from "../../../sql/core/errors.js";
import { fieldsOf } from "../nodes.js";
import { parseExpression } from "../parse.js";
import { plpgsqlError, type Reader } from "./reader.js";
import type { Declaration, TypeSyntax } from "./syntax.js";

const TYPE_ENDS = [";", ":=", "=", "default", "not", "collate", ",", ")"];

export function readDeclarations(reader: Reader): Declaration[] {
  const declarations: Declaration[] = [];
  while (!reader.at("begin")) {
    if (reader.accept("declare")) continue;
    const name = reader.name();
    if (reader.scope.declares(name)) throw plpgsqlError(`duplicate declaration at or near "${name}"`);
    if (reader.scope.find([name])) reader.shadowed.push(name);
    if (reader.accept("alias", "for")) reader.scope = reader.scope.with(name, aliased(reader));
    else if (reader.atAny(["cursor", "scroll"]) || reader.at("no", "scroll"))
      declarations.push(readCursor(reader, name));
    else declarations.push(readVariable(reader, name));
    reader.expect(";");
  }
  return declarations;
}

function aliased(reader: Reader): Declaration["variable"] {
  const names = reader.dottedName();
  const found = reader.scope.find(names);
  if (found?.length !== names.length)
    throw plpgsqlError(`variable "${names.join(".")}" does not exist`, SqlState.undefinedObject);
  return found.variable;
}

function readVariable(reader: Reader, name: string): Declaration {
  const constant = reader.accept("constant");
  const type = readType(reader);
  if (reader.at("collate")) throw unsupported("COLLATE on a variable");
  const notNull = reader.accept("not", "null");
  const initial = [":=", "=", "default"].some((word) => reader.accept(word))
    ? reader.expressionUntil(";")
    : undefined;
  if (notNull && !initial) {
    throw plpgsqlError(
      `variable "${name}" must have a default value, since it's declared NOT NULL`,
      SqlState.nullValueNotAllowed,
    );
  }
  return { variable: reader.declare({ name, constant, notNull }), type, initial };
}

/** In this cast the grammar takes nothing but a type, since the reader has seen that parentheses are paired. */
const namedType = (text: string): TypeSyntax => ({
  kind: "named",
  name: fieldsOf(parseExpression(`CAST(NULL AS ${text}\n)`), "TypeCast")!.typeName!,
});

function readType(reader: Reader): TypeSyntax {
  const start = reader.position;
  const text = reader.textUntil("%", ...TYPE_ENDS);
  if (!reader.at("%")) return namedType(text);
  reader.position = start;
  const names = reader.dottedName();
  reader.expect("%");
  const kind = reader.accept("rowtype") ? "row" : "copied";
  if (kind === "copied") reader.expect("type");
  const array = reader.atAny(["[", "array"]);
  if (array) reader.textUntil(...TYPE_ENDS);
  return { kind, names, scope: reader.scope, array };
}

/** A cursor may be scrolled unless it says otherwise, since its rows are computed when it is opened. */
export function readScrolling(reader: Reader): boolean {
  reader.accept("scroll");
  return !reader.accept("no", "scroll");
}

function readCursor(reader: Reader, name: string): Declaration {
  const scrollable = readScrolling(reader);
  reader.expect("cursor");
  const cursor = reader.within(name, false, () => {
    const parameters = reader.accept("(") ? reader.list(() => readCursorParameter(reader)) : [];
    if (parameters.length > 0) reader.expect(")");
    if (!reader.accept("is")) reader.expect("for");
    return { parameters, scrollable, query: reader.sql(reader.textUntil(";")) };
  });
  return { variable: reader.declare({ name, cursor }), type: namedType("pg_catalog.refcursor") };
}

function readCursorParameter(reader: Reader): Declaration {
  const name = reader.name();
  const type = readType(reader);
  return { variable: reader.declare({ name }), type };
}
