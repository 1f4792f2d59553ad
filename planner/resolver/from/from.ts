// The FROM clause: its items, their aliases, and which of them may see each other.
import type { Alias, Node, RangeSubselect } from "@pgsql/types";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { bool } from "../../../sql/types/boolean.js";
import { fieldsOf, kindOf, namesOf, startOf } from "../../parser/nodes.js";
import { columnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { resolveViewCall } from "../../rvl/resolve.js";
import { BOOLEAN, constant, extended, ONE_ROW } from "../build.js";
import { invalidColumnReference } from "../errors.js";
import { resolveUnnest } from "../googlesql/from.js";
import { lockFor, type Locking } from "../query/locking.js";
import { resolveQuery, type Output } from "../query/query.js";
import { newRange, type Range, type Scope } from "../scope.js";
import { resolveJsonTable } from "../sql-json/index.js";
import { resolveReadParquet } from "./external.js";
import { resolveFunctionSource } from "./functions.js";
import { resolveJoin } from "./joins.js";
import { resolveSample } from "./sampling.js";
import { resolveNamedSource } from "./tables.js";

/** One table, subquery or function. */
export interface Source {
  readonly plan: Plan;
  readonly range: Range;
}

/** Any number of sources, joined. */
export interface FromItem {
  readonly plan: Plan;
  readonly ranges: readonly Range[];
}

/** Where in a FROM clause an item stands. */
export interface FromPlace {
  /** What a LATERAL item sees. */
  readonly lateral: readonly Range[];
  /** An outer join may fill it with NULLs. */
  readonly nullable?: boolean;
  readonly locking?: Locking;
}

export const usageOf = (ranges: readonly Range[]): number =>
  ranges.reduce((sum, { usage }) => sum + usage.count, 0);

/** Without items it is one row of no columns. `place.lateral` is for a DML target, whose name the items may not take. */
export function resolveFrom(
  nodes: readonly Node[],
  scope: Scope,
  place: FromPlace = { lateral: [] },
): FromItem {
  let plan: Plan | undefined;
  let ranges: readonly Range[] = [];
  for (const node of nodes) {
    const usageBefore = usageOf(ranges);
    const lateral = [...place.lateral, ...ranges];
    const item = resolveFromItem(node, { ...place, lateral }, scope);
    checkDistinctNames(lateral, item.ranges);
    if (!plan) plan = item.plan;
    else if (usageOf(ranges) > usageBefore)
      plan = { kind: "Apply", type: "inner", input: plan, map: item.plan };
    else plan = { kind: "Join", type: "inner", left: plan, right: item.plan, keys: [] };
    ranges = [...ranges, ...item.ranges];
    scope.state.descend();
  }
  scope.state.ascend(nodes.length);
  return { plan: plan ?? ONE_ROW, ranges };
}

export function resolveFromItem(node: Node, place: FromPlace, scope: Scope): FromItem {
  if ("JoinExpr" in node) return resolveJoin(node.JoinExpr, place, scope);
  const elements = resolveUnnest(node, place, scope);
  if (elements) return elements;
  const source = resolveSource(node, place, scope);
  const { plan, range } = place.nullable && !source.range.witness ? withWitness(source, scope) : source;
  scope.level.ranges.push(range);
  return { plan, ranges: [range] };
}

function resolveSource(node: Node, place: FromPlace, scope: Scope): Source {
  const named = (source: Source, alias: Alias | undefined): Source => ({
    plan: source.plan,
    range: withAlias(source.range, alias),
  });
  if ("RangeVar" in node) return named(resolveNamedSource(node.RangeVar, place, scope), node.RangeVar.alias);
  if ("RangeTableSample" in node)
    return named(
      resolveSample(node.RangeTableSample, place, scope),
      fieldsOf(node.RangeTableSample.relation, "RangeVar")!.alias,
    );
  if ("RangeSubselect" in node)
    return named(resolveSubselect(node.RangeSubselect, place, scope), node.RangeSubselect.alias);
  if ("RangeFunction" in node)
    return named(
      resolveViewCall(node.RangeFunction, scope) ??
        resolveReadParquet(node.RangeFunction, scope.seeing(place.lateral)) ??
        resolveFunctionSource(node.RangeFunction, scope.seeing(place.lateral)),
      node.RangeFunction.alias,
    );
  if ("JsonTable" in node)
    return named(resolveJsonTable(node.JsonTable, scope.seeing(place.lateral)), node.JsonTable.alias);
  const feature = { RangeTableFunc: "XMLTABLE" }[kindOf(node) as string];
  throw unsupported(feature ?? `${kindOf(node)} in FROM`, { location: startOf(node) });
}

function resolveSubselect(
  { lateral, subquery, alias }: RangeSubselect,
  place: FromPlace,
  scope: Scope,
): Source {
  const outer = scope.seeing(lateral ? place.lateral : []).in("from");
  const { plan, outputs } = resolveQuery(subquery!, outer.nested(), {
    lock: lockFor(alias?.aliasname, place),
  });
  return { plan, range: outputRange(outputs) };
}

export function outputRange(outputs: readonly Output[], name?: string): Range {
  return newRange({
    name,
    columns: outputs.map((output) => ({
      name: output.name,
      value: columnRef(output.column),
      origin: output.origin,
    })),
  });
}

/** Nothing reads the new column unless the whole row is used, and then the rules prune it. */
function withWitness({ plan, range }: Source, { state }: Scope): Source {
  const column = state.newColumn("present", BOOLEAN);
  return {
    plan: extended(plan, [{ column, value: constant(bool, true) }]),
    range: { ...range, witness: columnRef(column) },
  };
}

export function withAlias(range: Range, alias: Alias | undefined, what = "table"): Range {
  if (!alias) return range;
  const names = namesOf(alias.colnames);
  if (names.length > range.columns.length) {
    throw invalidColumnReference(
      `${what} "${alias.aliasname}" has ${range.columns.length} columns available but ${names.length} columns specified`,
    );
  }
  const columns = range.columns.map((column, index) =>
    index < names.length ? { ...column, name: names[index] } : column,
  );
  return { ...range, name: alias.aliasname, aliased: true, columns };
}

/** Two tables of one name may stand together if they are in different schemas, which can then tell them apart. */
export function checkDistinctNames(left: readonly Range[], right: readonly Range[]): void {
  for (const { name, relation, aliased } of right) {
    const isOtherTable = (other: Range): boolean =>
      !aliased &&
      !other.aliased &&
      relation !== undefined &&
      other.relation !== undefined &&
      relation.oid !== other.relation.oid;
    if (name !== undefined && left.some((other) => other.name === name && !isOtherTable(other))) {
      throw new SqlError(SqlState.duplicateAlias, `table name "${name}" specified more than once`);
    }
  }
}
