// A region as a graph: its relations, each planned with the filters that concern it alone, and what links them.
import { compare } from "../../expressions/build.js";
import { factsOf, isRepeatable } from "../../expressions/facts.js";
import { asColumnEquality, asComparison } from "../../expressions/match.js";
import type { ColumnId, ColumnRef, Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { outerReferences } from "../../plan/walk.js";
import { outputIds, partition } from "../../properties/columns.js";
import { pinnedColumns, uniqueKeys } from "../../properties/unique-keys.js";
import { withoutRepeats } from "../../rules/scalar/boolean.js";
import type { Costed } from "../model.js";
import type { Planner } from "../planner.js";
import { Selectivity } from "../selectivity.js";
import { equivalenceClasses, impliedByOr, Restrictions } from "./inference.js";
import type { Dependent, Region } from "./region.js";

/** One bit per relation. */
export type RelationSet = bigint;

export const isSubset = (some: RelationSet, all: RelationSet): boolean => (some & all) === some;

export interface Relation {
  readonly set: RelationSet;
  /** Logical, and with its own filters. */
  readonly plan: Plan;
  readonly best: Costed;
  readonly dependent?: Dependent & {
    readonly requires: RelationSet;
    /** Of its conjuncts, for a pair of rows. */
    readonly selectivity: number;
  };
}

export interface Member {
  readonly column: ColumnRef;
  readonly relation: RelationSet;
  /** How many values it can have. */
  readonly domain: number;
}

/** Columns of different relations that are all equal. Members are in order of domain. */
export interface EquivalenceClass {
  readonly relations: RelationSet;
  readonly members: readonly Member[];
}

export interface Predicate {
  readonly expr: Expr;
  readonly relations: RelationSet;
  readonly selectivity: number;
  /** For an equality, the relations that each side uses. */
  readonly sides?: readonly RelationSet[];
}

/** Two relations joined on several columns match `factor` times more often than independent columns would. */
export interface Correlation {
  readonly relations: RelationSet;
  readonly factor: number;
}

/** Padding makes NULLs that no statistics count. */
const MIN_PADDED_SELECTIVITY = 0.1;

export class JoinGraph {
  readonly relations: readonly Relation[];
  readonly classes: readonly EquivalenceClass[];
  readonly predicates: readonly Predicate[];
  readonly correlations: readonly Correlation[];
  /** The conjuncts to evaluate after all joins, being costly or volatile. */
  readonly last: readonly Expr[];
  readonly selectivity: Selectivity;

  readonly #plans: readonly Plan[];
  readonly #indexOfColumn = new Map<ColumnId, number>();
  /** For each relation, the conjuncts that filter it alone. */
  readonly #filters: Expr[][];
  readonly #restrictions: Restrictions;
  /** The column that each filter inferred from an equality is on. */
  readonly #inferredOn = new Map<Expr, ColumnId>();

  constructor(
    readonly planner: Planner,
    readonly region: Region,
  ) {
    this.#plans = [...region.bases, ...region.dependents.map(({ plan }) => plan)];
    this.#filters = this.#plans.map(() => []);
    this.#plans.forEach((plan, index) => outputIds(plan).forEach((id) => this.#indexOfColumn.set(id, index)));
    region.dependents.forEach(
      ({ mark }, at) => mark && this.#indexOfColumn.set(mark.id, region.bases.length + at),
    );
    this.selectivity = new Selectivity(planner.estimator, new Set(this.#indexOfColumn.keys()));
    this.#restrictions = new Restrictions(region.conjuncts, this.selectivity.columns);

    const [equalities, others] = partition(region.conjuncts, (conjunct) => this.#linksBases(conjunct));
    const classes = equivalenceClasses(equalities.map((conjunct) => asColumnEquality(conjunct)!));
    const [linking, last] = partition(
      others.filter((conjunct) => !this.#filterAlone(conjunct)),
      isRepeatable,
    );
    this.last = last;
    this.#inferFromClasses(classes);
    const implied = linking.map((conjunct) => this.#inferFromOr(conjunct));

    this.relations = this.#plans.map((_, index) => this.#relation(index));
    this.classes = classes.map((columns) => this.#equivalenceClass(columns));
    this.predicates = linking.map((conjunct, at) => this.#predicate(conjunct, implied[at]));
    this.correlations = this.#correlations();
  }

  relationsOf(columns: Iterable<ColumnId>): RelationSet {
    let set = 0n;
    for (const id of columns)
      if (this.#indexOfColumn.has(id)) set |= 1n << BigInt(this.#indexOfColumn.get(id)!);
    return set;
  }

  /** A relation as an Apply's map. What was inferred for a column is left out where the outer row now pins it. */
  correlated(relation: Relation, conjuncts: readonly Expr[]): Plan {
    const index = this.relations.findIndex(({ set }) => set === relation.set);
    const pinned = pinnedColumns(relation.plan, conjuncts);
    const own = this.#filters[index].filter((conjunct) => !pinned.has(this.#inferredOn.get(conjunct) ?? NaN));
    return this.planner.filtered(this.#plans[index], [...withoutRepeats(own), ...conjuncts]);
  }

  neighboursOf(set: RelationSet): RelationSet {
    const links = [...this.classes, ...this.predicates].filter(({ relations }) => relations & set);
    return links.reduce((all, { relations }) => all | relations, 0n);
  }

  #isBase(id: ColumnId): boolean {
    return (this.#indexOfColumn.get(id) ?? Infinity) < this.region.bases.length;
  }

  #linksBases(conjunct: Expr): boolean {
    return !!asColumnEquality(conjunct)?.every(({ id }) => this.#isBase(id));
  }

  /** Gives the conjunct to the one base relation that it concerns, if there is one. */
  #filterAlone(conjunct: Expr): boolean {
    const { columns, volatile } = factsOf(conjunct);
    const [index = 0, ...more] = new Set([...columns].flatMap((id) => this.#indexOfColumn.get(id) ?? []));
    if (volatile || more.length > 0 || index >= this.region.bases.length) return false;
    this.#filters[index].push(conjunct);
    return true;
  }

  #inferFromClasses(classes: readonly ColumnRef[][]): void {
    const restrict = (sources: readonly ColumnRef[], target: ColumnRef): void => {
      const inferred = this.planner.context.attempt("InferFromEquality", () =>
        this.#restrictions.transfer(sources, target),
      );
      for (const conjunct of inferred ?? []) {
        this.#filters[this.#indexOfColumn.get(target.id)!].push(conjunct);
        this.#inferredOn.set(conjunct, target.id);
      }
    };
    for (const columns of classes) {
      const firstOfRelation = new Map<number, ColumnRef>();
      for (const column of columns) {
        const index = this.#indexOfColumn.get(column.id)!;
        const first = firstOfRelation.get(index);
        if (first) this.#filters[index].push(compare(first, "=", column));
        else firstOfRelation.set(index, column);
        restrict(
          columns.filter((other) => other !== column),
          column,
        );
      }
    }
    for (const { plan, conjuncts, nullAware } of this.region.dependents) {
      for (const pair of nullAware ? [] : conjuncts.map(asColumnEquality)) {
        const [[own], [other]] = partition(pair ?? [], ({ id }) => outputIds(plan).has(id));
        if (own && other && this.#isBase(other.id))
          restrict(classes.find((columns) => columns.some(({ id }) => id === other.id)) ?? [other], own);
      }
    }
  }

  #inferFromOr(conjunct: Expr): Expr[] {
    return this.region.bases.flatMap((plan, index) => {
      const implied = this.planner.context.attempt("InferFromOr", () =>
        impliedByOr(conjunct, outputIds(plan), this.selectivity.columns),
      );
      if (implied) this.#filters[index].push(implied);
      return implied ?? [];
    });
  }

  #relation(index: number): Relation {
    const plan = this.planner.filtered(this.#plans[index], withoutRepeats(this.#filters[index]));
    const relation = { set: 1n << BigInt(index), plan, best: this.planner.plan(plan) };
    const dependent = this.region.dependents[index - this.region.bases.length];
    if (!dependent) return relation;
    const used = [
      ...outerReferences(plan),
      ...dependent.conjuncts.flatMap((conjunct) => [...factsOf(conjunct).columns]),
    ];
    const after = dependent.after.reduce(
      (set, other) => set | (1n << BigInt(this.#plans.indexOf(other))),
      0n,
    );
    const requires = (this.relationsOf(used) | after) & ~relation.set;
    return {
      ...relation,
      dependent: { ...dependent, requires, selectivity: this.#matchSelectivity(dependent, plan, index) },
    };
  }

  /** Takes into account that equalities on several columns cannot be rarer than the rows that they pick from. */
  #matchSelectivity({ conjuncts }: Dependent, plan: Plan, index: number): number {
    const [equalities, others] = partition(conjuncts, (conjunct) => !!asColumnEquality(conjunct));
    const columns = equalities.flatMap((conjunct) => asColumnEquality(conjunct)!);
    const sourceRows = Math.max(1, ...columns.map(({ id }) => this.planner.estimator.column(id).sourceRows));
    const inferred = new Selectivity(this.planner.estimator, outputIds(plan)).ofAll(this.#filters[index]);
    const onKeys = Math.max(this.selectivity.ofAll(equalities), 1 / sourceRows);
    return Math.min(1, onKeys / inferred) * this.selectivity.ofAll(others);
  }

  #equivalenceClass(columns: readonly ColumnRef[]): EquivalenceClass {
    const members = columns.map((column) => {
      const kept = this.selectivity.ofAll(withoutRepeats(this.#restrictions.transfer(columns, column)));
      const domain = Math.max(1, this.planner.estimator.column(column.id).distinct * kept);
      return { column, relation: this.relationsOf([column.id]), domain };
    });
    return {
      relations: this.relationsOf(columns.map(({ id }) => id)),
      members: members.sort((a, b) => a.domain - b.domain),
    };
  }

  /** `implied` has been counted already, in the relations' rows. */
  #predicate(expr: Expr, implied: readonly Expr[]): Predicate {
    const { columns } = factsOf(expr);
    const parts = asComparison(expr);
    const sides =
      parts?.comparison === "="
        ? [parts.left, parts.right].map((side) => this.relationsOf(factsOf(side).columns))
        : undefined;
    const floor = !sides && [...columns].some((id) => !this.#isBase(id)) ? MIN_PADDED_SELECTIVITY : 0;
    const selectivity = Math.min(1, this.selectivity.of(expr) / this.selectivity.ofAll(implied) || 0);
    return { expr, relations: this.relationsOf(columns), selectivity: Math.max(selectivity, floor), sides };
  }

  #correlations(): Correlation[] {
    if (this.classes.length < 2) return [];
    return this.relations.flatMap((relation, index) => {
      const own = this.classes.filter(({ relations }) => relations & relation.set);
      for (const other of own.length > 1 ? this.relations.slice(0, index) : []) {
        const shared = own.filter(({ relations }) => relations & other.set);
        if (shared.length > 1) return [this.#correlation([relation, other], shared)];
      }
      return [];
    });
  }

  /** Where the columns are one side's key, each row of the other has one match. */
  #correlation(pair: readonly Relation[], shared: readonly EquivalenceClass[]): Correlation {
    const { estimator, context } = this.planner;
    const sides = pair.map(({ set, plan }) => {
      const members = shared.map((each) => each.members.find(({ relation }) => relation === set)!);
      const ids = members.map(({ column }) => column.id);
      const isKey = uniqueKeys(plan, context.catalog).some((key) => key.every((id) => ids.includes(id)));
      return { members, isKey, rows: estimator.column(ids[0]).sourceRows };
    });
    const independent = shared.reduce(
      (product, _, at) => product * Math.max(...sides.map(({ members }) => members[at].domain)),
      1,
    );
    const keyed = sides.filter(({ isKey }) => isKey);
    const combinations =
      keyed.length > 0
        ? Math.min(...keyed.map(({ rows }) => rows))
        : Math.max(...sides.map(({ rows }) => rows));
    return { relations: pair[0].set | pair[1].set, factor: Math.max(1, independent / combinations) };
  }
}
