// pg_description and pg_shdescription.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import { holderOf } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { catalogTable } from "./define.js";
import { CLASS, classOf } from "./oids.js";

type Description = { objoid: number; classoid: number; objsubid: number; description?: string };

function descriptionsOf(catalog: Catalog, object: CatalogObject): Description[] {
  const own = { objoid: object.oid, classoid: classOf(object), objsubid: 0, description: object.comment };
  const columns = "columns" in object ? object.columns : [];
  const composite = object.kind === "type" && object.shape.kind === "composite" ? object.shape : undefined;
  const domainChecks = object.kind === "type" && object.shape.kind === "domain" ? object.shape.checks : [];
  const constraints = object.kind === "table" ? constraintsOf(catalog, object) : domainChecks;
  return [
    own,
    ...(("triggers" in object && object.triggers) || []).map(({ oid, comment }) => ({
      objoid: oid,
      classoid: CLASS.pg_trigger,
      objsubid: 0,
      description: comment,
    })),
    ...(composite?.fields ?? []).map(({ comment }, position) => ({
      objoid: composite!.relationOid,
      classoid: CLASS.pg_class,
      objsubid: position + 1,
      description: comment,
    })),
    ...columns.map(({ id, comment }) => ({ ...own, objsubid: id, description: comment })),
    ...constraints.map(({ oid, comment }) => ({
      objoid: oid,
      classoid: CLASS.pg_constraint,
      objsubid: 0,
      description: comment,
    })),
  ].filter(({ description }) => description !== undefined);
}

/** `columnId` is 0 for the object itself. OIDs are unique across catalogs, so none need be named. */
export function commentOn({ catalog }: ResolveContext, oid: number, columnId: number): string | undefined {
  const holder = holderOf(catalog, oid);
  if (holder?.oid === oid && columnId === 0) return holder.comment;
  if (holder?.oid === oid && "columns" in holder)
    return holder.columns.find(({ id }) => id === columnId)?.comment;
  const object = holder?.kind === "index" ? catalog.get(holder.table) : holder;
  return (
    object &&
    descriptionsOf(catalog, object).find(({ objoid, objsubid }) => objoid === oid && objsubid === columnId)
      ?.description
  );
}

catalogTable(
  2609,
  "pg_description",
  "objoid oid, classoid oid, objsubid int4, description text",
  ({ catalog, objects }) => objects.flatMap((object) => descriptionsOf(catalog, object)),
);

catalogTable(2396, "pg_shdescription", "objoid oid, classoid oid, description text", ({ catalog }) =>
  [...catalog.list("database", 0), ...catalog.list("role", 0)].flatMap((object) =>
    descriptionsOf(catalog, object),
  ),
);
