// RVL's queries and blocks.
import type { Node } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { canonicalJson } from "../../../sql/json/canonical.js";
import { encodeString } from "../../../sql/json/parse.js";
import { formatDecimal, parseDecimal } from "../../../sql/numeric/formats.js";
import { readSortKeys } from "../googlesql/calls.js";
import { readExpression } from "../googlesql/expressions.js";
import { readJoinKeywords } from "../googlesql/from.js";
import { readParameterPath } from "../googlesql/literals.js";
import { pathOf } from "../googlesql/nodes.js";
import { readPath } from "../googlesql/primaries.js";
import { readLimit } from "../googlesql/query.js";
import type { Reader } from "../googlesql/reader.js";
import { readAlias } from "../googlesql/select.js";
import { readHint } from "../spanner-clauses.js";
import type { Item, JoinType, NameSyntax, RelationSyntax, SelectSyntax, Step } from "./syntax.js";

/** The semicolon that ends a step may be left out, so these begin the next and are no aliases. */
const atStep = (reader: Reader): boolean =>
  reader.at("return") || reader.at("output") || atAssignment(reader);
export const atAssignment = (reader: Reader): boolean => reader.atIdentifier() && reader.peek(1) === "=";

export function readStep(reader: Reader): Step {
  const name = reader.name();
  reader.expect("=");
  return { name, relation: readRelation(reader) };
}

/** `{ step = …; return …; }` */
export function readBlock(reader: Reader): RelationSyntax {
  reader.expect("{");
  const steps: Step[] = [];
  while (atAssignment(reader)) {
    steps.push(readStep(reader));
    reader.accept(";");
  }
  const isOutput = reader.at("output") && reader.peek(2) === "=";
  reader.acceptOneOf(isOutput ? "output" : "return");
  const result = isOutput ? readStep(reader).relation : readRelation(reader);
  reader.accept(";");
  reader.expect("}");
  return { kind: "steps", steps, result };
}

export function readRelation(reader: Reader): RelationSyntax {
  return reader.nested(() => {
    if (reader.at("if")) return readConditional(reader);
    if (!reader.accept("with")) return readUnion(reader);
    const steps = reader.list(() => {
      const name = reader.name();
      reader.expect("as");
      return { name, relation: reader.parenthesized(() => readRelation(reader)) };
    });
    return { kind: "steps", steps, result: readUnion(reader) };
  });
}

function readConditional(reader: Reader): RelationSyntax {
  const { location } = reader.take();
  const condition = reader.parenthesized(() => readExpression(reader));
  const chosen = readBlock(reader);
  reader.expect("else");
  const otherwise = reader.at("if") ? readRelation(reader) : readBlock(reader);
  return { kind: "if", condition, chosen, otherwise, location };
}

function readUnion(reader: Reader): RelationSyntax {
  const { location } = reader;
  const readOperand = (): RelationSyntax =>
    reader.at("select") ? readSelect(reader) : readJoins(reader, false);
  const operands = [readOperand()];
  while (reader.accept("union")) {
    reader.acceptOneOf("all", "distinct");
    operands.push(readOperand());
  }
  if (reader.at("intersect") || reader.at("except"))
    throw unsupported(`${reader.token().text.toUpperCase()} in RVL`, { location: reader.location });
  const body: RelationSyntax = operands.length > 1 ? { kind: "union", operands, location } : operands[0];
  const orderBy = reader.accept("order", "by") ? readSortKeys(reader) : undefined;
  const limit = reader.at("limit") ? readLimit(reader) : undefined;
  if (!orderBy && !limit) return body;
  const isOpen = body.kind === "select" && !body.orderBy && !body.limit;
  const everything: SelectSyntax = {
    kind: "select",
    items: [{ kind: "star", except: [], location }],
    from: body,
  };
  return { ...(isOpen ? body : everything), orderBy, limit };
}

