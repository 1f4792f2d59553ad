// The paper's location hint: which key a statement goes to first, in terms of its parameters.
//
// Invariant: it is only advice. Any root gives the same answer, so a cast is looked through and not modelled.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { findCast } from "../../sql/core/cast.js";
import { fixedBounds } from "../../sql/functions/for-planner.js";
import { fixedRescale, numericToFixed } from "../../sql/types/fixed.js";
import { applyModifier } from "../../sql/types/modifier.js";
import {
  columnRef,
  type Call,
  type ColumnId,
  type Constant,
  type Expr,
  type Parameter,
} from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { pinnedOperands } from "./sharding-filter.js";

export interface Location {
  readonly index: IndexLayout;
  /** The values of the first columns of its sharding key, at least one. */
  readonly key: readonly (Parameter | Constant)[];
}

type Definitions = ReadonlyMap<ColumnId, Expr>;

/** Of several rows, the first stands for all. */
function definitionsIn(operators: readonly Plan[]): Definitions {
  const definitions = new Map<ColumnId, Expr>();
  for (const plan of operators) {
    if (plan.kind === "Values" && plan.rows.length > 0)
      plan.columns.forEach(({ id }, position) => definitions.set(id, plan.rows[0][position]));
    if (plan.kind !== "Project") continue;
    for (const { column, value } of plan.assignments)
      if (value.kind !== "Column" || value.id !== column.id) definitions.set(column.id, value);
  }
  return definitions;
}

function isCast({ fn, args, type }: Call): boolean {
  if ([applyModifier, numericToFixed, fixedRescale, fixedBounds.exact].includes(fn)) return true;
  return args.length === 1 && findCast(args[0].type, type)?.fn === fn;
}

function sourceOf(expr: Expr | undefined, definitions: Definitions): Parameter | Constant | undefined {
  if (expr?.kind === "Column") return sourceOf(definitions.get(expr.id), definitions);
  if (expr?.kind === "Relabel") return sourceOf(expr.arg, definitions);
  if (expr?.kind === "Call" && isCast(expr)) return sourceOf(expr.args[0], definitions);
  return expr?.kind === "Parameter" || expr?.kind === "Constant" ? expr : undefined;
}

/** What an operator makes each column of a sharding key equal to, for as many as it does. */
function pinnedBy(
  plan: Plan,
  catalog: Catalog,
): { index: IndexLayout; values: (Expr | undefined)[] } | undefined {
  if (plan.kind !== "Scan" && (plan.kind !== "Modify" || plan.oldRow)) return undefined;
  const table = catalog.get(plan.table);
  // A plan has all of a table's partitions, and chooses among them as it runs.
  if (table?.kind !== "table" || table.partitioning || table.partitionOf) return undefined;
  const index = plan.kind === "Scan" ? plan.index : table.layout;
  const values = index.key.slice(0, index.shardingKeyLength).map(({ position }, part) => {
    if (plan.kind === "Scan") return pinnedOperands(plan.keyFilter, part + 1)?.[part];
    const column = plan.newRow?.at(position);
    return column && columnRef(column);
  });
  return { index, values };
}

/** `operators` are all of a plan's, outermost first. A key that depends on a parameter is preferred. */
export function locationOf(operators: readonly Plan[], catalog: Catalog): Location | undefined {
  const definitions = definitionsIn(operators);
  const locations = operators.flatMap((plan): Location[] => {
    const pinned = pinnedBy(plan, catalog);
    const key: (Parameter | Constant)[] = [];
    for (const value of pinned?.values ?? []) {
      const source = sourceOf(value, definitions);
      if (!source) break;
      key.push(source);
    }
    return pinned && key.length > 0 ? [{ index: pinned.index, key }] : [];
  });
  return locations.find(({ key }) => key.some(({ kind }) => kind === "Parameter")) ?? locations.at(0);
}
