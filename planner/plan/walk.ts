// The one place that knows where plans and expressions keep their parts.
import { unreachable } from "../../sql/core/errors.js";
import type { Column, ColumnId, Expr } from "./expr.js";
import { memoized } from "./memo.js";
import { modifyInputColumns } from "./modify.js";
import {
  mergesStates,
  type Branch,
  type DistributedUnion,
  type FrameBound,
  type JoinType,
  type KeyFilter,
  type Plan,
} from "./plan.js";

type Rewrite<T> = (node: T) => T;

/** Gives a node its rewritten parts, after all of them have been rewritten. A walk that changes nothing need not copy. */
type Amend = <Node extends Plan | Expr>(node: Node, changes: Partial<Node>) => Node;
export type Mapper<Whole, Part> = (whole: Whole, rewrite: Rewrite<Part>, amend: Amend) => Whole;

export const copyWith: Amend = (node, changes) => ({ ...node, ...changes });
const unchanged: Amend = (node) => node;

/** Rewrites an expression's direct operands. A subquery's plan is not one of them. */
export function mapOperands(expr: Expr, rewrite: Rewrite<Expr>, amend = copyWith): Expr {
  switch (expr.kind) {
    case "Column":
    case "Constant":
    case "Parameter":
      return expr;
    case "Call":
    case "And":
    case "Or":
    case "Coalesce":
      return amend(expr, { args: expr.args.map((arg) => rewrite(arg)) });
    case "Relabel":
    case "Not":
    case "IsNull":
      return amend(expr, { arg: rewrite(expr.arg) });
    case "Same":
      return amend(expr, { left: rewrite(expr.left), right: rewrite(expr.right) });
    case "Case": {
      const branches = expr.branches.map(({ when, result }) => ({
        when: rewrite(when),
        result: rewrite(result),
      }));
      return amend(expr, { branches, otherwise: rewrite(expr.otherwise) });
    }
    case "Let":
      return amend(expr, { value: rewrite(expr.value), body: rewrite(expr.body) });
    case "MapArray":
      return amend(expr, { array: rewrite(expr.array), body: rewrite(expr.body) });
    case "Quantified":
      return amend(expr, { left: rewrite(expr.left), array: rewrite(expr.array) });
    case "Subquery":
      return amend(expr, { value: rewrite(expr.value) });
    default:
      return unreachable(expr);
  }
}

export function mapInputs(plan: Plan, rewrite: Rewrite<Plan>, amend = copyWith): Plan {
  const branch = ({ plan: input, columns }: Branch): Branch => ({ plan: rewrite(input), columns });
  switch (plan.kind) {
    case "Scan":
    case "Values":
    case "FunctionScan":
    case "ExternalScan":
    case "Feed":
    case "CteScan":
      return plan;
    case "Join":
      return amend(plan, { left: rewrite(plan.left), right: rewrite(plan.right) });
    case "Apply":
    case "DistributedApply":
      return amend(plan, { input: rewrite(plan.input), map: rewrite(plan.map) });
    case "UnionAll":
      return amend(plan, { branches: plan.branches.map(branch) });
    case "SetOperation":
      return amend(plan, { left: branch(plan.left), right: branch(plan.right) });
    case "With":
      return amend(plan, { definition: branch(plan.definition), input: rewrite(plan.input) });
    case "RecursiveUnion":
      return amend(plan, { start: branch(plan.start), step: branch(plan.step) });
    default:
      return amend(plan, { input: rewrite(plan.input) });
  }
}

/** Rewrites the expressions that this operator itself evaluates. */
export function mapExpressions(plan: Plan, rewrite: Rewrite<Expr>, amend = copyWith): Plan {
  const list = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => rewrite(expr));
  const optional = (expr: Expr | undefined): Expr | undefined => expr && rewrite(expr);
  const keyFilter = (filter: KeyFilter | undefined): KeyFilter | undefined =>
    filter && { ...filter, operands: list(filter.operands) };
  const bound = (edge: FrameBound): FrameBound =>
    "value" in edge ? { ...edge, value: rewrite(edge.value) } : edge;
  switch (plan.kind) {
    case "Scan":
      return amend(plan, { keyFilter: keyFilter(plan.keyFilter), filter: optional(plan.filter) });
    case "DistributedUnion":
      return amend(plan, { keyFilter: keyFilter(plan.keyFilter) });
    case "Values":
      return amend(plan, { rows: plan.rows.map(list) });
    case "FunctionScan":
      return amend(plan, { calls: plan.calls.map((call) => ({ ...call, args: list(call.args) })) });
    case "ExternalScan":
      return amend(plan, { path: rewrite(plan.path) });
    case "Filter":
      return amend(plan, { predicate: rewrite(plan.predicate) });
    case "Project":
      return amend(plan, {
        assignments: plan.assignments.map(({ column, value }) => ({ column, value: rewrite(value) })),
      });
    case "Join": {
      const keys = plan.keys.map((key) => ({ ...key, left: rewrite(key.left), right: rewrite(key.right) }));
      return amend(plan, { keys, condition: optional(plan.condition) });
    }
    case "Aggregate": {
      const aggregates = plan.aggregates.map((call) =>
        mergesStates(plan, call)
          ? call
          : {
              ...call,
              args: list(call.args),
              directArgs: call.directArgs && list(call.directArgs),
              filter: optional(call.filter),
            },
      );
      return amend(plan, { aggregates });
    }
    case "Window": {
      const calls = plan.calls.map((call) => ({
        ...call,
        args: list(call.args),
        filter: optional(call.filter),
        frame: { ...call.frame, start: bound(call.frame.start), end: bound(call.frame.end) },
      }));
      return amend(plan, { calls });
    }
    case "Top":
      return amend(plan, { count: rewrite(plan.count) });
    case "Limit":
      return amend(plan, { count: optional(plan.count), offset: optional(plan.offset) });
    default:
      return plan;
  }
}

