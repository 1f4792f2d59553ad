// GoogleSQL's operators, by precedence.
import type { A_Expr_Kind, Node } from "@pgsql/types";
import { fieldsOf, nameNode } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import { readNumber } from "./literals.js";
import { bareNumber, googleCall, googleName, listNode, notNode, stringNode } from "./nodes.js";
import { readPrimary, subLink } from "./primaries.js";
import { atQuery, readQuery } from "./query.js";
import type { Reader } from "./reader.js";

/** The later binds tighter. */
const BINARY_OPERATORS = new Map<string, readonly [precedence: number, name: string]>([
  ["|", [1, "$bitwise_or"]],
  ["^", [2, "$bitwise_xor"]],
  ["&", [3, "$bitwise_and"]],
  ["<<", [4, "$shift_left"]],
  [">>", [4, "$shift_right"]],
  ["+", [5, "$add"]],
  ["-", [5, "$subtract"]],
  ["*", [6, "$multiply"]],
  ["/", [6, "$divide"]],
  ["||", [6, "$concat"]],
]);
const UNARY_OPERATORS = new Map([
  ["+", "$plus"],
  ["-", "$negate"],
  ["~", "$bitwise_not"],
]);
const SUBSCRIPTS = new Set(["offset", "ordinal", "safe_offset", "safe_ordinal"]);

export function readExpression(reader: Reader): Node {
  return reader.nested(() => readJunction(reader, "or"));
}

function readJunction(reader: Reader, word: "or" | "and"): Node {
  const operand = (): Node => (word === "or" ? readJunction(reader, "and") : readNegation(reader));
  const args = [operand()];
  const { location } = reader;
  while (reader.accept(word)) args.push(operand());
  if (args.length === 1) return args[0];
  return { BoolExpr: { boolop: word === "or" ? "OR_EXPR" : "AND_EXPR", args, location } };
}

function readNegation(reader: Reader): Node {
  const { location } = reader;
  if (!reader.accept("not")) return readComparison(reader);
  return reader.nested(() => notNode(readNegation(reader), location));
}

function comparison(kind: A_Expr_Kind, name: string, left: Node, right: Node, location: number): Node {
  return { A_Expr: { kind, name: [nameNode(name)], lexpr: bareNumber(left), rexpr: right, location } };
}

/** NaN is equal to nothing, and a STRUCT is compared field by field. */
const compared = (test: Node, location: number): Node => googleCall("$compare", [test], location);

/** Comparisons do not chain: `a < b < c` is an error. */
function readComparison(reader: Reader): Node {
  const left = readBinary(reader);
  const { location } = reader;
  const operand = (): Node => bareNumber(readBinary(reader));
  const symbol = reader.acceptOneOf("=", "<", ">", "<=", ">=", "<>", "!=");
  if (symbol)
    return compared(comparison("AEXPR_OP", symbol.replace("!=", "<>"), left, operand(), location), location);
  if (reader.accept("is")) return readIsTest(reader, left, location);

  const negated =
    reader.at("not") && ["in", "like", "between"].includes(reader.peek(1)!) && reader.accept("not");
  let test: Node;
  if (reader.accept("like")) test = readLike(reader, left, location);
  else if (reader.accept("in")) test = compared(readMembership(reader, left, location), location);
  else if (reader.accept("between")) {
    const low = operand();
    reader.expect("and");
    test = compared(
      comparison("AEXPR_BETWEEN", "BETWEEN", left, listNode([low, operand()]), location),
      location,
    );
  } else return left;
  return negated ? notNode(test, location) : test;
}

function readLike(reader: Reader, left: Node, location: number): Node {
  const quantifier = reader.acceptOneOf("any", "some", "all");
  if (!quantifier) return comparison("AEXPR_LIKE", "~~", left, readBinary(reader), location);
  const patterns = reader.accept("unnest")
    ? reader.parenthesized(() => readExpression(reader))
    : googleCall(
        "$array",
        reader.parenthesized(() => readExpressions(reader)),
        location,
      );
  return comparison(quantifier === "all" ? "AEXPR_OP_ALL" : "AEXPR_OP_ANY", "~~", left, patterns, location);
}

