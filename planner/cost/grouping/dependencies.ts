// Functional dependencies among a region's columns: a key determines its relation's columns, and equal columns each other.
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { asColumnEquality } from "../../expressions/match.js";
import type { Column, ColumnId } from "../../plan/expr.js";
import { idsOf, outputIds } from "../../properties/columns.js";
import { uniqueKeys } from "../../properties/unique-keys.js";
import type { Region } from "../joins/region.js";

interface Dependency {
  readonly from: readonly ColumnId[];
  readonly to: Iterable<ColumnId>;
}

export class Dependencies {
  readonly #all: readonly Dependency[];

  constructor({ bases, conjuncts }: Region, catalog: Catalog) {
    const byKeys = bases.flatMap((base) =>
      uniqueKeys(base, catalog).map((from) => ({ from, to: outputIds(base) })),
    );
    const byEqualities = conjuncts.flatMap((conjunct) => {
      const pair = asColumnEquality(conjunct)?.map(({ id }) => id) ?? [];
      return pair.map((id) => ({ from: [id], to: pair }));
    });
    this.#all = [...byKeys, ...byEqualities];
  }

  /** The columns on which rows agree whenever they agree on these. */
  determinedBy(columns: readonly Column[]): Set<ColumnId> {
    const determined = idsOf(columns);
    for (let known = -1; known < determined.size;) {
      known = determined.size;
      for (const { from, to } of this.#all)
        if (from.every((id) => determined.has(id))) for (const id of to) determined.add(id);
    }
    return determined;
  }
}
