// A parsed SQL/JSON path.
import { SqlError, SqlState } from "../../core/errors.js";
import type { Regex } from "../../regex/regex.js";

type Node<Kind, Fields = object> = Readonly<{ kind: Kind } & Fields>;

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%";
export type ComparisonOperator = "==" | "!=" | "<" | "<=" | ">" | ">=";

export type Step =
  | Node<"Member", { key: string }>
  | Node<"AnyMember">
  | Node<"AnyElement">
  | Node<"Elements", { ranges: readonly Readonly<{ from: PathNode; to?: PathNode }>[] }>
  /** `.**{first to last}`, where Infinity is the word `last`. */
  | Node<"Descendants", { first: number; last: number }>
  | Node<"Filter", { predicate: Predicate }>
  /** Each argument is JSON: an integer, or the string that is a template. */
  | Node<"Method", { name: string; args: readonly string[] }>;

export type Predicate =
  | Node<"Logical", { operator: "&&" | "||"; left: Predicate; right: Predicate }>
  | Node<"Not", { operand: Predicate }>
  | Node<"IsUnknown", { operand: Predicate }>
  | Node<"Exists", { operand: PathNode }>
  | Node<"Comparison", { operator: ComparisonOperator | "starts with"; left: PathNode; right: PathNode }>
  | Node<"LikeRegex", { operand: PathNode; pattern: string; flags: string; regex: Regex }>;

export type PathNode =
  | Node<"Literal", { json: string }>
  | Node<"Root">
  | Node<"Current">
  | Node<"Last">
  | Node<"Variable", { name: string }>
  | Node<"Access", { base: PathNode; steps: readonly Step[] }>
  | Node<"Unary", { operator: "+" | "-"; operand: PathNode }>
  | Node<"Arithmetic", { operator: ArithmeticOperator; left: PathNode; right: PathNode }>
  | Predicate;

export interface Path {
  readonly strict: boolean;
  readonly root: PathNode;
}

const PREDICATE_KINDS = new Set(["Logical", "Not", "IsUnknown", "Exists", "Comparison", "LikeRegex"]);
export const isPredicate = (node: PathNode): node is Predicate => PREDICATE_KINDS.has(node.kind);

/** An error that `silent`, a filter or ON ERROR turns into no result. Others always reach the user. */
export class PathError extends SqlError {}

export function pathSyntaxError(message: string): SqlError {
  return new SqlError(SqlState.syntaxError, message);
}