export const readExpressions = (reader: Reader): Node[] => reader.list(() => readExpression(reader));

/** PostgreSQL would match the fields of `(a, b)` with as many columns. */
const asOneValue = (value: Node): Node =>
  googleName(fieldsOf(value, "FuncCall")) === "$struct" ? googleCall("$whole_row", [value]) : value;

function readMembership(reader: Reader, left: Node, location: number): Node {
  readHint(reader);
  if (reader.accept("unnest")) {
    const array = reader.parenthesized(() => readExpression(reader));
    return googleCall("$in_unnest", [left, array], location);
  }
  return reader.parenthesized(() =>
    atQuery(reader)
      ? subLink("ANY_SUBLINK", readQuery(reader), location, asOneValue(left))
      : comparison("AEXPR_IN", "=", left, listNode(readExpressions(reader).map(bareNumber)), location),
  );
}

function readIsTest(reader: Reader, arg: Node, location: number): Node {
  const negated = reader.accept("not");
  if (reader.accept("distinct", "from")) {
    const kind = negated ? "AEXPR_NOT_DISTINCT" : "AEXPR_DISTINCT";
    return comparison(kind, "=", arg, bareNumber(readBinary(reader)), location);
  }
  const word = reader.acceptOneOf("null", "true", "false", "unknown");
  if (!word) throw reader.syntaxError();
  if (word === "null") return googleCall(negated ? "$is_not_null" : "$is_null", [arg], location);
  const truth = word.toUpperCase() as Uppercase<typeof word>;
  return { BooleanTest: { arg, booltesttype: negated ? `IS_NOT_${truth}` : `IS_${truth}`, location } };
}

function binarySymbol(reader: Reader): string {
  const isShift = reader.at(">", ">") && reader.token(1).start === reader.token().start + 1;
  return isShift ? ">>" : (reader.peek() ?? "");
}

export function readBinary(reader: Reader, weakest = 1): Node {
  let left = readUnary(reader);
  if (!BINARY_OPERATORS.has(binarySymbol(reader))) return left;
  return reader.nested(() => {
    for (;;) {
      const symbol = binarySymbol(reader);
      const [precedence, name] = BINARY_OPERATORS.get(symbol) ?? [0, ""];
      if (precedence < weakest) return left;
      const { location } = reader;
      reader.position += symbol === ">>" ? 2 : 1;
      left = googleCall(name, [left, readBinary(reader, precedence + 1)], location);
      reader.deepen();
    }
  });
}

function readUnary(reader: Reader): Node {
  const { key = "", location } = reader.token();
  const name = UNARY_OPERATORS.get(key);
  if (!name) return readAccesses(reader, readPrimary(reader));
  reader.position++;
  const { kind } = reader.token();
  if (key === "-" && (kind === "integer" || kind === "float")) return readNumber(reader, "-", location);
  return reader.nested(() => googleCall(name, [readUnary(reader)], location));
}

/** `.field` and `[subscript]`. A select list's `.*` is left to it. */
function readAccesses(reader: Reader, base: Node): Node {
  const { location } = reader;
  let access: Node;
  if (reader.at(".") && reader.peek(1) !== "*") {
    reader.position++;
    access = googleCall("$field", [base, stringNode(reader.anyWord())], location);
  } else if (!(reader.isRvl && reader.at("[", "aggregation", "=")) && reader.accept("[")) {
    const mode = SUBSCRIPTS.has(reader.peek()!) && reader.peek(1) === "(" ? reader.take().key! : "";
    const index = mode ? reader.parenthesized(() => readExpression(reader)) : readExpression(reader);
    reader.expect("]");
    access = googleCall("$subscript", [base, index, stringNode(mode)], location);
  } else return base;
  return reader.nested(() => readAccesses(reader, access));
}
