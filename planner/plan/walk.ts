// The one place that knows where plans and expressions keep their parts.
import { unreachable } from "../../sql/core/errors.js";
import type { Column, ColumnId, Expr } from "./expr.js";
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

/** Rewrites an expression's direct operands. A subquery's plan is not one of them. */
export function mapOperands(expr: Expr, rewrite: Rewrite<Expr>): Expr {
  switch (expr.kind) {
    case "Column":
    case "Constant":
    case "Parameter":
      return expr;
    case "Call":
    case "And":
    case "Or":
    case "Coalesce":
      return { ...expr, args: expr.args.map((arg) => rewrite(arg)) };
    case "Relabel":
    case "Not":
    case "IsNull":
      return { ...expr, arg: rewrite(expr.arg) };
    case "Same":
      return { ...expr, left: rewrite(expr.left), right: rewrite(expr.right) };
    case "Case": {
      const branches = expr.branches.map(({ when, result }) => ({
        when: rewrite(when),
        result: rewrite(result),
      }));
      return { ...expr, branches, otherwise: rewrite(expr.otherwise) };
    }
    case "Let":
      return { ...expr, value: rewrite(expr.value), body: rewrite(expr.body) };
    case "MapArray":
      return { ...expr, array: rewrite(expr.array), body: rewrite(expr.body) };
    case "Quantified":
      return { ...expr, left: rewrite(expr.left), array: rewrite(expr.array) };
    case "Subquery":
      return { ...expr, value: rewrite(expr.value) };
    default:
      return unreachable(expr);
  }
}

export function mapInputs(plan: Plan, rewrite: Rewrite<Plan>): Plan {
  const branch = ({ plan: input, columns }: Branch): Branch => ({ plan: rewrite(input), columns });
  switch (plan.kind) {
    case "Scan":
    case "Values":
    case "FunctionScan":
    case "Feed":
    case "CteScan":
      return plan;
    case "Join":
      return { ...plan, left: rewrite(plan.left), right: rewrite(plan.right) };
    case "Apply":
    case "DistributedApply":
      return { ...plan, input: rewrite(plan.input), map: rewrite(plan.map) };
    case "UnionAll":
      return { ...plan, branches: plan.branches.map(branch) };
    case "SetOperation":
      return { ...plan, left: branch(plan.left), right: branch(plan.right) };
    case "With":
      return { ...plan, definition: branch(plan.definition), input: rewrite(plan.input) };
    case "RecursiveUnion":
      return { ...plan, start: branch(plan.start), step: branch(plan.step) };
    default:
      return { ...plan, input: rewrite(plan.input) };
  }
}

/** Rewrites the expressions that this operator itself evaluates. */
export function mapExpressions(plan: Plan, rewrite: Rewrite<Expr>): Plan {
  const list = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => rewrite(expr));
  const optional = (expr: Expr | undefined): Expr | undefined => expr && rewrite(expr);
  const keyFilter = (filter: KeyFilter | undefined): KeyFilter | undefined =>
    filter && { ...filter, operands: list(filter.operands) };
  const bound = (edge: FrameBound): FrameBound =>
    "value" in edge ? { ...edge, value: rewrite(edge.value) } : edge;
  switch (plan.kind) {
    case "Scan":
      return { ...plan, keyFilter: keyFilter(plan.keyFilter), filter: optional(plan.filter) };
    case "DistributedUnion":
      return { ...plan, keyFilter: keyFilter(plan.keyFilter) };
    case "Values":
      return { ...plan, rows: plan.rows.map(list) };
    case "FunctionScan":
      return { ...plan, calls: plan.calls.map((call) => ({ ...call, args: list(call.args) })) };
    case "Filter":
      return { ...plan, predicate: rewrite(plan.predicate) };
    case "Project":
      return {
        ...plan,
        assignments: plan.assignments.map(({ column, value }) => ({ column, value: rewrite(value) })),
      };
    case "Join": {
      const keys = plan.keys.map((key) => ({ ...key, left: rewrite(key.left), right: rewrite(key.right) }));
      return { ...plan, keys, condition: optional(plan.condition) };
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
      return { ...plan, aggregates };
    }
    case "Window": {
      const calls = plan.calls.map((call) => ({
        ...call,
        args: list(call.args),
        filter: optional(call.filter),
        frame: { ...call.frame, start: bound(call.frame.start), end: bound(call.frame.end) },
      }));
      return { ...plan, calls };
    }
    case "Top":
      return { ...plan, count: rewrite(plan.count) };
    case "Limit":
      return { ...plan, count: optional(plan.count), offset: optional(plan.offset) };
    default:
      return plan;
  }
}

function collect<Whole, Part>(whole: Whole, map: (whole: Whole, rewrite: Rewrite<Part>) => Whole): Part[] {
  const parts: Part[] = [];
  map(whole, (part) => {
    parts.push(part);
    return part;
  });
  return parts;
}

export const operandsOf = (expr: Expr): Expr[] => collect<Expr, Expr>(expr, mapOperands);
export const inputsOf = (plan: Plan): Plan[] => collect<Plan, Plan>(plan, mapInputs);
export const expressionsOf = (plan: Plan): Expr[] => collect<Plan, Expr>(plan, mapExpressions);

/** The union that a DistributedApply would call for `map`: the first that its chain of inputs leads to. */
export function unionOfMap(map: Plan): DistributedUnion | undefined {
  if (map.kind === "DistributedUnion") return map;
  return "input" in map && map.kind !== "With" ? unionOfMap(map.input) : undefined;
}

/** Each join of a long chain would otherwise list the columns of all those below it again. */
const columnsOfJoins = new WeakMap<Plan, readonly Column[]>();

function joinColumns(
  join: Plan & { readonly type: JoinType; readonly mark?: Column },
  left: Plan,
  right: Plan,
): readonly Column[] {
  const { type, mark } = join;
  if (type === "semi" || type === "anti") return outputColumns(left);
  if (!columnsOfJoins.has(join))
    columnsOfJoins.set(join, outputColumns(left).concat(type === "mark" ? mark! : outputColumns(right)));
  return columnsOfJoins.get(join)!;
}

export function outputColumns(plan: Plan): readonly Column[] {
  switch (plan.kind) {
    case "Scan":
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
  if (expr.kind === "Column") return new Set([expr.id]);
  const free = new Set(operandsOf(expr).flatMap((operand) => [...freeColumns(operand)]));
  if (expr.kind === "Let") free.delete(expr.column.id);
  if (expr.kind === "MapArray") free.delete(expr.element.id);
  if (expr.kind === "Subquery") {
    for (const { id } of outputColumns(expr.plan)) free.delete(id);
    for (const id of outerReferences(expr.plan)) free.add(id);
  }
  return free;
}

const outerReferenceCache = new WeakMap<Plan, ReadonlySet<ColumnId>>();

/** The columns that a plan uses and that something above it must bind. */
export function outerReferences(plan: Plan): ReadonlySet<ColumnId> {
  const cached = outerReferenceCache.get(plan);
  if (cached) return cached;
  const inputs = inputsOf(plan);
  const free = new Set([
    ...expressionsOf(plan).flatMap((expr) => [...freeColumns(expr)]),
    ...inputs.flatMap((input) => [...outerReferences(input)]),
  ]);
  for (const source of [plan, ...inputs]) {
    if (source === plan && plan.kind !== "Scan") continue;
    for (const { id } of outputColumns(source)) free.delete(id);
  }
  outerReferenceCache.set(plan, free);
  return free;
}
