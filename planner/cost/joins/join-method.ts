// The cheapest way to join two parts of a graph: hash either one, or seek into the second for each row of the first.
import { and, compare } from "../../expressions/build.js";
import { effectsOf, isRepeatable, usesAny } from "../../expressions/facts.js";
import { asComparisonOn, isSame } from "../../expressions/match.js";
import type { Expr } from "../../plan/expr.js";
import type { Apply, Join, Plan } from "../../plan/plan.js";
import { inputsOf } from "../../plan/walk.js";
import { filter, outputIds } from "../../properties/columns.js";
import { matchesAtMostOne } from "../../properties/unique-keys.js";
import { cheapest, COST, probeCost, type Costed } from "../model.js";
import {
  isSubset,
  type EquivalenceClass,
  type JoinGraph,
  type Member,
  type Predicate,
  type Relation,
  type RelationSet,
} from "./graph.js";
import { reductionsOf, type Reduction } from "./reduction.js";
import { keysAndCondition, nullAwareKey } from "./join-keys.js";

/** A way to join some of the graph's relations. Only the one that wins is built. */
export interface Subplan {
  readonly set: RelationSet;
  /** The relations that share a predicate with one of `set`. */
  readonly neighbours: RelationSet;
  readonly rows: number;
  readonly cost: number;
  /** Present if it is a single relation. */
  readonly relation?: Relation;
  build(): Plan;
}

type Method = Pick<Subplan, "cost" | "build">;

/** What must hold between two subplans' rows. */
interface Condition {
  readonly type: Apply["type"];
  readonly rows: number;
  readonly hasKeys: boolean;
  /** Equal for conditions that restrict the right side alike. */
  identity(): string;
  conjuncts(): readonly Expr[];
}

/** A lookup must be this much cheaper than reading its relation, or a wrong estimate could make the join quadratic. */
const MIN_LOOKUP_GAIN = 4;
const CHEAP_LOOKUP = 10 * COST.seek;
/** Testing fewer rows costs less than a seek. */
const MIN_ROWS_FOR_RANGE_SEEKS = COST.seek / COST.row;
const MIN_UNMATCHED = 0.1;
/** A guess, for joins whose own estimate counts no row twice. */
const MATCHES_PER_HASHED_ROW = 4;

const memberIn = ({ members }: EquivalenceClass, set: RelationSet): Member =>
  members.find(({ relation }) => relation & set)!;

function onlySeeks(plan: Plan): boolean {
  const inputs = inputsOf(plan);
  return inputs.length > 0 ? inputs.every(onlySeeks) : plan.kind === "Scan" && !!plan.keyFilter;
}

export class JoinMethods {
  readonly #lookups = new Map<string, Costed>();
  readonly #planned: { relation: Relation; conjuncts: readonly Expr[]; lookup: Costed }[] = [];
  readonly #predicates = new Map<Subplan, readonly Predicate[]>();
  readonly #reductions = new Map<Relation, readonly Reduction[]>();
  readonly #dependentConditions = new Map<Relation, { hasKeys: boolean; isUnique: boolean }>();

  /** With `leading`, the result keeps that relation's order. */
  constructor(
    readonly graph: JoinGraph,
    readonly leading: RelationSet,
  ) {}

  /** Undefined if `right` cannot follow `left`, or if nothing links them and no `crossProduct` is wanted. */
  join(left: Subplan, right: Subplan, crossProduct: boolean): Subplan | undefined {
    const dependent = right.relation?.dependent;
    if (
      left.relation?.dependent ||
      right.set & this.leading ||
      (dependent && !isSubset(dependent.requires, left.set))
    )
      return undefined;
    if (!dependent && !crossProduct && !(left.neighbours & right.set)) return undefined;
    const set = left.set | right.set;
    const [onLeft, onRight] = [this.#predicatesOn(left), this.#predicatesOn(right)];
    const predicates = (dependent || onRight.length < onLeft.length ? onRight : onLeft).filter(
      ({ relations }) =>
        isSubset(relations, set) && relations & right.set && (dependent ?? relations & left.set),
    );
    const condition = dependent
      ? this.#dependentCondition(left, right.relation!)
      : this.#innerCondition(left, right, predicates, crossProduct);
    if (!condition) return undefined;
    const method = cheapest([
      this.#hash(left, right, condition),
      this.#hashLeft(left, right, condition),
      this.#apply(left, right, condition),
    ])!;
    const after = dependent ? predicates : [];
    const rows = Math.max(
      1,
      after.reduce((product, { selectivity }) => product * selectivity, condition.rows),
    );
    const build = (): Plan => {
      const joined = { ...method.build(), estimatedRows: Math.max(1, condition.rows) };
      return {
        ...filter(
          joined,
          after.map(({ expr }) => expr),
        ),
        estimatedRows: rows,
      };
    };
    return {
      set,
      neighbours: left.neighbours | right.neighbours,
      rows,
      cost: method.cost + condition.rows * COST.row,
      build,
    };
  }

  #predicatesOn(subplan: Subplan): readonly Predicate[] {
    let predicates = this.#predicates.get(subplan);
    if (!predicates) {
      predicates = this.graph.predicates.filter(({ relations }) => relations & subplan.set);
      this.#predicates.set(subplan, predicates);
    }
    return predicates;
  }

