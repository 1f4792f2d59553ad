// What a template's parameters stand for. A value becomes a constant in the tree, and a name is looked up among the
// columns or tables in sight, so nothing of a parameter is ever read as SQL.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { asText, elementsOf, kindOf, lastMember } from "../../sql/json/navigate.js";
import { numberLiteral, stringLiteral } from "../parser/googlesql/literals.js";
import { booleanNode, castNode, googleCall, NULL, stringNode, typeNamed } from "../parser/googlesql/nodes.js";
import { fieldsOf, namesOf } from "../parser/nodes.js";
import type { TemplateSyntax } from "../parser/rvl/syntax.js";
import { datatypeMismatch } from "../resolver/errors.js";
import type { Bound } from "./names.js";

export type Argument =
  /** JSON. */
  | string
  /** A relation, which is bound anew for each use. */
  | (() => Bound)
  /** From `jsonb_build_object(…)`, whose members may be known only when the plan runs. */
  | { readonly members: ReadonlyMap<string, Argument> }
  | { readonly expression: Node };
export type Arguments = (name: string) => Argument | undefined;

export const NO_ARGUMENTS: Arguments = () => undefined;

function memberOf(argument: Argument | undefined, name: string): Argument | undefined {
  if (typeof argument === "object") return "members" in argument ? argument.members.get(name) : undefined;
  return typeof argument === "string" && kindOf(argument) === "object"
    ? (lastMember(argument, name) ?? undefined)
    : undefined;
}

/** Each parameter is the member of its name. A template's only one, or else `params`, is otherwise the whole object. */
export function argumentsFromObject({ parameters }: TemplateSyntax, object: Argument): Arguments {
  const whole = parameters.length === 1 ? parameters[0] : "params";
  return (name) => memberOf(object, name) ?? (name === whole ? object : undefined);
}

export const argumentAt = (args: Arguments, [first, ...members]: readonly string[]): Argument | undefined =>
  members.reduce(memberOf, args(first));

/** Undefined unless it is a call that builds an object, with keys that are literals. */
export function builtObject(node: Node): Argument | undefined {
  const { funcname, args = [] } = fieldsOf(node, "FuncCall") ?? {};
  if (!/^(jsonb?_build_object|json_object)$/.test(namesOf(funcname).at(-1) ?? "") || args.length % 2 === 1)
    return undefined;
  const members = new Map<string, Argument>();
  for (let index = 0; index < args.length; index += 2) {
    const key = stringIn({ expression: args[index] });
    if (key === undefined) return undefined;
    members.set(key, builtObject(args[index + 1]) ?? { expression: args[index + 1] });
  }
  return { members };
}

export function requireArgument(args: Arguments, path: readonly string[], location?: number): Argument {
  const argument = argumentAt(args, path);
  if (argument !== undefined) return argument;
  throw new SqlError(SqlState.undefinedParameter, `parameter $${path.join(".")} was not given`, { location });
}

export function stringIn(argument: Argument | undefined): string | undefined {
  if (typeof argument === "string") return kindOf(argument) === "string" ? asText(argument)! : undefined;
  const expression =
    typeof argument === "object" && "expression" in argument ? argument.expression : undefined;
  return fieldsOf(expression, "A_Const")?.sval?.sval;
}

/** `mayBeColumn` says that a string would be taken for a column's name there, which one that comes later cannot be. */
export function valueOf(argument: Argument, name: string, mayBeColumn: boolean): Node {
  if (typeof argument === "string") return constantOf(argument);
  if (typeof argument === "function" || "members" in argument)
    throw datatypeMismatch(`parameter $${name} is not a value`);
  if (!mayBeColumn || !("ParamRef" in argument.expression)) return argument.expression;
  throw unsupported(`a query's parameter for $${name}, which may name a column,`, {
    hint: "To mean a value, cast it.",
  });
}

function constantOf(json: string): Node {
  switch (kindOf(json)) {
    case "null":
      return NULL;
    case "boolean":
      return booleanNode(json === "true");
    case "number":
      return numberLiteral(json.replace(/^-/, ""), json.startsWith("-") ? "-" : "");
    case "string":
      return stringLiteral(asText(json)!);
    case "array":
      return arrayOf(elementsOf(json));
    case "object":
      return castNode(stringNode(json), typeNamed("jsonb"));
  }
}

const arrayOf = (elements: readonly string[]): Node => googleCall("$array", elements.map(constantOf));
