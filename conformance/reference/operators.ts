// The rows of a resolved plan, by the definition of each operator: whole relations, and nested loops.
import type { Column } from "../../planner/plan/expr.js";
import type { Branch, FunctionScan, Plan } from "../../planner/plan/plan.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Row, Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { aggregated } from "./aggregates.js";
import type { Evaluation } from "./evaluation.js";
import { finish, holds, valueOf } from "./expressions.js";
import { applied, joined } from "./joins.js";
import { modified } from "./modify.js";
import {
  areAllIdentical,
  groupEqual,
  idsOf,
  isSameRow,
  sorted,
  typesOf,
  valuesOf,
  type Bindings,
  type Relation,
} from "./relation.js";
import { windowed } from "./windows.js";

type Operator<Kind> = Extract<Plan, { kind: Kind }>;

export function relationOf(plan: Plan, outer: Bindings, evaluation: Evaluation): Relation {
  const relation = evaluateOperator(plan, outer, evaluation);
  evaluation.step(relation.rows.length + 1);
  return relation;
}

function evaluateOperator(plan: Plan, outer: Bindings, evaluation: Evaluation): Relation {
  const run = (input: Plan): Relation => relationOf(input, outer, evaluation);
  const rowsOf = (branch: Branch): Row[] => valuesOf(run(branch.plan), branch.columns);
  switch (plan.kind) {
    case "Scan": {
      const stored = evaluation.tables.get(plan.table)!;
      const rows = stored.map((row) => plan.columns.map(({ position }) => row[position]));
      return { columns: plan.columns.map(({ column }) => column), rows };
    }
    case "Values": {
      const rows = plan.rows.map((row) => row.map((expr) => valueOf(expr, outer, evaluation)));
      return { columns: plan.columns, rows };
    }
    case "FunctionScan":
      return functionRows(plan, outer, evaluation);
    case "Filter": {
      const { columns, rows } = run(plan.input);
      return {
        columns,
        rows: rows.filter((row) => holds(plan.predicate, outer.with(columns, row), evaluation)),
      };
    }
    case "Project": {
      const input = run(plan.input);
      const rows = input.rows.map((row) => {
        const bindings = outer.with(input.columns, row);
        return plan.assignments.map(({ value }) => valueOf(value, bindings, evaluation));
      });
      return { columns: plan.assignments.map(({ column }) => column), rows, ranks: input.ranks };
    }
    case "Join":
      return joined(plan, run(plan.left), run(plan.right), outer, evaluation);
    case "Apply":
      return applied(plan, run(plan.input), outer, evaluation);
    case "Aggregate":
      return aggregated(plan, run(plan.input), outer, evaluation);
    case "Window":
      return windowed(plan, run(plan.input), outer, evaluation);
    case "Sort":
      return sorted(run(plan.input), plan.keys);
    case "Limit":
      return limited(plan, run(plan.input), outer, evaluation);
    case "Distinct": {
      const input = run(plan.input);
      // DISTINCT ON follows its query's own ORDER BY. A plain DISTINCT owes nothing to a subquery's.
      return distinct(
        plan.input.kind === "Sort" ? input : { ...input, ranks: undefined },
        plan.on,
        evaluation,
      );
    }
    case "UnionAll":
      return { columns: plan.columns, rows: plan.branches.flatMap(rowsOf) };
    case "SetOperation":
      return {
        columns: plan.columns,
        rows: setOperation(plan, rowsOf(plan.left), rowsOf(plan.right), evaluation),
      };
    case "With":
      evaluation.commonTables.set(plan.id, rowsOf(plan.definition));
      return run(plan.input);
    case "CteScan":
      return { columns: plan.columns, rows: evaluation.commonTables.get(plan.id)! };
    case "RecursiveUnion":
      return { columns: plan.columns, rows: recurse(plan, rowsOf, evaluation) };
    case "LockRows":
      return run(plan.input);
    case "Modify":
      return modified(plan, run(plan.input), evaluation);
    default:
      throw new Error(`the resolver does not give ${plan.kind}`);
  }
}