  #innerCondition(
    left: Subplan,
    right: Subplan,
    predicates: readonly Predicate[],
    crossProduct: boolean,
  ): Condition | undefined {
    const { graph } = this;
    const classes = graph.classes.filter(({ relations }) => relations & left.set && relations & right.set);
    if (classes.length === 0 && predicates.length === 0 && !crossProduct) return undefined;
    let rows = left.rows * right.rows;
    for (const each of classes)
      rows /= Math.max(memberIn(each, left.set).domain, memberIn(each, right.set).domain);
    for (const { selectivity } of predicates) rows *= selectivity;
    for (const { relations, factor } of graph.correlations)
      if (relations & left.set && relations & right.set) rows *= factor;
    const isKey = ({ sides }: Predicate): boolean =>
      !!sides?.every((side) => isSubset(side, left.set) || isSubset(side, right.set));
    return {
      type: "inner",
      rows: Math.min(rows, left.rows * right.rows),
      hasKeys: classes.length > 0 || predicates.some(isKey),
      identity: () =>
        `${classes.map((each) => graph.classes.indexOf(each)).join()}/${predicates.map((each) => graph.predicates.indexOf(each)).join()}`,
      conjuncts: () => [
        ...classes.map((each) =>
          compare(memberIn(each, left.set).column, "=", memberIn(each, right.set).column),
        ),
        ...predicates.map(({ expr }) => expr),
      ],
    };
  }

  #dependentCondition(left: Subplan, relation: Relation): Condition {
    const { type, conjuncts, selectivity } = relation.dependent!;
    let traits = this.#dependentConditions.get(relation);
    if (!traits) {
      const hasKeys = conjuncts.some(
        (each) => each.kind === "Same" || asComparisonOn(each, outputIds(relation.plan))?.comparison === "=",
      );
      traits = {
        hasKeys,
        isUnique: matchesAtMostOne(relation.plan, and(conjuncts), this.graph.planner.context.catalog),
      };
      this.#dependentConditions.set(relation, traits);
    }
    const matches = Math.min(relation.best.rows * selectivity, traits.isUnique ? 1 : Infinity);
    const matched = traits.isUnique ? matches : -Math.expm1(-matches);
    const perRow = {
      inner: matches,
      left: Math.max(1, matches),
      semi: matched,
      anti: Math.max(1 - matched, MIN_UNMATCHED),
      single: 1,
      mark: 1,
    };
    return {
      type,
      rows: left.rows * perRow[type],
      hasKeys: traits.hasKeys,
      identity: () => "",
      conjuncts: () => conjuncts,
    };
  }

  #joinNode(left: Subplan, right: Subplan, condition: Condition): Join {
    const [leftPlan, rightPlan] = [left.build(), right.build()];
    const conjuncts = this.graph.selectivity.inEvaluationOrder(condition.conjuncts());
    const { mark, nullAware } = right.relation?.dependent ?? {};
    return {
      kind: "Join",
      type: condition.type,
      left: leftPlan,
      right: rightPlan,
      ...(nullAware
        ? { keys: [nullAwareKey(conjuncts[0])] }
        : keysAndCondition(conjuncts, leftPlan, rightPlan)),
      mark,
      nullAware,
    };
  }

  #hash(left: Subplan, right: Subplan, condition: Condition): Method | undefined {
    if (right.relation?.dependent?.isLateral) return undefined;
    const table = this.#reduced(left, right) ?? right;
    return { cost: hashCost(left, table, condition), build: () => this.#joinNode(left, table, condition) };
  }

  /** `right` without the groups that a filtered table in `left` is sure not to match. */
  #reduced(left: Subplan, right: Subplan): Subplan | undefined {
    if (!right.relation) return undefined;
    let reductions = this.#reductions.get(right.relation);
    if (!reductions)
      this.#reductions.set(right.relation, (reductions = reductionsOf(this.graph, right.relation)));
    const best = cheapest(reductions.filter(({ by }) => by & left.set));
    return best && { ...right, rows: best.rows, cost: best.cost, build: () => best.plan };
  }

  /** An inner join needs no such case, as it is also tried with its sides swapped. */
  #hashLeft(left: Subplan, right: Subplan, condition: Condition): Method | undefined {
    const { type, hasKeys } = condition;
    if (!hasKeys || left.set & this.leading || (type !== "left" && type !== "semi" && type !== "anti"))
      return undefined;
    const build = (): Join => {
      const join = this.#joinNode(left, right, condition);
      if (type !== "left") return { ...join, build: "left" };
      const keys = join.keys.map((key) => ({ ...key, left: key.right, right: key.left }));
      return { ...join, type: "right", left: join.right, right: join.left, keys };
    };
    // Remembering which rows matched takes a pass of its own.
    return {
      cost:
        hashCost(right, left, { ...condition, rows: left.rows * MATCHES_PER_HASHED_ROW }, true) +
        left.rows * COST.groupRow +
        COST.start,
      build,
    };
  }

  #apply(left: Subplan, { relation }: Subplan, condition: Condition): Method | undefined {
    if (!relation) return undefined;
    const { isLateral, mark } = relation.dependent ?? {};
    const map = isLateral
      ? relation.best
      : this.graph.planner.explore("JoinBySeeks", () => this.#lookup(left, relation, condition));
    if (!map) return undefined;
    const build = (): Apply => {
      const { plan } = isLateral ? map : this.#planLookup(relation, condition.conjuncts());
      return { kind: "Apply", type: condition.type, input: left.build(), map: plan, mark };
    };
    return { cost: left.cost + left.rows * map.cost, build };
  }

  #lookup(left: Subplan, relation: Relation, condition: Condition): Costed | undefined {
    const { best, plan, dependent } = relation;
    const hashing = best.cost + best.rows * COST.buildRow + COST.startHashTable;
    const isHashingBetter = condition.hasKeys && left.rows * COST.seek > hashing;
    if (isHashingBetter || dependent?.nullAware || effectsOf(plan).volatile) return undefined;
    const key = `${relation.set}/${condition.identity()}`;
    let lookup = this.#lookups.get(key);
    if (!lookup) {
      const conjuncts = condition.conjuncts();
      if (!conjuncts.every(isRepeatable) || !conjuncts.some((each) => usesAny(each, outputIds(plan))))
        return undefined;
      this.#lookups.set(key, (lookup = this.#planLookup(relation, conjuncts)));
    }
    // Without a key the other way tests every pair, so any seek is better, however many rows it is guessed to find.
    if (
      !condition.hasKeys &&
      best.rows >= MIN_ROWS_FOR_RANGE_SEEKS &&
      onlySeeks(lookup.plan) &&
      !onlySeeks(best.plan)
    )
      return { ...lookup, cost: Math.min(lookup.cost, (best.rows * COST.row) / 2) };
    const isSafe =
      lookup.cost <= best.cost / MIN_LOOKUP_GAIN || (lookup.cost <= CHEAP_LOOKUP && onlySeeks(lookup.plan));
    return isSafe ? lookup : undefined;
  }

  /** The join that wins may take its values from other members of the same classes than the one that was costed. */
  #planLookup(relation: Relation, conjuncts: readonly Expr[]): Costed {
    const { planner } = this.graph;
    const known = this.#planned.find(
      (each) => each.relation === relation && isSame(each.conjuncts, conjuncts),
    );
    const lookup = known?.lookup ?? planner.plan(this.graph.correlated(relation, conjuncts));
    if (!known) this.#planned.push({ relation, conjuncts, lookup });
    return lookup;
  }
}

function hashCost(
  probe: Subplan,
  table: Subplan,
  { hasKeys, type, rows }: Condition,
  dropsUnmatched = type === "inner" || type === "semi",
): number {
  // The table's keys go to the scan, which rejects the rows without a match for much less than a probe.
  const probed = dropsUnmatched ? Math.min(1, rows / probe.rows) : 1;
  const perProbe = hasKeys ? COST.testKey + probed * probeCost(table.rows) : table.rows * COST.compare;
  return probe.cost + table.cost + COST.startHashTable + table.rows * COST.buildRow + probe.rows * perProbe;
}
