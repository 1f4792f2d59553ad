// WITH RECURSIVE: which tables refer to which, whether a recursion is well formed, and its plan.
import type { CommonTableExpr, JoinExpr, Node, RangeVar, SelectStmt, WithClause } from "@pgsql/types";
import { fieldsOf, listOf } from "../../parser/nodes.js";
import { columnRef } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { datatypeMismatch, invalidRecursion, notAllowed } from "../errors.js";
import type { Scope } from "../scope.js";
import { commonType } from "../typing/common-type.js";
import { renameOutputs, withCommonTables } from "./common-tables.js";
import { requireEquality } from "./ordering.js";
import { outputValue, resolveSelect, type ResolvedQuery } from "./query.js";
import { withSearchAndCycle } from "./search-and-cycle.js";
import { checkColumnCount, toBranch } from "./set-operations.js";

interface Reference {
  readonly location?: number;
  /** What it stands in, if a recursive reference may not. */
  readonly within?: string;
}

/** The references to a common table in a tree, leaving out those that an inner WITH gives another meaning. */
function referencesTo(name: string, tree: unknown, within?: string): Reference[] {
  if (typeof tree !== "object" || tree === null) return [];
  const inParts = (parts: readonly unknown[], context = within): Reference[] =>
    parts.flatMap((part) => referencesTo(name, part, context));
  const node = tree as {
    RangeVar?: RangeVar;
    JoinExpr?: JoinExpr;
    SubLink?: object;
    LockingClause?: object;
  } & SelectStmt;
  if (node.LockingClause) return [];
  if (node.RangeVar)
    return node.RangeVar.relname === name && !node.RangeVar.schemaname
      ? [{ location: node.RangeVar.location, within }]
      : [];
  if (node.SubLink) return inParts([node.SubLink], "a subquery");
  if (node.JoinExpr) {
    const { jointype, larg, rarg, quals } = node.JoinExpr;
    const unless = (kept: string): string | undefined =>
      jointype === "JOIN_INNER" || jointype === kept ? within : "an outer join";
    return [
      ...inParts([larg], unless("JOIN_LEFT")),
      ...inParts([rarg], unless("JOIN_RIGHT")),
      ...inParts([quals]),
    ];
  }
  const visible = node.withClause && partsBeforeShadowing(name, node.withClause);
  if (visible) return inParts(visible);
  if (node.op === "SETOP_EXCEPT" || node.op === "SETOP_INTERSECT") {
    const { larg, rarg, ...rest } = node;
    const operation = node.op.replace("SETOP_", "");
    const left = node.all ? operation : within;
    return [
      ...inParts([larg], left),
      ...inParts([rarg], operation === "EXCEPT" ? operation : left),
      ...inParts(Object.values(rest)),
    ];
  }
  return inParts(Object.values(tree));
}

/** If the clause defines the name anew: the definitions that still see the outer meaning. */
function partsBeforeShadowing(name: string, { ctes, recursive }: WithClause): Node[] | undefined {
  const index = listOf(ctes, "CommonTableExpr").findIndex(({ ctename }) => ctename === name);
  if (index < 0) return undefined;
  return recursive ? [] : ctes!.slice(0, index + 1);
}

/** Under RECURSIVE a table may use those that are written after it. */
export function inDependencyOrder(
  tables: readonly CommonTableExpr[],
): { syntax: CommonTableExpr; recursive: boolean }[] {
  const uses = new Map(
    tables.map((table) => [
      table,
      tables.filter(({ ctename }) => referencesTo(ctename!, table.ctequery).length > 0),
    ]),
  );
  const ordered = new Set<CommonTableExpr>();
  while (ordered.size < tables.length) {
    const waiting = tables.filter((table) => !ordered.has(table));
    const next = waiting.find((table) =>
      uses.get(table)!.every((used) => used === table || ordered.has(used)),
    );
    if (!next)
      throw notAllowed("mutual recursion between WITH items is not implemented", waiting[0].location);
    ordered.add(next);
  }
  return [...ordered].map((syntax) => ({ syntax, recursive: uses.get(syntax)!.includes(syntax) }));
}

