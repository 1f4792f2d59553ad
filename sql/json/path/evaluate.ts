// Evaluates a path against a document. Items go to a visitor, which can stop the search.
//
// In lax mode a step that needs an object looks inside an array, one that needs an array takes anything as
// an array of itself, and what does not fit is skipped. In strict mode those are errors.
import { collect } from "../../aggregates/collecting.js";
import { COMPARISONS } from "../../core/comparison.js";
import { SqlError, SqlState } from "../../core/errors.js";
import {
  add,
  divide,
  modulo,
  multiply,
  negate,
  subtract,
  truncate,
  type Decimal,
} from "../../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../../numeric/formats.js";
import type { Regex } from "../../regex/regex.js";
import { INT4_MAX } from "../../types/integer.js";
import { elementsOf, isScalar, memberFinder, partsOf } from "../navigate.js";
import { decodeString, encodeString } from "../parse.js";
import { compareItems, isKind, kindOfItem, type Item, type ItemContext } from "./items.js";
import { absorbable, METHODS, misapplied } from "./methods.js";
import { PathError, type Path, type PathNode, type Predicate, type Step } from "./tree.js";

export interface PathContext extends ItemContext {
  variable(name: string): Item | undefined;
}

interface Scope {
  readonly context: PathContext;
  readonly lax: boolean;
  /** True in lax mode, and after `.**`, which meets values of every kind. */
  readonly skipsMisfits: boolean;
  readonly current: Item;
  readonly lastIndex: number;
}

type Of<Kind, Union> = Extract<Union, { kind: Kind }>;

const ARITHMETIC = { "+": add, "-": subtract, "*": multiply, "/": divide, "%": modulo };

/** Runs `compute`, giving null for an error that a path may absorb. */
export function orNull<T>(compute: () => T): T | null {
  try {
    return compute();
  } catch (error) {
    if (error instanceof PathError) return null;
    throw error;
  }
}

/** Returns true to stop, as do the functions that it is given to. */
type Visitor = (item: Item) => boolean;

function evaluate(node: PathNode, scope: Scope, visit: Visitor): boolean {
  switch (node.kind) {
    case "Literal":
      return visit(node.json);
    case "Root":
      return visit(scope.context.document);
    case "Current":
      return visit(scope.current);
    case "Last":
      return visit(String(scope.lastIndex));
    case "Variable": {
      const item = scope.context.variable(node.name);
      if (item !== undefined) return visit(item);
      throw new SqlError(SqlState.undefinedObject, `could not find jsonpath variable "${node.name}"`);
    }
    case "Access":
      return evaluate(node.base, scope, (item) => follow(item, node.steps, 0, scope, visit));
    case "Unary":
      return operands(node.operand, scope).some((item) => visit(signed(node.operator, item)));
    case "Arithmetic": {
      const [left, right] = [operands(node.left, scope), operands(node.right, scope)];
      const [a, b] = [onlyNumber(left, "left", node.operator), onlyNumber(right, "right", node.operator)];
      return visit(formatDecimal(absorbable(() => ARITHMETIC[node.operator](a, b))));
    }
    default:
      return visit(String(test(node, scope)));
  }
}

const visitUnwrapped = (item: Item, { lax }: Scope, visit: Visitor): boolean =>
  lax && isKind(item, "array") ? elementsOf(item).some(visit) : visit(item);

const collector =
  (items: Item[]): Visitor =>
  (item) => {
    collect(items, item);
    return false;
  };

function itemsOf(node: PathNode, scope: Scope): Item[] {
  const items: Item[] = [];
  evaluate(node, scope, collector(items));
  return items;
}

const finders = new WeakMap<Step, (object: string) => string | null>();

function memberOf(object: string, step: Of<"Member", Step>): string | null {
  let find = finders.get(step);
  if (!find) finders.set(step, (find = memberFinder(encodeString(step.key))));
  return find(object);
}

/** The one item of a literal, or of `@.a.b` where those members exist. Most operands are such, and need no visitors. */
function plainOperand(node: PathNode, scope: Scope): Item | undefined {
  if (node.kind === "Literal") return node.json;
  if (node.kind === "Current") return scope.current;
  if (node.kind !== "Access" || node.base.kind !== "Current") return undefined;
  let item: Item | null = scope.current;
  for (const step of node.steps) {
    if (step.kind !== "Member" || typeof item !== "string") return undefined;
    item = memberOf(item, step);
  }
  return item ?? undefined;
}

function operands(node: PathNode, scope: Scope): Item[] {
  const items: Item[] = [];
  evaluate(node, scope, (item) => visitUnwrapped(item, scope, collector(items)));
  return items;
}

