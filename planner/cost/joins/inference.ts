// Predicates that follow from a region's own, and let a relation be filtered before it is joined.
import { and, conjunctsOf, or } from "../../expressions/build.js";
import { cannotFail } from "../../expressions/failure.js";
import { isRepeatable, usesAny, usesOnly } from "../../expressions/facts.js";
import { asComparisonOn } from "../../expressions/match.js";
import { substitute } from "../../expressions/traverse.js";
import type { ColumnId, ColumnRef, Expr } from "../../plan/expr.js";

type Columns = ReadonlySet<ColumnId>;

/** Groups columns that equalities tie together. */
export function equivalenceClasses(equalities: readonly (readonly [ColumnRef, ColumnRef])[]): ColumnRef[][] {
  const classOf = new Map<ColumnId, ColumnRef[]>();
  for (const [left, right] of equalities) {
    const [kept, merged] = [left, right].map((column) => classOf.get(column.id) ?? [column]);
    if (kept !== merged) kept.push(...merged);
    for (const { id } of kept) classOf.set(id, kept);
  }
  return [...new Set(classOf.values())];
}

/** The comparisons of single columns with values from outside the region, which hold for any equal column too. */
export class Restrictions {
  readonly #byColumn = new Map<ColumnId, Expr[]>();

  constructor(conjuncts: readonly Expr[], regionColumns: Columns) {
    for (const conjunct of conjuncts) {
      const isList =
        conjunct.kind === "Quantified" && conjunct.fn.comparison && !usesAny(conjunct.array, regionColumns);
      const subject = isList ? conjunct.left : asComparisonOn(conjunct, regionColumns)?.left;
      if (subject?.kind === "Column" && isRepeatable(conjunct))
        this.#byColumn.set(subject.id, [...(this.#byColumn.get(subject.id) ?? []), conjunct]);
    }
  }

  /** What holds for `target`, given that it equals all of `sources`. */
  transfer(sources: readonly ColumnRef[], target: ColumnRef): Expr[] {
    return sources.flatMap(({ id }) =>
      (this.#byColumn.get(id) ?? []).map((conjunct) => substitute(conjunct, new Map([[id, target]]))),
    );
  }
}

/** `(a1 AND b1) OR (a2 AND b2)` implies `a1 OR a2`, which uses one relation's columns alone. */
export function impliedByOr(
  predicate: Expr,
  relationColumns: Columns,
  regionColumns: Columns,
): Expr | undefined {
  if (predicate.kind !== "Or") return undefined;
  const isOwn = (conjunct: Expr): boolean =>
    usesAny(conjunct, relationColumns) &&
    usesOnly(conjunct, relationColumns, regionColumns) &&
    cannotFail(conjunct);
  const branches = predicate.args.map((branch) => conjunctsOf(branch).filter(isOwn));
  return branches.every((branch) => branch.length > 0) ? or(branches.map(and)) : undefined;
}