function functionRows(
  { calls, ordinality }: FunctionScan,
  outer: Bindings,
  evaluation: Evaluation,
): Relation {
  const results = calls.map((call): Row[] => {
    const { fn, args, columns } = call;
    if (fn.needsSession) throw unsupported(`${fn.name} in the reference engine`);
    const values = args.map((arg) => valueOf(arg, outer, evaluation));
    if (fn.strict && values.includes(null)) return [];
    const { run } = evaluation.implementation(call, fn, args, fn.columns ? fn.returns : columns[0].type);
    const given = run.apply(evaluation.environment, values);
    return Array.from(fn.waits ? finish(given as Task<Iterable<Value>>) : given, (item) => {
      evaluation.step();
      return fn.columns ? (item as Row) : [item];
    });
  });
  const rows = Array.from({ length: Math.max(...results.map(({ length }) => length)) }, (_, index) => [
    ...calls.flatMap(({ columns }, at) => results[at].at(index) ?? columns.map(() => null)),
    ...(ordinality ? [index + 1] : []),
  ]);
  return { columns: [...calls.flatMap(({ columns }) => columns), ...(ordinality ? [ordinality] : [])], rows };
}

function limited(
  plan: Operator<"Limit">,
  input: Relation,
  outer: Bindings,
  evaluation: Evaluation,
): Relation {
  const { columns, rows, ranks } = input;
  const [offset, count] = [plan.offset, plan.count].map((expr) =>
    expr ? valueOf(expr, outer, evaluation) : null,
  );
  const start = Number(offset ?? 0);
  let end = start + Number(count ?? Infinity);
  if (start < 0)
    throw new SqlError(SqlState.invalidRowCountInResultOffsetClause, "OFFSET must not be negative");
  if (end < start) throw new SqlError(SqlState.invalidRowCountInLimitClause, "LIMIT must not be negative");
  if (end === start) return { columns, rows: [] };

  const cutsTie = (cut: number): boolean => cut > 0 && cut < rows.length && ranks?.[cut - 1] === ranks?.[cut];
  if (plan.ties) {
    const keys = valuesOf(input, idsOf(plan.ties));
    while (end < rows.length && isSameRow(typesOf(plan.ties), keys[end - 1], keys[end])) end++;
  }
  for (const cut of [start, end].filter(cutsTie)) {
    const tied = rows.filter((_, index) => ranks?.[index] === ranks?.[cut]);
    if (!areAllIdentical(tied)) evaluation.noteAmbiguity("LIMIT without enough ORDER BY");
  }
  return { columns, rows: rows.slice(start, end), ranks: ranks?.slice(start, end) };
}

function distinct(input: Relation, on: readonly Column[], evaluation: Evaluation): Relation {
  const { columns, rows, ranks } = input;
  const others = valuesOf(input, idsOf(columns.filter(({ id }) => !on.some((key) => key.id === id))));
  const firsts = groupEqual(typesOf(on), valuesOf(input, idsOf(on))).map((group) => {
    const candidates = group.filter((index) => ranks?.[index] === ranks?.[group[0]]);
    evaluation.noteChoiceAmong(candidates.map((index) => rows[index]));
    if (!areAllIdentical(candidates.map((index) => others[index])))
      evaluation.noteAmbiguity("DISTINCT ON without enough ORDER BY");
    return group[0];
  });
  return {
    columns,
    rows: firsts.map((index) => rows[index]),
    ranks: ranks && firsts.map((index) => ranks[index]),
  };
}

function setOperation(
  plan: Operator<"SetOperation">,
  left: Row[],
  right: Row[],
  evaluation: Evaluation,
): Row[] {
  const both = [...left, ...right];
  return groupEqual(typesOf(plan.columns), both).flatMap((group) => {
    evaluation.noteChoiceAmong(group.map((index) => both[index]));
    const onLeft = group.filter((index) => index < left.length).length;
    const [lefts, rights] = [onLeft, group.length - onLeft].map((count) =>
      plan.all ? count : Math.min(count, 1),
    );
    const copies = plan.operation === "intersect" ? Math.min(lefts, rights) : Math.max(lefts - rights, 0);
    return group.slice(0, copies).map((index) => both[index]);
  });
}

function recurse(
  plan: Operator<"RecursiveUnion">,
  rowsOf: (branch: Branch) => Row[],
  evaluation: Evaluation,
): Row[] {
  const result: Row[] = [];
  function unseen(rows: Row[]): Row[] {
    const both = [...result, ...rows];
    evaluation.step(both.length);
    return groupEqual(typesOf(plan.columns), both).flatMap((group) => {
      evaluation.noteChoiceAmong(group.map((index) => both[index]));
      return group[0] < result.length ? [] : [both[group[0]]];
    });
  }
  for (let branch = plan.start; ; branch = plan.step) {
    const round = plan.distinct ? unseen(rowsOf(branch)) : rowsOf(branch);
    if (round.length === 0) return result;
    result.push(...round);
    evaluation.commonTables.set(plan.id, round);
  }
}