function onlyNumber(items: readonly Item[], side: string, operator: string): Decimal {
  if (items.length === 1 && isKind(items[0], "number")) return parseDecimal(items[0]);
  const message = `${side} operand of jsonpath operator ${operator} is not a single numeric value`;
  throw new PathError(SqlState.singletonSqlJsonItemRequired, message);
}

function signed(operator: "+" | "-", item: Item): Item {
  if (isKind(item, "number")) return operator === "+" ? item : formatDecimal(negate(parseDecimal(item)));
  const message = `operand of unary jsonpath operator ${operator} is not a numeric value`;
  throw new PathError(SqlState.sqlJsonNumberNotFound, message);
}

function looksInsideArrays(step: Step): boolean {
  if (step.kind === "Method") return step.name !== "type" && step.name !== "size";
  return step.kind === "Member" || step.kind === "AnyMember" || step.kind === "Filter";
}

function follow(item: Item, steps: readonly Step[], index: number, scope: Scope, visit: Visitor): boolean {
  if (index === steps.length) return visit(item);
  const step = steps[index];
  const member = step.kind === "Member" && typeof item === "string" ? memberOf(item, step) : null;
  if (member !== null) return follow(member, steps, index + 1, scope, visit);
  const nextScope = step.kind === "Descendants" ? { ...scope, skipsMisfits: true } : scope;
  const visitResult: Visitor = (result) => follow(result, steps, index + 1, nextScope, visit);
  if (step.kind === "Descendants") return visitDescendants(step, item, 0, visitResult);
  const visitTarget: Visitor = (target) => applyStep(step, target, scope).some(visitResult);
  return looksInsideArrays(step) ? visitUnwrapped(item, scope, visitTarget) : visitTarget(item);
}

function misfit(scope: Scope, code: string, accessor: string, expected: string): Item[] {
  if (scope.skipsMisfits) return [];
  throw new PathError(code, `jsonpath ${accessor} accessor can only be applied to ${expected}`);
}

function childrenOf(item: Item): Item[] {
  if (isKind(item, "object")) return partsOf(item).values;
  return isKind(item, "array") ? elementsOf(item) : [];
}

function applyStep(step: Exclude<Step, { kind: "Descendants" }>, item: Item, scope: Scope): Item[] {
  switch (step.kind) {
    case "Member": {
      if (!isKind(item, "object"))
        return misfit(scope, SqlState.sqlJsonMemberNotFound, "member", "an object");
      const value = memberOf(item, step);
      if (value !== null || scope.skipsMisfits) return value === null ? [] : [value];
      throw new PathError(SqlState.sqlJsonMemberNotFound, `JSON object does not contain key "${step.key}"`);
    }
    case "AnyMember":
      if (isKind(item, "object")) return childrenOf(item);
      return misfit(scope, SqlState.sqlJsonObjectNotFound, "wildcard member", "an object");
    case "AnyElement":
    case "Elements": {
      const isArray = kindOfItem(item) === "array";
      if (!isArray && !scope.lax) return misfit(scope, SqlState.sqlJsonArrayNotFound, "array", "an array");
      const elements = isArray ? childrenOf(item) : [item];
      return step.kind === "Elements" ? subscripted(step, elements, scope) : elements;
    }
    case "Filter": {
      const { context, lax, skipsMisfits, lastIndex } = scope;
      return test(step.predicate, { context, lax, skipsMisfits, current: item, lastIndex }) ? [item] : [];
    }
    case "Method":
      if (step.name === "size" && !scope.lax && kindOfItem(item) !== "array") {
        if (scope.skipsMisfits) return [];
        throw misapplied(SqlState.sqlJsonArrayNotFound, "size", "an array");
      }
      return [
        METHODS.get(step.name)!.apply(item, { ...scope.context, name: step.name, args: step.args }),
      ].flat();
  }
}

const badSubscript = (problem: string): PathError =>
  new PathError(SqlState.invalidSqlJsonSubscript, `jsonpath array subscript is ${problem}`);

function subscript(node: PathNode, scope: Scope): number {
  const items = itemsOf(node, scope);
  if (items.length !== 1 || !isKind(items[0], "number")) throw badSubscript("not a single numeric value");
  const index = Number(truncate(parseDecimal(items[0])).unscaled);
  if (index > INT4_MAX || index < ~INT4_MAX) throw badSubscript("out of integer range");
  return index;
}