function collect<Whole, Part>(whole: Whole, map: Mapper<Whole, Part>): Part[] {
  const parts: Part[] = [];
  map(
    whole,
    (part) => {
      parts.push(part);
      return part;
    },
    unchanged,
  );
  return parts;
}

const NO_OPERANDS: readonly Expr[] = [];

export function operandsOf(expr: Expr): readonly Expr[] {
  const { kind } = expr;
  if (kind === "Column" || kind === "Constant" || kind === "Parameter") return NO_OPERANDS;
  return kind === "Call" ? expr.args : collect<Expr, Expr>(expr, mapOperands);
}

export const inputsOf = (plan: Plan): Plan[] => collect<Plan, Plan>(plan, mapInputs);
export const expressionsOf = (plan: Plan): Expr[] => collect<Plan, Expr>(plan, mapExpressions);

/** The union that a DistributedApply would call for `map`: the first that its chain of inputs leads to. */
export function unionOfMap(map: Plan): DistributedUnion | undefined {
  if (map.kind === "DistributedUnion") return map;
  return "input" in map && map.kind !== "With" ? unionOfMap(map.input) : undefined;
}

/** Each join of a long chain would otherwise list the columns of all those below it again. */
const joinColumns = memoized(
  (
    { type, mark }: { readonly type: JoinType; readonly mark?: Column },
    left: Plan,
    right: Plan,
  ): readonly Column[] => {
    if (type === "semi" || type === "anti") return outputColumns(left);
    return outputColumns(left).concat(type === "mark" ? mark! : outputColumns(right));
  },
);

export function outputColumns(plan: Plan): readonly Column[] {
  switch (plan.kind) {
    case "Scan":
    case "ExternalScan":
      return plan.columns.map(({ column }) => column);
    case "FunctionScan":
      return [...plan.calls.flatMap((call) => call.columns), ...(plan.ordinality ? [plan.ordinality] : [])];
    case "Project":
      return plan.assignments.map(({ column }) => column);
    case "Join":
      return joinColumns(plan, plan.left, plan.right);
    case "Apply":
    case "DistributedApply":
      return joinColumns(plan, plan.input, plan.map);
    case "Aggregate":
      return [...plan.groupBy, ...plan.aggregates.map(({ column }) => column)];
    case "Window":
      return [...outputColumns(plan.input), ...plan.calls.map(({ column }) => column)];
    default:
      return "columns" in plan ? plan.columns : outputColumns(plan.input);
  }
}

/** The input columns that an operator names outside its expressions. */
export function namedColumns(plan: Plan): readonly ColumnId[] {
  const ids = (columns: readonly Column[]): ColumnId[] => columns.map(({ id }) => id);
  const keyIds = (keys: readonly { column: Column }[]): ColumnId[] => keys.map(({ column }) => column.id);
  switch (plan.kind) {
    case "Aggregate": {
      const states = keyIds(plan.aggregates.filter((call) => mergesStates(plan, call)));
      return [
        ...ids(plan.groupBy),
        ...states,
        ...plan.aggregates.flatMap((call) => keyIds(call.orderBy ?? [])),
      ];
    }
    case "Window":
      return [...ids(plan.partitionBy), ...keyIds(plan.orderBy)];
    case "Sort":
    case "Top":
      return keyIds(plan.keys);
    case "Limit":
      return ids(plan.ties ?? []);
    case "Distinct":
      return ids(plan.on);
    case "UnionAll":
      return plan.branches.flatMap((branch) => branch.columns);
    case "SetOperation":
      return [...plan.left.columns, ...plan.right.columns];
    case "With":
      return plan.definition.columns;
    case "RecursiveUnion":
      return [...plan.start.columns, ...plan.step.columns];
    case "LockRows":
      return ids(plan.key);
    case "Modify":
      return ids(modifyInputColumns(plan));
    default:
      return [];
  }
}

/** The columns that an expression needs from outside itself, those of its subqueries included. */
export function freeColumns(expr: Expr): Set<ColumnId> {
  const free = new Set<ColumnId>();
  addFreeColumns(free, expr);
  return free;
}

function addFreeColumns(all: Set<ColumnId>, expr: Expr): void {
  if (expr.kind === "Column") all.add(expr.id);
  const bindsColumns = expr.kind === "Let" || expr.kind === "MapArray" || expr.kind === "Subquery";
  const free = bindsColumns ? new Set<ColumnId>() : all;
  for (const operand of operandsOf(expr)) addFreeColumns(free, operand);
  if (!bindsColumns) return;
  if (expr.kind === "Let") free.delete(expr.column.id);
  else if (expr.kind === "MapArray") free.delete(expr.element.id);
  else {
    for (const { id } of outputColumns(expr.plan)) free.delete(id);
    for (const id of outerReferences(expr.plan)) free.add(id);
  }
  for (const id of free) all.add(id);
}

/** The columns that a plan uses and that something above it must bind. */
export const outerReferences = memoized((plan: Plan): ReadonlySet<ColumnId> => {
  const inputs = inputsOf(plan);
  const free = new Set<ColumnId>();
  for (const expr of expressionsOf(plan)) addFreeColumns(free, expr);
  for (const input of inputs) for (const id of outerReferences(input)) free.add(id);
  if (free.size === 0) return free;
  for (const source of plan.kind === "Scan" ? [plan] : inputs)
    for (const { id } of outputColumns(source)) free.delete(id);
  return free;
});
