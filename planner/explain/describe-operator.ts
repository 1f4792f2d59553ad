// What EXPLAIN says of one operator, in the words of the Spanner paper.
import { unreachable } from "../../sql/core/errors.js";
import { fixedSum } from "../../sql/types/fixed.js";
import { describeModify } from "../plan/modify.js";
import type { AggregateCall, Apply, Assignment, Join, KeyOrder, Plan, SortKey } from "../plan/plan.js";
import type { ExpressionFormatter } from "./format-expression.js";

export interface Description {
  readonly operator: string;
  /** What follows the name directly: a table, a count. */
  readonly subject?: string;
  /** By label. Empty ones are not printed. */
  readonly details?: Readonly<Record<string, string | undefined>>;
}

const APPLY_NAMES: Readonly<Record<Apply["type"], string>> = {
  inner: "CrossApply",
  left: "OuterApply",
  semi: "SemiApply",
  anti: "AntiApply",
  single: "SingleApply",
  mark: "MarkApply",
};

/** The assignments that do more than pass a column on. */
export const computedAssignments = (assignments: readonly Assignment[]): Assignment[] =>
  assignments.filter(({ value }) => value.kind !== "Column");

function sortKeys(keys: readonly SortKey[], formatter: ExpressionFormatter): string {
  const format = ({ column, descending, nullsFirst }: SortKey): string => {
    const nulls = nullsFirst ? " NULLS FIRST" : " NULLS LAST";
    return formatter.column(column) + (descending ? " DESC" : "") + (nullsFirst === descending ? "" : nulls);
  };
  return keys.map(format).join(", ");
}

const keyOrder = (order: KeyOrder): string | undefined => (order === "any" ? undefined : order);

function aggregateCall(call: AggregateCall, formatter: ExpressionFormatter): string {
  const args = formatter.list([...(call.directArgs ?? []), ...call.args]) || "*";
  const order = call.orderBy?.length ? ` ORDER BY ${sortKeys(call.orderBy, formatter)}` : "";
  const filter = call.filter ? ` FILTER (WHERE ${formatter.format(call.filter)})` : "";
  return `${call.fn === fixedSum ? "sum" : call.fn.name}(${call.distinct ? "DISTINCT " : ""}${args}${order})${filter}`;
}

function describeJoin(join: Join, formatter: ExpressionFormatter): Description {
  const keys = join.keys.map(
    ({ left, right, nullsMatch }) =>
      `${formatter.format(left)} ${nullsMatch ? "IS NOT DISTINCT FROM" : "="} ${formatter.format(right)}`,
  );
  return {
    operator: keys.length > 0 ? "HashJoin" : "LoopJoin",
    subject: join.type,
    details: {
      keys: keys.join(" AND "),
      condition: join.condition && formatter.format(join.condition),
      build: join.build,
    },
  };
}

export function describeOperator(plan: Plan, formatter: ExpressionFormatter): Description {
  const operator = plan.kind;
  switch (plan.kind) {
    case "Scan":
      return {
        operator,
        subject: plan.index.name,
        details: {
          as: plan.alias === plan.index.name ? undefined : plan.alias,
          seek: plan.keyFilter && formatter.keyFilter(plan.keyFilter),
          filter: plan.filter && formatter.format(plan.filter),
          order: keyOrder(plan.order),
        },
      };
    case "DistributedUnion":
      return {
        operator,
        subject: plan.name,
        details: {
          shards: plan.hashPartitions
            ? "a hash partition per group"
            : plan.keyFilter && formatter.keyFilter(plan.keyFilter),
          order: keyOrder(plan.order),
        },
      };
    case "Values": {
      const rows = plan.rows.map((row) => `(${formatter.list(row)})`);
      return { operator, subject: rows.length === 1 ? rows[0] : `${rows.length} rows` };
    }
    case "FunctionScan":
      return {
        operator,
        subject: plan.calls.map(({ fn, args }) => `${fn.name}(${formatter.list(args)})`).join(", "),
      };
    case "ExternalScan":
      return {
        operator,
        subject: plan.name,
        details: {
          file: formatter.format(plan.path),
          reads: plan.columns.map(({ column }) => column.name).join(", ") || "none",
        },
      };
    case "Filter":
      return { operator, subject: formatter.format(plan.predicate) };
    case "Project":
      return {
        operator,
        subject: formatter.list(computedAssignments(plan.assignments).map(({ value }) => value)),
      };
    case "Join":
      return describeJoin(plan, formatter);
    case "Apply":
      return { operator: APPLY_NAMES[plan.type] };
    case "DistributedApply":
      return { operator, subject: plan.type };
    case "Aggregate":
      return {
        operator: plan.groupBy.length > 0 ? "GroupBy" : "Aggregate",
        subject:
          [plan.phase === "complete" ? "" : plan.phase, plan.streams ? "streaming" : ""].join(" ").trim() ||
          undefined,
        details: {
          by: formatter.columns(plan.groupBy),
          compute: plan.aggregates.map((call) => aggregateCall(call, formatter)).join(", "),
        },
      };
    case "Window":
      return {
        operator,
        subject: plan.calls.map(({ fn, args }) => `${fn.name}(${formatter.list(args)})`).join(", "),
        details: { partition: formatter.columns(plan.partitionBy), by: sortKeys(plan.orderBy, formatter) },
      };
    case "Sort":
      return { operator, details: { by: sortKeys(plan.keys, formatter) } };
    case "Top":
      return {
        operator,
        subject: formatter.format(plan.count),
        details: { by: sortKeys(plan.keys, formatter) },
      };
    case "Limit":
      return {
        operator,
        subject: plan.count && formatter.format(plan.count),
        details: {
          offset: plan.offset && formatter.format(plan.offset),
          ties: formatter.columns(plan.ties ?? []),
        },
      };
    case "Distinct":
      return { operator, details: { on: formatter.columns(plan.on) } };
    case "SetOperation":
      return {
        operator: plan.operation === "except" ? "Except" : "Intersect",
        subject: plan.all ? "all" : undefined,
      };
    case "With":
    case "CteScan":
      return { operator, subject: plan.name };
    case "LockRows":
      return { operator, subject: plan.index.name, details: { mode: plan.mode } };
    case "Modify":
      return { operator: describeModify(plan) };
    case "Broadcast":
    case "Feed":
    case "UnionAll":
    case "RecursiveUnion":
      return { operator };
    default:
      return unreachable(plan);
  }
}
