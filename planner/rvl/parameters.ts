// What a template's parameters stand for. A value becomes a constant in the tree, and a name is looked up among the
// columns or tables in sight, so nothing of a parameter is ever read as SQL.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { asText, elementsOf, kindOf, lastMember } from "../../sql/json/navigate.js";
import { numberLiteral, stringLiteral } from "../parser/googlesql/literals.js";
import { booleanNode, castNode, googleCall, NULL, stringNode, typeNamed } from "../parser/googlesql/nodes.js";
import type { TemplateSyntax } from "../parser/rvl/syntax.js";
import type { Bound } from "./names.js";

/** JSON, or a relation that is bound anew for each use. */
export type Argument = string | (() => Bound);
export type Arguments = (name: string) => Argument | undefined;

export const NO_ARGUMENTS: Arguments = () => undefined;

/** Each parameter is the member of its name. A template's only one, or else `params`, is otherwise the whole object. */
export function argumentsFromJson({ parameters }: TemplateSyntax, json: string): Arguments {
  const whole = parameters.length === 1 ? parameters[0] : "params";
  return (name) =>
    (kindOf(json) === "object" ? lastMember(json, name) : null) ?? (name === whole ? json : undefined);
}

export function argumentAt(args: Arguments, [first, ...members]: readonly string[]): Argument | undefined {
  return members.reduce<Argument | undefined>(
    (json, member) =>
      typeof json === "string" && kindOf(json) === "object"
        ? (lastMember(json, member) ?? undefined)
        : undefined,
    args(first),
  );
}

export function requireArgument(args: Arguments, path: readonly string[], location?: number): Argument {
  const argument = argumentAt(args, path);
  if (argument !== undefined) return argument;
  throw new SqlError(SqlState.undefinedParameter, `parameter $${path.join(".")} was not given`, { location });
}

export const stringIn = (argument: Argument | undefined): string | undefined =>
  typeof argument === "string" && kindOf(argument) === "string" ? asText(argument)! : undefined;

export function constantOf(json: string): Node {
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
