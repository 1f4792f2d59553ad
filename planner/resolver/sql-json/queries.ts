// JSON_EXISTS, JSON_VALUE and JSON_QUERY, which are also what JSON_TABLE's columns are.
import type { JsonBehavior, JsonFuncExpr, Node } from "@pgsql/types";
import type { Typed } from "../../../sql/core/type.js";
import { jsonpath } from "../../../sql/json/path/type.js";
import { jsonQuery, type QueryClauses } from "../../../sql/json/standard/queries.js";
import { jsonb } from "../../../sql/json/types.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { forEachNode, listOf, startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain, relabel } from "../build.js";
import { datatypeMismatch, syntaxError } from "../errors.js";
import { resolveExpression } from "../expressions/expression.js";
import type { Scope } from "../scope.js";
import { coerce, tryCoerce } from "../typing/coerce.js";
import { baseOf } from "../typing/kinds.js";
import { hasFormat, resolveJsonValue, resolveReturning } from "./formats.js";

type Operation = QueryClauses["operation"];

const BEHAVIORS: Readonly<Record<Operation, readonly string[]>> = {
  JSON_EXISTS: ["ERROR", "TRUE", "FALSE", "UNKNOWN"],
  JSON_VALUE: ["ERROR", "NULL", "DEFAULT"],
  JSON_QUERY: ["ERROR", "NULL", "EMPTY_ARRAY", "EMPTY_OBJECT", "DEFAULT"],
};
const BEHAVIOR_TEXTS = new Map(
  Object.entries({ TRUE: "true", FALSE: "false", EMPTY_ARRAY: "[]", EMPTY_OBJECT: "{}" }),
);

export function behaviorOf(behavior: JsonBehavior | undefined): string | undefined {
  return (
    behavior && (behavior.btype ?? "NULL").replace("JSON_BEHAVIOR_", "").replace(/^EMPTY$/, "EMPTY_ARRAY")
  );
}

function resolveDefault(node: Node, target: Typed, scope: Scope): Expr {
  const refuse = (): never => {
    throw datatypeMismatch(
      "DEFAULT expression must not contain column references or subqueries",
      startOf(node),
    );
  };
  forEachNode(node, "ColumnRef", refuse);
  forEachNode(node, "SubLink", refuse);
  return coerce(resolveExpression(node, scope), target, "explicit", scope);
}

/** The result ON EMPTY or ON ERROR. */
function fallback(
  behavior: JsonBehavior | undefined,
  operation: Operation,
  target: Typed,
  scope: Scope,
): Expr {
  const name = behaviorOf(behavior) ?? (operation === "JSON_EXISTS" ? "FALSE" : "NULL");
  if (!BEHAVIORS[operation].includes(name)) {
    const allowed = BEHAVIORS[operation].join(", ").replaceAll("_", " ");
    throw syntaxError(
      `invalid ON EMPTY or ON ERROR behavior for ${operation}()`,
      behavior?.location,
      `Use one of ${allowed}.`,
    );
  }
  if (name === "DEFAULT") return resolveDefault(behavior!.expr!, target, scope);
  const written = BEHAVIOR_TEXTS.get(name) ?? null;
  if (operation === "JSON_EXISTS" && written && target.type === int4)
    return constant(int4, Number(name === "TRUE"));
  if (target.type.element && written === "[]")
    return coerce(constant(unknown, "{}"), target, "assignment", scope);
  return coerce(constant(unknown, written), target, "assignment", scope);
}

export interface Passing {
  readonly names: readonly string[];
  readonly values: readonly Expr[];
}

export function resolvePassing(nodes: readonly Node[] | undefined, scope: Scope): Passing {
  const passed = listOf(nodes, "JsonArgument");
  return {
    names: passed.map(({ name }) => name!),
    values: passed.map(({ val }) => resolveJsonValue(val!, scope)),
  };
}

export function resolvePath(node: Node, scope: Scope): Expr {
  const value = resolveExpression(node, scope);
  const path = tryCoerce(value, plain(jsonpath), "explicit", scope);
  if (path) return path;
  const message = `JSON path expression must be of type jsonpath, not of type ${value.type.displayName}`;
  throw datatypeMismatch(message, startOf(node));
}

export interface JsonQuestion {
  readonly operation: Operation;
  readonly document: Expr;
  readonly path: Expr;
  readonly passing: Passing;
  readonly returning: Typed;
  readonly syntax: Pick<JsonFuncExpr, "on_empty" | "on_error" | "wrapper" | "quotes" | "location">;
}

export function askJson(
  { operation, document, path, passing, returning, syntax }: JsonQuestion,
  scope: Scope,
): Expr {
  const target = baseOf(returning);
  const clauses: QueryClauses = {
    operation,
    variables: passing.names,
    typmod: target.typmod,
    wrapper:
      syntax.wrapper === "JSW_UNCONDITIONAL"
        ? "always"
        : syntax.wrapper === "JSW_CONDITIONAL"
          ? "several"
          : undefined,
    omitsQuotes: syntax.quotes === "JS_QUOTES_OMIT",
    failsOnEmpty: behaviorOf(syntax.on_empty) === "ERROR",
    failsOnError: behaviorOf(syntax.on_error) === "ERROR",
  };
  if (clauses.wrapper && clauses.omitsQuotes)
    throw syntaxError(
      "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used",
      syntax.location,
    );
  const fallbacks = [syntax.on_empty, syntax.on_error].map((behavior) =>
    fallback(behavior, operation, target, scope),
  );
  const args = [constant(text, JSON.stringify(clauses)), document, path, ...fallbacks, ...passing.values];
  return coerce(relabel(call(jsonQuery, args, target.type), target), returning, "assignment", scope);
}

export function resolveJsonFunction(syntax: JsonFuncExpr, scope: Scope): Expr {
  const operation = (syntax.op ?? "JSON_EXISTS_OP").replace("_OP", "") as Operation;
  const format = syntax.output?.returning?.format;
  if (operation !== "JSON_QUERY" && hasFormat(format))
    throw syntaxError(`cannot specify FORMAT JSON in RETURNING clause of ${operation}()`, format!.location);
  const usual = { JSON_EXISTS: bool, JSON_VALUE: text, JSON_QUERY: jsonb }[operation];
  const question = {
    operation,
    document: resolveJsonValue(syntax.context_item!, scope, jsonb),
    path: resolvePath(syntax.pathspec!, scope),
    passing: resolvePassing(syntax.passing, scope),
    returning: resolveReturning(syntax.output, scope) ?? plain(usual),
    syntax,
  };
  return askJson(question, scope);
}
