// How many of a table's rows pass some conjuncts: by the columns' statistics, and by an index's sample of keys
// where the conjuncts give ranges in it.
import type { Expr } from "../plan/expr.js";
import type { KeyAccess } from "../ranges/key-filter.js";
import type { IndexView } from "./index-view.js";
import type { Selectivity } from "./selectivity.js";

export class RowCounter {
  constructor(
    readonly selectivity: Selectivity,
    readonly tableRows: number,
    readonly seeks: readonly { view: IndexView; access: KeyAccess }[],
  ) {}

  /** The count can be taken again, for other values of the parameters. */
  countFor(conjuncts: readonly Expr[]): () => number {
    const { selectivity, tableRows } = this;

    const [widest] = this.seeks
      .map(({ view, access }) => ({
        view,
        access,
        narrowing: access.narrowing.map((test) => view.conjuncts.get(test)!),
      }))
      .filter(({ narrowing }) => narrowing.length > 0 && narrowing.every((test) => conjuncts.includes(test)))
      .sort((a, b) => b.narrowing.length - a.narrowing.length);
    if (!widest) {
      const share = selectivity.prepareAll(conjuncts);
      return () => tableRows * share();
    }
    const { view, access, narrowing } = widest;
    const ranged = [...view.predicate, ...narrowing];
    const others = conjuncts.filter(
      (test) =>
        !ranged.includes(test) &&
        (view.predicate.length === 0 || [...view.conjuncts.values()].includes(test)),
    );
    const [rangedShare, othersShare] = [ranged, others].map((tests) => selectivity.prepareAll(tests));
    return () =>
      selectivity.estimator.rowsInRanges(view.index, access.keyFilter!, tableRows * rangedShare()) *
      othersShare();
  }
}