function checkForm({ ctename: name, ctequery, location }: CommonTableExpr): void {
  const union = fieldsOf(ctequery, "SelectStmt");
  if (!union)
    throw invalidRecursion(`recursive query "${name}" must not contain data-modifying statements`, location);
  if (union.op !== "SETOP_UNION") {
    throw invalidRecursion(
      `recursive query "${name}" does not have the form non-recursive-term UNION [ALL] recursive-term`,
      location,
    );
  }
  const refuse = (where: string, reference: Reference): never => {
    throw invalidRecursion(
      `recursive reference to query "${name}" must not appear ${where}`,
      reference.location,
    );
  };
  for (const reference of referencesTo(name!, union.withClause)) refuse("within a subquery", reference);
  const clauses = {
    "ORDER BY": union.sortClause,
    OFFSET: union.limitOffset,
    LIMIT: union.limitCount,
    "FOR UPDATE/SHARE": union.lockingClause,
  };
  for (const [clause, present] of Object.entries(clauses)) {
    if (present) throw notAllowed(`${clause} in a recursive query is not implemented`, location);
  }
  for (const reference of referencesTo(name!, union.larg)) refuse("within its non-recursive term", reference);
  for (const [index, reference] of referencesTo(name!, union.rarg).entries()) {
    if (reference.within) refuse(`within ${reference.within}`, reference);
    if (index > 0) refuse("more than once", reference);
  }
}

export function resolveRecursive(written: CommonTableExpr, outer: Scope): ResolvedQuery {
  checkForm(written);
  const { withClause, larg } = fieldsOf(written.ctequery, "SelectStmt")!;
  return withCommonTables(withClause, outer.nested(), (scope) => {
    const { state } = scope;
    const ownColumns =
      (written.search_clause ?? written.cycle_clause) &&
      renameOutputs(resolveSelect(larg!, scope.nested()).outputs, written);
    const syntax = ownColumns
      ? withSearchAndCycle(
          written,
          ownColumns.map(({ name }) => name),
        )
      : written;
    const union = fieldsOf(syntax.ctequery, "SelectStmt")!;
    const start = resolveSelect(union.larg!, scope.nested());
    const outputs = renameOutputs(start.outputs, syntax).map(({ name, column }) => ({
      name,
      column: scope.columnFor(columnRef(column), name),
    }));
    const columns = outputs.map(({ column }) => column);
    const id = state.newCommonTableId();
    const working = {
      id,
      name: syntax.ctename!,
      outputs,
      uses: 0,
      working: { listedColumns: ownColumns?.length },
    };
    const step = resolveSelect(union.rarg!, scope.withCommonTables([working]).nested(), {
      keepUntyped: true,
    });
    checkTypes(syntax, start, step, scope);
    if (!union.all) for (const column of columns) requireEquality(columnRef(column), scope);
    const [first, next] = [start, step].map((term) => toBranch(term, columns, "UNION", scope));
    const plan: Plan = {
      kind: "RecursiveUnion",
      id,
      columns,
      start: first,
      step: next,
      distinct: !union.all,
    };
    return { plan, outputs };
  });
}

function checkTypes(
  { ctename, location }: CommonTableExpr,
  start: ResolvedQuery,
  step: ResolvedQuery,
  scope: Scope,
): void {
  checkColumnCount(step, start.outputs.length, "UNION");
  for (const [index, { column }] of start.outputs.entries()) {
    const overall = commonType([columnRef(column), outputValue(step.outputs[index])], "UNION", scope);
    if (overall.type.oid === column.type.oid && overall.typmod === column.typmod) continue;
    const [first, common] = [column, overall].map(
      ({ type, typmod }) => (typmod >= 0 && type.modifier?.format(typmod)) || type.displayName,
    );
    const message = `recursive query "${ctename}" column ${index + 1} has type ${first} in non-recursive term but type ${common} overall`;
    throw datatypeMismatch(
      message,
      location,
      "Cast the output of the non-recursive term to the correct type.",
    );
  }
}
