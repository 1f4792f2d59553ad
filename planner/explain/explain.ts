// EXPLAIN: a plan as indented text, one operator a line, or as JSON in the frame that PostgreSQL's has.
import { rewriteChildren } from "../expressions/traverse.js";
import type { ColumnId, Subquery } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import { inputsOf, outputColumns } from "../plan/walk.js";
import { computedAssignments, describeOperator, type Description } from "./describe-operator.js";
import { ExpressionFormatter } from "./format-expression.js";

export interface ExplainOptions {
  readonly format?: "text" | "json";
  /** Also shows each operator's columns, and the Projects that only pass columns on. */
  readonly verbose?: boolean;
  /** Shows estimated rows. Defaults to true. */
  readonly costs?: boolean;
  /** Shows the `time` counter, which is in milliseconds. Defaults to true. */
  readonly timing?: boolean;
  /** These are printed after the plan, if given. */
  readonly planningTimeMs?: number;
  readonly executionTimeMs?: number;
}

type Counters = Readonly<Record<string, number>>;
type CountersOf = (plan: Plan) => Counters | undefined;

interface Line extends Description {
  readonly estimate?: number;
  readonly counters: readonly (readonly [label: string, count: number])[];
  readonly children: readonly Line[];
}

/** `alias.name` for each column whose name another table's column has too. */
function qualifiedNamesIn(root: Plan): Map<ColumnId, string> {
  const columns: { id: ColumnId; name: string; alias: string }[] = [];
  function collect(plan: Plan): Plan {
    if (plan.kind === "Scan") {
      const sought = (plan.keyFilter?.names ?? []).map((name) => ({ id: NaN, name }));
      for (const { id, name } of [...plan.columns.map(({ column }) => column), ...sought])
        columns.push({ id, name, alias: plan.alias });
    }
    return rewriteChildren(plan, collect);
  }
  collect(root);
  const lastAlias = new Map(columns.map(({ name, alias }) => [name, alias]));
  const shared = new Set(
    columns.filter(({ name, alias }) => lastAlias.get(name) !== alias).map(({ name }) => name),
  );
  return new Map(
    columns.filter(({ name }) => shared.has(name)).map(({ id, name, alias }) => [id, `${alias}.${name}`]),
  );
}

class Explainer {
  readonly #subqueryNumbers = new Map<Subquery, number>();

  constructor(
    readonly options: ExplainOptions,
    readonly qualifiedNames: ReadonlyMap<ColumnId, string>,
    readonly countersOf?: CountersOf,
  ) {}

  line(plan: Plan): Line {
    const { verbose, costs = true, timing = true } = this.options;
    if (plan.kind === "Project" && !verbose && computedAssignments(plan.assignments).length === 0)
      return this.line(plan.input);
    const subqueries = new Set<Subquery>();
    const formatter = new ExpressionFormatter((subquery) => {
      subqueries.add(subquery);
      return `Subquery ${this.#numberOf(subquery)}`;
    }, this.qualifiedNames);
    const description = describeOperator(plan, formatter);
    const columns = verbose ? formatter.columns(outputColumns(plan)) : undefined;
    return {
      ...description,
      details: { ...description.details, columns },
      estimate: costs && plan.estimatedRows !== undefined ? Math.ceil(plan.estimatedRows) : undefined,
      counters: Object.entries(this.countersOf?.(plan) ?? {}).filter(([label]) => timing || label !== "time"),
      children: [
        ...inputsOf(plan).map((input) => this.line(input)),
        ...[...subqueries].map((subquery) => this.#subqueryLine(subquery)),
      ],
    };
  }

  #numberOf(subquery: Subquery): number {
    if (!this.#subqueryNumbers.has(subquery))
      this.#subqueryNumbers.set(subquery, this.#subqueryNumbers.size + 1);
    return this.#subqueryNumbers.get(subquery)!;
  }

  #subqueryLine(subquery: Subquery): Line {
    const subject = String(this.#numberOf(subquery));
    return { operator: "Subquery", subject, counters: [], children: [this.line(subquery.plan)] };
  }
}

const detailsOf = ({ details = {} }: Line): [string, string][] =>
  Object.entries(details).filter((entry): entry is [string, string] => !!entry[1]);

const milliseconds = (time: number): string => time.toFixed(3);

function toText(line: Line, depth: number): string[] {
  const counts = line.counters.map(([label, count]) =>
    label === "time" ? `time=${milliseconds(count)}ms` : `${label}=${count}`,
  );
  if (line.estimate !== undefined) counts.unshift(`estimate=${line.estimate}`);
  const parts = [
    line.subject ? `${line.operator} ${line.subject}` : line.operator,
    ...detailsOf(line).map(([label, text]) => `${label}: ${text}`),
    ...(counts.length > 0 ? [`(${counts.join(" ")})`] : []),
  ];
  return [
    "  ".repeat(depth) + parts.join("  "),
    ...line.children.flatMap((child) => toText(child, depth + 1)),
  ];
}

function toJson(line: Line): object {
  return {
    "Node Type": line.operator,
    Subject: line.subject,
    ...Object.fromEntries(
      detailsOf(line).map(([label, text]) => [label[0].toUpperCase() + label.slice(1), text]),
    ),
    "Plan Rows": line.estimate,
    ...Object.fromEntries(line.counters),
    Plans: line.children.length > 0 ? line.children.map(toJson) : undefined,
  };
}

/** The rows of EXPLAIN's result: a line each for text, and a single one for JSON. */
export function explain(query: Query, options: ExplainOptions = {}, countersOf?: CountersOf): string[] {
  const root = new Explainer(options, qualifiedNamesIn(query.plan), countersOf).line(query.plan);
  const times = { "Planning Time": options.planningTimeMs, "Execution Time": options.executionTimeMs };
  if (options.format === "json") return [JSON.stringify([{ Plan: toJson(root), ...times }], null, 2)];
  const summary = Object.entries(times).flatMap(([label, time]) =>
    time === undefined ? [] : [`${label}: ${milliseconds(time)} ms`],
  );
  return [...toText(root, 0), ...summary];
}