function subscripted({ ranges }: Of<"Elements", Step>, elements: Item[], outer: Scope): Item[] {
  const scope = { ...outer, lastIndex: elements.length - 1 };
  return ranges.flatMap((range) => {
    const from = subscript(range.from, scope);
    const to = range.to ? subscript(range.to, scope) : from;
    if (!scope.skipsMisfits && (from < 0 || from > to || to >= elements.length))
      throw badSubscript("out of bounds");
    return elements.slice(Math.max(from, 0), Math.max(to + 1, 0));
  });
}

function visitDescendants(step: Of<"Descendants", Step>, item: Item, level: number, visit: Visitor): boolean {
  const isLastLevel = step.first === Infinity && level > 0 && isScalar(item as string);
  if ((level >= step.first || isLastLevel) && visit(item)) return true;
  return (
    level < step.last && childrenOf(item).some((child) => visitDescendants(step, child, level + 1, visit))
  );
}

function exists(node: PathNode, scope: Scope): boolean {
  // Strict mode must see every item, to know that none gives an error.
  if (!scope.lax) return itemsOf(node, scope).length > 0;
  if (node.kind === "Unary") return operands(node.operand, scope).some((item) => isKind(item, "number"));
  return evaluate(node, scope, () => true);
}

/** Whether any item passes. Lax mode stops at the first that does; in strict mode any unknown wins. */
function anyOf(items: Item[] | null, { lax }: Scope, passes: (item: Item) => boolean | null): boolean | null {
  if (items === null) return null;
  let result: boolean | null = false;
  for (const item of items) {
    const passed = passes(item);
    if (passed === (lax ? true : null)) return passed;
    if (passed !== false) result = passed;
  }
  return result;
}

function compare(
  operator: Of<"Comparison", Predicate>["operator"],
  left: Item,
  right: Item,
  scope: Scope,
): boolean | null {
  if (operator === "starts with")
    return isKind(left, "string") && isKind(right, "string")
      ? decodeString(left).startsWith(decodeString(right))
      : null;
  if (kindOfItem(left) !== kindOfItem(right))
    return left === "null" || right === "null" ? operator === "!=" : null;
  const order = compareItems(left, right, scope.context);
  return order === undefined
    ? null
    : COMPARISONS[operator === "==" ? "=" : operator === "!=" ? "<>" : operator].holds(order);
}

/** A path is evaluated without pausing, so a match that runs for about a second is refused instead. */
const MAX_MATCH_PAUSES = 1000;

function matches(regex: Regex, text: string): boolean {
  const task = regex.test(text);
  for (let pauses = 0; pauses < MAX_MATCH_PAUSES; pauses++) {
    const step = task.next();
    if (step.done) return step.value;
  }
  throw new SqlError(SqlState.programLimitExceeded, "like_regex takes too long to match");
}

function test(predicate: Predicate, scope: Scope): boolean | null {
  switch (predicate.kind) {
    case "Logical": {
      const decisive = predicate.operator === "||";
      const left = test(predicate.left, scope);
      if (left === decisive) return left;
      const right = test(predicate.right, scope);
      return right === !decisive ? left : right;
    }
    case "Not": {
      const result = test(predicate.operand, scope);
      return result === null ? null : !result;
    }
    case "IsUnknown":
      return test(predicate.operand, scope) === null;
    case "Exists":
      return orNull(() => exists(predicate.operand, scope));
    case "Comparison": {
      const { operator, left, right } = predicate;
      const [one, other] = [plainOperand(left, scope), plainOperand(right, scope)];
      if (one !== undefined && other !== undefined && !isKind(one, "array") && !isKind(other, "array"))
        return compare(operator, one, other, scope);
      const lefts = orNull(() => operands(left, scope));
      const rights =
        lefts && orNull(() => (operator === "starts with" ? itemsOf(right, scope) : operands(right, scope)));
      return (
        rights && anyOf(lefts, scope, (a) => anyOf(rights, scope, (b) => compare(operator, a, b, scope)))
      );
    }
    case "LikeRegex":
      return anyOf(
        orNull(() => operands(predicate.operand, scope)),
        scope,
        (item) => (isKind(item, "string") ? matches(predicate.regex, decodeString(item)) : null),
      );
  }
}

function scopeOf({ strict }: Path, context: PathContext): Scope {
  return { context, lax: !strict, skipsMisfits: !strict, current: context.document, lastIndex: 0 };
}

/** If `silent`, an error ends the list instead of being thrown. */
export function queryPath(path: Path, context: PathContext, silent = false): Item[] {
  const items: Item[] = [];
  const gather = (): boolean => evaluate(path.root, scopeOf(path, context), collector(items));
  if (silent) orNull(gather);
  else gather();
  return items;
}

export const pathExists = (path: Path, context: PathContext): boolean =>
  exists(path.root, scopeOf(path, context));
