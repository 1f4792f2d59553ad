// Lookups that run against the direction in which definitions point: what depends on an object, and which
// object a row type, a constraint or a trigger belongs to.
//
// There is one index for the process, and it is moved to whichever version of the catalog is asked about.
// That costs only the differences between the two, so DDL takes the same time however many objects there are.
import { Catalog } from "./catalog.js";
import type { CatalogObject } from "./definitions.js";
import { declaredDependencies, dependenciesOf, type Dependency } from "./dependencies.js";

export interface Dependent extends Dependency {
  readonly object: CatalogObject;
}

/** The OIDs that belong to an object besides its own. */
function partOidsOf(object: CatalogObject): number[] {
  const oidsOf = (parts: readonly ({ readonly oid: number } | undefined)[] = []): number[] =>
    parts.flatMap((part) => part?.oid ?? []);
  switch (object.kind) {
    case "table": {
      const notNulls = object.columns.map((column) => column.notNullConstraint);
      const parts = [notNulls, object.checks, object.foreignKeys, object.triggers].flatMap((list) =>
        oidsOf(list),
      );
      return [object.rowTypeOid, object.rowArrayTypeOid, ...parts];
    }
    case "view":
      return [object.rowTypeOid, object.rowArrayTypeOid, ...oidsOf(object.triggers)];
    case "index":
      return object.constraintOid ? [object.constraintOid] : [];
    case "type": {
      const { shape, arrayOid } = object;
      if (shape.kind === "composite") return [arrayOid, shape.relationOid];
      return [arrayOid, ...(shape.kind === "domain" ? oidsOf([shape.notNull, ...shape.checks]) : [])];
    }
    default:
      return [];
  }
}

class CrossReferences {
  #catalog: Catalog | undefined;
  readonly holders = new Map<number, number>();
  /** By the OID that their definitions name, which may be a part's. */
  readonly mentioners = new Map<number, Set<number>>();
  /** What `mentionersOf` has answered for this version. */
  readonly answers = new Map<number, readonly CatalogObject[]>();

  at(catalog: Catalog): this {
    if (catalog === this.#catalog) return this;
    const differences = catalog.differencesFrom(this.#catalog ?? Catalog.EMPTY);
    for (const { before } of differences) if (before) this.#remove(before);
    for (const { after } of differences) if (after) this.#add(after);
    this.answers.clear();
    this.#catalog = catalog;
    return this;
  }

  #add(object: CatalogObject): void {
    for (const oid of partOidsOf(object)) this.holders.set(oid, object.oid);
    for (const { on } of declaredDependencies(Catalog.EMPTY, object))
      this.mentioners.set(on, (this.mentioners.get(on) ?? new Set<number>()).add(object.oid));
  }

  #remove(object: CatalogObject): void {
    for (const oid of partOidsOf(object)) this.holders.delete(oid);
    for (const { on } of declaredDependencies(Catalog.EMPTY, object)) {
      const mentioners = this.mentioners.get(on);
      mentioners?.delete(object.oid);
      if (mentioners?.size === 0) this.mentioners.delete(on);
    }
  }
}

const references = new CrossReferences();

/** The object that has this OID, or has a part that does. */
export function holderOf(catalog: Catalog, oid: number): CatalogObject | undefined {
  return catalog.get(oid) ?? catalog.get(references.at(catalog).holders.get(oid) ?? 0);
}

/** What may be named in place of the object: its row type, and for a foreign key, the tables that it is a partition of. */
function namesFor(catalog: Catalog, object: CatalogObject | undefined): number[] {
  if (object?.kind !== "table" && object?.kind !== "view") return object ? [object.oid] : [];
  const parent =
    object.kind === "table" && object.partitionOf ? catalog.get(object.partitionOf.parentTable) : undefined;
  return [object.oid, object.rowTypeOid, ...namesFor(catalog, parent)];
}

/** Cheaper than `dependentsOf`, and in order of OID. For a partition it also has what names only its ancestors. */
export function mentionersOf(catalog: Catalog, oid: number): readonly CatalogObject[] {
  const { mentioners, answers } = references.at(catalog);
  const known = answers.get(oid);
  if (known) return known;
  const oids = new Set<number>();
  for (const name of namesFor(catalog, catalog.get(oid)))
    mentioners.get(name)?.forEach((mentioner) => oids.add(mentioner));
  const objects = [...oids].sort((a, b) => a - b).map((mentioner) => catalog.get(mentioner)!);
  answers.set(oid, objects);
  return objects;
}

/** In order of OID. An object is listed once for each of its parts that needs this one. */
export function dependentsOf(catalog: Catalog, oid: number): Dependent[] {
  return mentionersOf(catalog, oid).flatMap((object) =>
    dependenciesOf(catalog, object)
      .filter(({ on }) => on === oid)
      .map((dependency) => ({ ...dependency, object })),
  );
}

/** Each object that depends on this one directly, once. */
export const objectsNeeding = (catalog: Catalog, oid: number): CatalogObject[] => [
  ...new Set(dependentsOf(catalog, oid).map(({ object }) => object)),
];

/** This object and all that rests on it, however indirectly, as far as `follows` allows. */
export function dependencyClosure(
  catalog: Catalog,
  roots: readonly number[],
  follows: (dependent: Dependent) => boolean,
): Set<number> {
  const reached = new Set(roots);
  for (const oid of reached) {
    for (const dependent of dependentsOf(catalog, oid))
      if (follows(dependent)) reached.add(dependent.object.oid);
  }
  return reached;
}
