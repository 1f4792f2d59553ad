// The fraction of rows that predicates keep. Values are taken to be spread evenly, and columns to be independent.
import { cannotFail } from "../expressions/failure.js";
import { factsOf } from "../expressions/facts.js";
import { asComparison, asComparisonOn, asPinning, type ComparisonParts } from "../expressions/match.js";
import type { ColumnId, Expr } from "../plan/expr.js";
import { operandsOf } from "../plan/walk.js";
import { partition } from "../properties/columns.js";
import type { Estimator } from "./estimator.js";

const UNKNOWN = 0.5;
const OPEN_RANGE = 1 / 3;
const CLOSED_RANGE = 0.005;
/** HAVING is mostly used to find the few groups that stand out. */
const OUTLYING_GROUPS = 0.01;
const PATTERN = 0.05;

/** The comparisons that bound one column from each side. */
interface Bounds {
  readonly id: ColumnId;
  readonly lower: ComparisonParts[];
  readonly upper: ComparisonParts[];
}

/** For predicates over `columns`. Any other column is an outer reference, and so has one value. */
export class Selectivity {
  constructor(
    readonly estimator: Estimator,
    readonly columns: ReadonlySet<ColumnId>,
  ) {}

  ofAll(conjuncts: readonly Expr[]): number {
    return this.prepareAll(conjuncts)();
  }

  /** Does once all that does not depend on the values of parameters, since a cached plan asks again for each run. */
  prepareAll(conjuncts: readonly Expr[]): () => number {
    const ranges: Bounds[] = [];
    const others: Expr[] = [];
    for (const conjunct of this.#withoutImplied(conjuncts)) {
      const parts = asComparisonOn(conjunct, this.columns);
      if (parts?.left.kind !== "Column" || parts.comparison === "=" || parts.comparison === "<>") {
        others.push(conjunct);
        continue;
      }
      const { id } = parts.left;
      let bounds = ranges.find((known) => known.id === id);
      if (!bounds) ranges.push((bounds = { id, lower: [], upper: [] }));
      (parts.comparison.startsWith("<") ? bounds.upper : bounds.lower).push(parts);
    }
    return () => {
      let product = 1;
      for (const conjunct of others) product *= this.of(conjunct);
      for (const bounds of ranges) product *= this.#ofRange(bounds);
      return product;
    };
  }

  #ofRange({ id, lower, upper }: Bounds): number {
    const fraction = this.#withinAll(id, lower) + this.#withinAll(id, upper) - 1;
    const { distinct, isAggregate } = this.estimator.column(id);
    if (!Number.isNaN(fraction)) return Math.max(fraction, 1 / distinct);
    if (lower.length > 0 && upper.length > 0) return CLOSED_RANGE;
    return isAggregate ? OUTLYING_GROUPS : OPEN_RANGE;
  }

  /** NaN where that is not known. */
  #withinAll(id: ColumnId, bounds: readonly ComparisonParts[]): number {
    let fraction = 1;
    for (const bound of bounds) fraction = Math.min(fraction, this.#withinBound(id, bound));
    return fraction;
  }

  of(predicate: Expr): number {
    switch (predicate.kind) {
      case "And":
        return this.ofAll(predicate.args);
      case "Or":
        return 1 - predicate.args.reduce((rest, arg) => rest * (1 - this.of(arg)), 1);
      case "Not":
        return 1 - this.of(predicate.arg);
      case "IsNull":
        return predicate.arg.kind === "Column"
          ? this.estimator.column(predicate.arg.id).nullFraction
          : PATTERN;
      case "Same":
        return this.#equal(predicate.left, predicate.right);
      case "Quantified": {
        const matching = Math.min(
          1,
          this.estimator.arrayLength(predicate.array) / this.#distinct(predicate.left),
        );
        if (predicate.quantifier === "any" && predicate.fn.comparison === "=") return matching;
        return predicate.quantifier === "all" && predicate.fn.comparison === "<>"
          ? Math.max(1 - matching, PATTERN)
          : UNKNOWN;
      }
      case "Call":
        return this.#ofCall(predicate);
      default:
        return UNKNOWN;
    }
  }

  /** Those that cannot fail come first, cheap and selective ones leading. The others keep the query's order. */
  inEvaluationOrder(conjuncts: readonly Expr[]): readonly Expr[] {
    if (conjuncts.length < 2) return conjuncts;
    const [safe, others] = partition(conjuncts, cannotFail);
    const ranked = safe.map((conjunct) => ({
      conjunct,
      rank: (1 - this.of(conjunct)) / (workOf(conjunct) || 1),
    }));
    return [...ranked.sort((a, b) => b.rank - a.rank).map(({ conjunct }) => conjunct), ...others];
  }

  /** Where a column has one value, that value probably passes the other tests of it. */
  #withoutImplied(conjuncts: readonly Expr[]): readonly Expr[] {
    if (conjuncts.length < 2) return conjuncts;
    const pinnedBy = new Map(
      conjuncts.map((conjunct) => [asPinning(conjunct, this.columns)?.column.id, conjunct]),
    );
    return conjuncts.filter((conjunct) => {
      const [id, another] = [...factsOf(conjunct).columns].filter((each) => this.columns.has(each));
      return id === undefined || another !== undefined || (pinnedBy.get(id) ?? conjunct) === conjunct;
    });
  }

  #ofCall(predicate: Extract<Expr, { kind: "Call" }>): number {
    const parts = asComparison(predicate);
    if (!parts) {
      const { operator = "", name } = predicate.fn;
      if (operator.startsWith("!~")) return 1 - PATTERN;
      return operator !== "" || name === "starts_with" ? PATTERN : OPEN_RANGE;
    }
    if (parts.comparison === "=") return this.#equal(parts.left, parts.right);
    if (parts.comparison === "<>") return Math.max(1 - this.#equal(parts.left, parts.right), PATTERN);
    const bounded = asComparisonOn(predicate, this.columns)?.left;
    if (!bounded) return UNKNOWN;
    return bounded.kind === "Column" ? this.ofAll([predicate]) : OPEN_RANGE;
  }

  #distinct(expr: Expr): number {
    const own = [...factsOf(expr).columns].filter((id) => this.columns.has(id));
    return this.estimator.distinct(expr, own);
  }

  #equal(left: Expr, right: Expr): number {
    return 1 / Math.max(this.#distinct(left), this.#distinct(right));
  }

  #withinBound(id: ColumnId, { comparison, right }: ComparisonParts): number {
    const { min, max, distinct } = this.estimator.column(id);
    const value = this.estimator.likelyNumber(right);
    if (value === undefined || typeof min !== "number" || typeof max !== "number") return NaN;
    const step = (max - min) / Math.max(distinct - 1, 1) || 1;
    const edge = comparison === "<=" || comparison === ">" ? value + step : value;
    const below = Math.min(1, Math.max(0, (edge - min) / (max - min + step)));
    return comparison.startsWith("<") ? below : 1 - below;
  }
}

/** Comparing numbers is the unit. */
function workOf(expr: Expr): number {
  const operands = operandsOf(expr);
  if (operands.length === 0) return 0;
  const isOnNumbers = operands.every(({ type }) =>
    ["integer", "float", "boolean"].includes(type.representation),
  );
  const own = isOnNumbers ? 1 : "fn" in expr && !expr.fn.comparison ? 10 : 2;
  return operands.reduce((sum, operand) => sum + workOf(operand), own);
}
