// Definitions hold SqlTypes, and a changed type is another SqlType, so a change must reach all that hold it.
import { dependencyClosure, objectsNeeding } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject, TableDefinition, TypeShape } from "../../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../../sql/catalog/layout.js";
import { secondaryIndexesOf } from "../../../sql/catalog/tables.js";
import {
  isTypeOwner,
  typeOf,
  typeOwnerWithOid,
  typeWithOid,
  type TypeOwner,
} from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { lockDependents } from "../drop/cascade.js";
import { storedQueryOf } from "../stored-queries.js";
import { typesWithin } from "../tables/columns.js";
import { rewriteTable } from "../tables/rewrite.js";
import { verifyDependents } from "./verify.js";

/** The tables that store values of the type, however deep within their columns. */
export function tablesStoring(ddl: Ddl, typeOid: number): TableDefinition[] {
  const holders = dependencyClosure(
    ddl.catalog,
    [typeOwnerWithOid(ddl.catalog, typeOid)!.oid],
    ({ part }) => part?.kind !== "constraint",
  );
  return [...holders]
    .map((oid) => ddl.catalog.get(oid)!)
    .filter((object) => object.kind === "table")
    .filter(({ columns }) =>
      columns.some(({ type }) => typesWithin(type).some(({ oid }) => oid === typeOid)),
    );
}

export function refuseIfRowTypeIsStored(ddl: Ddl, owner: TypeOwner): void {
  const [table] = tablesStoring(ddl, typeOf(owner).oid);
  if (table)
    throw new SqlError(
      SqlState.featureNotSupported,
      `cannot alter ${owner.kind} "${owner.name}" because table "${table.name}" stores its values`,
    );
}

/** Runs a change to an object's columns, fields or labels. If it takes or adds any, stored values are rewritten. */
export function* changingRowType(ddl: Ddl, ownerOid: number, change: () => unknown, cascade = false): Task {
  const width = (): number | undefined => typeOf(ddl.catalog.get(ownerOid) as TypeOwner).fields?.length;
  const before = width();
  change();
  if (!(yield* propagateType(ddl, ownerOid, width() !== before))) return;
  const hasGrown = width()! > before!;
  const verify = (): Task => verifyDependents(ddl, ownerOid, hasGrown, cascade);
  if (ddl.catalog.get(ownerOid)!.kind === "table") ddl.finalChecks.set(ownerOid, verify);
  else yield* verify();
}

/** `reformats` says that the type's binary form has changed, which is how arrays and composites store it. Gives whether anything holds the type or may read its values. */
export function* propagateType(ddl: Ddl, ownerOid: number, reformats = false): Task<boolean> {
  yield* ddl.lock(ownerOid);
  yield* lockDependents(ddl, new Set([ownerOid]));
  let isHeld = false;
  for (const { oid } of objectsNeeding(ddl.catalog, ownerOid)) {
    const old = ddl.catalog.get(oid)!;
    const retyper = new Retyper(ddl);
    const changed = retyper.object(old);
    isHeld ||=
      retyper.replaced.size > 0 ||
      storedQueryOf(old) !== undefined ||
      ddl.catalog.get(ownerOid)!.kind === "type";
    if (retyper.replaced.size === 0) continue;
    yield* ddl.lock(oid);
    if (changed.kind !== "table") ddl.put(changed);
    else if (reformats && [...retyper.replaced].some(({ representation }) => representation === "object"))
      yield* rewriteTable(ddl, oid, { columns: changed.columns });
    else
      for (const object of [changed, ...secondaryIndexesOf(ddl.catalog, changed)])
        ddl.put(retyper.object(object));
    if (isTypeOwner(changed)) yield* propagateType(ddl, oid, reformats);
  }
  return isHeld;
}

/** Copies definitions with the types that the catalog has now. */
class Retyper {
  readonly replaced = new Set<SqlType>();

  constructor(private readonly ddl: Ddl) {}

  object(object: CatalogObject): CatalogObject {
    switch (object.kind) {
      case "table":
        return { ...object, columns: this.#all(object.columns), layout: this.#layout(object.layout) };
      case "index":
        return {
          ...object,
          secondary: object.secondary && {
            ...object.secondary,
            layout: this.#layout(object.secondary.layout),
          },
        };
      case "view":
        return { ...object, columns: this.#all(object.columns) };
      case "type":
        return { ...object, shape: this.#shape(object.shape) };
      case "function":
        return { ...object, parameters: this.#all(object.parameters), returns: this.#type(object.returns) };
      default:
        return object;
    }
  }

  #type(old: SqlType): SqlType {
    const { catalog } = this.ddl;
    const type = typeOwnerWithOid(catalog, old.oid) ? typeWithOid(catalog, old.oid)! : old;
    if (type !== old) this.replaced.add(type);
    return type;
  }

  #all<Holder extends { readonly type: SqlType }>(holders: readonly Holder[]): Holder[] {
    return holders.map((holder) => ({ ...holder, type: this.#type(holder.type) }));
  }

  #layout(layout: IndexLayout): IndexLayout {
    return { ...layout, columns: this.#all(layout.columns) };
  }

  #shape(shape: TypeShape): TypeShape {
    if (shape.kind === "domain") return { ...shape, base: this.#all([shape.base])[0] };
    if (shape.kind === "range") return { ...shape, subtype: this.#type(shape.subtype) };
    return shape.kind === "composite" ? { ...shape, fields: this.#all(shape.fields) } : shape;
  }
}
