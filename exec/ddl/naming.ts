// Where a new object goes, whether its name is free, and the names that PostgreSQL makes up.
import type { RangeVar } from "@pgsql/types";
import { constraintsOf } from "../../sql/catalog/constraints.js";
import {
  isBuiltInSchema,
  isTemporarySchemaName,
  schemaNameOf,
  temporarySchemaName,
} from "../../sql/catalog/schemas.js";
import { typeOwnerNamed } from "../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { declaredSearchPath } from "../system/search-path.js";
import type { Ddl } from "./context.js";
import { checkDatabaseName, requireSchema } from "./lookup.js";

export interface Placement {
  readonly parent: number;
  readonly name: string;
}

export const isTemporarySchema = (ddl: Ddl, oid: number): boolean =>
  isTemporarySchemaName(schemaNameOf(ddl.catalog, oid)!);

function* temporarySchema(ddl: Ddl): Task<number> {
  ddl.session.refuseInMaintenance("create a temporary object");
  const { databaseOid: parent, processId } = ddl.session;
  const name = temporarySchemaName(processId);
  const existing = ddl.catalog.find("schema", parent, name);
  return (existing ?? ddl.put({ kind: "schema", oid: yield* ddl.newId(), name, parent, owner: ddl.userOid }))
    .oid;
}

function* creationSchema(ddl: Ddl, { schemaname, relname, location }: RangeVar): Task<number> {
  if (schemaname === undefined && ddl.enclosingSchema !== undefined) return ddl.enclosingSchema;
  const name = schemaname ?? declaredSearchPath(ddl.session, true).at(0);
  if (name === undefined)
    throw new SqlError(SqlState.invalidSchemaName, "no schema has been selected to create in", { location });
  if (name === "pg_temp") return yield* temporarySchema(ddl);
  const oid = requireSchema(ddl, name, location);
  if (isBuiltInSchema(oid)) {
    throw new SqlError(SqlState.insufficientPrivilege, `permission denied to create "${name}.${relname}"`, {
      detail: "System catalog modifications are currently disallowed.",
    });
  }
  if (isTemporarySchemaName(name) && name !== temporarySchemaName(ddl.session.processId))
    throw new SqlError(
      SqlState.invalidTableDefinition,
      "cannot create relations in temporary schemas of other sessions",
    );
  return oid;
}

export function* placeObject(ddl: Ddl, names: readonly string[]): Task<Placement> {
  const [relname, schemaname, catalogname] = names.toReversed();
  checkDatabaseName(ddl, { catalogname, schemaname, relname });
  return { parent: yield* creationSchema(ddl, { schemaname, relname }), name: relname };
}

export function* placeRelation(
  ddl: Ddl,
  target: RangeVar,
): Task<Placement & { persistence?: "temporary" | "unlogged" }> {
  checkDatabaseName(ddl, target);
  const { relpersistence, relname: name, location } = target;
  const schemaname =
    target.schemaname ??
    (relpersistence === "t" && ddl.enclosingSchema === undefined ? "pg_temp" : undefined);
  const parent = yield* creationSchema(ddl, { ...target, schemaname });
  const temporary = isTemporarySchema(ddl, parent);
  if (relpersistence === (temporary ? "u" : "t")) {
    const message = temporary
      ? "only temporary relations may be created in temporary schemas"
      : "cannot create temporary relation in non-temporary schema";
    throw new SqlError(SqlState.invalidTableDefinition, message, { location });
  }
  if (temporary) return { parent, name: name!, persistence: "temporary" };
  return { parent, name: name!, persistence: relpersistence === "u" ? "unlogged" : undefined };
}

/** A composite type takes a relation's name as well as a type's. */
export function isRelationNameTaken(ddl: Ddl, { parent, name }: Placement): boolean {
  const relation = ddl.catalog.find("relation", parent, name);
  return relation !== undefined || ddl.catalog.find("type", parent, name)?.shape.kind === "composite";
}

/** False if it is taken and `ifNotExists` excuses that. */
export function claimRelationName(ddl: Ddl, place: Placement, ifNotExists?: boolean): boolean {
  if (!isRelationNameTaken(ddl, place)) return true;
  ddl.skipOrThrow(
    new SqlError(SqlState.duplicateTable, `relation "${place.name}" already exists`),
    ifNotExists,
  );
  return false;
}

export function claimTypeName(ddl: Ddl, { parent, name }: Placement): void {
  if (typeOwnerNamed(ddl.catalog, parent, name))
    throw new SqlError(SqlState.duplicateObject, `type "${name}" already exists`);
}

const MAX_NAME_BYTES = 63;

/** Joins the parts with underscores, shortening the longer of the first two until all fit. */
function joinName(owner: string, columns: string, label: string): string {
  const parts = [Array.from(owner), Array.from(columns)];
  const join = (): string => [...parts.map((part) => part.join("")), label].filter(Boolean).join("_");
  const bytes = (part: string[]): number => Buffer.byteLength(part.join(""));
  while (Buffer.byteLength(join()) > MAX_NAME_BYTES) parts[bytes(parts[0]) > bytes(parts[1]) ? 0 : 1].pop();
  return join();
}

function firstFreeName(
  owner: string,
  columns: readonly string[],
  label: string,
  isTaken: (name: string) => boolean,
): string {
  for (let attempt = 0; ; attempt++) {
    const name = joinName(owner, columns.join("_"), attempt === 0 ? label : label + String(attempt));
    if (!isTaken(name)) return name;
  }
}

/** Such as `orders_tenant_id_check`. It avoids the names of all constraints in the schema. */
export function chooseConstraintName(
  ddl: Ddl,
  owner: Placement,
  columns: readonly string[],
  label: string,
): string {
  const taken = constraintNamesNear(ddl, owner);
  return firstFreeName(owner.name, columns, label, (name) => taken.has(name));
}

/** Such as `orders_pkey` or `orders_id_seq`. */
export function chooseRelationName(
  ddl: Ddl,
  owner: Placement,
  columns: readonly string[],
  label: string,
): string {
  const taken = constraintNamesNear(ddl, owner);
  const isTaken = (name: string): boolean => taken.has(name) || isRelationNameTaken(ddl, { ...owner, name });
  return firstFreeName(owner.name, columns, label, isTaken);
}

/** No name is cut to fewer characters than this to make it fit, even if each takes four bytes. */
const SHORTEST_CUT = 6;

/** Made-up names begin with their owner's, so only owners whose names begin alike can have taken one. */
function constraintNamesNear(ddl: Ddl, owner: Placement): Set<string> {
  const prefix = owner.name.split("_")[0].slice(0, SHORTEST_CUT);
  const couldCollide = (other: string): boolean =>
    other.length >= SHORTEST_CUT ||
    other === owner.name ||
    other.startsWith(`${owner.name}_`) ||
    owner.name.startsWith(`${other}_`);
  const names = new Set<string>();
  for (const relation of ddl.catalog.list("relation", owner.parent, prefix)) {
    if (relation.kind !== "table" || !couldCollide(relation.name)) continue;
    for (const { name } of constraintsOf(ddl.catalog, relation)) names.add(name);
  }
  for (const { shape } of ddl.catalog.list("type", owner.parent, prefix)) {
    if (shape.kind === "domain") for (const { name } of shape.checks) names.add(name);
  }
  return names;
}
