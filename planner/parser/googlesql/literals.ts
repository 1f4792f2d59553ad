// Literals and parameters, with GoogleSQL's types.
import type { Node } from "@pgsql/types";
import { INT4_MAX, INT8_MAX, INT8_MIN } from "../../../sql/types/integer.js";
import { outOfRange } from "../../../sql/types/value-errors.js";
import { fieldsOf, listOf } from "../nodes.js";
import { booleanNode, castNode, googleCall, googleName, stringNode, typeNamed } from "./nodes.js";
import type { Reader } from "./reader.js";
import { scalarType } from "./types.js";

/** A string that begins so may become a timestamp, and is then read in GoogleSQL's default zone. */
export const DATE_LIKE = /^\s*\d{1,4}-\d/;
/** PostgreSQL would let these be numbers or booleans. */
const VALUE_LIKE = /^\s*([-+]?[\d.][\d._]*(e[-+]?\d+)?|[tfyn]|true|false|yes|no|on|off)\s*$/i;
const TYPED_LITERALS = new Set(["date", "timestamp", "numeric", "json", "uuid"]);
const MAX_INTEGER_LENGTH = 100;

export function readLiteral(reader: Reader): Node | undefined {
  const { kind, key, location } = reader.token();
  if (kind === "integer" || kind === "float") return readNumber(reader, "");
  if (kind === "string") return stringLiteral(readQuoted(reader, kind), location);
  if (kind === "bytes")
    return castNode(stringNode(`\\x${readQuoted(reader, kind)}`), typeNamed("bytea"), location);
  if (reader.accept("null")) return { A_Const: { isnull: true, location } };
  if (reader.acceptOneOf("true", "false")) return booleanNode(key === "true");
  if (key === "@" || key === "$") return readParameter(reader);
  if (!TYPED_LITERALS.has(key!) || reader.token(1).kind !== "string") return undefined;
  reader.position++;
  const spelling = stringNode(readQuoted(reader, "string"));
  return googleCall(
    "$typed",
    [spelling, castNode({ A_Const: { isnull: true } }, scalarType(key)!)],
    location,
  );
}

/** Literals that only space or comments part are one. */
function readQuoted(reader: Reader, kind: "string" | "bytes"): string {
  let { value } = reader.take(kind);
  while (reader.token().kind === kind) {
    const previous = reader.token(-1);
    if (reader.token().start === previous.start + previous.text.length)
      throw reader.refusal("syntax error: a quote within a literal is written with a backslash");
    value += reader.take().value;
  }
  return value;
}

export function stringLiteral(value: string, location?: number): Node {
  const literal = stringNode(value, location);
  if (DATE_LIKE.test(value)) return googleCall("$literal", [stringNode(value)], location);
  return VALUE_LIKE.test(value) ? castNode(literal, typeNamed("text"), location) : literal;
}

/** `location` is the sign's, if there is one. */
export function readNumber(reader: Reader, sign: "" | "-", location = reader.location): Node {
  return numberLiteral(reader.take().value, sign, location);
}

export function numberLiteral(value: string, sign: "" | "-", location?: number): Node {
  if (!/^(0x|\d+$)/i.test(value)) {
    const digits = /^\d+\.$/.test(value) ? `${value}0` : value;
    if (!Number.isFinite(Number(digits))) throw outOfRange(`invalid FLOAT64 literal ${value}`, { location });
    const isZero = Number(digits) === 0;
    const fval = isZero ? "0.0" : sign + digits;
    const literal = googleCall("$literal", [{ A_Const: { fval: { fval }, location } }], location);
    return isZero && sign ? googleCall("$negate", [literal], location) : literal;
  }
  const integer = value.length <= MAX_INTEGER_LENGTH ? BigInt(value) * (sign ? -1n : 1n) : undefined;
  if (integer === undefined || integer > INT8_MAX || integer < INT8_MIN)
    throw outOfRange(`invalid INT64 literal ${sign}${value}`, { location });
  const isSmall = integer <= INT4_MAX && integer >= -INT4_MAX;
  const constant = isSmall ? { ival: { ival: Number(integer) } } : { fval: { fval: String(integer) } };
  return castNode({ A_Const: { ...constant, location } }, typeNamed("int8"), location);
}

/** `@name`, or PostgreSQL's `$1`, which drivers write. */
function readParameter(reader: Reader): Node {
  const { key, location } = reader.take();
  if (key === "$" && reader.isRvl && reader.token().kind !== "integer")
    return googleCall(
      "$parameter",
      readParameterPath(reader).map((part) => stringNode(part)),
      location,
    );
  const { parameters } = reader;
  let number: number;
  if (key === "$") {
    number = Number(reader.take("integer").value);
    reader.hasNumberedParameters = true;
  } else {
    const name = reader.anyWord().toLowerCase();
    number = parameters.get(name) ?? parameters.size + 1;
    parameters.set(name, number);
  }
  if (reader.hasNumberedParameters && parameters.size > 0)
    throw reader.refusal("cannot mix named and numbered parameters", location);
  return { ParamRef: { number, location } };
}

/** After the `$` of RVL's `$name.member`. */
export function readParameterPath(reader: Reader): string[] {
  const path = [reader.anyWord()];
  while (reader.at(".") && reader.peek(1) !== "*" && reader.accept(".")) path.push(reader.anyWord());
  return path;
}

export function parameterPathOf(node: Node): string[] | undefined {
  const call = fieldsOf(node, "FuncCall");
  return googleName(call) === "$parameter"
    ? listOf(call!.args, "A_Const").map(({ sval }) => sval!.sval!)
    : undefined;
}
