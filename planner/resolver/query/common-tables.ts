// WITH. A common table is resolved once; each use is a CteScan, unless it is the only one and the definition can take its place.
import type { CommonTableExpr, RangeVar, WithClause } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { listOf, namesOf } from "../../parser/nodes.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { invalidColumnReference, notAllowed, syntaxError } from "../errors.js";
import { outputRange, type Source } from "../from/from.js";
import type { Scope } from "../scope.js";
import { isVolatilePlan, replaceInPlan, type Replacements } from "../trees.js";
import { resolveQuery, type Output, type ResolvedQuery } from "./query.js";
import { inDependencyOrder, resolveRecursive } from "./recursion.js";

export interface CommonTable {
  readonly id: number;
  readonly name: string;
  readonly outputs: readonly Output[];
  /** DML without RETURNING, which has no rows to read. */
  readonly unreadable?: boolean;
  /** Marks the table as its own recursive term sees it. There, `*` leaves out what SEARCH and CYCLE add. */
  readonly working?: { readonly listedColumns?: number };
  uses: number;
}

interface DefinedTable extends CommonTable {
  readonly plan: Plan;
  readonly writes: boolean;
  readonly materialized: boolean;
}

export function withCommonTables(
  clause: WithClause | undefined,
  outer: Scope,
  resolveBody: (scope: Scope) => ResolvedQuery,
): ResolvedQuery {
  if (!clause) return resolveBody(outer);
  const written = listOf(clause.ctes, "CommonTableExpr");
  const names = new Set<string>();
  for (const { ctename, location } of written) {
    if (names.has(ctename!))
      throw new SqlError(SqlState.duplicateAlias, `WITH query name "${ctename}" specified more than once`, {
        location,
      });
    names.add(ctename!);
  }

  const tables: DefinedTable[] = [];
  let scope = outer;
  outer.state.descend(written.length);
  for (const { syntax, recursive } of clause.recursive
    ? inDependencyOrder(written)
    : written.map((each) => ({ syntax: each, recursive: false }))) {
    tables.push(defineTable(syntax, recursive, scope));
    scope = scope.withCommonTables(tables.slice(-1));
  }
  const body = resolveBody(scope);
  outer.state.ascend(written.length);
  return { plan: attach(tables, body.plan), outputs: body.outputs };
}

function defineTable(syntax: CommonTableExpr, recursive: boolean, scope: Scope): DefinedTable {
  const { ctename, ctequery, location } = syntax;
  const writes = !("SelectStmt" in ctequery!);
  if (writes && scope.parent)
    throw notAllowed("WITH clause containing a data-modifying statement must be at the top level", location);
  if (!recursive && (syntax.search_clause ?? syntax.cycle_clause))
    throw syntaxError("WITH query is not recursive", location);
  const { plan, outputs } = recursive
    ? resolveRecursive(syntax, scope)
    : resolveQuery(ctequery!, scope.nested());
  return {
    id: scope.state.newCommonTableId(),
    name: ctename!,
    plan,
    outputs: renameOutputs(outputs, syntax),
    writes,
    unreadable: writes && outputs.length === 0,
    materialized: recursive || syntax.ctematerialized === "CTEMaterializeAlways",
    uses: 0,
  };
}

export function renameOutputs(
  outputs: readonly Output[],
  { ctename, aliascolnames, location }: CommonTableExpr,
): Output[] {
  const names = namesOf(aliascolnames);
  if (names.length > outputs.length) {
    throw invalidColumnReference(
      `WITH query "${ctename}" has ${outputs.length} columns available but ${names.length} columns specified`,
      location,
    );
  }
  return outputs.map((output, index) => ({ ...output, name: names[index] ?? output.name }));
}

export function scanCommonTable(table: CommonTable, { location }: RangeVar, scope: Scope): Source {
  const { id, name } = table;
  if (table.unreadable) throw notAllowed(`WITH query "${name}" does not have a RETURNING clause`, location);
  table.uses++;
  if (table.working) scope.level.readsWorkingTable = true;
  const outputs = table.outputs.map((output) => ({
    ...output,
    column: scope.columnFor(columnRef(output.column), output.name),
  }));
  const range = { ...outputRange(outputs, name), listedColumns: table.working?.listedColumns };
  return { plan: { kind: "CteScan", id, name, columns: outputs.map(({ column }) => column) }, range };
}

function attach(tables: readonly DefinedTable[], body: Plan): Plan {
  const inlines = (table: DefinedTable): boolean =>
    table.uses === 1 && !table.writes && !table.materialized && !isVolatilePlan(table.plan);
  const inlined = new Map(tables.filter(inlines).map((table) => [table.id, table]));
  const plan = tables
    .filter((table) => !inlined.has(table.id) && (table.uses > 0 || table.writes))
    .reduceRight<Plan>((input, { id, name, plan: definition, outputs, writes, materialized }) => {
      const columns = outputs.map(({ column }) => column.id);
      return {
        kind: "With",
        id,
        name,
        definition: { plan: definition, columns },
        input,
        writes,
        materialized,
      };
    }, body);
  if (inlined.size === 0) return plan;

  function inline({ plan: definition, outputs }: DefinedTable, columns: readonly Column[]): Plan {
    const assignments = columns.map((column, index) => ({ column, value: columnRef(outputs[index].column) }));
    return { kind: "Project", input: replaceInPlan(definition, replacements), assignments };
  }
  const replacements: Replacements = {
    plan: (node) =>
      node.kind === "CteScan" && inlined.has(node.id)
        ? inline(inlined.get(node.id)!, node.columns)
        : undefined,
  };
  return replaceInPlan(plan, replacements);
}
