// A rule is a named rewrite of one operator. Leaving any rule out may slow a query, but never changes its result.
//
// Until the last pruning, a rule may give more columns than the operator that it replaces: they are named by id.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Statistics } from "../../sql/catalog/statistics.js";
import type { Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { Estimator } from "../cost/estimator.js";
import type { Column } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import type { PlanOf } from "../properties/columns.js";
import type { RuleName } from "./rule-names.js";

export interface OptimizeContext {
  readonly catalog: Catalog;
  readonly statistics: Statistics;
  readonly environment: Environment;
  /** The values of a first run. They guide estimates only, so the plan is right for any others. */
  readonly parameters?: readonly Value[];
  /** How many other processes hold the shards. With none, the default, shipping rows costs nothing. */
  readonly nodeCount?: number;
  /** Rules to leave out, by name. */
  readonly disabledRules?: ReadonlySet<string>;
}

/** The state of one statement's optimization. */
export class RuleContext {
  readonly catalog: Catalog;
  readonly environment: Environment;
  readonly estimator: Estimator;
  readonly writtenTables: readonly number[];
  columnCount: number;

  constructor(
    readonly options: OptimizeContext,
    { columnCount, writtenTables }: Query,
  ) {
    this.columnCount = columnCount;
    this.writtenTables = writtenTables;
    this.catalog = options.catalog;
    this.environment = options.environment;
    this.estimator = new Estimator(options);
  }

  newColumn(name: string, type: SqlType): Column {
    return { id: this.columnCount++, name, type, typmod: -1 };
  }

  /** Negative, since the resolver's are not. */
  newCteId(): number {
    return -++this.columnCount;
  }

  /** Runs a rewrite under its name. It gives undefined if it does not apply. */
  attempt<Result>(name: RuleName, rewrite: () => Result | undefined): Result | undefined {
    return this.options.disabledRules?.has(name) ? undefined : rewrite();
  }
}

export interface Rule<Kind extends Plan["kind"] = Plan["kind"]> {
  readonly name: RuleName;
  readonly on: readonly Kind[];
  /** Undefined if the rule does not apply. */
  apply(plan: PlanOf<Kind>, context: RuleContext): Plan | undefined;
}

export const rule = <const Kind extends Plan["kind"]>(definition: Rule<Kind>): Rule =>
  definition as unknown as Rule;

/** Earlier rules are tried first. */
export class RuleSet {
  readonly #byKind = new Map<Plan["kind"], Rule[]>();

  constructor(readonly rules: readonly Rule[]) {
    for (const each of rules)
      for (const kind of each.on) this.#byKind.set(kind, [...(this.#byKind.get(kind) ?? []), each]);
  }

  applyFirst(plan: Plan, context: RuleContext): Plan | undefined {
    for (const each of this.#byKind.get(plan.kind) ?? []) {
      const result = context.attempt(each.name, () => each.apply(plan, context));
      if (result) return result;
    }
    return undefined;
  }
}
