// The rows of a system table, kept for each object that gives rise to them.
//
// Migration tools alternate DDL with catalog queries, so a change must cost only the rows that it can
// affect. Invariant: whenever it is not clear which those are, all rows are dropped.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { Catalog, Difference } from "../../../sql/catalog/catalog.js";
import { dependencyClosure, objectsNeeding } from "../../../sql/catalog/cross-references.js";
import { isRelation, type CatalogObject } from "../../../sql/catalog/definitions.js";
import { dependenciesOf, objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import type { Row } from "../../../sql/core/value.js";

const isPartitioned = (object: CatalogObject): boolean =>
  ("partitionOf" in object && object.partitionOf !== undefined) ||
  ("partitioning" in object && object.partitioning !== undefined);

/** Whether only its neighbours' rows can show it. A new name may hide another, and so change how that is printed. */
function isLocal({ catalog, searchPath }: ResolveContext, { before, after }: Difference): boolean {
  const object = (after ?? before)!;
  if (!isRelation(object) || [before, after].some((version) => version && isPartitioned(version)))
    return false;
  if (before && after) return before.name === after.name && before.parent === after.parent;
  const isRival = (schema: number): unknown =>
    catalog.find("relation", schema, object.name) ?? catalog.find("type", schema, object.name);
  return !searchPath.some((schema) => schema !== object.parent && isRival(schema));
}

/** Whether a view is updatable, and how its query prints, depend on all the relations beneath it. */
function neighboursOf(catalog: Catalog, { before, after }: Difference): number[] {
  const { oid } = (after ?? before)!;
  const needed = [before, after].flatMap((version) => (version ? dependenciesOf(catalog, version) : []));
  const views = dependencyClosure(catalog, [oid], ({ object }) => object.kind === "view");
  return [
    ...views,
    ...needed.map(({ on }) => on),
    ...objectsNeeding(catalog, oid).map((object) => object.oid),
  ];
}

export class KeptRows {
  #catalog: Catalog | undefined;
  #all: readonly Row[] | undefined;
  #builtIn: readonly Row[] | undefined;
  readonly #byObject = new Map<number, readonly Row[]>();

  /** `make` gives one object's rows, or without an object those of what is built in. */
  rowsAt(scope: ResolveContext, make: (object?: CatalogObject) => readonly Row[]): readonly Row[] {
    const { catalog, databaseOid } = scope;
    if (catalog === this.#catalog && this.#all) return this.#all;
    if (this.#catalog) this.#forgetChanges(scope, catalog.differencesFrom(this.#catalog));
    // Rows that are kept from here on are this version's, even if making one of them fails.
    this.#catalog = catalog;
    this.#all = undefined;
    const all = [...(this.#builtIn ??= make())];
    for (const object of objectsInDatabase(catalog, databaseOid)) {
      let rows = this.#byObject.get(object.oid);
      if (!rows) this.#byObject.set(object.oid, (rows = make(object)));
      for (const row of rows) all.push(row);
    }
    return (this.#all = all);
  }

  #forgetChanges(scope: ResolveContext, differences: readonly Difference[]): void {
    if (differences.every((difference) => isLocal(scope, difference))) {
      for (const oid of differences.flatMap((difference) => neighboursOf(scope.catalog, difference)))
        this.#byObject.delete(oid);
    } else {
      this.#byObject.clear();
      this.#builtIn = undefined;
    }
  }
}
