// Writes a path as PostgreSQL does, with keys quoted and only the parentheses that it would keep.
import { kindOf } from "../navigate.js";
import { encodeString } from "../parse.js";
import type { Path, PathNode, Step } from "./tree.js";

const ATOM = 6;

function precedence(node: PathNode): number {
  switch (node.kind) {
    case "Logical":
      return node.operator === "||" ? 0 : 1;
    case "Comparison":
      return 2;
    case "Arithmetic":
      return node.operator === "+" || node.operator === "-" ? 3 : 4;
    case "Unary":
      return 5;
    default:
      return ATOM;
  }
}

const levelText = (level: number): string => (level === Infinity ? "last" : String(level));

function printStep(step: Step): string {
  switch (step.kind) {
    case "Member":
      return `.${encodeString(step.key)}`;
    case "AnyMember":
      return ".*";
    case "AnyElement":
      return "[*]";
    case "Elements":
      return `[${step.ranges.map(({ from, to }) => print(from) + (to ? ` to ${print(to)}` : "")).join()}]`;
    case "Descendants":
      if (step.first === 0 && step.last === Infinity) return ".**";
      return `.**{${levelText(step.first)}${step.first === step.last ? "" : ` to ${levelText(step.last)}`}}`;
    case "Filter":
      return `?(${print(step.predicate)})`;
    case "Method":
      return `.${step.name}(${step.args.join()})`;
  }
}

function printOperand(operand: PathNode, parent: PathNode): string {
  return precedence(operand) <= precedence(parent) ? `(${print(operand)})` : print(operand);
}

function printBase(base: PathNode): string {
  const isNumber = base.kind === "Literal" && kindOf(base.json) === "number";
  const isBare = !isNumber && precedence(base) === ATOM && !("operand" in base);
  return isBare ? print(base) : `(${print(base)})`;
}

function print(node: PathNode): string {
  switch (node.kind) {
    case "Literal":
      return node.json;
    case "Root":
      return "$";
    case "Current":
      return "@";
    case "Last":
      return "last";
    case "Variable":
      return `$${encodeString(node.name)}`;
    case "Access":
      return printBase(node.base) + node.steps.map(printStep).join("");
    case "Unary":
      return node.operator + printOperand(node.operand, node);
    case "Arithmetic":
    case "Comparison":
    case "Logical":
      return `${printOperand(node.left, node)} ${node.operator} ${printOperand(node.right, node)}`;
    case "Not":
      return `!(${print(node.operand)})`;
    case "IsUnknown":
      return `(${print(node.operand)}) is unknown`;
    case "Exists":
      return `exists (${print(node.operand)})`;
    case "LikeRegex": {
      const operand = precedence(node.operand) < ATOM ? `(${print(node.operand)})` : print(node.operand);
      return `${operand} like_regex ${encodeString(node.pattern)}${node.flags && ` flag "${node.flags}"`}`;
    }
  }
}

export function printPath({ strict, root }: Path): string {
  const bracketed = precedence(root) < ATOM || root.kind === "LikeRegex";
  return (strict ? "strict " : "") + (bracketed ? `(${print(root)})` : print(root));
}
