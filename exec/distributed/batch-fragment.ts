// What a shard runs for a DistributedApply's batch. The plain form applies the whole map to each row of the Feed.
// But filters, projections and further applies treat rows one by one, so they can sit above the Apply and see the
// whole batch at once. And if all that is left is a seek by equalities, the batch's ranges are exactly the rows that
// it wants: one scan reads them all, and a hash join finds whose each is.
import { andIfAny, conjunctsOf } from "../../planner/expressions/build.js";
import { usesAny } from "../../planner/expressions/facts.js";
import { columnRef, type Column } from "../../planner/plan/expr.js";
import type { DistributedUnion, JoinKey, Plan, Scan } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { idsOf, join, passThrough, project } from "../../planner/properties/columns.js";
import { pinnedOperands } from "../../planner/ranges/sharding-filter.js";
import { int4 } from "../../sql/types/integer.js";

/** Columns that exist only within such a fragment have negative ids. */
export const ROW_NUMBER: Column = { id: -1, name: "row", type: int4, typmod: -1 };

/** Where one match settles a row, reading them all is only worth it if they are few. */
const MAX_NEEDLESS_MATCHES = 16;

export interface BatchFragment {
  /** Gives `ROW_NUMBER`, then the map's columns unless only existence is tested. */
  readonly plan: Plan;
  /** For EXPLAIN ANALYZE: the operator of the map that each copy stands for. */
  readonly originals: ReadonlyMap<Plan, Plan>;
}

class FragmentBuilder {
  readonly originals = new Map<Plan, Plan>();
  readonly #feed: Plan;

  constructor(
    readonly map: DistributedUnion,
    readonly fed: readonly Column[],
    readonly isLarge: boolean,
    /** Stands for the map's scan, applied to every row fed. */
    readonly scanned?: Plan,
  ) {
    this.#feed = { kind: "Feed", columns: fed };
  }

  applyToEach(map: Plan, type: "inner" | "semi"): Plan {
    return { kind: "Apply", type, input: this.#feed, map };
  }

  /** The Feed's columns and those of `plan`, for each of its rows for each row fed. */
  applyToAll(plan: Plan): Plan {
    switch (plan.kind) {
      case "Project": {
        const own = idsOf(plan.assignments.map(({ column }) => column));
        const assignments = [
          ...this.fed.filter(({ id }) => !own.has(id)).map(passThrough),
          ...plan.assignments,
        ];
        return this.#copyOf(plan, project(this.applyToAll(plan.input), assignments));
      }
      case "Filter":
      case "Apply":
      case "DistributedApply":
        return this.#copyOf(plan, { ...plan, input: this.applyToAll(plan.input) });
      default:
        return (
          this.scanned ??
          (plan.kind === "Scan" && this.isLarge ? this.#joinTo(plan) : undefined) ??
          this.applyToEach(plan, "inner")
        );
    }
  }

  #joinTo(scan: Scan): Plan | undefined {
    const { index, keyFilter, skipLength } = scan;
    const leaves = keyFilter && (keyFilter.tree.kind === "and" ? keyFilter.tree.children : [keyFilter.tree]);
    const values = leaves && !skipLength ? pinnedOperands(keyFilter, leaves.length) : undefined;
    if (!values || this.map.index.id !== index.id || values.length > index.shardingKeyLength)
      return undefined;
    const fed = idsOf(this.fed);
    const columns = [...scan.columns];
    const keys = values.map((right, part): JoinKey => {
      const { position } = index.key[part];
      let column = columns.find((each) => each.position === position)?.column;
      if (!column)
        columns.push({
          position,
          column: (column = { id: -2 - part, name: "key", type: index.columns[position].type, typmod: -1 }),
        });
      return { left: columnRef(column), right };
    });
    const conjuncts = conjunctsOf(scan.filter);
    // What follows a correlated conjunct may rely on it as a guard.
    const firstCorrelated = conjuncts.findIndex((conjunct) => usesAny(conjunct, fed));
    const own = firstCorrelated < 0 ? conjuncts : conjuncts.slice(0, firstCorrelated);
    const all = this.#copyOf(scan, { ...scan, columns, keyFilter: undefined, filter: andIfAny(own) });
    return { ...join("inner", all, this.#feed, conjuncts.slice(own.length)), keys };
  }

  #copyOf(original: Plan, copy: Plan): Plan {
    this.originals.set(copy, original);
    return copy;
  }
}

function mostRows(plan: Plan): number {
  return Math.max(plan.estimatedRows ?? 0, "input" in plan ? mostRows(plan.input) : 0);
}

/** Whether a test of existence may as well read all of a row's matches. */
export const hasFewMatches = (map: DistributedUnion): boolean => mostRows(map.input) <= MAX_NEEDLESS_MATCHES;

/** The map, over rows of its scan that have the `fed` columns beside them. Only a scan may be under its other operators. */
export function overAllRows(map: DistributedUnion, fed: readonly Column[], scanned: Plan): Plan {
  return new FragmentBuilder(map, fed, false, scanned).applyToAll(map.input);
}

/** `isLarge` says that the batch has enough rows to pay for a hash table. */
export function batchFragment(
  map: DistributedUnion,
  fed: readonly Column[],
  testsExistence: boolean,
  isLarge: boolean,
): BatchFragment {
  const builder = new FragmentBuilder(map, [ROW_NUMBER, ...fed], isLarge);
  const stopsAtFirst = testsExistence && !(isLarge && hasFewMatches(map));
  const matches = stopsAtFirst ? builder.applyToEach(map.input, "semi") : builder.applyToAll(map.input);
  const results = [ROW_NUMBER, ...(testsExistence ? [] : outputColumns(map))];
  return { plan: project(matches, results.map(passThrough)), originals: builder.originals };
}