function readSelect(reader: Reader): SelectSyntax {
  reader.expect("select");
  reader.accept("distinct");
  const items = [readItem(reader)];
  while (reader.accept(",") && !reader.at("from")) items.push(readItem(reader));
  reader.expect("from");
  const from = readJoins(reader, true);
  const where = reader.accept("where") ? readExpression(reader) : undefined;
  if (reader.at("group") || reader.at("having")) {
    const error = reader.refusal(`RVL has no ${reader.at("group") ? "GROUP BY" : "HAVING"}`);
    error.fields.hint =
      "A query groups by the columns that it selects. Filter its measures in a query around it.";
    throw error;
  }
  return { kind: "select", items, from, where };
}

function readItem(reader: Reader): Item {
  const { location } = reader;
  const value = reader.accept("*") ? undefined : readExpression(reader);
  if (value && !reader.accept(".", "*"))
    return { kind: "value", value, alias: readAlias(reader), aggregation: readAggregation(reader), location };
  const range = value && pathOf(value);
  if (value && range?.length !== 1)
    throw reader.refusal("only a table or a step can stand before .*", location);
  const except = reader.accept("except") ? reader.parenthesized(() => reader.list(() => reader.name())) : [];
  return { kind: "star", range: range?.[0], except, location };
}

function readAggregation(reader: Reader): string | undefined {
  if (!reader.accept("[", "aggregation", "=")) return undefined;
  const name = reader.token().kind === "string" ? reader.take().value.toLowerCase() : reader.name();
  reader.expect("]");
  return name;
}

/** A comma joins only in FROM. Elsewhere it parts arguments. */
function readJoins(reader: Reader, inFrom: boolean): RelationSyntax {
  return reader.nested(() => {
    let left = readRange(reader);
    for (;;) {
      const kind = inFrom && reader.accept(",") ? "cross" : readJoinKeywords(reader);
      if (!kind) return left;
      reader.deepen();
      const join = {
        kind: "join",
        type: (kind === "cross" ? "inner" : kind) as JoinType,
        left,
        right: readRange(reader),
      } as const;
      left = kind === "cross" ? join : { ...join, ...readJoinCondition(reader) };
    }
  });
}

function readJoinCondition(reader: Reader): { on?: Node; using?: Node[] } {
  if (reader.accept("on")) return { on: readExpression(reader) };
  reader.expect("using");
  return { using: reader.parenthesized(() => reader.list(() => readExpression(reader))) };
}

function readRange(reader: Reader): RelationSyntax {
  const relation = readUnaliased(reader);
  const alias = atStep(reader) ? undefined : readAlias(reader);
  return alias === undefined ? relation : { kind: "alias", relation, alias };
}

function readUnaliased(reader: Reader): RelationSyntax {
  const { location } = reader;
  if (reader.at("(")) return reader.parenthesized(() => readRelation(reader));
  if (reader.accept("$")) return { kind: "parameter", path: readParameterPath(reader), location };
  if (reader.at("unnest")) throw unsupported("UNNEST in RVL's FROM", { location, hint: "Put it in a view." });
  const path = readPath(reader);
  readHint(reader);
  return { kind: "name", path, args: readArguments(reader), location };
}

function readArguments(reader: Reader): NameSyntax["args"] {
  if (reader.accept("<>") || reader.accept("<", ">")) return [];
  if (!reader.accept("<")) return undefined;
  const args = reader.list(() => {
    const json = readJson(reader);
    return json === undefined
      ? reader.nested(() => readUnaliased(reader))
      : ({ kind: "json", json } as const);
  });
  reader.expect(">");
  return args;
}

/** A literal, as JSON. */
function readJson(reader: Reader): string | undefined {
  if (reader.at("json") && reader.token(1).kind === "string" && reader.accept("json"))
    return canonicalJson(reader.take().value);
  if (reader.token().kind === "string") return encodeString(reader.take().value);
  const sign = reader.accept("-") ? "-" : "";
  if (reader.token().kind === "integer") return sign + formatDecimal(parseDecimal(reader.take().value));
  if (sign || reader.token().kind === "float")
    return sign + formatDecimal(parseDecimal(reader.take("float").value));
  return reader.acceptOneOf("true", "false", "null");
}
