// Subqueries in expressions become Applys, which decorrelation can then turn into joins.
// One that does not depend on the row stays, as it runs only once, and so does one that CASE might never reach.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { bool } from "../../../sql/types/boolean.js";
import { conjunctsOf, isNull, or } from "../../expressions/build.js";
import {
  effectsOf,
  factsOf,
  intersects,
  isRepeatable,
  isVolatile,
  usesAny,
} from "../../expressions/facts.js";
import { asComparisonOn } from "../../expressions/match.js";
import { isNeverNull } from "../../expressions/nulls.js";
import { rewriteExpressions, rewriteOperands } from "../../expressions/traverse.js";
import { columnRef, type Expr, type Subquery } from "../../plan/expr.js";
import type { JoinKey, Plan } from "../../plan/plan.js";
import { outerReferences } from "../../plan/walk.js";
import { filter, join, outputIds, partition, project } from "../../properties/columns.js";
import { notNullColumns } from "../../properties/not-null.js";
import { hasAtMostOneRow } from "../../properties/unique-keys.js";
import { rule, type RuleContext } from "../rule.js";

const isCorrelated = ({ plan }: Subquery, input: Plan): boolean =>
  intersects(outerReferences(plan), outputIds(input));

function canHoist(subquery: Subquery, input: Plan): boolean {
  if (!usesAny(subquery, outputIds(input)) || isVolatile(subquery.value)) return false;
  return !effectsOf(subquery.plan).volatile || !isCorrelated(subquery, input);
}

function isTwoValued({ mode, plan, value }: Subquery, input: Plan, catalog: Catalog): boolean {
  if (mode === "exists") return true;
  return isNeverNull(value, new Set([...notNullColumns(input, catalog), ...notNullColumns(plan, catalog)]));
}

/** The key by which an IN can be answered from a hash table that also notes whether it has a NULL. */
function nullAwareKey(subquery: Subquery, input: Plan): JoinKey | undefined {
  const parts = asComparisonOn(subquery.value, outputIds(subquery.plan));
  if (parts?.comparison !== "=" || !isRepeatable(subquery.value) || isCorrelated(subquery, input))
    return undefined;
  return usesAny(parts.left, outputIds(input)) ? undefined : { left: parts.right, right: parts.left };
}

/** Joins `input` to the subquery's rows that pass `test`. */
function joinTo(
  input: Plan,
  type: "semi" | "anti" | "mark",
  subquery: Subquery,
  test: Expr,
): Extract<Plan, { kind: "Join" | "Apply" }> {
  if (subquery.mode === "exists") return { kind: "Apply", type, input, map: subquery.plan };
  if (isCorrelated(subquery, input))
    return { kind: "Apply", type, input, map: filter(subquery.plan, [test]) };
  return join(type, input, subquery.plan, [test]);
}

/** The join that filters `input` as a conjunct does. */
function filteringJoin(conjunct: Expr, input: Plan, catalog: Catalog): Plan | undefined {
  const subquery = conjunct.kind === "Not" ? conjunct.arg : conjunct;
  if (subquery.kind !== "Subquery" || !canHoist(subquery, input)) return undefined;
  const { mode, value } = subquery;
  if (mode !== "exists" && mode !== "any") return undefined;
  if (subquery === conjunct) return joinTo(input, "semi", subquery, value);
  if (isTwoValued(subquery, input, catalog)) return joinTo(input, "anti", subquery, value);
  if (nullAwareKey(subquery, input) !== undefined || !isRepeatable(value)) return undefined;
  // NOT IN also drops the rows for which a comparison is unknown.
  return joinTo(input, "anti", subquery, or([value, isNull(value)]));
}

export const hoistFilterSubquery = rule({
  name: "HoistFilterSubquery",
  on: ["Filter"],
  apply({ input, predicate }, { catalog }) {
    const [plain, others] = partition(conjunctsOf(predicate), isRepeatable);
    for (const conjunct of others) {
      const joined = filteringJoin(conjunct, filter(input, plain), catalog);
      if (joined)
        return filter(
          joined,
          others.filter((other) => other !== conjunct),
        );
    }
    return undefined;
  },
});

/** Adds a column with the subquery's value to `input`. `isGuarded` is for one that an AND or OR might not reach. */
function valueJoin(
  subquery: Subquery,
  input: Plan,
  isGuarded: boolean,
  context: RuleContext,
): { plan: Plan; value: Expr } | undefined {
  const { mode, plan, value } = subquery;
  if (mode === "array" || !canHoist(subquery, input)) return undefined;
  if (mode === "scalar") {
    if (!isCorrelated(subquery, input) || (isGuarded && !hasAtMostOneRow(plan, context.catalog)))
      return undefined;
    const column = context.newColumn("subquery", subquery.type);
    const map = project(plan, [{ column, value }]);
    return { plan: { kind: "Apply", type: "single", input, map }, value: columnRef(column) };
  }
  const mark = context.newColumn("matched", bool);
  if (isTwoValued(subquery, input, context.catalog))
    return { plan: { ...joinTo(input, "mark", subquery, value), mark }, value: columnRef(mark) };
  const key = nullAwareKey(subquery, input);
  return (
    key && {
      plan: { ...join("mark", input, plan, []), keys: [key], mark, nullAware: true },
      value: columnRef(mark),
    }
  );
}

const CONDITIONAL_KINDS = new Set<Expr["kind"]>(["Case", "Coalesce", "Let", "MapArray"]);

export const hoistValueSubquery = rule({
  name: "HoistValueSubquery",
  on: ["Filter", "Project"],
  apply(plan, context) {
    // The plain conjuncts go first, so that the subquery is not run for rows that they drop.
    const [plain, others] =
      plan.kind === "Filter" ? partition(conjunctsOf(plan.predicate), isRepeatable) : [[], []];
    if (plan.kind === "Filter" && others.length === 0) return undefined;
    const original = filter(plan.input, plain);
    let input = original;
    function hoist(expr: Expr, isGuarded: boolean): Expr {
      if (!factsOf(expr).hasSubquery) return expr;
      if (expr.kind === "Subquery") {
        const joined = valueJoin(expr, input, isGuarded, context);
        input = joined?.plan ?? input;
        return joined?.value ?? expr;
      }
      if (CONDITIONAL_KINDS.has(expr.kind)) {
        if (expr.kind !== "Coalesce") return expr;
        return rewriteOperands(expr, (arg) => (arg === expr.args[0] ? hoist(arg, isGuarded) : arg));
      }
      return rewriteOperands(expr, (operand) =>
        hoist(operand, isGuarded || expr.kind === "And" || expr.kind === "Or"),
      );
    }
    if (plan.kind === "Filter") {
      const conjuncts = others.map((conjunct) => hoist(conjunct, false));
      return input === original ? undefined : filter(input, conjuncts);
    }
    const rewritten = rewriteExpressions(plan, (expr) => hoist(expr, false));
    return input === original ? undefined : { ...(rewritten as typeof plan), input };
  },
});
